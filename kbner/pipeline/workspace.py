"""The hidden folder in which an unfinished training run keeps what it needs to resume."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from kbner.errors import UsageError
from kbner.files import move_contents, require_empty_folder, write_json
from kbner.pipeline.model_folder import WORK_FOLDER
from kbner.pipeline.sources import MANIFEST

_RUN_FILE = "run.json"
_RESULT_FOLDER = "result"


def require_new_or_unfinished(out: Path) -> None:
    if not (out / WORK_FOLDER).is_dir() or (out / MANIFEST).exists():
        require_empty_folder(out)


@contextmanager
def workspace(out: Path, identity: Mapping[str, object]) -> Iterator[tuple[Path, Path]]:
    """Yield a folder that survives an interruption, and an empty one whose files become `out`'s on success.

    A run resumes only if its `identity` is the same.
    """
    work = out / WORK_FOLDER
    work.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(work / "lock").acquire(blocking=False)
    except Timeout:
        raise UsageError(f"Another `kbner train` is writing to {out}. Wait for it, or choose another --out.") from None
    with lock:
        if any(work.glob("*.safetensors")):
            earlier = json.loads((work / _RUN_FILE).read_bytes())
            if changed := [name for name, value in identity.items() if earlier.get(name) != value]:
                raise UsageError(
                    f"{out} holds an unfinished run that differs in: {', '.join(changed)}. "
                    f"Repeat that command to resume it, choose another --out, or delete {work}."
                )
        write_json(work / _RUN_FILE, identity)
        result = work / _RESULT_FOLDER
        shutil.rmtree(result, ignore_errors=True)
        result.mkdir()
        yield work, result
        if taken := [item.name for item in result.iterdir() if (out / item.name).exists()]:
            raise UsageError(f"{out} now holds a {taken[0]} of its own. Move it away and run the same command again.")
        # The manifest makes the folder a model, so it goes last.
        (result / MANIFEST).rename(work / MANIFEST)
        move_contents(result, out)
        (work / MANIFEST).rename(out / MANIFEST)
    shutil.rmtree(work, ignore_errors=True)
