"""A zone model's card: how it was made and how it scored, as Markdown."""

from collections.abc import Mapping, Sequence
from typing import Any

from kbner.evaluation.zones import zone_table
from kbner.pipeline.card import _table, _text


def render_zone_card(tasks: Mapping[str, Sequence[str]], card: Mapping[str, Any]) -> str:
    columns = ("name", "task", "documents", "sentences")
    lines = [
        *("# A kbner zone model", "", "It gives each sentence of a paper one or more zones.", ""),
        *(
            "```",
            "kbner zones predict THIS_FOLDER paper.pdf",
            "kbner extract MODEL paper.pdf --zones THIS_FOLDER",
            "```",
            "",
        ),
        *_table(("Task", "Zones"), ((task, ", ".join(zones)) for task, zones in tasks.items())),
        *("## Encoder", "", f"{_text(card['encoder'])}.", ""),
        *("## Training data", ""),
        *_table(map(str.title, columns), ([corpus[column] for column in columns] for corpus in card["corpora"])),
        *("## Settings", ""),
        *_table(("Setting", "Value"), card["settings"].items()),
        *("## Scores", ""),
    ]
    if scores := card["scores"].get("dev"):
        lines += [f"On {scores['on']}, in percent:", "", *_table(*zone_table(scores))]
    else:
        lines += ["None: no documents were kept apart.", ""]
    return "\n".join(lines)
