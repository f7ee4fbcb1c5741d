import json

import pytest
import torch
from transformers import AutoModel, AutoModelForMaskedLM, AutoTokenizer

import kbner
from kbner.kb.store import KnowledgeBase
from kbner.vocab import selection
from tests import tiny

NAMES = ["star", "salmon", "bowtie", "FastQC", "fastqc", "multiqc", "bwa", "bwa-mem", "trim galore", "SAMtools"]


def extend(encoder, folder, names=NAMES):
    folder.mkdir(exist_ok=True)
    report = kbner.extend_vocab(tiny.write_db(folder / "kb.db", names), folder / "extended", encoder=encoder)
    return folder / "extended", report


@pytest.fixture(scope="module", params=["bert", "roberta", "modernbert"])
def pair(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    base = tiny.write_encoder(folder / "base", request.param)
    return base, extend(base, folder)[0]


@pytest.fixture(scope="module")
def bert(tiny_encoder, tmp_path_factory):
    return extend(tiny_encoder, tmp_path_factory.mktemp("bert"))


def ids(folder, text):
    return AutoTokenizer.from_pretrained(folder)(text, add_special_tokens=False).input_ids


def rows(folder):
    return AutoModel.from_pretrained(folder).get_input_embeddings().weight.detach()


def test_words_that_are_not_names_keep_their_pieces(pair):
    text = "restart Salmonella bowties, starting (upstart) mustard_star\nbetween"
    assert ids(pair[1], text) == ids(pair[0], text)


def test_a_name_is_one_token_with_or_without_a_space(pair):
    [token] = ids(pair[1], "multiqc")
    assert token >= len(AutoTokenizer.from_pretrained(pair[0]))
    assert ids(pair[1], " multiqc") == [token]
    assert ids(pair[1], "used multiqc") == [*ids(pair[0], "used"), token]
    assert token in ids(pair[1], "(multiqc)")


def test_each_row_is_the_mean_of_its_original_pieces(pair):
    before, after = map(rows, pair)
    for name in ("fastqc", "multiqc", "bwa-mem", "trim galore"):
        assert torch.allclose(after[ids(pair[1], name)[0]], before[ids(pair[0], f" {name}")].mean(0), atol=1e-7)
    assert torch.equal(after[: len(before)], before)


def test_a_sentence_with_no_name_has_the_same_hidden_states(pair):
    states = [
        AutoModel.from_pretrained(folder)(torch.tensor([ids(folder, "The cells were washed twice.")])).last_hidden_state
        for folder in pair
    ]
    assert torch.equal(*states)


@pytest.mark.parametrize("family", ["bert", "roberta", "modernbert"])
@pytest.mark.parametrize("tied", [True, False])
def test_a_masked_lm_grows_its_decoder_and_keeps_its_logits(tmp_path, family, tied):
    base = tiny.write_encoder(tmp_path / "base", family, tie_word_embeddings=tied)
    model = AutoModelForMaskedLM.from_pretrained(base)
    torch.nn.init.normal_(model.get_output_embeddings().bias)
    model.save_pretrained(base)
    extended, report = extend(base, tmp_path)
    grown, loading = AutoModelForMaskedLM.from_pretrained(extended, output_loading_info=True)
    given = torch.tensor([ids(base, "the cells were washed")])
    before, after = model(given).logits, grown(given).logits
    assert not loading["missing_keys"]
    assert after.shape[-1] == report.vocabulary_size == before.shape[-1] + report.added
    assert torch.allclose(after[..., : before.shape[-1]], before, atol=1e-6)


@pytest.mark.parametrize("head", ["pretraining", None])
def test_the_pooler_survives(tmp_path, head):
    base = tiny.write_encoder(tmp_path / "base", head=head)
    before, after = (
        AutoModel.from_pretrained(folder).pooler.dense.weight for folder in (base, extend(base, tmp_path)[0])
    )
    assert torch.equal(before, after)


def test_spellings_of_one_name_share_a_row_and_every_row_can_be_produced(bert, tiny_encoder):
    folder, report = bert
    assert report.left_out == {selection.SAME_TOKEN: ["fastqc"]}
    produced = {token for name in NAMES for token in ids(folder, name)}
    assert produced == set(range(len(rows(tiny_encoder)), len(rows(folder))))
    assert (report.pieces_per_name_after, report.added) == (1, 9)
    assert report.pieces_per_name_before == sum(len(ids(tiny_encoder, name)) for name in NAMES) / len(NAMES)


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("BWA-MEM", "BWA-MEM"),
        ("BWA-SW", "BWA"),
        ("Trim Galore", "Trim Galore"),
        ("BWA-MEM2", "B"),
        ("bwa_index", "b"),
        ("Trim  Galore", "T"),
    ],
)
def test_the_longest_whole_name_wins_and_offsets_are_right(bert, text, first):
    offsets = AutoTokenizer.from_pretrained(bert[0])(text, add_special_tokens=False, return_offsets_mapping=True)
    pieces = [text[start:end] for start, end in offsets.offset_mapping]
    assert pieces[0] == first
    assert "".join(pieces).replace(" ", "") == text.replace(" ", "")


