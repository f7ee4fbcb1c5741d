"""Which names become tokens, and why the others do not."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kbner.vocab.tokenizer import NameTokenizer

MAX_NAME_CHARACTERS = 100

ALREADY_A_TOKEN = "already a token"
SAME_TOKEN = "the same token as another spelling"
NO_LETTER = "no letter in it"
UNKNOWN_CHARACTER = "has a character that the encoder lacks"
TOO_LONG = f"over {MAX_NAME_CHARACTERS} characters"
UNREACHABLE = "the tokenizer would never produce it"


@dataclass(frozen=True, slots=True)
class Selection:
    """`tokens` maps each new token to the name that it came from; `left_out` maps each reason to its names."""

    tokens: Mapping[str, str]
    left_out: Mapping[str, Sequence[str]]


def select(names: Sequence[str], tokenizer: NameTokenizer, unknown_id: int | None) -> Selection:
    vocabulary = tokenizer.tokenizer.get_vocab()
    tokens: dict[str, str] = {}
    left_out = defaultdict(list)
    for name, pieces in zip(names, tokenizer.pieces(names), strict=True):
        token = tokenizer.normalise(name)
        if len(name) > MAX_NAME_CHARACTERS:
            left_out[TOO_LONG].append(name)
        elif not any(character.isalpha() for character in token):
            left_out[NO_LETTER].append(name)
        elif token in vocabulary or name in vocabulary:
            left_out[ALREADY_A_TOKEN].append(name)
        elif unknown_id in pieces:
            left_out[UNKNOWN_CHARACTER].append(name)
        elif token in tokens:
            left_out[SAME_TOKEN].append(name)
        else:
            tokens[token] = name

    # A token cannot be taken out again, so they are tried on a copy first.
    trial = tokenizer.copy()
    trial.add(list(tokens))
    for token, pieces in zip(list(tokens), trial.pieces(list(tokens.values())), strict=True):
        if pieces != [trial.tokenizer.token_to_id(token)]:
            left_out[UNREACHABLE].append(tokens.pop(token))
    return Selection(tokens, dict(left_out))
