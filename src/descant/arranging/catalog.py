"""The styles that Descant ships, a user's style file, and which style suits a tune."""

import difflib
import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from descant import files, limits
from descant.arranging.style import STRAIGHT, Style
from descant.arranging.style_text import FOLDER, STYLE_SETTINGS, SUFFIX, blocks_of, parse_style
from descant.errors import DescantError
from descant.score import Meter, Score
from descant.score.lead_sheet import LeadSheet
from descant.text import decode, listing, printable

# The styles that are picked unasked, each with a cost for being the bolder choice.
_PLAIN_CHOICES = {
    "pop": 0.0, "ballad": 0.0, "waltz": 0.0, "jazz": 0.0, "folk": 0.1, "blues": 0.2, "rock": 0.2,
    "country": 0.2, "bossa": 0.3, "lofi": 0.5,
}  # fmt: skip
_OTHER_NAMES = {
    "bossanova": "bossa", "swing": "jazz", "shuffle": "blues", "edm": "dance", "8bit": "chiptune",
}  # fmt: skip
_TEMPO_COST = 4.0  # for twice or half the style's tempo
_METER_COSTS = (0.0, 0.3, 2.0)  # for the style's usual meter, another of its own, a foreign one
_CHORD_COST, _SWING_COST = 1.5, 1.0
_DANCE_COST = 1.0  # for a style that has no jigs and reels, if the tune is one
_RUNNING = 1.5  # notes a quarter, from which a tune runs in eighths
_BLUES_SEVENTHS = 0.8  # the share of dominant sevenths from which chords are a blues


def style_names() -> list[str]:
    """The names of the styles that Descant ships."""
    return sorted(path.stem for path in FOLDER.glob(f"*{SUFFIX}"))


def load_style(style: Style | files.StrPath, also: Iterable[str] = ()) -> Style:
    """The style of that name, or in that file. An error also offers the names in `also`."""
    if isinstance(style, Style):
        return style
    name = "".join(os.fspath(style).lower().split()).replace("-", "")
    name = _OTHER_NAMES.get(name, name)
    if isinstance(style, str) and name in style_names():
        return _shipped(name)
    path = Path(style)
    if path.suffix or os.path.isfile(path) or len(path.parts) > 1:
        data = files.read_bytes(path)
        if len(data) > limits.STYLE_BYTES:
            raise DescantError(f"{path} is over {limits.STYLE_BYTES:,} bytes, a style's limit.")
        if data.startswith((b"MThd", b"PK")):
            raise DescantError(f"{path} is not a style file. To learn from a song, give --like.")
        try:
            text = decode(data)
        except DescantError as error:
            raise DescantError(f"cannot read {path}: {error}") from error
        return parse_style(text, printable(path.stem), str(path))
    known = sorted({*style_names(), *also})
    near = difflib.get_close_matches(name, known, cutoff=0.7) or [
        each for each in known if each in name
    ]
    hint = f"Did you mean {listing(near, 'or')}? " if near else ""
    raise DescantError(
        f'there is no style "{printable(os.fspath(style))}". {hint}The styles are '
        f"{listing(known)}; a {SUFFIX} file does too."
    )


@cache
def _shipped(name: str) -> Style:
    return parse_style((FOLDER / f"{name}{SUFFIX}").read_text("utf-8"), name)


@cache
def style_outline(name: str) -> Style:
    """A shipped style's settings without its parts, which is much quicker to read."""
    head = (FOLDER / f"{name}{SUFFIX}").read_text("utf-8").partition("\n[")[0]
    return replace(Style(name), **blocks_of(head, name)[0].settings(STYLE_SETTINGS))


def is_jig_or_reel(score: Score) -> bool:
    """Whether `score` is one line without words that runs in eighths, in 2/2 or a jig's meter."""
    if len(score.tracks) != 1 or len(score.tracks[0].lyrics):
        return False
    meter = score.meter_at(score.pickup)
    runs = score.note_count * score.ticks_per_quarter >= _RUNNING * score.end_tick > 0
    return runs and meter in (Meter(2, 2), Meter(6, 8), Meter(9, 8), Meter(12, 8))


def tempo_range(style: Style, tune: Score) -> tuple[float, float]:
    """The quarter notes a minute at which `style` would play `tune`."""
    if not style.jigs_and_reels or not is_jig_or_reel(tune):
        return style.tempo
    quarters = 1.5 if tune.meter_at(tune.pickup).is_compound else 2
    return quarters * style.jigs_and_reels[0], quarters * style.jigs_and_reels[1]


def suitable_style(score: Score, tempo: float | None) -> Style:
    """The style that best suits the meter, swing and chords of `score`, and `tempo` if known."""
    harmony = LeadSheet(score).harmony
    lengths = [span.end - span.start for span in harmony] or [1]

    def share(flags: list[bool]) -> float:
        return float(np.average(flags or [False], weights=lengths))

    # Songs of triads have a dominant seventh too, so that chord says nothing by itself.
    extended = share([len(s.chord.intervals) > 3 and s.chord.quality != "7" for s in harmony])
    is_blues = share([s.chord.family == "dominant" for s in harmony]) >= _BLUES_SEVENTHS
    meter, swung = score.meter_at(score.pickup), bool(len(score.swing))

    is_dance = is_jig_or_reel(score)

    def cost(name: str) -> float:
        style = style_outline(name)
        total = _PLAIN_CHOICES[name]
        total += _METER_COSTS[(meter != style.meters[0]) + (meter not in style.meters)]
        total += _DANCE_COST * (is_dance and not style.jigs_and_reels)
        if tempo is not None:
            total += _TEMPO_COST * abs(np.log2(tempo / np.clip(tempo, *tempo_range(style, score))))
        if name == "blues":
            return total + _CHORD_COST * (-1 if is_blues else 1)
        total += _CHORD_COST * abs(min(3 * extended, 1) - (style.chords == "sevenths"))
        return total + _SWING_COST * (swung and style.swing.percent == STRAIGHT)

    return _shipped(min(_PLAIN_CHOICES, key=cost))
