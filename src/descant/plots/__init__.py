"""Pictures of scores, sound and counts."""

from descant.plots.bar_chart import bar_chart
from descant.plots.engraving import staff
from descant.plots.figure import new_figure, save_figure
from descant.plots.piano_roll import roll
from descant.plots.waveform import wave

__all__ = ["bar_chart", "new_figure", "roll", "save_figure", "staff", "wave"]
