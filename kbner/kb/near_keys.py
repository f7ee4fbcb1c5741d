"""Finding the keys that are nearly a given one, without comparing it with them all."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

# Keys by their length, and by three letters from their beginning, their end and their middle.
Pieces = Mapping[str, Sequence[str]]

# Below this, one letter's difference makes another name far more often than a slip.
_SHORTEST_NEAR_KEY = 7
_SHORTEST_KEY_WITH_TWO_SLIPS = 14
_MIDDLE = 5
_LEAST_LIKENESS = 75
_DIGITS = re.compile(r"\d+")


def index_pieces(keys: Iterable[str]) -> Pieces:
    pieces = defaultdict(list)
    for key in keys:
        pieces[str(len(key))].append(key)
        if len(key) >= _SHORTEST_NEAR_KEY - 1:
            for piece in _pieces(key, [_MIDDLE] if len(key) >= _SHORTEST_KEY_WITH_TWO_SLIPS - 2 else []):
                pieces[piece].append(key)
    return dict(pieces)


def slips(key: str, pieces: Pieces) -> list[str]:
    """Return the keys of which this is most likely a misspelling. Other digits make another name, not a slip."""
    if len(key) < _SHORTEST_NEAR_KEY:
        return []
    edits = 1 if len(key) < _SHORTEST_KEY_WITH_TWO_SLIPS else 2
    # One slip leaves an end as it was. Two that spoil both ends leave the middle, moved by a letter at most.
    wanted = _pieces(key, [_MIDDLE - 1, _MIDDLE, _MIDDLE + 1] if edits > 1 else [])
    keys = [near for piece in wanted for near in pieces.get(piece, ())]
    found = process.extract(key, keys, scorer=OSA.distance, score_cutoff=edits, limit=None)
    closest = {near for near, distance, _ in found if distance == found[0][1]}
    return [
        near
        for near in sorted(closest, key=lambda near: (len(near), pieces[str(len(near))].index(near)))
        # A letter added at either end is how one tool is named after another.
        if _DIGITS.findall(near) == _DIGITS.findall(key) and key not in near and near not in key
    ]


def likest(key: str, pieces: Pieces, limit: int) -> list[str]:
    keys = [near for size in range(len(key) // 2 + 1, len(key) * 2) for near in pieces.get(str(size), ())]
    found = process.extract(key, keys, scorer=fuzz.ratio, score_cutoff=_LEAST_LIKENESS, limit=limit)
    return [near for near, _, _ in found]


def _pieces(key: str, middles: Iterable[int]) -> list[str]:
    return [f"{key[:3]}-", f"-{key[-3:]}", *(f"-{key[start : start + 3]}-" for start in middles)]
