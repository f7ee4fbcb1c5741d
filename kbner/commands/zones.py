"""`kbner zones`."""

from pathlib import Path
from typing import Any

import click

from kbner.commands import options
from kbner.commands.printing import print_json, print_zone_scores
from kbner.errors import fail_if_skipped
from kbner.progress import log, track

_task_option = click.option(
    "--task", default="main", show_default=True, metavar="NAME", help="Which head of a multi-task model answers."
)


@click.group("zones")
def command() -> None:
    """Label each sentence with what it is there for: background, experiment, results..."""


@command.command("train")
@click.argument("corpora", metavar="CORPUS...", nargs=-1, required=True)
@options.encoder_option()
@options.out_folder_option
@options.dev_option
@options.labels_option(help="Learn only these zones.  [default: all; of MuLMS, the 13 published]")
@click.option(
    "--oversample", type=float, metavar="SHARE", help="Clone sentences of rare zones, by ML-ROS.  [default: 0]"
)
@click.option(
    "--task", "tasks", multiple=True, metavar="CORPUS", help="Also learn this corpus, with a head of its own."
)
@click.option(
    "--label-map",
    "maps",
    multiple=True,
    metavar="CORPUS=MAP",
    help="Rename a corpus's zones by a TOML file, or by `sections` for those that headings give.",
)
@click.option("--context/--no-context", default=True, help="Use neighbours, position and headings.  [default: on]")
@options.finetune_option
@options.epochs_option
@options.seed_option
@options.device_option
@options.precision_option()
@options.json_option
def train(corpora: tuple[str, ...], out: Path, maps: tuple[str, ...], as_json: bool, **settings: Any) -> None:
    """Train a model that gives each sentence one or more zones.

    A CORPUS is a file or folder of UIMA XMI or JSONL, or of papers, whose headings then give the zones. After an
    interruption, the same command resumes.
    """
    label_maps = options.label_maps(maps, corpora)

    from kbner.pipeline.zones.train import train_zones

    given = {name: value for name, value in settings.items() if value is not None}
    model = train_zones(corpora, out, label_maps=label_maps, **given)
    if as_json:
        print_json(model.card)
        return
    for scores in model.card["scores"].values():
        click.echo(f"On {scores['on']}:")
        print_zone_scores(scores)
    click.echo(f"Saved the model in {out}. Next: kbner zones predict {out} paper.txt")


@command.command("predict")
@options.model_argument
@options.inputs_argument
@options.format_option("jsonl", "csv", help="A document a line, or a sentence a row.")
@click.option("--out", type=click.Path(path_type=Path), help="A new file.  [default: standard output]")
@_task_option
@options.device_option
@options.precision_option()
def predict(model: Path, inputs: tuple[str, ...], output_format: str | None, out: Path | None, **choices: str) -> None:
    """Give the sentences of papers their zones.

    An INPUT is anything that `extract` reads. A document keeps its own sentences, if it has any. One that cannot be
    read is named and skipped, and the exit code is then 1.
    """
    from kbner.corpus.inputs import Inputs
    from kbner.pipeline.zones.model import load_zones
    from kbner.pipeline.zones.outputs import sentence_writer

    documents, done, sentences = Inputs(inputs), 0, 0
    loaded = load_zones(model, **choices)
    with sentence_writer(output_format, out) as write:
        for result in map(loaded.predict, track(documents, "Finding zones", documents.count)):
            write(result)
            done, sentences = done + 1, sentences + len(result.sentences)
        if not done:
            fail_if_skipped(documents.failures)
    log.info("Gave zones to %s sentences in %s documents.", f"{sentences:,}", f"{done:,}")
    fail_if_skipped(documents.failures)


@command.command("evaluate")
@options.model_argument
@click.argument("gold", type=click.Path(path_type=Path))
@click.option("--label-map", metavar="MAP", help="Rename the gold zones by a TOML file, or by `sections`.")
@_task_option
@options.device_option
@options.precision_option()
@options.json_option
def evaluate(model: Path, gold: Path, label_map: str | None, as_json: bool, **choices: str) -> None:
    """Score a zone model on a corpus's own sentences.

    Sentences that have none of the model's zones are left out.
    """
    from kbner.pipeline.zones.evaluate import evaluate_zones
    from kbner.pipeline.zones.model import load_zones

    scores = evaluate_zones(load_zones(model, **choices), gold, label_map=label_map).to_json()
    if as_json:
        print_json(scores)
    else:
        print_zone_scores(scores)
