"""A paper's software as a conda `environment.yml`."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence

from kbner.report.workflow import Thing, WorkflowCard, one_line

# The knowledge base's source whose ids are packages, and the channel of the same name.
PACKAGE_SOURCE = "bioconda"
_CHANNELS = ("conda-forge", PACKAGE_SOURCE)
_NO_PACKAGE = f"In a registry, which knows of no {PACKAGE_SOURCE} package:"
_NOT_LINKED = f"Not resolved to a {PACKAGE_SOURCE} package:"
_UNSURE = "Left out, as the model is unsure that these are software:"
_PACKAGE = re.compile(r"[a-z0-9_][a-z0-9_.+-]*")
# What follows a hyphen is a build or a revision, which conda's versions leave out: 2.17-r941 is 2.17.
_VERSION = re.compile(
    r"(?:v|ver|version|release)?[. ]{0,2}(\d{1,8}(?:\.\d{1,8})*[a-z]?\d{0,4})\+?(?:-(?:[a-z]\d[\w.-]*|\d+))?",
    re.I | re.ASCII,
)


def environment_file(card: WorkflowCard) -> str:
    packages = defaultdict(list)
    left_out: dict[str, list[Thing]] = {_NO_PACKAGE: [], _NOT_LINKED: [], _UNSURE: []}
    for thing in card.of_role("workflow", "tool", "platform"):
        package = next((link.id for link in thing.links if link.source == PACKAGE_SOURCE), "")
        if thing.unsure:
            left_out[_UNSURE].append(thing)
        elif _PACKAGE.fullmatch(package):
            packages[package].append(thing)
        else:
            left_out[_NO_PACKAGE if thing.links else _NOT_LINKED].append(thing)
    name = re.sub(r"[^A-Za-z0-9_.-]+", "-", card.document.id).strip("-.")[:60] or "paper"
    lines = [
        _comment(f"The software that kbner found in {card.document.title or card.document.id}"),
        _comment("Versions are the paper's own. Whether the channels still have them has not been checked."),
        f"name: {json.dumps(name)}",
        "channels:",
        *(f"  - {channel}" for channel in _CHANNELS),
        "dependencies:" if packages else "dependencies: []",
        *(_dependency(package, things) for package, things in sorted(packages.items())),
    ]
    for reason, things in left_out.items():
        lines += ["", _comment(reason), *map(_unresolved, things)] if things else []
    if loose := card.loose.get("version"):
        lines += ["", _comment(f"Versions that are tied to no tool: {'; '.join(mention.text for mention in loose)}")]
    return "\n".join(lines) + "\n"


def conda_version(text: str) -> str | None:
    """Return a version as conda writes it, or None if the text is a date, a range or anything else."""
    found = _VERSION.fullmatch(text.strip(" ()[],;."))
    is_date = re.search(r"\b(?:19|20)\d\d-\d\d", text)
    return found[1].lower() if found and not is_date else None


def _dependency(package: str, things: Sequence[Thing]) -> str:
    said = list(dict.fromkeys(version for thing in things for version in thing.said("version")))
    versions = {version for text in said if (version := conda_version(text))}
    exact = max(versions, key=len, default="")
    # "2" and "2.4.1" in one paper are one version; "2.4" and "2.5" are two, and choosing would be a guess.
    pinned = bool(exact) and all(f"{exact}.".startswith(f"{version}.") for version in versions)
    note = ", ".join(dict.fromkeys(thing.name for thing in things))
    note += f" {'; '.join(said)}{'' if pinned else ' (not pinned)'}" if said else " (no version found)"
    return f"  - {json.dumps(f'{package}={exact}' if pinned else package)}  {_comment(note)}"


def _unresolved(thing: Thing) -> str:
    address = next((link.url for link in thing.links if link.url), "")
    return _comment(f"- {thing.name} {'; '.join(thing.said('version'))} {address}")


def _comment(text: str) -> str:
    """Keep text to one line of characters that YAML allows, so that it cannot leave its comment."""
    # conda and mamba read "# [" as a selector, which would drop the line on some platforms.
    return "# " + "".join(filter(str.isprintable, one_line(text))).translate(str.maketrans("[]", "()"))
