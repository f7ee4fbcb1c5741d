"""Document ids for files."""

import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path


def file_ids(files: Sequence[Path]) -> dict[Path, str]:
    """Give each file its stem, or, where files share one, as much of its path as tells them apart."""
    namesakes = defaultdict(list)
    for file in files:
        namesakes[file.stem].append(file)
    ids = {}
    for stem, group in namesakes.items():
        if len(group) == 1:
            ids[group[0]] = stem
            continue
        common = os.path.commonpath([os.path.abspath(file.parent) for file in group])  # noqa: PTH100
        keep_suffix = len({file.parent for file in group}) < len(group)
        for file in group:
            folders = Path(os.path.relpath(file.parent, common)).parts
            ids[file] = "_".join([*folders, file.name if keep_suffix else stem])
    return ids
