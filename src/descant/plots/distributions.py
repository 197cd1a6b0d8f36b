"""Histograms of many measures, for collections side by side."""

import math
from collections.abc import Mapping

import numpy as np

from descant.files import StrPath
from descant.plots.figure import COLORS, label, new_figure, save_figure, tidy
from descant.score import Floats

_BINS = 20


def draw_distributions(collections: Mapping[str, Mapping[str, Floats]], path: StrPath) -> None:
    """Draw a panel for each measure, with each collection's share of pieces and its median."""
    from matplotlib.patches import Patch

    shown = {name: each for name, each in collections.items() if any(map(len, each.values()))}
    colors = dict(zip(shown, COLORS, strict=False))
    measures = list(dict.fromkeys(m for each in shown.values() for m in each if len(each[m])))
    columns = max(math.ceil(math.sqrt(len(measures))), 1)
    rows = max(math.ceil(len(measures) / columns), 1)
    figure = new_figure(2.3 * max(columns, 2), 1.6 * rows + 0.4)
    for number, measure in enumerate(measures, 1):
        axes = tidy(figure.add_subplot(rows, columns, number))
        samples = {name: each[measure] for name, each in shown.items() if len(each[measure])}
        edges = _edges(list(samples.values()))
        for name, values in samples.items():
            shares = np.histogram(values.clip(edges[0], edges[-1]), edges)[0] / len(values)
            axes.stairs(shares, edges, fill=True, color=colors[name], alpha=0.45)
            axes.axvline(float(np.median(values)), color=colors[name], linewidth=1.2)
        axes.set_title(label(measure.replace("_", " ")), fontsize=9, loc="left")
        axes.locator_params(nbins=4)
        axes.set_yticks([])
    figure.legend(
        handles=[Patch(color=color, alpha=0.6, label=label(n)) for n, color in colors.items()],
        loc="outside upper right",
        ncols=max(len(colors), 1),
        frameon=False,
    )
    save_figure(figure, path)


def _edges(samples: list[Floats]) -> Floats:
    """Bins over all but the outliers, which go to the outer ones. Whole numbers get whole bins."""
    low = min(np.percentile(each, 1, method="nearest") for each in samples)
    high = max(np.percentile(each, 99, method="nearest") for each in samples)
    if high > low + 1 and all((each % 1 == 0).all() for each in samples):
        width = math.ceil((high - low + 1) / _BINS)
        return np.asarray(np.arange(low, high + width + 1, width) - 0.5)
    margin = 0.05 * (high == low)
    return np.linspace(low - margin, high + margin, _BINS + 1)
