"""Writing a comparison out: a page, CSV, LaTeX and JSON."""

import csv
import io
import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from kbner.evaluation.results import ArmResult, Comparison, Mistake
from kbner.files import replacing
from kbner.report.comparison_plots import plots
from kbner.report.comparison_tables import latex, tables
from kbner.report.pages import render
from kbner.spreadsheet import as_text_row

REPORT_FILE = "report.html"
MISTAKES_SHOWN_PER_LABEL = 40


def write_reports(comparison: Comparison, folder: Path) -> None:
    all_tables = tables(comparison)[::-1]
    page = render(
        "comparison.html",
        comparison=comparison,
        tables=all_tables,
        plots=plots(comparison),
        mistakes={arm.name: _by_label(arm) for arm in comparison.arms},
        limit=MISTAKES_SHOWN_PER_LABEL,
    )
    contents = {
        REPORT_FILE: page,
        "scores.csv": _csv(_score_rows(comparison)),
        "mistakes.csv": _csv(_mistake_rows(comparison)),
        "tables.tex": "\n".join(map(latex, all_tables)),
        "results.json": json.dumps(as_record(comparison), indent=1, ensure_ascii=False),
    }
    for name, content in contents.items():
        with replacing(folder / name) as scratch:
            scratch.write_text(content, encoding="utf-8", newline="")


def as_record(comparison: Comparison) -> dict[str, Any]:
    """Return everything but the mistakes, as strict JSON: an endless interval has null ends."""
    record = asdict(replace(comparison, arms=[replace(arm, mistakes=()) for arm in comparison.arms]))
    for arm in record["arms"]:
        del arm["mistakes"]
    text = json.dumps(record | {"verdict": comparison.verdict()})
    return dict(json.loads(text, parse_constant=lambda _: None, parse_float=lambda number: round(float(number), 2)))


def _by_label(arm: ArmResult) -> dict[str, list[Mistake]]:
    groups = defaultdict(list)
    for mistake in arm.mistakes:
        groups[mistake.label].append(mistake)
    return dict(sorted(groups.items()))


def _score_rows(comparison: Comparison) -> Iterator[list[object]]:
    yield ["arm", "label", "mode", "gold", "runs", "precision", "recall", "f1", "sd", "difference", "low", "high"]
    for arm in as_record(comparison)["arms"]:
        for label, modes in arm["figures"].items():
            for mode, figure in modes.items():
                difference = figure["difference"] or {}
                yield [
                    *(arm["name"], label, mode, comparison.gold.get(label, 0), arm["runs"]),
                    *(figure[key] for key in ("precision", "recall", "mean", "sd")),
                    *(difference.get(key) for key in ("mean", "low", "high")),
                ]


def _mistake_rows(comparison: Comparison) -> Iterator[list[object]]:
    yield ["arm", "kind", "label", "document", "before", "text", "after", "note"]
    for arm in comparison.arms:
        yield from ([arm.name, *asdict(mistake).values()] for mistake in arm.mistakes)


def _csv(rows: Iterator[list[object]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(as_text_row(row) for row in rows)
    return text.getvalue()
