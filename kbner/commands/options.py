"""Options that several commands share."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from kbner.defaults import DEFAULT_DB, DEFAULT_ENCODER, DEFAULT_THRESHOLD
from kbner.errors import UsageError

FORMATS = ("jsonl", "brat", "csv", "sqlite", "html", "conda", "prodigy", "label-studio", "conll")


def comma_list(_context: click.Context, _option: click.Parameter, text: str | None) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, (text or "").split(","))))


db_option = click.option(
    "--db",
    type=click.Path(dir_okay=False, path_type=Path),
    envvar="KBNER_DB",
    default=DEFAULT_DB,
    help=f"The knowledge base.  [default: $KBNER_DB, else {DEFAULT_DB}]",
)
encoder_option = partial(
    click.option,
    "--encoder",
    default=DEFAULT_ENCODER,
    show_default=True,
    help="A Hugging Face model name, or a folder.",
)
seed_option = click.option("--seed", default=0, show_default=True, help="Decides every random choice.")
splits_option = partial(click.option, "--splits", metavar="FILE", help="Which documents are train, dev and test.")
dev_option = click.option("--dev", metavar="CORPUS", help="Documents for dev scores; never trained on.")
finetune_option = click.option(
    "--finetune/--no-finetune", default=False, help="Train the encoder too.  [default: --no-finetune]"
)
epochs_option = click.option("--epochs", type=int, help="[default: from the size of the corpus]")
json_option = click.option("--json", "as_json", is_flag=True, help="Print the summary as JSON.")
out_folder_option = click.option(
    "--out", required=True, type=click.Path(path_type=Path), metavar="DIR", help="A new or empty folder."
)
device_option = click.option("--device", default="auto", show_default=True, help="auto, cpu, cuda, cuda:1 and so on.")
precision_option = partial(
    click.option,
    "--precision",
    type=click.Choice(["auto", "fp32"]),
    default="auto",
    show_default=True,
    help="auto computes in bfloat16 where the hardware has it.",
)
labels_option = partial(click.option, "--labels", callback=comma_list, metavar="A,B", help="Score only these labels.")
no_kb_option = click.option("--no-kb", is_flag=True, help="Use no knowledge base, even if there is one.")
model_argument = click.argument("model", type=click.Path(path_type=Path))
inputs_argument = click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
newer_db_option = click.option(
    "--db", type=click.Path(path_type=Path), help="Use this knowledge base instead of the model's snapshot."
)
sections_option = partial(
    click.option, "--sections", type=click.Choice(["methods"]), help="Read only the title and these sections of papers."
)
threshold_option = partial(
    click.option,
    "--threshold",
    type=click.FloatRange(0, 1, min_open=True),
    default=DEFAULT_THRESHOLD,
    show_default=True,
    help="The lowest score reported. Raise it for precision, lower it for recall.",
)
roles_option = click.option(
    "--roles",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A TOML file that gives labels and relations their part on the workflow card.",
)


def _link_kinds(_context: click.Context, _option: click.Parameter, items: tuple[str, ...]) -> dict[str, list[str]]:
    pairs = (item.partition("=") for item in items)
    return {label.strip(): list(filter(None, map(str.strip, kinds.split(",")))) for label, _, kinds in pairs}


link_option = click.option(
    "--link",
    multiple=True,
    callback=_link_kinds,
    metavar="LABEL[=KIND,...]",
    help="Link these labels only, preferring these kinds of entry. Repeat it.  [default: as learnt in training]",
)


def spreading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options that spread a command's work over processes and machines."""
    for option in (
        click.option("--shard", metavar="I/N", help="Do the I-th of N shares, as one task of an array."),
        click.option("--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler."),
        click.option(
            "--workers",
            type=click.IntRange(1, 1024),
            default=1,
            metavar="N",
            help="Run in this many processes, of one thread each.  [default: 1, with all threads]",
        ),
    ):
        command = option(command)
    return command


def format_option(*formats: str, help: str = "") -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    choice = click.Choice(formats, case_sensitive=False)
    text = f"{help}  [default: by the ending of --out, else {formats[0]}]".lstrip()
    return click.option("--format", "output_format", type=choice, help=text)


def label_maps(items: Sequence[str], corpora: Sequence[str]) -> dict[str, str]:
    """Read each --label-map as CORPUS=MAP. With one corpus, MAP is enough."""
    maps = {}
    for corpus, _, label_map in (item.rpartition("=") for item in items):
        if not corpus and len(corpora) > 1:
            raise UsageError(f"Say which corpus the label map is for: --label-map {corpora[-1]}={label_map}")
        maps[corpus or corpora[0]] = label_map
    return maps


def optional_db(db: Path, no_kb: bool) -> Path | None:
    """Return the knowledge base to use. One that the user named must exist; the default one need not."""
    source = click.get_current_context().get_parameter_source("db")
    if no_kb and source is ParameterSource.COMMANDLINE:
        raise UsageError("--db and --no-kb contradict each other. Give one.")
    return None if no_kb or (source is ParameterSource.DEFAULT and not db.exists()) else db
