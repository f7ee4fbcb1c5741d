"""Which language model is asked, and how."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from kbner.errors import UsageError
from kbner.files import files_under

DEFAULT_SHOTS = 5
MOST_SHOTS = 50


@dataclass(frozen=True, slots=True)
class FewShotSettings:
    """`llm` is a Hugging Face name or a folder or, with an `endpoint`, the name that it has there."""

    llm: str
    endpoint: str | None = None
    shots: int = DEFAULT_SHOTS
    definitions: Mapping[str, str] = field(default_factory=dict, hash=False)
    hints: bool = False

    def __post_init__(self) -> None:
        if not self.llm.strip():
            raise UsageError("llm is empty. Name a language model.")
        if not 0 <= self.shots <= MOST_SHOTS:
            raise UsageError(f"shots is {self.shots}. Give a number from 0 to {MOST_SHOTS}.")
        if self.endpoint is not None:
            _check_endpoint(self.endpoint)

    @property
    def llm_identity(self) -> object:
        """What tells this language model from any other, without loading it."""
        if self.endpoint is None and Path(self.llm).is_dir():
            return [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files_under(Path(self.llm))]
        return [self.llm, self.endpoint and self.endpoint.rstrip("/")]


def _check_endpoint(address: str) -> None:
    """The address is never quoted back, since a faulty one may hold a key."""
    try:
        parts = urlsplit(address)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    # Libraries disagree on which host an address with a backslash or a blank names.
    if not usable or not address.isprintable() or set(address) & set("\\ "):
        raise UsageError("The endpoint is not a web address. Give one such as http://localhost:8000/v1.")
    if set(address) & set("@?#"):
        raise UsageError("The endpoint has a login or a query, which would be stored. Put the key in $KBNER_LLM_KEY.")
