import json
import random

import numpy as np
import pytest
import torch
from transformers import AutoModel, AutoModelForMaskedLM, AutoTokenizer

import kbner
from kbner.encoding.device import Device
from kbner.encoding.loading import load_masked_lm, load_tokenizer
from kbner.encoding.windows import Windower
from kbner.encoding.words import split_words
from kbner.injection import masked_lm
from kbner.injection.augment import NameSwapper
from kbner.injection.masked_lm import MaskedLanguageModel
from kbner.injection.match_features import MatchScheme, is_ordinary
from kbner.kb.entry import Entry, Name
from kbner.kb.snapshot import Snapshot
from kbner.pipeline.sources import snapshot_of
from tests import tiny


@pytest.fixture(scope="module")
def extended(tiny_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("extended")
    kbner.extend_vocab(
        tiny.write_db(folder / "kb.db", [*tiny.TOOLS, "neverused"]), folder / "encoder", encoder=tiny_encoder
    )
    return folder / "encoder"


def changes(before, after):
    """Return the embedding rows that differ, and the names of the other weights that do."""
    old, new = (AutoModel.from_pretrained(folder, add_pooling_layer=False).state_dict() for folder in (before, after))
    table = "embeddings.word_embeddings.weight"
    rows = set((old[table] != new[table]).any(1).nonzero().flatten().tolist())
    return rows, [name for name in old if name != table and not torch.equal(old[name], new[name])]


def token_ids(folder, names):
    return {
        id for name in names for id in AutoTokenizer.from_pretrained(folder)(name, add_special_tokens=False).input_ids
    }


def test_training_only_new_rows_leaves_everything_else_bit_identical(extended, toy_corpus, tmp_path):
    kbner.train(toy_corpus, "model", encoder=extended, new_rows_only=True, epochs=1)
    assert changes(extended, tmp_path / "model" / "encoder") == (token_ids(extended, tiny.TOOLS), [])


def test_finetuning_updates_the_layers_and_the_new_rows(extended, toy_corpus, tmp_path):
    kbner.train(toy_corpus, "model", encoder=extended, finetune=True, epochs=1)
    rows, others = changes(extended, tmp_path / "model" / "encoder")
    assert rows > token_ids(extended, tiny.TOOLS)
    assert "encoder.layer.0.attention.self.query.weight" in others


def test_a_frozen_encoder_is_saved_unchanged(tiny_encoder, toy_model):
    assert changes(tiny_encoder, toy_model / "encoder") == (set(), [])


def test_a_shared_vector_reaches_names_that_training_never_saw(extended, toy_corpus, tmp_path):
    kbner.train(toy_corpus, "model", encoder=extended, new_rows_only=True, shared_vector=True, epochs=1)
    assert changes(extended, tmp_path / "model" / "encoder") == (token_ids(extended, [*tiny.TOOLS, "neverused"]), [])


def test_ordinary_words_match_in_columns_of_their_own(toy_db):
    snapshot = snapshot_of(toy_db)
    features = MatchScheme.of(snapshot).features(split_words("kallisto script washed"), snapshot)
    distinctive, ordinary = np.split(features[:, :-3], 2, axis=1)
    assert distinctive.any(1).tolist() == [True, False, False]
    assert ordinary.any(1).tolist() == [False, True, False]
    assert is_ordinary("projects", snapshot)


def test_features_tell_kind_source_and_case():
    entries = [
        Entry("a", "1", (Name("Foo"),), ("library",)),
        Entry("a", "2", (Name("Bar"),), ("database",)),
        Entry("b", "3", (Name("Baz"),), ("library",)),
        Entry("a", "4", (Name("Qux"),), ("library",)),
    ]
    snapshot = Snapshot.of_entries(entries, "fingerprint")
    foo, bar, baz, qux, lower = map(
        tuple, MatchScheme.of(snapshot).features(split_words("Foo Bar Baz Qux foo"), snapshot)
    )
    assert foo == qux
    assert len({foo, bar, baz, lower}) == 4


def test_a_name_harvested_after_training_is_found(tiny_encoder, tmp_path):
    chance = random.Random(0)
    names = ["".join(chance.choices("bcdfgklmnprstvz", k=4)) for _ in range(300)]
    tools, others = names[:150], names[150:]
    documents = [
        tiny.annotated(
            str(n),
            " ".join(
                f"We used {chance.choice([f'[Tool {chance.choice(tools)}]', chance.choice(others)])}."
                for _ in range(20)
            ),
        )
        for n in range(10)
    ]
    kbner.train(
        tiny.write_jsonl(tmp_path / "c.jsonl", documents),
        "model",
        encoder=tiny_encoder,
        db=tiny.write_db("old.db", tools),
        epochs=25,
    )
    text = "We used zzkr. We used plmv."
    assert tiny.found(kbner.load("model").extract(text)) == []
    assert tiny.found(kbner.load("model", db=tiny.write_db("new.db", [*tools, "plmv"])).extract(text)) == [
        ("Tool", "plmv")
    ]


def test_swapping_keeps_kinds_repeats_and_outer_mentions():
    entries = [Entry("a", name, (Name(name),), ("tool",)) for name in [*tiny.TOOLS, "Newtool"]]
    entries += [Entry("a", name, (Name(name),), ("manager",)) for name in ("Nextflow", "Snakemake")]
    document = tiny.annotated("d", "[Manager Nextflow] ran [Biblio the [Tool STAR] paper], and [Tool STAR] on STARS.")
    swapper = NameSwapper([*tiny.toy_documents(), document], Snapshot.of_entries(entries, "fingerprint"))
    names = set()
    for seed in range(30):
        copy = swapper.swapped(document, random.Random(seed))
        name = copy.mentions[-1].text
        names.add(name)
        assert copy.text == f"Nextflow ran the {name} paper, and {name} on STARS."
        assert tiny.found(copy) == [
            ("Manager", "Nextflow"),
            ("Biblio", f"the {name} paper"),
            ("Tool", name),
            ("Tool", name),
        ]
    assert "Newtool" in names
    assert names <= {*tiny.TOOLS, "Newtool"}


@pytest.mark.parametrize("family", ["bert", "roberta", "modernbert"])
def test_decoding_only_the_masked_positions_gives_the_plain_loss(tmp_path, family):
    folder = str(tiny.write_encoder(tmp_path / "encoder", family))
    tokenizer, (model, _) = load_tokenizer(folder), load_masked_lm(folder, 0)
    windows = Windower(tokenizer.backend_tokenizer, 32).windows(split_words(tiny.toy_documents(1)[0].text))[:1]
    seen = {}
    with model.register_forward_pre_hook(lambda _, args, kwargs: seen.update(kwargs), with_kwargs=True):
        torch.manual_seed(1)
        loss = MaskedLanguageModel(model, tokenizer, Device.choose("cpu", "fp32")).loss(windows)
    torch.manual_seed(1)
    labels = torch.from_numpy(windows[0].ids).masked_fill(~masked_lm.whole_words(windows[0]), -100)
    assert loss.item() == pytest.approx(model(**seen, labels=labels[None]).loss.item(), abs=1e-5)


def test_adapting_lowers_the_loss_and_keeps_added_names(cli, extended, toy_corpus, toy_db):
    result = cli(
        "adapt", toy_corpus, "--db", toy_db, "--encoder", extended, "--tokens", 15000, "--out", "adapted", "--json"
    )
    report = json.loads(result.stdout)
    assert report["loss_after"] < report["loss_before"] - 0.3
    assert report["description_windows"] > 0
    assert token_ids("adapted", tiny.TOOLS) == token_ids(extended, tiny.TOOLS)
    assert AutoModelForMaskedLM.from_pretrained("adapted").config.kbner["extensions"]


def test_adapting_an_encoder_with_no_head_says_so(cli, toy_corpus, tmp_path):
    result = cli(
        "adapt",
        toy_corpus,
        "--encoder",
        tiny.write_encoder(tmp_path / "bare", head=None),
        "--tokens",
        500,
        "--out",
        "out",
    )
    assert result.exit_code == 0
    assert "no masked-LM head" in result.stderr
