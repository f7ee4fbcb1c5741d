"""A zone model's card: how it was made and how it scored, as Markdown."""

from collections.abc import Mapping, Sequence
from typing import Any

from kbner.evaluation.zones import zone_table
from kbner.pipeline.card import training_sections
from kbner.report.markdown import escaped, table_lines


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
        *table_lines(("Task", "Zones"), ((task, ", ".join(zones)) for task, zones in tasks.items())),
        *("## Encoder", "", f"{escaped(card['encoder'])}.", ""),
        *training_sections(card, "##", columns, lambda scores: [zone_table(scores)]),
    ]
    return "\n".join(lines)
