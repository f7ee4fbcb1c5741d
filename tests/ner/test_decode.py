import numpy as np
import pytest

from kbner.document import Document, Mention
from kbner.encoding.words import split_words
from kbner.ner.chain import OUTSIDE, TAG_COUNT, UNIT
from kbner.ner.channels import UNANNOTATED, Channels, count_out_of_reach
from kbner.ner.decode import decode
from kbner.ner.habits import Habits
from kbner.ner.repeats import learn_repeat_weights
from kbner.ner.word_features import WORD_FEATURE_COUNT, word_features
from tests.tiny import annotated, found


def with_words(document):
    return document, split_words(document.text)


@pytest.mark.parametrize("seed", range(20))
def test_any_nested_or_crossing_mentions_come_back_from_their_tags(seed):
    random = np.random.default_rng(seed)
    words = split_words("ab " * 15)
    ranges = (sorted(random.integers(15, size=2)) for _ in range(7))
    spans = {(str(random.choice(["A", "B-c"])), int(words.starts[a]), int(words.ends[b])) for a, b in ranges}
    mentions = tuple(Mention(f"T{n}", *span, words.text[span[1] : span[2]]) for n, span in enumerate(spans))
    document = Document("d", words.text, mentions)
    channels = Channels.needed_by([(document, words)])
    certain = np.eye(TAG_COUNT, dtype=np.float32)[channels.tags(document, words)]
    assert {(m.label, m.start, m.end) for m in decode(certain, channels.labels, words, Habits())} == spans


def test_labels_that_a_corpus_does_not_annotate_are_unknown():
    document, words = with_words(annotated("d", "[Tool STAR] on reads"))
    tags = Channels((("Data", 0), ("Tool", 0))).tags(document, words, annotated={"Tool"})
    assert tags.T.tolist() == [[UNANNOTATED] * 3, [UNIT, OUTSIDE, OUTSIDE]]


def test_mentions_out_of_reach_are_counted():
    reasons = count_out_of_reach([with_words(annotated("d", "[Language Python][Version 3] and [Tool STAR]"))])
    assert list(reasons.values()) == [2]


def test_a_name_shares_its_label_between_its_occurrences_and_a_plain_word_does_not():
    words = split_words("Clair reads Clair reads Clair reads")
    chances = np.zeros((6, 1, TAG_COUNT), dtype=np.float32)
    chances[:, 0, UNIT] = [0.95, 0.95, 0.9, 0.9, 0.2, 0.2]
    chances[:, 0, OUTSIDE] = 1 - chances[:, 0, UNIT]
    assert len(decode(chances, ["Tool"], words, Habits())) == 4
    shared = decode(chances, ["Tool"], words, Habits({"Tool": 0.5}))
    assert [mention.text for mention in shared] == ["Clair", "reads", "Clair", "reads", "Clair"]


def test_sharing_is_learnt_only_for_labels_that_names_keep():
    text = "[Tool STAR] and [Tool STAR] in [Solvent DMF] then DMF and DMF"
    weights = learn_repeat_weights([with_words(annotated(str(number), text)) for number in range(4)])
    assert weights == {"Solvent": 0, "Tool": 0.5}


@pytest.mark.parametrize("text", ["", " \n", "a", "(a\nb)"])
def test_word_features_have_a_row_for_each_word(text):
    words = split_words(text)
    assert word_features(words).shape == (len(words), WORD_FEATURE_COUNT)


def test_a_lone_sentence_is_not_a_title_and_line_ends_do_not_matter():
    def last_word(text):
        return word_features(split_words(text))[-1].tolist()

    assert last_word("On STAR\nWe used STAR") != last_word("On STAR.\nWe used STAR")
    assert last_word("On STAR\nWe used STAR") == last_word("\ufeffOn STAR\r\nWe used STAR")
    assert last_word("We used STAR\n") == last_word("Done.\nWe used STAR")


def decoded(marked, habits):
    """Decode certain tags for a text's mentions, which puts their edges on whole words."""
    document, words = with_words(annotated("d", marked))
    channels = Channels.needed_by([(document, words)])
    certain = np.eye(TAG_COUNT, dtype=np.float32)[channels.tags(document, words)]
    return found(Document("d", document.text, decode(certain, channels.labels, words, habits)))


def test_a_word_is_cut_before_its_number_only_as_the_corpus_does():
    def habits(marked):
        return Habits.learn([with_words(annotated("d", marked * 5))])

    cutting = habits("[Tool SPM][Version 5] and [Tool Bowtie2] v[Version 1.2] ")
    marked = "[Tool+Version MEGA6], [Tool HISAT2] [Version v2.2]"
    assert decoded(marked, cutting) == [("Tool", "MEGA"), ("Version", "6"), ("Tool", "HISAT2"), ("Version", "2.2")]
    assert decoded(marked, habits("[Tool Bowtie2] [Version v1.2] "))[-2:] == [("Tool", "HISAT2"), ("Version", "v2.2")]


def test_two_labels_share_a_span_only_if_they_do_in_the_corpus():
    habits = Habits.learn([with_words(annotated("d", "[Cell+Sample HeLa] with [Tool STAR]"))])
    assert [label for label, _ in decoded("[Cell+Sample HEK], [Sample+Tool BWA]", habits)] == [
        "Cell",
        "Sample",
        "Sample",
    ]


def test_neighbours_are_joined_unless_the_corpus_has_them():
    habits = Habits.learn([with_words(annotated("d", "[Tool STAR] at [Setting 4] [Setting 5]"))])
    marked = "[Tool Trim] [Tool Galore]\n[Tool BWA], [Tool STAR] [Setting 1] [Setting 2]"
    assert [text for _, text in decoded(marked, habits)] == ["Trim Galore", "BWA", "STAR", "1", "2"]
