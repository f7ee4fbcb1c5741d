"""Giving new tokens their embeddings."""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any

import torch


@torch.no_grad()
def append_subtoken_means(
    model: Any, first_id: int, pieces: Sequence[Sequence[int]], *, shift: Sequence[float] = ()
) -> None:
    """Give ids from `first_id` on the mean of their pieces' rows, plus `shift`. No earlier row changes."""
    if not pieces:
        return
    new = slice(first_id, first_id + len(pieces))
    if new.stop > model.config.vocab_size:
        model.resize_token_embeddings(new.stop, mean_resizing=False)
    ids = torch.tensor(list(chain.from_iterable(pieces)))
    offsets = torch.tensor([0, *accumulate(map(len, pieces))][:-1])

    def fill(table: torch.Tensor) -> None:
        table[new] = torch.nn.functional.embedding_bag(ids, table, offsets, mode="mean")

    inputs, decoder = model.get_input_embeddings(), model.get_output_embeddings()
    fill(inputs.weight)
    if shift:
        inputs.weight[new] += torch.tensor(shift)
    if decoder is None:
        return
    tied = decoder.weight is inputs.weight
    if not tied:
        fill(decoder.weight)
    if (bias := decoder.bias) is not None:
        # A name is as rare as the rarest old token, or tens of thousands of them would swamp every prediction.
        bias[new] = bias[:first_id].min()
        # BERT's and RoBERTa's heads hold the bias twice. Untied, both must be saved, and resizing sees to only one.
        for head in model.modules():
            if not tied and hasattr(head, "bias") and decoder in head.children():
                head.bias = torch.nn.Parameter(bias.clone())
