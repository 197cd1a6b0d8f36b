"""A sound as its level over time."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from descant.plots.figure import COLORS, INK, label, new_figure, tidy

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COLUMNS = 1800


def wave(sound: NDArray[np.float32], rate: int, *, title: str = "") -> "Figure":
    """The left and right channels of `sound` (frames, 2): peaks in a tint, and the RMS on top."""
    figure = new_figure(12, 4)
    size = max(len(sound) // _COLUMNS, 1)
    columns = sound[: len(sound) // size * size].reshape(-1, size, 2)
    seconds = (np.arange(len(columns)) + 0.5) * size / rate
    for channel, axes in enumerate(figure.subplots(2, sharex=True)):
        side, color = columns[:, :, channel], COLORS[channel]
        rms = np.sqrt(np.einsum("ij,ij->i", side, side) / size)
        axes.fill_between(seconds, side.min(axis=1), side.max(axis=1), color=color, alpha=0.4, lw=0)
        axes.fill_between(seconds, -rms, rms, color=color, lw=0)
        tidy(axes).set(xlim=(0, max(len(sound), 1) / rate), ylim=(-1, 1), yticks=[-1, 0, 1])
        axes.set_ylabel(("Left", "Right")[channel], fontsize=9, color=INK)
    figure.axes[0].set_title(label(title, 90), loc="left", fontweight="bold", color=INK)
    figure.axes[1].set_xlabel("Seconds", fontsize=9, color=INK)
    return figure
