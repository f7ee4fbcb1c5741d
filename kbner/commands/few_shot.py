"""`kbner few-shot`."""

from pathlib import Path
from typing import Any

import click

from kbner.commands import options
from kbner.fewshot.settings import DEFAULT_SHOTS


@click.command("few-shot")
@click.argument("corpus")
@click.option(
    "--llm", required=True, metavar="NAME", help="A Hugging Face name or a folder, or its name at --endpoint."
)
@click.option("--endpoint", metavar="URL", help="An OpenAI-compatible service, such as http://localhost:8000/v1.")
@options.out_folder_option
@click.option("--shots", type=int, default=DEFAULT_SHOTS, show_default=True, help="Examples in each question.")
@click.option("--definitions", metavar="FILE", help="What each label means: a TOML file, or biotoflow.")
@click.option("--hints", is_flag=True, help="Tell the language model which words are known names.")
@options.db_option
@options.no_kb_option
@options.splits_option()
@options.device_option
@options.precision_option()
def command(corpus: str, db: Path, no_kb: bool, out: Path, **settings: Any) -> None:
    """Make a model that asks a language model.

    Nothing is trained: each sentence is sent with the CORPUS's most similar ones as examples. An endpoint on another
    machine must also be named in $KBNER_LLM_ENDPOINT, and its key is read from $KBNER_LLM_KEY.
    """
    chosen_db = options.optional_db(db, no_kb)

    from kbner.pipeline.few_shot import few_shot

    model = few_shot(corpus, out, db=chosen_db, **settings)
    click.echo(
        f"Saved the model in {out}, with {model.card['examples']:,} examples. Next: kbner extract {out} paper.txt"
    )
