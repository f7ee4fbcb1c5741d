"""What an encoder remembers of its extensions. It sits in `config.json`, so it survives any further training."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from kbner.files import check_format_version

FORMAT_VERSION = 1


@dataclass(frozen=True, slots=True)
class Extension:
    knowledge_base: str
    added: int


@dataclass(frozen=True, slots=True)
class VocabularyRecord:
    """Ids from `first_added_id` on are names. `shared_vector` is what training has added to every one of them."""

    base_encoder: str
    first_added_id: int
    extensions: tuple[Extension, ...] = ()
    shared_vector: tuple[float, ...] = ()

    @classmethod
    def of(cls, config: Any) -> Self | None:
        record = getattr(config, "kbner", None)
        if record is None:
            return None
        check_format_version(record, FORMAT_VERSION, Path(config.name_or_path))
        extensions = tuple(Extension(**extension) for extension in record["extensions"])
        return cls(record["base_encoder"], record["first_added_id"], extensions, tuple(record["shared_vector"]))

    def store_in(self, config: Any) -> None:
        config.kbner = {"format_version": FORMAT_VERSION, **asdict(self)}
