"""Writing CoNLL: a token and its IOB2 tag on each line."""

from collections.abc import Callable

from kbner.corpus.conll import DOCUMENT_START
from kbner.corpus.sentences import sentence_spans
from kbner.corpus.tally import Tally, count_lost_details, count_lost_selection
from kbner.corpus.tokens import Tokens
from kbner.document import Document


class ConllWriter:
    """Where mentions overlap, the longest is kept."""

    def __init__(self, emit: Callable[[str], object]) -> None:
        self._emit = emit
        self._dropped = Tally()

    def write(self, document: Document) -> None:
        tokens = Tokens(document.text, document.mentions)
        tags = ["O"] * len(tokens.spans)
        for mention in sorted(document.mentions, key=lambda m: (m.start - m.end, m.start, -(m.score or 0), m.label)):
            covered = tokens.within(mention.start, mention.end)
            if not covered or any(tags[index] != "O" for index in covered):
                self._dropped.add("nested or overlapping mentions dropped")
                continue
            label = "_".join(mention.label.split())
            for index in covered:
                tags[index] = f"{'B' if index == covered[0] else 'I'}-{label}"
        self._dropped.add("relations dropped", len(document.relations))
        count_lost_details(document, self._dropped)
        count_lost_selection(document, self._dropped)

        lines = [f"{DOCUMENT_START}\tO"]
        sentence_starts = {start for start, _ in sentence_spans(document.text)}
        for (start, end), tag in zip(tokens.spans, tags, strict=True):
            if start in sentence_starts and not tag.startswith("I-"):
                lines.append("")
            lines.append(f"{document.text[start:end]}\t{tag}")
        self._emit("\n".join(lines) + "\n\n")

    def finish(self) -> None:
        self._dropped.report("CoNLL cannot hold everything")
