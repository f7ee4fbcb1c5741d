"""The model card: how a model was made and how it scored, as Markdown."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from kbner.evaluation.scores import score_tables
from kbner.pipeline.model import Model
from kbner.report.markdown import escaped, table_lines


def render_card(model: Model) -> str:
    lines = [
        "# A kbner model",
        "",
        f"It finds these labels, nested or not: {escaped(', '.join(model.labels))}.",
        "",
        "```",
        "kbner extract THIS_FOLDER paper.txt",
        "```",
        "",
    ]
    if model.link_kinds:
        lines += [f"It links these to its knowledge base: {escaped(', '.join(model.link_kinds))}.", ""]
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
    yield from (f"{heading} Encoder", "", f"{escaped(card['encoder'])}.", "")
    if vocabulary := card["vocabulary"]:
        for extension in vocabulary["extensions"]:
            source = f"knowledge base `{extension['knowledge_base']}`"
            yield f"- {extension['added']:,} names added to {escaped(vocabulary['base_encoder'])} from {source}"
        yield ""
    yield from (f"{heading} Knowledge base", "")
    if knowledge := card["knowledge_base"]:
        yield from (f"A snapshot of {knowledge['names']:,} names, fingerprint `{knowledge['fingerprint']}`.", "")
        yield from table_lines(("Source", "Entries"), knowledge["entries"].items())
    else:
        yield from ("None.", "")
    yield from training_sections(card, heading, ("name", "documents", "mentions", "licence"), score_tables)


def training_sections(
    card: Mapping[str, Any], heading: str, columns: Sequence[str], tables_of: Callable[[Any], Iterable[Any]]
) -> Iterator[str]:
    """Yield what every kind of card ends with. `columns` describe each corpus, and `tables_of` lays out scores."""
    yield from (f"{heading} Training data", "")
    yield from table_lines(
        map(str.title, columns), ([corpus[column] for column in columns] for corpus in card["corpora"])
    )
    yield from (f"{heading} Settings", "")
    yield from table_lines(("Setting", "Value"), card["settings"].items())
    yield from (f"{heading} Scores", "")
    if not card["scores"]:
        yield from ("None: no documents were kept apart.", "")
    for result in card["scores"].values():
        yield from (f"On {result['on']}, in percent:", "")
        for table in tables_of(result):
            yield from table_lines(*table)
