"""Counts as bars."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from descant.plots.figure import COLORS, INK, label, new_figure, tidy

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def bar_chart(panels: Mapping[str, Mapping[str, float]]) -> "Figure":
    """One panel of horizontal bars for each title in `panels`, from its names and values."""
    rows = max((len(values) for values in panels.values()), default=0)
    figure = new_figure(5 * max(len(panels), 1), min(1.2 + 0.28 * rows, 40))
    for index, (title, values) in enumerate(panels.items()):
        axes = tidy(figure.add_subplot(1, len(panels), index + 1))
        places = range(len(values))
        bars = axes.barh(places, list(values.values()), 0.7, color=COLORS[index % len(COLORS)])
        axes.bar_label(bars, fmt="{:,.6g}", padding=3, fontsize=8, color=INK)
        axes.set_yticks(places, [label(str(name)) for name in values])
        axes.set(xticks=[], ylim=(max(rows, 1) - 0.5, -0.5), xmargin=0.15)
        axes.spines["bottom"].set_visible(False)
        axes.set_title(label(title, 60), loc="left", fontsize=10, color=INK)
    return figure
