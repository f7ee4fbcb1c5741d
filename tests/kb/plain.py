"""Matching, match features and misspellings done the plain, slow way, for the fast ones to be held against."""

import math
import re

import numpy as np
from rapidfuzz.distance import OSA

from kbner.injection.match_features import is_ordinary
from kbner.kb.matcher import name_key

PART = re.compile(r"(?:[^\W_]|[\u0300-\u036f])+(?:[+#]+(?![^\W_]))?")
JOINT = re.compile(r"[^\S\n]*\n?[^\S\n]*|[-_./:+*@'’‐‑–]{1,2}| [&+-] ")


def find(text, snapshot):
    """Try every stretch of parts, from the longest down."""
    parts = list(PART.finditer(text))
    spans, first = [], 0
    while first < len(parts):
        end = first + 1
        while end < len(parts):
            between = text[parts[end - 1].end() : parts[end].start()]
            if len(between) > 8 or not JOINT.fullmatch(between):
                break
            end += 1
        while end > first:
            if " ".join(name_key(part[0]) for part in parts[first:end]) in snapshot.matcher.tables.names:
                spans.append((parts[first].start(), parts[end - 1].end()))
                break
            end -= 1
        first = max(end, first + 1)
    return spans


def features(scheme, words, snapshot):
    matches = np.zeros((len(words), 2, (scheme.width - 3) // 2), dtype=np.float32)
    for start, stop in find(words.text, snapshot):
        text = words.text[start:stop]
        first, end = words.covering(start, stop)
        before, after = words.text[max(start - 2, 0) : start], words.text[stop:]
        glued = bool(re.fullmatch(r"\S[-_/.]", before) or re.match(r"[-_/.][^\W_]", after))
        if first < end and any(character.isalpha() for character in text):
            rows = matches[first:end, int(is_ordinary(text, snapshot))]
            rows[:] = [0, 0, end - first > 1, glued, *_describe(scheme, text, snapshot)]
            rows[0, 0] = rows[-1, 1] = 1
    usage = np.array([_usage(word, snapshot.word_counts) for word in words.strings], dtype=np.float32)
    return np.concatenate([matches.reshape(len(words), scheme.width - 3), usage.reshape(-1, 3)], axis=1)


def _describe(scheme, text, snapshot):
    def scaled_uses(text):
        counts = [snapshot.word_counts.get(part, 0) for part in re.findall(r"[^\W_]+", text)]
        return math.log1p(min(counts, default=0)) / 4

    candidates = snapshot.matcher.candidates(text)
    spellings = {name.text for _, name in candidates}
    titled = [entry for entry, name in candidates if name.type != "binary"]
    entries = set(titled or (entry for entry, _ in candidates))
    sources = {entry.source for entry in entries}
    return [
        1,
        text in spellings,
        text in spellings and not text.islower(),
        text.lower() in {spelling.lower() for spelling in spellings},
        text.islower(),
        text.isupper(),
        len(text) <= 3,
        bool(titled),
        len(titled) < len(candidates),
        min(len(sources), 4) / 3,
        scaled_uses(text.lower()),
        0 if text.islower() else scaled_uses(text),
        *(source in sources for source in scheme.sources),
        *(sum(kind in entry.kinds for entry in entries) / len(entries) for kind in scheme.kinds),
    ]


def _usage(word, counts):
    if not word[0].isalpha():
        return 0, 0, 0
    uses = sum(counts.get(spelling, 0) for spelling in {word, word.lower(), word.upper(), word.title()})
    return uses == 0, math.log1p(uses) / 8, counts.get(word.lower(), 0) / (uses + 1)


def slips(key, keys):
    if len(key) < 7:
        return []
    distances = {near: OSA.distance(key, near) for near in sorted(keys, key=len)}
    least = min(*distances.values(), 1 if len(key) < 14 else 2)
    closest = [near for near, distance in distances.items() if distance == least]
    same_digits = [near for near in closest if re.findall(r"\d+", near) == re.findall(r"\d+", key)]
    return [near for near in same_digits if key not in near and near not in key]
