"""Chord symbols for an editor: reading what is typed, and the chords to offer at a place."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from descant import models
from descant.errors import DescantError
from descant.jobs.restructuring import song_key
from descant.score import (
    NO_CHORD,
    Chord,
    Key,
    Score,
    Texts,
    chord_or_none,
    parse_progression,
    roman_numeral,
)
from descant.score.chord import quality_of

_PLAIN_STYLE = "pop"
_BASS_FROM, _CHORD_FROM = 36, 55  # the lowest pitches with which a chord is sounded on its own


@dataclass(frozen=True)
class Offer:
    """A chord to choose, with its numeral in the key."""

    symbol: str
    numeral: str


def typed_chords(score: Score, text: str, start: int) -> tuple[Texts, int]:
    """The symbols that `text` gives from the tick `start` on, and the end of their last bar.

    One chord starts right there. Several are read as for `--chords`, from that bar on.

    >>> symbols, end = typed_chords(Score().with_key(Key.on(7)), "I | vi IV", 1920)
    >>> list(symbols), end
    ([(1920, 'G'), (3840, 'Em'), (4800, 'C')], 5760)
    """
    key, quarter = song_key(score), score.ticks_per_quarter
    tick = int(score.barlines_to(start + 1)[-2])
    if text.replace(".", "").strip().upper() == "NC":
        return Texts.of((start, NO_CHORD)), int(score.barlines_to(start + 1)[-1])
    sections = parse_progression(text, key).sections
    if list(sections) != [""]:
        raise DescantError('write the chords without the name of a section, like "Am | F G | C".')
    rows = []
    for bar in sections[""]:
        end = int(score.barlines_to(tick + 1)[-1])
        placed = bar.placed(score.meter_at(tick), quarter)
        rows += [
            (tick + at, c.symbol(key) if c else NO_CHORD) for at, c in placed if tick + at < end
        ]
        tick = end
    return Texts.of(*([(start, rows[0][1])] if len(rows) == 1 else rows)), tick


def key_chords(key: Key) -> list[Offer]:
    """The triads on the degrees of `key`, and in a minor key the major dominant too.

    >>> " ".join(offer.symbol for offer in key_chords(Key.on(9, minor=True)))
    'Am Bdim C Dm Em F G E'
    """
    scale = key.scale
    chords = [
        Chord(root, quality_of((scale[(degree + n) % 7] - root) % 12 for n in (0, 2, 4)) or "")
        for degree, root in enumerate(scale)
    ]
    return [_offer(chord, key) for chord in chords + [Chord(scale[4])] * (key.mode == "minor")]


def likely_chords(score: Score, tick: int) -> list[Offer]:
    """What the band model expects at `tick`, after the chords of that section so far.

    >>> song = Score(chords=Texts.of((0, "Em7"), (1920, "A7")), style="Jazz").with_key(Key.on(2))
    >>> likely_chords(song, 3840)[0].symbol[0]
    'D'
    """
    key, model = song_key(score), _band_model()
    section = int(score.markers.tick[score.markers.tick <= tick].max(initial=0))
    symbols = score.chords.between(section, tick).changes().text
    before = [chord for chord in map(chord_or_none, symbols) if chord]
    style = score.style.lower() if score.style.lower() in model.styles else _PLAIN_STYLE
    return [_offer(chord, key) for chord in model.next_chords(before, key, style)]


@cache
def _band_model() -> Any:
    return models.load("band")


def _offer(chord: Chord, key: Key) -> Offer:
    return Offer(chord.symbol(key), roman_numeral(chord, key))


def chord_pitches(symbol: str) -> list[int]:
    """A bass note and a close chord with which to sound `symbol`; none for "N.C.".

    >>> chord_pitches("C/E")
    [40, 55, 60, 64]
    """
    if not (chord := chord_or_none(symbol)):
        return []
    above = (_CHORD_FROM + (tone - _CHORD_FROM) % 12 for tone in chord.pitch_classes)
    return [_BASS_FROM + chord.lowest, *sorted(above)]
