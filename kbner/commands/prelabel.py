"""`kbner prelabel`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from kbner.commands import options
from kbner.errors import UsageError, fail_if_skipped
from kbner.progress import log, track

if TYPE_CHECKING:
    from kbner.pipeline.curation.prelabel import NameSuggester, Suggester

_DEFAULT_LABEL = "Tool"


@click.command("prelabel")
@options.inputs_argument
@click.option("--model", type=click.Path(path_type=Path), help="Suggest with this model, not the knowledge base alone.")
@options.db_option
@click.option(
    "--format",
    "output_format",
    required=True,
    type=click.Choice(["label-studio", "prodigy", "brat", "jsonl"], case_sensitive=False),
)
@click.option(
    "--out", type=click.Path(path_type=Path), help="A new file, or folder for brat.  [default: standard output]"
)
@click.option("--limit", type=click.IntRange(1), help="Write only this many passages.  [default: all]")
@click.option(
    "--exclude",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="CORPUS",
    help="Leave out the passages that this corpus already holds. Repeat it.",
)
@click.option(
    "--label",
    "labels",
    multiple=True,
    metavar="[KIND=]LABEL",
    help=f"With no model: the label for entries of a kind, or for the rest. Repeat it.  [default: {_DEFAULT_LABEL}]",
)
@options.sections_option()
@options.threshold_option()
@options.device_option
@options.precision_option()
def command(
    inputs: tuple[str, ...],
    model: Path | None,
    db: Path,
    output_format: str,
    out: Path | None,
    limit: int | None,
    exclude: tuple[Path, ...],
    labels: tuple[str, ...],
    sections: str | None,
    threshold: float,
    device: str,
    precision: str,
) -> None:
    """Cut papers into passages with suggested labels, for people to correct.

    With --model, the passages that it is least sure of come first. Without, the knowledge base marks the names that
    it knows, and the passages with most come first. `kbner train` reads the corrected export.
    """
    from kbner.corpus.inputs import Inputs
    from kbner.pipeline.curation.prelabel import ModelSuggester, select_passages
    from kbner.pipeline.outputs import document_writer

    documents = Inputs(inputs, sections)
    done = Inputs(exclude)
    texts = {passage.text for passage in done}
    fail_if_skipped(done.failures)
    suggester: Suggester
    if model is None:
        suggester = _name_suggester(db, labels)
    elif labels:
        raise UsageError("A model has its own labels. Drop --label or --model.")
    else:
        from kbner.pipeline.model_folder import load

        is_named = click.get_current_context().get_parameter_source("db") is ParameterSource.COMMANDLINE
        loaded = load(model, db=db if is_named else None, device=device, precision=precision)
        suggester = ModelSuggester(loaded, threshold)
    relation_types = loaded.relation_types if model else []
    with document_writer(output_format, out, labels=suggester.labels, relation_types=relation_types) as write:
        selection = select_passages(track(documents, "Labelling", documents.count), suggester, limit=limit, done=texts)
        if not selection.passages:
            fail_if_skipped(documents.failures)
        width = len(str(len(selection.passages)))
        for rank, passage in enumerate(selection.passages, 1):
            # brat lists files by name, so there the name must carry the order.
            write(replace(passage, id=f"{rank:0{width}}_{passage.id}") if output_format == "brat" else passage)
    suggestions = sum(len(passage.mentions) for passage in selection.passages)
    log.info("Wrote %d of %d passages, with %d suggestions.", len(selection.passages), selection.total, suggestions)
    if selection.repeated:
        log.info("%d passages were left out as repeats or as already annotated.", selection.repeated)
    fail_if_skipped(documents.failures)


def _name_suggester(db: Path, labels: tuple[str, ...]) -> "NameSuggester":
    from kbner.pipeline.curation.prelabel import ANY_KIND, NameSuggester
    from kbner.pipeline.sources import snapshot_of

    pairs = (item.rpartition("=") for item in labels or (_DEFAULT_LABEL,))
    label_of_kind = {kind.strip(): label.strip() for kind, _, label in pairs}
    if not all(label_of_kind.values()):
        raise UsageError("A --label is empty. Write it as Tool, or as database=Database.")
    snapshot = snapshot_of(db)
    snapshot.require_kinds(label_of_kind.keys() - {ANY_KIND})
    return NameSuggester(snapshot, label_of_kind)
