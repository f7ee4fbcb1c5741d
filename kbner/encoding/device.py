"""Where the computing happens, and in what precision."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Self

import torch

from kbner.errors import UsageError, first_line


def require_precision(precision: str) -> None:
    if precision not in ("auto", "fp32"):
        raise UsageError(f"The precision {precision!r} is unknown. Give auto or fp32.")


@dataclass(frozen=True, slots=True)
class Device:
    """A torch device, and whether its matrix products run in bfloat16."""

    torch_device: torch.device
    bfloat16: bool = False

    @classmethod
    def choose(cls, name: str = "auto", precision: str = "auto") -> Self:
        """Take a GPU when there is one, and bfloat16 where the hardware has instructions for it."""
        require_precision(precision)
        try:
            device = torch.device(("cuda" if torch.cuda.is_available() else "cpu") if name == "auto" else name)
            torch.empty(1, device=device)
        except (RuntimeError, AssertionError, ImportError) as error:
            raise UsageError(
                f"The device {name} cannot be used ({first_line(error)[:100]}). Give auto or cpu."
            ) from None
        if device.type == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
        return cls(device, native and precision == "auto")

    def __str__(self) -> str:
        return f"{self.torch_device} ({'bfloat16' if self.bfloat16 else 'fp32'})"

    @property
    def is_cpu(self) -> bool:
        return self.torch_device.type == "cpu"

    def autocast(self) -> AbstractContextManager[object]:
        return torch.autocast(self.torch_device.type, torch.bfloat16, enabled=self.bfloat16)
