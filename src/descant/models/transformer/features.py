"""The network's input features and output vocabulary.

A part is a sequence of events, each with a pitch, a length, a velocity and the gap to the next
event. Since the gap comes last, the network knows when a note starts, and so what sounds around it,
before it predicts the pitch. Saved models depend on every number here.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from descant.models.transformer.quantized import LENGTHS, VELOCITY_STEP
from descant.models.transformer.step_grid import QUARTER
from descant.score import Ints

WAIT = 4 * QUARTER
"""The gap that means no note for this many steps. A rest follows, which has only a gap."""
OPEN = WAIT + 1
"""Stands for the gap before a passage, which opens with a rest."""
STYLES = 63
CONTEXT = 1024
"""The most events that the network reads at once."""
HEAD = 64
"""The size of a query, key or value."""
VELOCITIES = 128 // VELOCITY_STEP

# Labels, and how many values each has: of the last event, of the moment, and of the passage.
EVENT = {
    "pitch": 256, "pitch_class": 13, "interval": 26, "doubling": 8, "length": len(LENGTHS),
    "velocity": VELOCITIES, "gap": OPEN + 1,
}  # fmt: skip
MOMENT = {
    "slot": QUARTER, "quarter": 12, "quarters_left": 8, "beat": 9, "bar_of_eight": 8,
    "bars_left": 5, "bars_to_ending": 6, "tempo": 12, "lowest": 23, "highest": 23,
}  # fmt: skip
PASSAGE = {
    "program": 129, "family": 17, "role": 6, "style": STYLES + 1, "key": 25, "free": 2, "solo": 2,
    "resumes_on": 128, "density": 14, "voices": 8, "register": 33, "loudness": 9, "cover": 4,
}  # fmt: skip
SIZES = np.array([*EVENT.values(), *MOMENT.values(), *PASSAGE.values()])

SETS = (
    "sounding", "struck", "lowest", "highest", "in_an_eighth", "in_a_quarter", "in_a_half",
    "in_the_bar", "chord", "bass", "next_chord", "next_bass", "scale", "cues",
)  # fmt: skip
"""Twelve bits each: pitch classes of the other parts and of the harmony, and lastly the `CUES`."""
CUES = (
    "barline", "beat", "eighth", "sixteenth", "triplet", "kick", "snare", "drum", "bass", "chords",
    "tune", "change",
)  # fmt: skip
"""Binary features of a step: its metrical position, who starts a note, and a chord change."""
CUE = {name: 1 << index for index, name in enumerate(CUES)}
ONSETS = sum(CUE[name] for name in ("kick", "snare", "drum", "bass", "chords", "tune"))
STRONG = CUE["barline"] | CUE["change"]
CLOCKS = ("bars", "quarters", "events", "part")
"""The axes of the rotary position encoding."""
CANDIDATES = ("same", "shape", "rhythm", "place", "beside", "last", "pitch")
"""Copy candidates from `repetition_cache`: earlier notes that the coming one may repeat.

They are what followed the same notes, intervals or rhythm; what stood at this position in the bar;
what another part plays now; the last note; and the last note of this pitch.
"""
PITCH_CANDIDATES = 5
"""How many of the candidates, from the first, also predict the pitch."""
HINTS = PITCH_CANDIDATES + len(CANDIDATES)
"""Twelve bits each: a pitch candidate's confidence and fit, then each candidate's hit history."""


class ControlAttributes(NamedTuple):
    """Labels that condition how a part plays in a passage. Zero means unspecified."""

    density: int = 0
    voices: int = 0
    register: int = 0
    loudness: int = 0
    cover: int = 0
    """Whether it plays in few bars (1), in most (2) or in all (3)."""


def density_label(onsets_a_quarter: float) -> int:
    """The `density` label of so many notes or chords a quarter: two labels to a doubling."""
    return min(max(round(2 * np.log2(onsets_a_quarter)) + 8, 1), PASSAGE["density"] - 1)


def onset_rate_of(attributes: ControlAttributes) -> float:
    """Onsets per step of a part that plays in every bar with `attributes`; otherwise 0."""
    steady = attributes.density > 0 and attributes.cover == 3
    return steady * math.pow(2, (attributes.density - 8) / 2) / QUARTER


def voices_label(notes_an_onset: float) -> int:
    """The `ControlAttributes.voices` of chords of this mean size; 1 is a single line."""
    return 1 + int(np.searchsorted((1.02, 1.4, 1.9, 2.5, 3.3, 4.5), notes_an_onset))


def attributes_of(notes: Ints, lines: Ints) -> ControlAttributes:
    """The control attributes of `notes`, which lie between the outer barlines of `lines`."""
    if not len(notes):
        return ControlAttributes()
    steps = notes[:, 0]
    onsets = 1 + np.count_nonzero(steps[1:] != steps[:-1])
    before = steps.searchsorted(lines)
    cover = np.count_nonzero(before[1:] != before[:-1]) / (len(lines) - 1)
    _, pitch, _, velocity = (notes.sum(0) // len(notes)).tolist()
    return ControlAttributes(
        density_label(onsets * QUARTER / (cover * (lines[-1] - lines[0]))),
        voices_label(len(notes) / onsets),
        1 + pitch // 4,
        1 + velocity // 4,
        1 + (cover > 0.6) + (cover == 1),
    )


def event_labels(event: Any, earlier_pitch: Any, sets: Any, drums: bool) -> tuple[Any, ...]:
    """The `EVENT` labels of one event, or of columns of them, among the `sets` of its step."""
    pitch, length, velocity, gap = event
    tone, pitched = pitch % 12, (length > 0) * (not drums)
    leap = pitch - earlier_pitch
    within_octave = (abs(leap + 12) - abs(leap - 12)) // 2  # clips scalars and arrays to ±12
    is_sounding, is_struck, is_lowest = (
        sets[0] >> tone & 1,
        sets[1] >> tone & 1,
        sets[2] >> tone & 1,
    )
    doubling = is_sounding + 2 * is_struck + 4 * is_lowest
    return (
        pitch + 128 * drums,
        (1 + tone) * pitched,
        (13 + within_octave) * pitched,
        doubling * pitched,
        length,
        velocity,
        gap,
    )
