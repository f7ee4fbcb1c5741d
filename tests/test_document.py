import random

import pytest

from kbner.corpus.cutting import cut_skipped
from kbner.document import Document, Mention, Relation

BWA = Mention("T1", "Tool", 4, 7, "BWA")


@pytest.mark.parametrize(
    ("mentions", "relations", "complaint"),
    [
        ([Mention("T1", "Tool", 3, 6, "BWA")], [], "quotes 'BWA'"),
        ([Mention("T1", "Tool", 4, 4, "")], [], "runs from 4 to 4"),
        ([Mention("T1", "Tool", -3, 7, "BWA")], [], "runs from -3"),
        ([Mention("T1", "Tool", 4, 7, "BWA", fragments=((6, 7), (4, 5)))], [], "fragments"),
        ([BWA, BWA], [], "two mentions have the id T1"),
        ([BWA], [Relation("Uses", "T1", "T2")], "names T2"),
    ],
)
def test_parts_that_disagree_are_refused(mentions, relations, complaint):
    with pytest.raises(ValueError, match=complaint):
        Document("d", "Use BWA", tuple(mentions), tuple(relations))


def test_skipped_stretches_are_blanked_or_cut_however_they_overlap():
    generator, text = random.Random(0), "abcdefghijkl"
    for _ in range(200):
        skipped = tuple(tuple(sorted(generator.choices(range(15), k=2))) for _ in range(3))
        plain = "".join("\n" if any(a <= i < b for a, b in skipped) else c for i, c in enumerate(text))
        document = Document("d", text, skipped=skipped)
        assert document.mined_text == plain
        assert cut_skipped(document).text == plain.replace("\n", "")
