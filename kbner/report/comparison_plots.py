"""A comparison's plots, as images that a page can hold inside itself."""

import base64
import io
import math
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from kbner.evaluation.results import Comparison
from kbner.evaluation.scores import OVERALL

_MAX_LABELS = 16


def plots(comparison: Comparison) -> list[tuple[str, str]]:
    """Return (caption, data URL) pairs."""
    # Names are text, even with a dollar sign in them; the browser draws them, in whatever script they are.
    with (
        matplotlib.rc_context({"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "kbner"}),
        warnings.catch_warnings(action="ignore", category=UserWarning),
    ):
        return [(caption, _data_url(figure)) for caption, figure in _figures(comparison)]


def _figures(comparison: Comparison) -> Iterator[tuple[str, Figure]]:
    if len(comparison.arms) > 1:
        yield f"Relaxed F1 against {comparison.arms[0].name}, with 95 % intervals", _differences(comparison)
    yield "Relaxed F1 of the commonest labels: mean and sd over runs", _labels(comparison)
    if comparison.arms[0].curve:
        yield "Learning curve: relaxed F1, mean and sd over runs", _curve(comparison)


def _differences(comparison: Comparison) -> Figure:
    arms = comparison.arms[1:]
    figure = Figure(figsize=(9, 1 + 0.35 * len(arms)), layout="constrained")
    axes = figure.subplots()
    for row, arm in enumerate(arms):
        if difference := arm.figures[OVERALL]["relaxed"].difference:
            margin = difference.high - difference.mean
            axes.errorbar(
                difference.mean,
                row,
                xerr=margin if math.isfinite(margin) else 0,
                fmt="o",
                capsize=4,
                color=f"C{row + 1}",
            )
    axes.axvline(0, color="grey", linewidth=1)
    axes.set_yticks(range(len(arms)), [arm.name for arm in arms])
    axes.set(xlabel="Points of F1", ylim=(len(arms) - 0.5, -0.5))
    return figure


def _labels(comparison: Comparison) -> Figure:
    labels = sorted(comparison.gold, key=lambda label: -comparison.gold[label])[: _MAX_LABELS + 1]
    arms = comparison.arms
    figure = Figure(figsize=(9, 1.5 + len(labels) * (0.12 + 0.08 * len(arms))), layout="constrained")
    axes = figure.subplots()
    handles: list[Any] = []
    for index, arm in enumerate(arms):
        shown = [arm.figures[label]["relaxed"] for label in labels]
        rows = [row + 0.7 * ((index + 0.5) / len(arms) - 0.5) for row in range(len(labels))]
        handles.append(
            axes.errorbar([f.mean for f in shown], rows, xerr=[f.sd or 0 for f in shown], fmt="o", markersize=4)
        )
    axes.set_yticks(range(len(labels)), labels)
    axes.set(xlabel="F1", xlim=(0, 100), ylim=(len(labels) - 0.5, -0.5))
    axes.grid(axis="x", alpha=0.3)
    figure.legend(handles, [arm.name for arm in arms], loc="outside upper center", ncols=3, frameon=False)
    return figure


def _curve(comparison: Comparison) -> Figure:
    figure = Figure(figsize=(9, 4), layout="constrained")
    axes = figure.subplots()
    handles = [
        axes.errorbar(
            list(arm.curve),
            [f.mean for f in arm.curve.values()],
            [f.sd or 0 for f in arm.curve.values()],
            fmt="o-",
            capsize=3,
        )
        for arm in comparison.arms
    ]
    axes.set_xticks(list(comparison.arms[0].curve))
    axes.set(xlabel="Training documents", ylabel="F1")
    axes.grid(alpha=0.3)
    axes.legend(handles, [arm.name for arm in comparison.arms], frameon=False)
    return figure


def _data_url(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}"
