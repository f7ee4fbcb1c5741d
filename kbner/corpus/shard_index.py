"""The indexes of a folder of shards: which shards there are, in what order, and whether all tasks have finished."""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

from kbner.errors import KbnerError, UsageError, first_line
from kbner.files import check_format_version, write_json
from kbner.progress import log

FORMAT_VERSION = 1
SHARDS_MANIFEST = "shards.manifest"
_MOST_NAMED = 20
_MOST_TASKS = 100_000

Position = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Share:
    """The part of some work that falls to the `number`-th of several tasks, counted from 1."""

    number: int = 1
    tasks: int = 1

    @classmethod
    def parse(cls, text: str | None) -> Self:
        """Read I/N. Job arrays count from 0 or from 1, so 0 is another name for the last."""
        match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", "1/1" if text is None else text.strip())
        number, tasks = map(int, match.groups()) if match else (0, 0)
        if not max(number, 1) <= tasks <= _MOST_TASKS:
            raise UsageError(
                f"The shard is {text!r}. Give this task's number and how many there are, up to {_MOST_TASKS:,}, as 3/8."
            )
        return cls(number or tasks, tasks)

    def includes(self, position: int) -> bool:
        return position % self.tasks == self.number - 1

    def index_in(self, folder: Path) -> Path:
        return folder / f"{self.number}-of-{self.tasks}.index"


@dataclass(frozen=True, slots=True)
class Index:
    """What one task wrote, recorded when it finishes. `inputs` is a key for the list of files that it was given."""

    share: Share
    inputs: str
    skipped: int
    shards: list[tuple[Position, str]]

    def save(self, folder: Path) -> None:
        write_json(self.share.index_in(folder), {"format_version": FORMAT_VERSION, **asdict(self)})

    @classmethod
    def load(cls, file: Path) -> Self:
        try:
            record = json.loads(file.read_bytes())
            check_format_version(record, FORMAT_VERSION, file)
            # Only a name is taken, so that an index cannot point outside its folder.
            shards = [((group, part), Path(name).name) for (group, part), name in record["shards"]]
            return cls(Share(**record["share"]), record["inputs"], record["skipped"], shards)
        except (ValueError, LookupError, TypeError) as error:
            raise KbnerError(f"{file} is damaged ({first_line(error)}). Run its `kbner extract` again.") from None


class Unfinished(KbnerError):
    """Some task has yet to write its shards."""


def finished_indexes(folder: Path) -> list[Index]:
    """Return every task's index, if all of them finished on the same inputs and their shards are still there."""
    files = sorted(folder.glob("*.index"), key=lambda file: file.stat().st_mtime_ns)
    if not files:
        raise Unfinished(f"The run that writes {folder} has not finished. Wait for it, or run it again.")
    indexes = [Index.load(file) for file in files]
    newest, present = indexes[-1], {file.name for file in folder.glob("*.jsonl")}
    whole = {
        index.share.number: index
        for index in indexes
        if (index.share.tasks, index.inputs) == (newest.share.tasks, newest.inputs)
        and present.issuperset(name for _, name in index.shards)
    }
    tasks = newest.share.tasks
    if missing := [str(number) for number in range(1, tasks + 1) if number not in whole]:
        listed = ",".join(missing[:_MOST_NAMED]) + (",..." if len(missing) > _MOST_NAMED else "")
        which = f" with --shard I/{tasks}, for I in {listed}" if tasks > 1 else ""
        raise Unfinished(f"{folder} lacks some shards. Run its `kbner extract`{which}.")
    return list(whole.values())


def shard_files(folder: Path) -> list[Path]:
    """Return the shards that hold documents, in the order of the inputs that they were made from."""
    indexes = finished_indexes(folder)
    if skipped := sum(index.skipped for index in indexes):
        log.warning("%s lacks %s documents that were skipped. Its `kbner extract` names them.", folder, f"{skipped:,}")
    return [folder / name for _, name in sorted(shard for index in indexes for shard in index.shards)]
