"""What a heading says about its section."""

import re
from enum import Enum

from kbner.generic_words import LETTERS_AND_DIGITS


class Role(Enum):
    """The main parts of a paper, as far as they need telling apart."""

    ABSTRACT = "abstract"
    INTRODUCTION = "introduction"
    METHODS = "methods"
    RESULTS = "results"
    REFERENCES = "references"
    OTHER = "other"


_NUMBER = re.compile(r"(?:(\d{1,2}(?:\.\d{1,2})*)(?:[.):]\s*|\s+\|?\s*)|([IVX]{1,4})[.)]?\s+)(?=\S)")
_METHODS = (
    r"(?:(?:online|star|supplement\w+|supporting|extended|detailed|experimental|computational|research|proposed) )?"
    r"(?:(?:materials?|patients?|subjects?|participants|data|datasets?|(?:study )?design|systems?|theory|algorithms?"
    r"|architecture|equipment|population|software|workflow|pipeline|tool)(?: and)? )*"
    r"(?:methods?|methodology|methodologies|implementation)(?: details| summary| design| overview)?"
    r"(?: and \w+(?: \w+)?)?"
    r"|experimental(?: procedures?| section| details)?|construction and content|implementation of .*"
    r"|materials and (?:equipment|procedures)"
)
_ROLES = {
    Role.ABSTRACT: r"abstract|author summary",
    Role.INTRODUCTION: r"introduction|background|(?:introduction|background) and \w+(?: \w+)?",
    Role.METHODS: _METHODS,
    Role.RESULTS: r"(?:experimental )?results?(?: and \w+)?|findings|experiments and results",
    Role.REFERENCES: r"references?(?: cited| list| and notes)?|bibliography|(?:literature|works) cited",
    Role.OTHER: (
        r"(?:general )?discussions?(?: and \w+(?: \w+)?)?|conclusions?(?: and \w+(?: \w+)?)?|concluding remarks"
        r"|related works?|utility and discussion|use cases?|acknowledge?ments?|funding|appendix(?: \w{1,3})?|appendices"
        r"|(?:list of )?abbreviations|declarations?|competing interests?|conflicts? of interests?(?: statement)?"
        r"|authors?(?: s)? contributions?|(?:supplement\w+|supporting) (?:materials?|information|data|files?)"
        r"|figure (?:legends|captions)|data availability(?: statement)?|availability of data and materials?"
    ),
}
_PATTERNS = {role: re.compile(pattern) for role, pattern in _ROLES.items()}
_LONGEST_HEADING = 100
_VERBS_OF_PROSE = frozenset(["is", "are", "was", "were", "we", "be", "been", "can", "has", "have", "this", "it"])
_SIGN_OF_CITATION = re.compile(r"\b(?:19|20)\d\d|https?:|doi")
_START_OF_CITATION = re.compile(r"\s*(?:\[?\d{1,3}\b|[\w'’-]+,? [A-Z]{1,3}[.,])")
_CAPTION = re.compile(
    r"\s*(?:supplementary |s\d+ )?(?:fig(?:ure|\.)?|table|algorithm|listing)(?: ?s?\d|\.| [IVX]+\b)", re.I
)
_LINE = re.compile(r"[^\r\n]+")


def role_of(heading: str) -> Role | None:
    """Return the part of a paper that a heading opens, or None for one that may be anything."""
    if len(heading) > _LONGEST_HEADING:
        return None
    heading = heading.strip().lstrip("\ufeff#* \t")
    number = _NUMBER.match(heading)
    words = LETTERS_AND_DIGITS.findall(
        heading[number.end() if number else 0 :].lower().replace("&", " and ").replace("/", " and ")
    )
    name = " ".join(words)
    return next((role for role, pattern in _PATTERNS.items() if pattern.fullmatch(name)), None)


def depth_of_number(heading: str) -> int | None:
    """Return 1 for "2 Methods" or "II. Methods", 2 for "2.1 Mapping", and None with no number."""
    number = _NUMBER.match(heading.strip())
    return None if number is None else (number[1] or "").count(".") + 1


def is_caption(line: str) -> bool:
    return _CAPTION.match(line) is not None


def end_of_citations(text: str, start: int, end: int) -> int:
    """Return where the list of works under a References heading ends, or `start` if there is none.

    Legends and appendices often follow with no heading, and a section of that name may be about reference genomes.
    """
    lines = _LINE.finditer(text, start, end)
    end = next((line.start() for line in lines if is_caption(line[0]) or _is_prose(line[0])), end)
    verbs, words = _prose_verbs(text[start:end])
    is_list = _SIGN_OF_CITATION.search(text, start, end) and verbs <= 0.02 * words + 3 * (words > 50)
    return end if is_list else start


def _is_prose(line: str) -> bool:
    verbs, words = _prose_verbs(line)
    return verbs >= max(3, 0.04 * words) and not _START_OF_CITATION.match(line)


def _prose_verbs(text: str) -> tuple[int, int]:
    """Count the words that sentences need and citations do without, and all words."""
    words = LETTERS_AND_DIGITS.findall(text.lower())
    return sum(word in _VERBS_OF_PROSE for word in words), len(words)
