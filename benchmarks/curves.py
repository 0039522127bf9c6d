"""F1 against the share of labels, and how many labels the baseline needs to match the default."""

import math
from itertools import pairwise

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.tables import BASELINE, DEFAULT

TASKS = {"E": "entities", "R": "relations"}
COLUMNS = 3


def matching_share(baseline: pd.Series, f1: float) -> float | None:
    """The least share at which the baseline reaches `f1`, if that lies in the measured range.

    Between two measured shares, F1 is taken to be linear in the share's logarithm.
    """
    for (share, low), (next_share, high) in pairwise(baseline.cummax().items()):
        if low < f1 <= high:
            return share * (next_share / share) ** ((f1 - low) / (high - low))
    return None


def learning_curves(scores: pd.DataFrame) -> Figure:
    """A panel for each corpus and task with several shares, all on their first split."""
    first = scores[(scores["seed"] == 0) & scores["Method"].isin([BASELINE, DEFAULT])]
    points = first.melt(["Corpus", "Labels", "Method"], list(TASKS), "Task", "F1").dropna()
    points = points.groupby("Corpus").filter(lambda own: own["Labels"].nunique() > 1)
    if points.empty:
        raise ValueError("the plot needs test scores at two shares of one corpus's labels")
    panels = points.groupby(["Corpus", "Task"])
    rows = math.ceil(len(panels) / COLUMNS)
    figure = Figure((3.6 * COLUMNS, 3 * rows + 0.4), layout="constrained")
    for place, ((corpus, task), own) in enumerate(panels, start=1):
        axes = figure.add_subplot(rows, COLUMNS, place, title=f"{corpus}, {TASKS[task]}")
        _draw(axes, own.pivot(index="Labels", columns="Method", values="F1").dropna())
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def _draw(axes: Axes, curves: pd.DataFrame) -> None:
    for method in (DEFAULT, BASELINE):
        axes.semilogx(curves[method], "o-", label=method)
    for share, f1 in curves[DEFAULT].items():
        if needed := matching_share(curves[BASELINE], f1):
            axes.hlines(f1, share, needed, colors="grey", linestyles="dotted")
            axes.annotate(f"{needed:.0%}", (needed, f1), (4, -10), textcoords="offset points")
    axes.set_xticks(curves.index, curves.index.map("{:.0%}".format))
    axes.minorticks_off()
    axes.set(xlabel="Share of labels", ylabel="Test F1", xmargin=0.12)
