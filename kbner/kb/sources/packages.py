"""From a conda package's name and summary to what papers call it, and what kind of thing it is."""

import re

from kbner.kb.entry import Kind

_LIBRARY_PREFIXES = ("bioconductor-", "r-", "perl-", "python-")
_PREFIXES = (*_LIBRARY_PREFIXES, "ucsc-")
# Only the opening words count: "a pipeline for ..." is one, "a filter for use in any pipeline" is not.
_OPENING_WORDS = re.compile(r"(.*?)(?: (?:for|to|that|which|of|in|from|with|using|by|on) |\. |$)")
_WORKFLOW = re.compile(r"\b(?:pipeline|workflow)\b(?! (?:manag|engine|language|system|framework))")
_LIBRARY = re.compile(
    r"\b(?:library|bindings?|api)$|\b(?:python|perl|r|c|c\+\+|java|rust) (?:library|module|bindings)\b"
)


def is_library(package: str) -> bool:
    return package.startswith(_LIBRARY_PREFIXES)


def tool_name(package: str, homepage: str = "") -> str:
    """Return the package's name without its packaging prefix.

    Conda lower-cases names, but the address of an R or Perl package keeps their spelling: DESeq2, Bio::Phylo.
    """
    prefix = next((prefix for prefix in _PREFIXES if package.startswith(prefix)), "")
    name = package.removeprefix(prefix) or package
    if is_library(package):
        for part in reversed(re.split(r"[/=]", homepage)):
            spelling = part.removesuffix(".html")
            if spelling.lower().replace("::", "-") == name:
                return spelling.replace("-", "::") if prefix == "perl-" and "cpan" in homepage else spelling
    return name


def package_kinds(package: str, summary: str) -> tuple[Kind, ...]:
    if is_library(package):
        return ("library",)
    opening = found[1] if (found := _OPENING_WORDS.match(" ".join(summary.lower().split()).rstrip("."))) else ""
    if _LIBRARY.search(opening):
        return ("library",)
    return ("command-line tool", "workflow") if _WORKFLOW.search(opening) else ("command-line tool",)


def is_command(file_name: str) -> bool:
    """Tell a command from the hidden, compiled and documentation files that also end up beside them."""
    clutter = (".pyc", ".so", ".a", ".o", ".h", ".md", ".txt", ".bak", "~")
    return file_name[:1].isalnum() and not file_name.endswith(clutter) and file_name not in ("LICENSE", "README")
