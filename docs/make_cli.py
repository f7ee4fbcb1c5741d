"""Rewrite cli.md, below its marker, from the commands' own help: `python docs/make_cli.py`."""

import inspect
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import click

from kbner.cli import main

PAGE = Path(__file__).with_name("cli.md")
MARKER = "<!-- The rest is written by make_cli.py. -->\n"
_LEAST_SHARERS = 6
_TOPICS = {
    "tutorial.md": ["demo"],
    "knowledge-base.md": ["harvest", "kb changes", "kb runs", "kb search", "kb stats"],
    "importing.md": ["kb export", "kb import"],
    "scheduling.md": ["schedule"],
    "vocabulary.md": ["extend-vocab", "adapt"],
    "training.md": ["train", "ensemble", "evaluate"],
    "few-shot.md": ["few-shot"],
    "comparing.md": ["compare"],
    "speed.md": ["distil", "export"],
    "zones.md": ["zones evaluate", "zones predict", "zones train"],
    "outputs.md": ["extract"],
    "formats.md": ["convert"],
    "discovery.md": ["discover", "prelabel", "check"],
    "serving.md": ["serve"],
}
_TOPIC_OF = {f"kbner {name}": page for page, names in _TOPICS.items() for name in names}

Row = tuple[str, str]


def commands(group: click.Group = main, path: str = "kbner") -> Iterator[tuple[str, click.Command]]:
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        if isinstance(command, click.Group):
            yield from commands(command, f"{path} {name}")
        elif command:
            yield f"{path} {name}", command


def current_page() -> str:
    named = dict(commands())
    rows = {name: _rows(command) for name, command in named.items()}
    uses = Counter(row for own in rows.values() for row in own)
    shared = [row for row, count in uses.items() if count >= _LEAST_SHARERS and "required" not in row[1]]
    blocks = [
        "## Commands",
        _table(("Command", "Does"), [(f"[`{n}`](#{n.replace(' ', '-')})", _help(c)[0]) for n, c in named.items()]),
        "## Common options",
        _table(("Option", "Meaning"), shared),
    ]
    for name, command in named.items():
        arguments = " ".join(command.collect_usage_pieces(click.Context(command))[1:])
        topic = _TOPIC_OF[name]
        blocks += [f"## `{name}`", f"`{name} {arguments}".rstrip() + f"`. See [{topic}]({topic}).", *_help(command)[1:]]
        if own := [row for row in rows[name] if row not in shared]:
            blocks.append(_table(("Option", "Meaning"), own))
        if common := [row[0].strip("`").split()[0] for row in rows[name] if row in shared]:
            blocks.append("[Common options](#common-options): " + ", ".join(f"`{flag}`" for flag in common) + ".")
    return PAGE.read_text(encoding="utf-8").partition(MARKER)[0] + MARKER + "\n" + "\n\n".join(blocks) + "\n"


def _help(command: click.Command) -> list[str]:
    return [" ".join(_plain(paragraph).split()) for paragraph in inspect.cleandoc(command.help or "").split("\n\n")]


def _rows(command: click.Command) -> list[Row]:
    context = click.Context(command)
    records = (option.get_help_record(context) for option in command.params if isinstance(option, click.Option))
    return [(f"`{flags}`", _plain(" ".join(text.split()))) for flags, text in filter(None, records)]


def _plain(text: str) -> str:
    """Keep Markdown from reading a range as a tag, or the text between two variables as a formula."""
    return re.sub(r"\$[A-Z_]+", r"`\g<0>`", text).replace("<", "&lt;")


def _table(header: Row, rows: list[Row]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---|---|", *lines[1:]])


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
