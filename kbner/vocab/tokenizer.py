"""Adding names to a tokenizer as whole words."""

import json
from collections.abc import Sequence

from tokenizers import AddedToken, Tokenizer


class NameTokenizer:
    """A tokenizer seen as a speller of names, which running text nearly always writes after a space."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        # Byte-level BPE makes the space before a word part of its first piece.
        self._space_is_a_piece = self._ids([" a"]) != self._ids(["a"])

    def copy(self, *, below_id: int | None = None) -> "NameTokenizer":
        """Return an independent copy, without the tokens added from `below_id` on."""
        definition = json.loads(self.tokenizer.to_str())
        if below_id is not None:
            definition["added_tokens"] = [token for token in definition["added_tokens"] if token["id"] < below_id]
        return NameTokenizer(Tokenizer.from_str(json.dumps(definition)))

    def normalise(self, name: str) -> str:
        """Return a name as the tokenizer sees it: lower-cased and unaccented, if the model is uncased."""
        normalizer = self.tokenizer.normalizer
        return str(normalizer.normalize_str(name) if normalizer else name).strip()

    def pieces(self, names: Sequence[str]) -> list[list[int]]:
        return self._ids([f" {name}" for name in names])

    def add(self, tokens: Sequence[str]) -> None:
        # Without single_word, adding "star" would cut "restart" in three.
        self.tokenizer.add_tokens(
            [AddedToken(token, single_word=True, normalized=True, lstrip=self._space_is_a_piece) for token in tokens]
        )

    def _ids(self, texts: Sequence[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self.tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)]
