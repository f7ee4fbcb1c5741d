"""The model card: how a model was made and how it scored, as Markdown."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from kbner.evaluation.scores import score_tables
from kbner.pipeline.model import Model

_MARKUP = re.compile(r"[\\`*_\[\]<>|&~#]")


def render_card(model: Model) -> str:
    lines = [
        "# A kbner model",
        "",
        f"It finds these labels, nested or not: {_text(', '.join(model.labels))}.",
        "",
        "```",
        "kbner extract THIS_FOLDER paper.txt",
        "```",
        "",
    ]
    if model.link_kinds:
        lines += [f"It links these to its knowledge base: {_text(', '.join(model.link_kinds))}.", ""]
    if export := model.card.get("export"):
        checked = f"{export['drifted']:,} of {export['findings']:,} sure findings differed from the original's"
        lines += [f"It was exported for ONNX Runtime in {export['precision']}. In the check, {checked}.", ""]
    if members := model.card.get("members"):
        lines += [f"It is a soft vote of {len(members)} models. The scores below are each one's own.", ""]
        for number, card in enumerate(members, 1):
            lines += [f"## Member {number}", "", *_sections(card, "###")]
    else:
        lines += _sections(model.card, "##")
    return "\n".join(lines)


def _sections(card: Mapping[str, Any], heading: str) -> Iterator[str]:
    yield from (f"{heading} Encoder", "", f"{_text(card['encoder'])}.", "")
    if vocabulary := card["vocabulary"]:
        for extension in vocabulary["extensions"]:
            source = f"knowledge base `{extension['knowledge_base']}`"
            yield f"- {extension['added']:,} names added to {_text(vocabulary['base_encoder'])} from {source}"
        yield ""
    yield from (f"{heading} Knowledge base", "")
    if knowledge := card["knowledge_base"]:
        yield from (f"A snapshot of {knowledge['names']:,} names, fingerprint `{knowledge['fingerprint']}`.", "")
        yield from _table(("Source", "Entries"), knowledge["entries"].items())
    else:
        yield from ("None.", "")
    yield from (f"{heading} Training data", "")
    columns = ("name", "documents", "mentions", "licence")
    yield from _table(map(str.title, columns), ([corpus[column] for column in columns] for corpus in card["corpora"]))
    yield from (f"{heading} Settings", "")
    yield from _table(("Setting", "Value"), card["settings"].items())
    yield from (f"{heading} Scores", "")
    if not card["scores"]:
        yield from ("None: no documents were kept apart.", "")
    for result in card["scores"].values():
        yield from (f"On {result['on']}, in percent:", "")
        for table in score_tables(result):
            yield from _table(*table)


def _table(header: Iterable[str], rows: Iterable[Iterable[object]]) -> Iterator[str]:
    titles = list(header)
    for cells in (titles, ["---"] * len(titles), *rows):
        yield f"| {' | '.join(map(_text, cells))} |"
    yield ""


def _text(value: object) -> str:
    """Escape a value, so that a label or a file name stays text when the card is rendered."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(value).split()))
