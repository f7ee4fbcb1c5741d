"""The torch back end's networks."""

from typing import Any

import torch
from numpy.typing import NDArray


class TorchNetwork(torch.nn.Module):
    """A module whose methods take only tensors, so that each can be exported as a graph."""

    def tensors(self, *inputs: NDArray[Any] | torch.Tensor) -> list[torch.Tensor]:
        device = next(self.parameters()).device
        return [torch.as_tensor(given, device=device) for given in inputs]

    @torch.no_grad()
    def run(self, method: str, *inputs: NDArray[Any] | torch.Tensor) -> NDArray[Any]:
        if self.training:
            self.eval()
        result: torch.Tensor = getattr(self, method)(*self.tensors(*inputs))
        return result.cpu().numpy()
