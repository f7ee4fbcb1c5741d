"""What the folders of all kinds of model share: a manifest with a version, and what is said when one is not whole."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from kbner import __version__
from kbner.errors import KbnerError, UsageError, first_line
from kbner.files import check_format_version, require_path, write_json
from kbner.pipeline.sources import MANIFEST, WORK_FOLDER

Record = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class FolderFormat:
    kind: str
    made_by: str
    manifest: str
    version: int

    def write_manifest(self, folder: Path, record: Record) -> None:
        write_json(folder / self.manifest, {"format_version": self.version, "kbner_version": __version__, **record})

    @contextmanager
    def reading(self, folder: Path) -> Iterator[Record]:
        """Yield the manifest. Whatever then goes wrong in reading the folder is reported as damage to it."""
        require_path(folder)
        if not (folder / self.manifest).is_file():
            if (folder / WORK_FOLDER).is_dir():
                raise UsageError(
                    f"The training in {folder} has not finished. Run the same `{self.made_by}` command to resume it."
                )
            raise UsageError(
                f"{folder} is not a {self.kind}: it has no {self.manifest}. Give the --out folder of `{self.made_by}`."
            )
        try:
            manifest = dict(json.loads((folder / self.manifest).read_bytes()))
            check_format_version(manifest, self.version, folder)
            yield manifest
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError, SafetensorError) as error:
            cause = f"{self.manifest} lacks {error}" if isinstance(error, KeyError) else first_line(error)[:200]
            raise KbnerError(
                f"The model in {folder} is damaged ({cause}). Copy the whole folder again, or retrain."
            ) from None


MODEL_FOLDER = FolderFormat("kbner model", "kbner train", MANIFEST, version=1)
ZONE_FOLDER = FolderFormat("zone model", "kbner zones train", "zones.json", version=1)
