import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from kbner.encoding.words import split_words
from kbner.errors import KbnerError
from kbner.injection.match_features import MatchScheme
from kbner.kb import snapshot_file
from kbner.kb.entry import Entry, Name
from kbner.kb.link_context import has_stem, stems
from kbner.kb.near_keys import index_pieces, slips
from kbner.kb.snapshot import Snapshot
from tests.kb import plain

PARTS = ["bwa", "BWA", "Mem", "star", "C++", "C", "2", "7a", "É", "e\u0301", "ß", "İ", "ΑΣ", "𝛼", "CellRanger", "cell"]
JOINTS = [" ", " ", " ", "-", "_", ".", ". ", "/", "\n", "\n\n", "\r\n", " & ", "+", "", "\xad", " " * 9, "\u2028", "#"]


def scramble(chance, count):
    return "".join(chance.choice(PARTS) + chance.choice(JOINTS) for _ in range(count))


@pytest.fixture(scope="module")
def built():
    chance = random.Random(0)
    entries = [
        Entry(
            chance.choice(["biotools", "bioconda", "lab"]),
            str(number),
            tuple(
                Name(" ".join(scramble(chance, chance.randint(1, 3)).split()), type)
                for type in ("name", "alias", "binary")[: chance.randint(1, 3)]
            ),
            tuple(chance.sample(["library", "database", "other"], chance.randint(0, 2))),
            scramble(chance, 6),
            homepage=f"https://example.org/{number // 2}",
        )
        for number in range(80)
    ]
    return Snapshot.of_entries(entries, "scrambled")


@pytest.fixture
def saved(built, tmp_path):
    built.save(tmp_path / "names.zip")
    return tmp_path / "names.zip"


def test_a_saved_snapshot_is_the_same(built, saved, tmp_path):
    loaded = Snapshot.load(saved)
    assert (loaded.summary(), loaded.word_counts) == (built.summary(), built.word_counts)
    assert list(loaded.tools) == list(built.tools)
    for name in PARTS:
        assert loaded.tools.named(name) == built.tools.named(name)
        assert loaded.tools.nearest(name, 3) == built.tools.nearest(name, 3)
    loaded.save(tmp_path / "again.zip")
    assert (tmp_path / "again.zip").read_bytes() == saved.read_bytes()


def test_matches_and_features_are_the_plain_ones_in_any_thread(built, saved):
    loaded, scheme, chance = Snapshot.load(saved), MatchScheme.of(built), random.Random(1)
    texts = ["", "?", "bwa " + "acgt" * 100, *(scramble(chance, 40) for _ in range(200))]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda text: scheme.features(split_words(text), loaded), texts))
    for text, features in zip(texts, results, strict=True):
        assert loaded.matcher.find(text) == plain.find(text, built)
        np.testing.assert_array_equal(features, plain.features(scheme, split_words(text), built))
    assert sum(features[:, :-3].any() for features in results) > 190


def test_the_index_of_pieces_finds_the_slips_that_a_full_scan_does():
    chance = random.Random(2)
    keys = list(dict.fromkeys("".join(chance.choices("abcde", k=chance.randint(5, 17))) for _ in range(300)))
    pieces, found = index_pieces(keys), 0
    for key in keys * 5:
        for _ in range(chance.randint(1, 2)):
            at, letter = chance.randrange(len(key) - 1), chance.choice("abcde")
            pair = key[at : at + 2]
            slip = chance.choice([pair[::-1], pair[0], pair[1], letter + pair, pair + letter, pair[0] + letter])
            key = key[:at] + slip + key[at + 2 :]
        assert slips(key, pieces) == plain.slips(key, keys)
        found += bool(slips(key, pieces))
    assert found > 300


def test_looking_for_a_stem_agrees_with_listing_them():
    chance = random.Random(3)
    for _ in range(500):
        text = "".join(chance.choices(["ali", "gn", "é", " ", "_", "2", "-", "²"], k=8))
        for stem in ("ali", "align", "alié", "gnali"):
            assert has_stem(text, stem) == (stem in stems(text))


def test_any_damage_is_found_on_loading_or_is_harmless(built, saved):
    whole, chance = saved.read_bytes(), random.Random(4)
    for at in [*chance.sample(range(len(whole)), 100), *range(len(whole) - 150, len(whole))]:
        saved.write_bytes(whole[:at])
        with pytest.raises(ValueError, match=r"names\.zip"):
            Snapshot.load(saved)
        saved.write_bytes(whole[:at] + bytes([whole[at] ^ 0x41]) + whole[at + 1 :])
        try:
            assert list(Snapshot.load(saved).tools) == list(built.tools)
        except (ValueError, OSError):
            continue


def test_a_newer_format_is_refused(saved, monkeypatch):
    monkeypatch.setattr(snapshot_file, "FORMAT_VERSION", 0)
    with pytest.raises(KbnerError, match="newer kbner"):
        Snapshot.load(saved)


def test_linking_imports_neither_the_store_nor_the_harvesters():
    code = "import sys, kbner.kb.linker, kbner.pipeline.sources; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"sqlite_utils", "requests", "scipy"} & set(modules)
