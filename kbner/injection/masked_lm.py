"""Masked-language-model training: teaching an encoder the language of a field before any labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from kbner.encoding.device import Device
from kbner.encoding.windows import Window

MASK_SHARE = 0.15
# Of the chosen tokens, BERT's recipe hides this share, replaces half of the others at random and leaves the rest.
_HIDDEN_SHARE = 0.8


@dataclass(frozen=True, slots=True)
class MaskedLanguageModel:
    model: Any
    tokenizer: Any
    device: Device

    def loss(self, windows: Sequence[Window]) -> torch.Tensor:
        """Hide some whole words of each window, and return the mean loss of guessing their pieces."""
        ids = pad_sequence([torch.from_numpy(w.ids) for w in windows], True, self.tokenizer.pad_token_id)
        present = pad_sequence([torch.ones(len(w.ids), dtype=torch.bool) for w in windows], True)
        chosen = pad_sequence([whole_words(window) for window in windows], True)
        draw = torch.rand(ids.shape)
        # Replacements come from the batch, so that they are as common as real words and not mostly rare names.
        strangers = ids[present][torch.randint(int(present.sum()), ids.shape)]
        given = torch.where(chosen & (draw < (1 + _HIDDEN_SHARE) / 2), strangers, ids)
        given = given.masked_fill(chosen & (draw < _HIDDEN_SHARE), self.tokenizer.mask_token_id)
        ids, present, chosen, given = (part.to(self.device.torch_device) for part in (ids, present, chosen, given))

        # The decoder is as wide as the vocabulary, so it is run on the chosen positions alone.
        hook = self.model.get_output_embeddings().register_forward_pre_hook(lambda _, inputs: (inputs[0][chosen],))
        with hook, self.device.autocast():
            logits = self.model(input_ids=given, attention_mask=present).logits
        return torch.nn.functional.cross_entropy(logits.float(), ids[chosen])

    def mean_loss(self, batches: Sequence[Sequence[Window]]) -> float:
        """Measure without training, with the same masks every time."""
        self.model.eval()
        torch.manual_seed(0)
        with torch.no_grad():
            return float(np.mean([self.loss(batch).item() for batch in batches]))


def whole_words(window: Window) -> torch.Tensor:
    readable = np.flatnonzero(window.first_pieces < window.end_pieces)
    chosen = torch.zeros(len(window.ids), dtype=torch.bool)
    for word in readable[torch.randperm(len(readable))[: max(round(MASK_SHARE * len(readable)), 1)].numpy()]:
        chosen[window.first_pieces[word] : window.end_pieces[word]] = True
    return chosen
