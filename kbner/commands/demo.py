"""`kbner demo`."""

import shlex
import shutil
import tempfile
from contextlib import chdir
from importlib.resources import as_file, files
from pathlib import Path

import click

from kbner.commands import options
from kbner.commands.printing import print_table
from kbner.defaults import SMALL_ENCODER
from kbner.files import require_empty_folder

_NEXT_STEPS = """
That was a toy: about a hundred names and twelve short, model-labelled texts. Its scores say nothing about real papers.
The real job is:

  kbner harvest
  kbner train biotoflow --out model
  kbner extract model papers/ --sections methods --out workflows.html

And to see what the knowledge adds: kbner compare biotoflow --only frozen --only recommended --out comparison"""


@click.command("demo")
@options.encoder_option(default=SMALL_ENCODER)
@click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="Keep the files in this new folder.")
@click.pass_context
def command(context: click.Context, encoder: str, out: Path | None) -> None:
    """Run the whole job on a toy example, in about a minute."""
    from kbner.corpus.annotated import read_annotated

    if out:
        require_empty_folder(out)
    folder = out or Path(context.with_resource(tempfile.TemporaryDirectory(prefix="kbner-demo-")))
    if Path(encoder).exists():
        encoder = str(Path(encoder).resolve())
    with as_file(files("kbner") / "starter") as starter:
        shutil.copytree(starter, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    steps = (
        ["kb", "import", "names.csv", "--db", "kb.db"],
        ["extend-vocab", "--db", "kb.db", "--encoder", encoder, "--out", "encoder"],
        ["train", "corpus.jsonl", "--db", "kb.db", "--encoder", "encoder", "--out", "model"],
        ["extract", "model", "paper.txt", "--out", "paper.jsonl"],
    )
    root = context.find_root()
    assert isinstance(root.command, click.Group)
    with chdir(folder):
        for step in steps:
            click.secho(f"\n$ kbner {shlex.join(step)}", bold=True)
            name, subcommand, arguments = root.command.resolve_command(root, step)
            assert subcommand is not None
            with subcommand.make_context(name, arguments, parent=root) as step_context:
                subcommand.invoke(step_context)
        [(document, _)] = read_annotated(Path("paper.jsonl"))
    click.echo(f"\n{document.text}")
    print_table(("Label", "Text", "Score"), [(m.label, m.text, f"{m.score:.2f}") for m in document.mentions], left=2)
    click.echo(_NEXT_STEPS)
