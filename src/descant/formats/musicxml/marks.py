"""What is written above and below the notes. Each function gives rows of tick and XML."""

import re
from html import escape

import numpy as np

from descant.formats.musicxml.grid import QUARTER, Bar
from descant.formats.musicxml.terms import CHORD_KINDS
from descant.score import Key, Score, Track, chord_or_none
from descant.score.key import NOTE_NAME, plain_accidentals
from descant.score.marks import DYNAMICS
from descant.text import printable

Marks = list[tuple[int, str]]

_KINDS = {quality: kind for kind, quality in CHORD_KINDS.items()}
_DEGREE = re.compile(r"(sus|add|no|omit|)([#b]?)([0-9]+)")
_PRINTED = ("pp", "p", "mp", "mf", "f", "ff")


def text(words: str) -> str:
    """A user's words as the content of an element or an attribute."""
    return escape(printable(words).strip())


def tag(name: str, words: str) -> str:
    """An element that holds a user's words, or nothing if there are none."""
    return f"<{name}>{shown}</{name.split()[0]}>" if (shown := text(words)) else ""


def _direction(content: str, place: str = "above", after: str = "") -> str:
    kind = f"<direction-type>{content}</direction-type>"
    return f'<direction placement="{place}">{kind}{after}</direction>'


def tempos(score: Score) -> Marks:
    """A metronome mark where a clearly new tempo holds. Rubato is played but not printed."""
    marks, shown = [], 0.0
    spans = np.diff(score.tempos.tick, append=score.end_tick + 8 * QUARTER).tolist()
    for (tick, bpm), span in zip(score.tempos, spans, strict=True):
        sound = f'<sound tempo="{bpm:.4f}"/>'
        if not tick or (span >= 8 * QUARTER and abs(bpm - shown) > 0.05 * shown):
            shown = bpm if span >= 4 * QUARTER else score.tempo
            _, beats, unit = next(iter(score.meters[score.meters.row_at(tick) :]))
            dotted = unit == 8 and beats % 3 == 0
            mark = (
                f"<metronome><beat-unit>quarter</beat-unit>{'<beat-unit-dot/>' * dotted}"
                f"<per-minute>{shown / (1.5 if dotted else 1):.0f}</per-minute></metronome>"
            )
            sound = _direction(mark, after=sound)
        marks.append((tick, sound))
    return marks


def sections(score: Score) -> Marks:
    """A rehearsal mark for each marker."""
    return [(t, _direction(tag("rehearsal", name))) for t, name in score.markers if text(name)]


def chords(score: Score, key: Key) -> Marks:
    """Chord symbols. Text that is no chord is printed as it stands."""
    return [(tick, _harmony(symbol, key)) for tick, symbol in score.chords.changes()]


def _harmony(symbol: str, key: Key) -> str:
    chord = chord_or_none(symbol)
    if not chord:
        root = '<root><root-step text="">C</root-step></root>'
        return f'<harmony>{root}<kind text="{text(symbol)}">none</kind></harmony>'
    typed = re.fullmatch(rf"({NOTE_NAME}).*?(?:/({NOTE_NAME}))?", plain_accidentals(symbol).strip())
    root, bass = typed.groups() if typed else (key.spell(chord.root), None)
    known = max((q for q in _KINDS if chord.quality.startswith(q)), key=len)
    degrees = []
    for word, sign, number in _DEGREE.findall(chord.quality[len(known) :]):
        kind = "subtract" if word in ("no", "omit") else "add" if word or number != "5" else "alter"
        degrees += [(3, "", "subtract")] * (word == "sus") + [(int(number), sign, kind)]
    changes = "".join(
        f'<degree print-object="no"><degree-value>{number}</degree-value>'
        f"<degree-alter>{_alter(sign)}</degree-alter><degree-type>{kind}</degree-type></degree>"
        for number, sign, kind in degrees
    )
    return (
        f'<harmony>{_named("root", root)}<kind text="{text(chord.quality)}">{_KINDS[known]}</kind>'
        f"{_named('bass', bass) if bass else ''}{changes}</harmony>"
    )


def _alter(signs: str) -> int:
    return signs.count("#") - signs.count("b")


def _named(part: str, name: str) -> str:
    alter = f"<{part}-alter>{_alter(name[1:])}</{part}-alter>" if name[1:] else ""
    return f"<{part}><{part}-step>{name[0].upper()}</{part}-step>{alter}</{part}>"


def dynamics(track: Track, bars: list[Bar]) -> Marks:
    """A dynamic where the loudness of a bar has moved by a whole level. Notes keep their own."""
    if not len(track) or track.is_drum:
        return []
    bar = np.searchsorted([each.end for each in bars], track.start, "right")
    _, first, counts = np.unique(bar, return_index=True, return_counts=True)
    means = np.add.reduceat(track.velocity, first) / counts
    marks, level = [], -99.0
    for tick, mean in zip(track.start[first].tolist(), means.tolist(), strict=True):
        if abs(mean - level) >= 14:
            name = min(_PRINTED, key=lambda name: abs(DYNAMICS[name] - mean))
            if DYNAMICS[name] != level:
                place = "above" if len(track.lyrics) else "below"
                marks.append((tick, _direction(f"<dynamics><{name}/></dynamics>", place)))
            level = DYNAMICS[name]
    return marks if len(marks) > 1 else []


def pedals(track: Track, staff: int) -> Marks:
    """The sustain pedal, as a line under `staff`."""
    return [
        (tick, _direction(f'<pedal type="{kind}" line="yes"/>', "below", f"<staff>{staff}</staff>"))
        for press in track.pedals.tolist()
        for tick, kind in zip(press, ("start", "stop"), strict=True)
    ]


def instruments(track: Track, part: str) -> Marks:
    """Changes of instrument."""
    program = f'<midi-instrument id="{part}-I"><midi-program>{{}}</midi-program></midi-instrument>'
    changes = () if track.is_drum else track.program_changes
    return [(tick, f"<sound>{program.format(value + 1)}</sound>") for tick, value in changes]
