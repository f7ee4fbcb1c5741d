"""Reading CoNLL: a token on each line, with its tag in the last column."""

import csv
import re
from collections.abc import Iterator
from itertools import islice

from kbner.document import Document, Mention
from kbner.errors import KbnerError
from kbner.files import numbered_lines
from kbner.progress import log

DOCUMENT_START = "-DOCSTART-"
# Splitting and cross-validation go by document, so a file that marks none is cut into documents of this length.
SENTENCES_PER_DOCUMENT = 20

_TAG = re.compile(r"O|[BIESLU]-\S.*")
_NEW_DOCUMENT = re.compile(r"#\s*(?:newdoc(?: id)?|doc_id)\s*(?:=\s*(.*))?")
_LINES_TO_RECOGNISE = 100
_LONGEST_ROW = 10_000


_Row = list[str]
_Sentence = list[_Row]


def looks_like_conll(text: str) -> bool:
    lines = (line for _, line in numbered_lines(text) if line.strip() and not line.startswith("#"))
    rows = [_row(line) for line in islice(lines, _LINES_TO_RECOGNISE)]
    # The first line may name the columns.
    return len(rows) > 2 and sum(row is not None for row in rows[1:]) >= 0.9 * (len(rows) - 1)


def read_conll(text: str, where: str, stem: str) -> Iterator[Document]:
    """Read IOB1, IOB2, BIOES or BILOU tags. The text is the tokens with spaces between, a sentence on each line."""
    parts = _parts(text, where)
    if len(parts) == 1:
        sentences = parts[0][1]
        starts = range(0, len(sentences), SENTENCES_PER_DOCUMENT)
        parts = [("", sentences[start : start + SENTENCES_PER_DOCUMENT]) for start in starts]
    parts = [(id, sentences) for id, sentences in parts if sentences]
    numbered = all(
        len(row) > 2 and row[0] == str(position)
        for _, sentences in parts
        for sentence in sentences
        for position, row in enumerate(sentence, 1)
    )
    for number, (id, sentences) in enumerate(parts, 1):
        yield _document(id or f"{stem}-{number}", sentences, token_column=int(numbered))


def _row(line: str) -> _Row | None:
    line = line.strip()
    if line.startswith('"') and line.endswith('"') and len(line) < _LONGEST_ROW:  # as R and spreadsheets write tables
        columns = next(csv.reader([line], delimiter="\t" if "\t" in line else " "))
    else:
        columns = [cell.strip() for cell in line.split("\t")] if "\t" in line else line.split()
    return columns if len(columns) > 1 and columns[0] and _TAG.fullmatch(columns[-1]) else None


def _parts(text: str, where: str) -> list[tuple[str, list[_Sentence]]]:
    """Return the id, if any, and the sentences of each stretch between document marks."""
    parts: list[tuple[str, list[_Sentence]]] = [("", [])]
    sentence: _Sentence = []
    first = True
    for number, line in numbered_lines(text):
        mark = _NEW_DOCUMENT.fullmatch(line.strip()) if line.startswith("#") else None
        if mark or line.startswith(DOCUMENT_START):
            parts.append(((mark and mark[1]) or "", []))
            sentence = []
        elif line.strip() in ("", '""\t""'):
            sentence = []
        elif row := _row(line):
            if not sentence:
                parts[-1][1].append(sentence)
            sentence.append(row)
            first = False
        elif line.startswith("#"):
            continue
        elif first:
            log.info("%s:%d has no tag, and is taken for a header.", where, number)
            first = False
        else:
            raise KbnerError(
                f"{where}:{number}: {line.strip()[:60]!r} is not a token and a tag such as O or B-Tool, "
                "with a tab or space between. Correct the line."
            )
    return parts


def _document(id: str, sentences: list[_Sentence], token_column: int) -> Document:
    spans: list[tuple[str, int, int]] = []
    position = 0
    for sentence in sentences:
        open_label = None
        for row in sentence:
            prefix, label = row[-1][0], row[-1][2:]
            end = position + len(row[token_column])
            if prefix in "IEL" and label == open_label:
                spans[-1] = (label, spans[-1][1], end)
            elif prefix != "O":
                spans.append((label, position, end))
            open_label = label if prefix in "BI" else None
            position = end + 1
    text = "".join(" ".join(row[token_column] for row in sentence) + "\n" for sentence in sentences)
    mentions = (Mention(f"T{n}", label, start, end, text[start:end]) for n, (label, start, end) in enumerate(spans, 1))
    return Document(id, text, tuple(mentions))
