"""What each label means, in a line that a prompt can hold."""

from collections.abc import Collection, Mapping
from pathlib import Path

from kbner.errors import KbnerError, UsageError
from kbner.files import read_toml
from kbner.progress import log

_SHIPPED = {
    "biotoflow": {
        "Biblio": "a citation, DOI or URL",
        "Container": "a container technology or image",
        "Data": "a kind of data that a workflow reads or writes",
        "Database": "a named database or repository of data",
        "Description": "a phrase that says what a tool or workflow is or does",
        "Environment": "an operating system or a software environment",
        "File": "a file name or file format",
        "Hardware": "a computer, cluster, cloud or computing resource",
        "LibraryPackage": "a programming library or package",
        "ManagementSystem": "a workflow management system",
        "Method": "an analysis step or algorithm, not named by its tool",
        "Parameter": "an option or setting given to a tool",
        "ProgrammingLanguage": "a programming language",
        "Tool": "the name of a software tool",
        "Version": "a version number",
        "WorkflowName": "the name of a workflow or pipeline",
    }
}


def read_definitions(source: str) -> Mapping[str, str]:
    """Read shipped definitions by their name, or a TOML file of `Label = "what it is"` lines."""
    if not Path(source).is_file():
        if source not in _SHIPPED:
            raise UsageError(f"The definitions {source} do not exist. Give a TOML file, or {', '.join(_SHIPPED)}.")
        return _SHIPPED[source]
    advice = 'Write a line for each label, such as: Tool = "the name of a program"'
    definitions = read_toml(Path(source), advice)
    if not definitions or not all(isinstance(text, str) for text in definitions.values()):
        raise KbnerError(f"{source} is not a list of definitions. {advice}")
    return definitions


def check_definitions(definitions: Mapping[str, str], labels: Collection[str]) -> None:
    if not definitions:
        return
    if definitions.keys().isdisjoint(labels):
        raise UsageError(f"The definitions are of none of the corpus's labels. Define {', '.join(sorted(labels))}.")
    if undefined := sorted(set(labels) - definitions.keys()):
        log.warning("These labels have no definition: %s.", ", ".join(undefined))
