"""A tool's name as a card shows it, when the mention takes in more: "MEGA 11 software"."""

import re
from dataclasses import replace

from kbner.document import Mention
from kbner.generic_words import ECOSYSTEMS, KINDS_OF_SOFTWARE

# Only in lower case: capitals make the word a part of the name, as in "SRA Toolkit".
_PADDED = re.compile(
    rf"(?:the )?(?P<name>\S.*?)(?: (?P<version>(?:v\.? ?|version )?\d[\w.]*))?"
    rf"(?:(?: (?:{ECOSYSTEMS}))?(?: (?:{KINDS_OF_SOFTWARE})s?)+)?"
)
_LONGEST_NAME = 100


def name_and_version(mention: Mention) -> tuple[str, Mention | None]:
    """Return the bare name, and the part of the mention that is a version, which keeps the mention's id."""
    found = _PADDED.fullmatch(mention.text) if len(mention.text) <= _LONGEST_NAME else None
    # What is left of "custom script pipeline" is no name, and reads better whole.
    if not found or (found["name"].islower() and not mention.links):
        return mention.text, None
    if not (version := found["version"]):
        return found["name"], None
    if not _is_a_version(version, mention):
        return mention.text[found.start("name") : found.end("version")], None
    start, end = (mention.start + edge for edge in found.span("version"))
    return found["name"], replace(mention, start=start, end=end, text=version, fragments=(), links=())


def _is_a_version(number: str, mention: Mention) -> bool:
    """A bare number may be a part of the name, as in "QIIME 2". Only the entry's id can say that it is not."""
    if number.startswith("v") or "." in number:
        return True
    return number.isdigit() and bool(mention.links) and not any(link.id.endswith(number) for link in mention.links)
