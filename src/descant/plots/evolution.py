"""The pictures of an evolution, drawn from its report."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from descant.plots.figure import COLORS, INK, MUTED, label, new_figure, tidy

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_ORIGINS = ("kept", "given", "fresh", "swap", "rewrite", "join")


def fitness_by_generation(report: Mapping[str, Any]) -> "Figure":
    """A dot for every song of each generation, in columns by origin, with the best and median."""
    figure = new_figure(8, 4.5)
    axes = tidy(figure.add_subplot())
    rows = report["generations"]
    dots: dict[str, list[tuple[int, float]]] = {origin: [] for origin in _ORIGINS}
    for row in rows:
        for song in (report["songs"][number - 1] for number in row["members"]):
            origin = song["origin"] if song["generation"] == row["generation"] else "kept"
            dots[origin].append((row["generation"], song["fitness"]))
    present = [origin for origin in _ORIGINS if dots[origin]]
    for column, origin in enumerate(present):
        x, y = np.transpose(dots[origin])
        x += 0.1 * (column - (len(present) - 1) / 2) + 0.03 * np.sin(np.arange(len(x)) * 2.4)
        color = (MUTED, *COLORS[4:5], *COLORS)[_ORIGINS.index(origin)]
        axes.scatter(x, y, s=12, color=color, alpha=0.7, linewidths=0, label=origin)
    for name, dashes in (("best", "-"), ("median", "--")):
        axes.plot([row[name] for row in rows], dashes, marker="_", color=INK, lw=1, label=name)
    axes.set(xlabel="generation", ylabel="fitness")
    axes.set_xticks(range(0, len(rows), len(rows) // 20 + 1))
    figure.legend(loc="outside right upper", frameon=False, fontsize=9)
    return figure


def song_map(report: Mapping[str, Any]) -> "Figure":
    """The songs among the real pieces, by their sound. The best are numbered by rank."""
    figure = new_figure(8, 6)
    axes = tidy(figure.add_subplot())
    styles = sorted({piece["style"] or "" for piece in report["real"]})
    for index, style in enumerate(styles):
        x, y = np.transpose([p["position"] for p in report["real"] if (p["style"] or "") == style])
        color, name = COLORS[index % len(COLORS)], label(f"real {style}", 24)
        axes.scatter(x, y, s=22, color=color, alpha=0.45, linewidths=0, label=name)
    x, y = np.transpose([song["position"] for song in report["songs"]])
    axes.scatter(x, y, s=12, color=INK, marker="x", linewidths=0.6, label="this evolution")
    best = np.array(report["best"]) - 1
    axes.scatter(x[best], y[best], s=150, color="white", edgecolors=INK, label="its best", zorder=3)
    for rank, n in enumerate(best, 1):
        axes.text(x[n], y[n], str(rank), ha="center", va="center_baseline", fontsize=8, color=INK)
    axes.set(xlabel="sound, first component", ylabel="sound, second component")
    figure.legend(loc="outside right upper", frameon=False, fontsize=9)
    return figure
