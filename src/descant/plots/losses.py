"""How a network's loss fell in training."""

from collections.abc import Mapping, Sequence
from typing import Any

from descant.files import StrPath
from descant.plots.figure import COLORS, new_figure, save_figure, tidy


def draw_losses(history: Sequence[Mapping[str, Any]], path: StrPath) -> None:
    """Draw rows of `step`, `train` and `valid` loss to `path`, with the best validation marked."""
    figure = new_figure(7, 4)
    axes = tidy(figure.add_subplot())
    for key, name, color in zip(
        ("train", "valid"), ("training", "validation"), COLORS, strict=False
    ):
        rows = [row for row in history if row[key] is not None]
        steps, losses = ([row[column] for row in rows] for column in ("step", key))
        axes.plot(steps, losses, ".-", color=color, label=name)
    best = min(history, key=lambda row: row["valid"])
    name = f"kept: {best['valid']:.4f}"
    axes.plot(best["step"], best["valid"], "o", ms=10, mfc="none", color=COLORS[1], label=name)
    axes.set(xlabel="step", ylabel="loss (nats)")
    axes.legend(frameon=False)
    save_figure(figure, path)
