"""The hidden folder in which an unfinished training run keeps what it needs to resume."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from kbner.errors import UsageError
from kbner.files import move_contents, require_empty_folder, write_json
from kbner.pipeline.sources import WORK_FOLDER

_RUN_FILE = "run.json"
_RESULT_FOLDER = "result"


def require_new_or_unfinished(out: Path, last_file: str) -> None:
    if not (out / WORK_FOLDER).is_dir() or (out / last_file).exists():
        require_empty_folder(out)


@contextmanager
def workspace(out: Path, identity: Mapping[str, object], last_file: str) -> Iterator[tuple[Path, Path]]:
    """Yield a folder that survives an interruption, and an empty one whose files become `out`'s on success.

    A run resumes only if its `identity` is the same. `last_file` marks the result as finished, so it is moved last.
    """
    work, created = out / WORK_FOLDER, not out.exists()
    work.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(work / "lock").acquire(blocking=False)
    except Timeout:
        raise UsageError(f"Another run is writing to {out}. Wait for it, or choose another --out.") from None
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
        try:
            yield work, result
        except UsageError:
            # A call that was wrong from the start has nothing to resume.
            if not any(work.glob("*.safetensors")):
                shutil.rmtree(work)
                if created:
                    out.rmdir()
            raise
        if taken := [item.name for item in result.iterdir() if (out / item.name).exists()]:
            raise UsageError(f"{out} now holds a {taken[0]} of its own. Move it away and run the same command again.")
        (result / last_file).rename(work / last_file)
        move_contents(result, out)
        (work / last_file).rename(out / last_file)
    shutil.rmtree(work, ignore_errors=True)
