"""A score to sound: float32 arrays of shape (frames, 2), at `RATE` frames a second."""

from descant.audio.loudness import loudness
from descant.audio.mixing import master, render, render_layers, render_stems
from descant.audio.playing import excerpt, play, play_stretch
from descant.audio.samples import RATE, Samples

__all__ = [
    "RATE", "Samples", "excerpt", "loudness", "master", "play", "play_stretch", "render",
    "render_layers", "render_stems",
]  # fmt: skip
