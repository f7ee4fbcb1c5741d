"""The `kbner` command: finds the sub-command, and turns errors into one line and an exit code."""

import errno
from importlib import import_module
from typing import Any

import click

from kbner import __version__
from kbner.errors import KbnerError
from kbner.progress import show_notices

# In the order of the work. Each is the `command` of the module of that name in kbner.commands.
COMMANDS = (
    "demo",
    "harvest",
    "kb",
    "schedule",
    "extend-vocab",
    "adapt",
    "train",
    "few-shot",
    "compare",
    "ensemble",
    "distil",
    "export",
    "zones",
    "extract",
    "evaluate",
    "convert",
    "discover",
    "prelabel",
    "check",
    "serve",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"kbner.commands.{cmd_name.replace('-', '_')}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KbnerError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(error.exit_code)
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise  # click ends quietly when the reader of a pipe has gone
            where = f"{error.filename}: " if error.filename else ""
            click.echo(f"Error: {where}{error.strerror or error}. Mend that and run the command again.", err=True)
            ctx.exit(1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="kbner")
@click.option("-q", "--quiet", is_flag=True, help="Print only results, warnings and errors.")
def main(quiet: bool) -> None:
    """Teach a text encoder the names in a knowledge base, and extract them from papers."""
    show_notices(quiet=quiet)
