from kbner.corpus.negatives import negative_passages
from tests.tiny import annotated

PLAIN = "The cells of sample {} were washed twice and then stored in the cold until they were needed again. "


def test_passages_hold_no_annotated_sentence_and_keep_to_the_budget():
    parts = ["".join(PLAIN.format(f"{part}.{line}") for line in range(3)) for part in range(10)]
    document = annotated("d", "We used [Tool STAR]. ".join(parts))
    everything, some = (negative_passages([document], budget) for budget in (10**6, 800))
    assert sorted(passage.text for passage in everything) == [part.strip() for part in parts]
    assert some == everything[:3]
