"""A comparison as tables of text, for the terminal, the page and LaTeX alike."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from kbner.evaluation.results import ArmResult, Comparison, Figure, describe
from kbner.evaluation.scores import OVERALL, Mode

_LATEX_SPECIAL = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "*": "{*}",
    "±": r"$\pm$",
}


@dataclass(frozen=True, slots=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def tables(comparison: Comparison) -> list[Table]:
    """Return the tables from the most detailed to the overall one, which a terminal then shows last."""
    curve = [_curve(comparison)] if comparison.arms[0].curve else []
    return [
        _by_label(comparison, "strict"),
        _by_label(comparison, "relaxed"),
        _novelty(comparison),
        *curve,
        _overall(comparison),
    ]


def latex(table: Table) -> str:
    def escape(text: str) -> str:
        return re.sub(r".", lambda match: _LATEX_SPECIAL.get(match[0], match[0]), " ".join(text.split()))

    header, *rows = (" & ".join(map(escape, row)) + r" \\" for row in (table.header, *table.rows))
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{escape(table.title)}}}",
        rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}",
        *(r"\hline", header, r"\hline", *rows, r"\hline"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _overall(comparison: Comparison) -> Table:
    def row(arm: ArmResult) -> list[str]:
        strict, relaxed = arm.figures[OVERALL]["strict"], arm.figures[OVERALL]["relaxed"]
        return [arm.name, _spread(strict), _difference(strict), _spread(relaxed), _difference(relaxed)]

    focus = f" on {', '.join(comparison.scored_labels)}" if comparison.scored_labels else ""
    return Table(
        f"Overall F1{focus}: mean ± sd of {comparison.arms[0].runs} runs, and gain on the first arm [95 % interval]",
        ["Arm", "Strict", "Difference", "Relaxed", "Difference"],
        [row(arm) for arm in comparison.arms],
    )


def _by_label(comparison: Comparison, mode: Mode) -> Table:
    def cell(arm: ArmResult, label: str) -> str:
        if label not in arm.figures:
            return "-"
        figure = arm.figures[label][mode]
        clear = figure.difference and figure.difference.is_clear
        return _spread(figure) + (f" ({figure.difference.mean:+.1f})" if figure.difference and clear else "")

    labels = sorted({label for arm in comparison.arms for label in arm.figures} - {OVERALL})
    return Table(
        f"{mode.title()} F1 by label, with the difference from the first arm where its interval excludes zero",
        ["Label", "Gold", *(arm.name for arm in comparison.arms)],
        [
            [label, str(comparison.gold.get(label, 0)), *(cell(arm, label) for arm in comparison.arms)]
            for label in (*labels, OVERALL)
        ],
    )


def _novelty(comparison: Comparison) -> Table:
    groups = comparison.arms[0].novelty
    return Table(
        "Relaxed F1 (precision / recall) by where a mention's text was known from",
        ["Arm", *(f"{name} ({figure.gold:.0f})" for name, figure in groups.items())],
        [
            [
                arm.name,
                *(f"{n.f1:.1f} ({n.precision:.0f} / {n.recall:.0f})" if n.gold else "-" for n in arm.novelty.values()),
            ]
            for arm in comparison.arms
        ],
    )


def _curve(comparison: Comparison) -> Table:
    return Table(
        "Relaxed F1 by the number of training documents",
        ["Arm", *map(str, comparison.arms[0].curve)],
        [[arm.name, *map(_spread, arm.curve.values())] for arm in comparison.arms],
    )


def _spread(figure: Figure) -> str:
    return f"{figure.mean:.1f}" + ("" if figure.sd is None else f" ± {figure.sd:.1f}")


def _difference(figure: Figure) -> str:
    return describe(figure.difference) if figure.difference else ""
