import random

import pytest

from kbner.kb.entry import Entry, Name
from kbner.kb.matcher import Matcher, name_key


def matcher_of(*names):
    return Matcher([Entry("imported", name, (Name(name),)) for name in names])


def matched(matcher, text):
    return [text[start:end] for start, end in matcher.find(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("BWA-MEM", ["BWA-MEM"]),
        ("BWA-MEM2", ["BWA"]),
        ("bwa_index", ["bwa"]),
        ("Trim  Galore", ["Trim  Galore"]),
        ("Trim\r\nGalore and TrimGalore", ["Trim\r\nGalore", "TrimGalore"]),
        ("Cell Ranger", ["Cell Ranger"]),
        ("BWA. Mem, trim, galore", ["BWA"]),
        ("restart Salmonella", []),
        ("𝛼 İ ß naïve STAR", ["STAR"]),
        ("C, C# and C++", ["C++"]),
        ("", []),
    ],
)
def test_names_are_found_as_papers_write_them(text, expected):
    assert matched(matcher_of("bwa", "bwa-mem", "trim galore", "star", "salmon", "CellRanger", "C++"), text) == expected


@pytest.mark.parametrize("seed", range(10))
def test_the_matcher_agrees_with_trying_every_stretch(seed):
    chance = random.Random(seed)
    parts = ["a", "b", "ab", "c", "É"]
    matcher = matcher_of(*{"-".join(chance.choices(parts, k=chance.randint(1, 3))) for _ in range(8)})
    words = chance.choices(parts, k=60)
    expected, start = [], 0
    while start < len(words):
        stretches = [" ".join(words[start:end]) for end in range(len(words), start, -1)]
        longest = next((stretch for stretch in stretches if matcher.candidates(stretch)), None)
        expected += [longest] if longest else []
        start += len(longest.split()) if longest else 1
    assert matched(matcher, " ".join(words)) == expected


def test_keys_ignore_case_and_separators():
    assert name_key("BWA-MEM") == name_key("bwa_mem") == name_key("Bwa  mem") != name_key("bwamem")