def test_saving_again_keeps_ids_and_offsets(bert, tmp_path):
    AutoTokenizer.from_pretrained(bert[0]).save_pretrained(tmp_path / "again")
    encoded = AutoTokenizer.from_pretrained(tmp_path / "again")(
        "naïve SAMtools", add_special_tokens=False, return_offsets_mapping=True
    )
    assert encoded.input_ids == ids(bert[0], "naïve SAMtools")
    assert encoded.offset_mapping == [(0, 5), (6, 14)]


def test_every_name_left_out_has_a_reason(tiny_encoder, tmp_path):
    folder, report = extend(tiny_encoder, tmp_path, ["script", "4-4", "βtool", "kallisto"])
    assert report.left_out == {
        selection.ALREADY_A_TOKEN: ["script"],
        selection.NO_LETTER: ["4-4"],
        selection.UNKNOWN_CHARACTER: ["βtool"],
    }
    assert json.loads((folder / "names-left-out.json").read_text()) == report.left_out


def test_extending_again_appends_and_leaves_trained_rows_alone(tiny_encoder, toy_corpus, tmp_path):
    first, _ = extend(tiny_encoder, tmp_path / "one")
    kbner.train(toy_corpus, tmp_path / "model", encoder=first, finetune=True, epochs=1)
    trained = tmp_path / "model" / "encoder"
    second, report = extend(tmp_path / "model", tmp_path / "two", ["aaa-first", "bwa-sw", *NAMES])

    before, after = rows(trained), rows(second)
    assert report.added == 2
    assert not torch.equal(before, rows(first))
    assert torch.equal(after[: len(before)], before)
    assert ids(second, " ".join(NAMES)) == ids(first, " ".join(NAMES))
    assert torch.allclose(after[ids(second, "bwa-sw")[0]], before[ids(tiny_encoder, "bwa-sw")].mean(0), atol=1e-7)
    with KnowledgeBase(tmp_path / "two" / "kb.db") as knowledge_base:
        history = json.loads((second / "config.json").read_text())["kbner"]["extensions"]
        assert history[1:] == [{"knowledge_base": knowledge_base.fingerprint(), "added": 2}]


def test_the_command_reports_what_it_did(cli, tiny_encoder, toy_db):
    result = cli("extend-vocab", "--db", toy_db, "--encoder", tiny_encoder, "--out", "out")
    assert "Added 10 of 12 names" in result.stdout
    assert "already a token" in result.stdout
    summary = json.loads(cli("extend-vocab", "--db", toy_db, "--encoder", "out", "--out", "again", "--json").stdout)
    assert (summary["added"], summary["left_out"]) == (0, {"already a token": 12})
