"""`kbner schedule`."""

import json
import sys
from datetime import datetime
from pathlib import Path
from typing import Literal

import click

from kbner.commands.harvest import binaries_option, set_option, sources_argument, url_option
from kbner.commands.options import db_option
from kbner.errors import UsageError
from kbner.progress import log


@click.command("schedule")
@sources_argument
@click.option("--cron", is_flag=True, help="Print a crontab line.")
@click.option("--systemd", is_flag=True, help="Print a systemd user service and its timer.")
@click.option("--github", is_flag=True, help="Print a GitHub Actions workflow.")
@db_option
@click.option("--every", type=click.Choice(["day", "week"]), default="day", show_default=True, help="How often.")
@click.option("--at", type=click.DateTime(["%H:%M"]), metavar="HH:MM", default="04:17", show_default=True, help="When.")
@url_option
@set_option
@binaries_option
@click.option(
    "--install",
    "requirement",
    metavar="REQUIREMENT",
    help="With --github: where pip gets kbner.  [default: where this copy came from]",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="With --systemd: write the two files to this folder.",
)
def command(
    sources: tuple[str, ...],
    cron: bool,
    systemd: bool,
    github: bool,
    db: Path,
    every: Literal["day", "week"],
    at: datetime,
    urls: dict[str, str],
    settings: dict[str, str],
    no_binaries: bool,
    requirement: str | None,
    out: Path | None,
) -> None:
    """Print a ready cron line, systemd timer or GitHub Actions workflow that runs `kbner harvest`."""
    from kbner.kb.harvest import HarvestOptions, choose_sources
    from kbner.kb.http import without_credentials
    from kbner.kb.schedule import Schedule, cron_line, github_workflow, systemd_units

    if cron + systemd + github != 1:
        raise UsageError("Choose one of --cron, --systemd and --github.")
    if (out and not systemd) or (requirement and not github):
        raise UsageError("--out goes with --systemd, and --install with --github. Leave it out.")
    choose_sources(sources, HarvestOptions(urls=urls, settings=settings))  # a slip should fail now, not at night
    arguments = (
        *sources,
        *(f"--url={key}={url}" for key, url in urls.items()),
        *(f"--set={key}={value}" for key, value in settings.items()),
        *(["--no-binaries"] if no_binaries else []),
    )
    schedule = Schedule(db if github else db.absolute(), arguments, every, at.time())
    if github:
        workflow = github_workflow(schedule, requirement or _origin())
        if any(without_credentials(word) != word for word in arguments):
            raise UsageError("A workflow is committed, so no --url may hold a password or token. Leave it out.")
        click.echo(workflow, nl=False)
        log.info("Save this as .github/workflows/kbner-harvest.yml in a repository of yours.")
    elif not db.parent.is_dir():
        raise UsageError(f"The folder {schedule.db.parent} does not exist. Make it, or give --db another.")
    elif cron:
        click.echo(cron_line(schedule, Path(sys.executable)), nl=False)
        log.info("Add this line with `crontab -e`.")
    else:
        _deliver_units(systemd_units(schedule, Path(sys.executable)), out)


def _deliver_units(units: dict[str, str], folder: Path | None) -> None:
    if folder is None:
        click.echo("\n".join(f"# ~/.config/systemd/user/{name}\n{unit}" for name, unit in units.items()), nl=False)
    else:
        files = {folder / name: unit for name, unit in units.items()}
        for path, unit in files.items():
            if path.exists() and path.read_bytes() != unit.encode():
                raise UsageError(f"{path} already exists and says something else. Remove it first.")
        folder.mkdir(parents=True, exist_ok=True)
        for path, unit in files.items():
            path.write_bytes(unit.encode())
            click.echo(path)
    log.info(
        "With both files in ~/.config/systemd/user, run: "
        "systemctl --user enable --now kbner-harvest.timer && loginctl enable-linger"
    )


def _origin() -> str | None:
    """Return the public address that this copy was installed from. The bare name could be a stranger's package."""
    from importlib.metadata import distributions

    from kbner.kb.http import without_credentials

    for distribution in distributions(name="kbner"):
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
        url, checkout = origin.get("url", ""), origin.get("vcs_info")
        if url.startswith("https://") and without_credentials(url) == url:
            return f"kbner @ {checkout['vcs']}+{url}@{checkout['commit_id']}" if checkout else f"kbner @ {url}"
    log.warning(
        "This kbner has no public address, so the workflow installs it from the repository that it runs in. "
        "For any other repository, give --install 'kbner @ git+https://...'."
    )
    return None
