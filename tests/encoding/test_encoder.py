import json
import random

import numpy as np
import pytest
import torch
from transformers import AutoModel

from kbner.encoding import encoder as encoder_module
from kbner.encoding.device import Device
from kbner.encoding.encoder import Encoder
from kbner.encoding.vector_store import VectorStore
from kbner.encoding.words import split_words
from tests import tiny

EXACT = Device.choose("cpu", "fp32")
TEXT = tiny.toy_documents(1, length=20)[0].text


@pytest.fixture(scope="module", params=["bert", "roberta", "modernbert"])
def encoder(request, tmp_path_factory):
    return Encoder.load(str(tiny.write_encoder(tmp_path_factory.mktemp("encoder"), request.param)), EXACT)


def test_words_keep_versions_and_accents_whole():
    text = "\ufeffSTAR 2.7.10a. nai\u0308ve bwa_index (v1.2)"
    assert split_words(text).strings == ["STAR", "2.7.10a", ".", "nai\u0308ve", "bwa", "_", "index", "(", "v1.2", ")"]


@pytest.mark.parametrize("seed", range(8))
def test_windows_label_every_word_once_and_fit_the_encoder(encoder, seed):
    chance = random.Random(seed)
    parts = [
        "the ",
        "Trimmomatic",
        " ",
        "\n" * 70,
        "𝛼",
        "ACGT" * 20 + " ",
        "\x07" * 150,
        "[SEP] <s>",
        ").",
        "naïve ",
        "2.7.10a",
    ]
    words = split_words("".join(chance.choices(parts, k=chance.randrange(1, 120))))
    windows = encoder.windower.windows(words)
    assert [word for window in windows for word in range(len(words))[window.core]] == list(range(len(words)))
    for window, vectors in zip(windows, encoder.encode(windows), strict=True):
        assert len(window.ids) <= encoder.windower.size
        assert not {encoder.tokenizer.cls_token_id, encoder.tokenizer.sep_token_id} & set(window.ids[1:-1])
        assert vectors.shape == (window.words.stop - window.words.start, *encoder.vector_shape)
        assert vectors.isfinite().all()


def test_windows_are_full_and_each_word_has_its_own_pieces(encoder):
    words = split_words(TEXT)
    windows = encoder.windower.windows(words)
    assert min(len(window.ids) for window in windows[:-1]) >= encoder.windower.size - len("Trimmomatic ")
    for window in windows:
        for word, first, end in zip(words.strings[window.words], window.first_pieces, window.end_pieces, strict=True):
            assert encoder.tokenizer.decode(window.ids[first:end]).replace(" ", "").lower() == word.lower()


def test_a_word_vector_is_the_mean_of_its_pieces(encoder):
    [window] = encoder.windower.windows(split_words("We used Trimmomatic."))
    plain = encoder.model(torch.from_numpy(window.ids)[None]).last_hidden_state[0]
    [vectors] = encoder.encode([window])
    assert torch.allclose(vectors[2, -1], plain[window.first_pieces[2] : window.end_pieces[2]].mean(0), atol=1e-5)


def test_padded_batches_equal_single_windows(encoder):
    windows = encoder.windower.windows(split_words(TEXT))
    batches = list(encoder_module._batches(windows, 3 * encoder.windower.size))
    batched = [row for batch in batches for row in encoder.word_vectors(batch)]
    assert max(map(len, batches)) == 3
    for single, row in zip(encoder.encode(windows), batched, strict=True):
        assert torch.allclose(single, row[: len(single)], atol=1e-4)


def test_bfloat16_is_close_to_fp32(encoder):
    quick = Encoder(encoder.model, encoder.tokenizer, Device(EXACT.torch_device, bfloat16=True))
    windows = encoder.windower.windows(split_words(TEXT))[:1]
    assert torch.allclose(*quick.encode(windows), *encoder.encode(windows), atol=0.06)


def test_stored_vectors_equal_fresh_ones_and_survive_a_torn_write(encoder, tmp_path):
    windows = encoder.windower.windows(split_words(TEXT))
    VectorStore(tmp_path, encoder).rows_of(windows[:3])
    for file in [*tmp_path.glob("*.rows"), *tmp_path.glob("*.index")]:
        file.write_bytes(file.read_bytes()[:-5])
    store = VectorStore(tmp_path, encoder)
    assert len(store.missing(windows)) == len(windows) - 2
    for stored, fresh in zip(store.encode(windows), encoder.encode(windows), strict=True):
        assert torch.allclose(stored, fresh, atol=5e-3)
    assert not VectorStore(tmp_path, encoder).missing(windows)


@pytest.mark.parametrize("cased", [False, True])
def test_a_folder_like_sciberts_loads(tmp_path, cased):
    vocabulary = tiny.wordpiece_vocabulary(cased=cased)
    model = AutoModel.from_pretrained(tiny.write_encoder(tmp_path / "new", head=None, vocab_size=len(vocabulary)))
    model.config.save_pretrained(tmp_path / "old")
    torch.save(model.state_dict(), tmp_path / "old" / "pytorch_model.bin")
    (tmp_path / "old" / "vocab.txt").write_text("\n".join(vocabulary) + "\n")

    Encoder.load(str(tmp_path / "old"), EXACT).save(tmp_path / "saved")
    for folder in ("old", "saved"):
        encoder = Encoder.load(str(tmp_path / folder), EXACT)
        assert encoder.windower.size == tiny.WINDOW
        assert encoder.tokenizer.tokenize("BWA") == (["B", "##W", "##A"] if cased else ["b", "##w", "##a"])


def test_a_tokenizer_that_truncates_and_pads_cuts_nothing(tmp_path, tiny_encoder):
    folder = tiny.write_encoder(tmp_path / "encoder")
    definition = json.loads((folder / "tokenizer.json").read_text())
    definition["truncation"] = {"max_length": 8, "strategy": "LongestFirst", "stride": 0, "direction": "Right"}
    definition["padding"] = {
        "strategy": {"Fixed": 8},
        "direction": "Right",
        "pad_id": 0,
        "pad_type_id": 0,
        "pad_token": "[PAD]",
    }
    (folder / "tokenizer.json").write_text(json.dumps(definition))
    for text in (TEXT, "the"):
        cutting, plain = (
            Encoder.load(str(path), EXACT).windower.windows(split_words(text)) for path in (folder, tiny_encoder)
        )
        assert np.array_equal(*(np.concatenate([window.ids for window in windows]) for windows in (cutting, plain)))
