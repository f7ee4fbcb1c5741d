"""Sentence boundaries in scientific prose, by rule."""

import re

from kbner.document import Span

_LINE = re.compile(r"[^\n\r\v\f\x85\u2028\u2029]+")
_STOP = re.compile(r"[.!?][\"'”’)\]]{0,3}(?=\s+(\S+))")
_LAST_WORD = re.compile(r"[\w.]*\Z")
_LONGEST_ABBREVIATION = 16
_NEVER_FINAL = re.compile(r"e\.g|i\.e|cf|vs|viz|approx|ca|resp|incl|conc|dr|prof|mrs?|st|suppl?|figs?|eqs?|refs?", re.I)
_FINAL_UNLESS_NUMBER_FOLLOWS = re.compile(r"v|ver|vers|rel|rev|nos?|nr|vol|pp?|tab|sect?|ch|cat|acc", re.I)
_OFTEN_NOT_FINAL = re.compile(r"al|etc|inc|ltd|corp|co|spp?|subsp|var|(?:[a-z]{1,2}\.)+[a-z]", re.I)
_OPENER = re.compile(r"(?:The|This|These|That|Those|We|It|In|For|To|An?|All|As|Our|Then|Next|However|After|Each),?")
_ITEM_NUMBER = re.compile(r"\s*(?:(?:Figure|Fig\.?|Table|Step) S?)?(?:\d{1,3}(?:\.\d{1,3})*|[IVX]{1,4}|[a-z])")
_LONGEST_ITEM_NUMBER = 24
# A lower-case word with a capital or digit inside is a name, such as edgeR or bowtie2, and may begin a sentence.
_LOWER_CASE_NAME = re.compile(r"[a-z]+[A-Z\d]")
_ORDINARY_WORD = re.compile(r"[a-z]{4,}|\d*")


def sentence_spans(text: str) -> list[Span]:
    """Cut a text into sentences, without the white space around them. None crosses a line break."""
    spans: list[Span] = []
    for line in _LINE.finditer(text):
        start = line.start()
        for stop in _STOP.finditer(text, start, line.end()):
            if _ends_sentence(text, start, stop):
                spans += trimmed(text, start, stop.end())
                start = stop.end()
        spans += trimmed(text, start, line.end())
    return spans


def trimmed(text: str, start: int, end: int) -> list[Span]:
    """Return the span without the white space at its edges, or nothing if that is all it holds."""
    while start < end and (text[start].isspace() or text[start] == "\ufeff"):
        start += 1
    while start < end and text[end - 1].isspace():
        end -= 1
    return [(start, end)] if start < end else []


def _ends_sentence(text: str, start: int, stop: re.Match[str]) -> bool:
    position, following = stop.start(), stop[1]
    if text[position] != ".":
        # Names such as "Trim Galore!" are followed by a bracket, a version or a verb.
        return following[0].isupper()
    if position - start <= _LONGEST_ITEM_NUMBER and _ITEM_NUMBER.fullmatch(text, start, position):
        return False
    last_word = _LAST_WORD.search(text, max(start, position - _LONGEST_ABBREVIATION), position)
    word = last_word[0] if last_word else ""
    if _NEVER_FINAL.fullmatch(word):
        return False
    if _FINAL_UNLESS_NUMBER_FOLLOWS.fullmatch(word):
        return following.istitle() and not any(map(str.isdigit, following))
    if _OFTEN_NOT_FINAL.fullmatch(word):
        return bool(_OPENER.fullmatch(following))
    if len(word) == 1 and word.isupper():
        # An initial or a genus, unless it closes a phrase such as "written in R."
        after_preposition = text.endswith((" in ", " using ", " with ", " and ", "°"), start, position - 1)
        return bool(_OPENER.fullmatch(following)) or (after_preposition and following[0].isupper())
    if following[0].islower():
        return bool(_LOWER_CASE_NAME.match(following) or (word and _ORDINARY_WORD.fullmatch(word)))
    return following[0] not in ",;:)]"
