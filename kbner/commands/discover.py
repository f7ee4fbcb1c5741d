"""`kbner discover`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from kbner.commands import options
from kbner.errors import UsageError, fail_if_skipped
from kbner.files import text_output
from kbner.progress import log

# A name that no registry has gets no help from the knowledge base and scores low, and the ranking puts faint ones last.
DISCOVERY_THRESHOLD = 0.1


@click.command("discover")
@options.model_argument
@options.inputs_argument
@options.newer_db_option
@click.option("--out", type=click.Path(path_type=Path), help="A new CSV file.  [default: standard output]")
@options.sections_option()
@click.option("--min-papers", type=click.IntRange(1), default=1, help="List only names in this many papers or more.")
@click.option("--doubtful", is_flag=True, help="Also list names that an entry has but that could not be linked to it.")
@options.threshold_option(default=DISCOVERY_THRESHOLD)
@options.link_option
@options.device_option
@options.precision_option()
@click.option("--json", "as_json", is_flag=True, help="Write JSON instead of the sheet.")
def command(
    inputs: tuple[str, ...], out: Path | None, min_papers: int, doubtful: bool, as_json: bool, **settings: Any
) -> None:
    """Rank the names in papers that the knowledge base lacks.

    The result is a sheet. Write yes in its accept column for the real ones, and give it to `kbner kb import`.
    """
    from kbner.corpus.inputs import Inputs
    from kbner.pipeline.curation.discover import discover, write_sheet
    from kbner.pipeline.extraction.job import Job
    from kbner.pipeline.extraction.run import resumable_results

    job = Job.of(**settings)
    documents = Inputs(inputs, job.sections)
    with (
        resumable_results(job, documents, out) as (loaded, results),
        text_output(out, for_spreadsheet=not as_json) as file,
    ):
        if loaded.snapshot is None:
            raise UsageError("This model was trained without a knowledge base, so every name is new to it. Give --db.")
        if not loaded.link_kinds:
            raise UsageError(
                "No label of this model is known to name knowledge-base entries. Say which do with --link."
            )
        result = discover(results, loaded.snapshot, loaded.link_kinds, least_papers=min_papers, with_doubtful=doubtful)
        if not result.found:
            fail_if_skipped(documents.failures)
        if as_json:
            file.write(json.dumps(list(map(asdict, result.found)), indent=2, ensure_ascii=False) + "\n")
        else:
            write_sheet(result.found, file)
    log.info("Found %s new names, under the labels %s.", f"{len(result.found):,}", ", ".join(loaded.link_kinds))
    if result.doubtful:
        log.info("%s more are an entry's name but could not be linked to it. --doubtful lists them.", result.doubtful)
    if result.found and not as_json:
        log.info("Write yes under accept for the real ones, then run: kbner kb import %s", out or "SHEET.csv")
    fail_if_skipped(documents.failures)
