"""Cutting a document into passages short enough to annotate at a sitting."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from kbner.corpus.cutting import outside
from kbner.corpus.sentences import sentence_spans
from kbner.document import Document, Span

# A paragraph ends a passage once it is this long, so that a heading stays with what follows; a sentence does at this.
_SHORTEST = 200
_LONGEST = 800


def passage_spans(document: Document) -> list[Span]:
    """Cover the mined text with runs of whole sentences. No mention is cut."""
    inside_mentions = bytearray(len(document.text) + 1)
    for mention in document.mentions:
        inside_mentions[mention.start + 1 : mention.end] = b"\1" * (mention.end - mention.start - 1)
    spans: list[Span] = []
    for offset, limit in outside(document.skipped, len(document.text)):
        first = len(spans)
        for start, end in ((offset + s, offset + e) for s, e in sentence_spans(document.text[offset:limit])):
            if len(spans) > first and (inside_mentions[start] or _goes_on(document.text, spans[-1], (start, end))):
                start = spans.pop()[0]
            spans.append((start, end))
    return spans


def _goes_on(text: str, passage: Span, sentence: Span) -> bool:
    length = passage[1] - passage[0]
    breaks = text.count("\n", passage[1], sentence[0])
    if breaks == 1 and text[passage[1] - 1] not in ".!?" and length < 2 * _LONGEST:
        return True  # a line of wrapped text, not the end of a sentence
    return length < _SHORTEST or (not breaks and sentence[1] - passage[0] <= _LONGEST)


def cut(document: Document, spans: list[Span]) -> Iterator[Document]:
    """Yield each span as a document, whose id says where it came from, with the annotations that lie within it."""
    mentions = sorted(document.mentions, key=lambda mention: mention.start)
    starts = [mention.start for mention in mentions]
    from_head = defaultdict(list)
    for relation in document.relations:
        from_head[relation.head].append(relation)
    for start, end in spans:
        within = {
            mention.id: replace(
                mention,
                start=mention.start - start,
                end=mention.end - start,
                fragments=tuple((first - start, last - start) for first, last in mention.fragments),
            )
            for mention in mentions[bisect_left(starts, start) : bisect_left(starts, end)]
            if mention.end <= end
        }
        relations = tuple(relation for id in within for relation in from_head[id] if relation.tail in within)
        text = document.text[start:end]
        yield Document(f"{document.id}_{start}-{end}", text, tuple(within.values()), relations, document.title)
