"""What is written above and below the notes. Each function gives rows of tick and XML."""

import re
from collections import defaultdict
from fractions import Fraction
from functools import lru_cache
from html import escape
from itertools import pairwise

import numpy as np

from descant.formats.musicxml.terms import CHORD_KINDS
from descant.formats.notation import QUARTER, Layout, PrintedBar, PrintedPart
from descant.formats.notation.systems import multi_bar_rests
from descant.score import Key, Score, Track, chord_or_none
from descant.score.key import NOTE_NAME, plain_accidentals
from descant.score.marks import DYNAMICS, HAIRPINS, PALM_MUTE, STRAIGHT, SUDDEN_DYNAMICS
from descant.text import printable

Marks = list[tuple[int, str]]

_KINDS = {quality: kind for kind, quality in CHORD_KINDS.items()}
_DEGREE = re.compile(r"(sus|add|no|omit|)([#b]?)([0-9]+)")
_LEAST_SWING = 0.55  # less is a matter of feel, which players are not told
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


def of_score(layout: Layout, systems: list[int]) -> Marks:
    """What stands over the top staff. A chart names the chord at each tick of `systems`."""
    score = layout.score
    return _tempos(score) + _sections(layout) + _chords(layout, systems)


def of_part(layout: Layout, part: PrintedPart, name: str) -> Marks:
    """The dynamics, hairpins, palm mutes, pedal and changes of instrument of the part `name`."""
    track = part.track
    sung = len(track.lyrics) > 0
    marks = _written_dynamics(track, "above" if sung else "below") + _palm_mutes(track)
    if layout.view in ("staff", "part"):
        if not part.velocities_marked and not len(track.marks.named(*DYNAMICS, *HAIRPINS)):
            marks += _found_dynamics(track, layout.bars)
        marks += _pedals(track, len(part.staves))
    return marks + _instruments(track, name)


def _tempos(score: Score) -> Marks:
    """Style, swing and a metronome mark where a clearly new tempo holds. Rubato is not printed."""
    words: dict[int, list[str]] = defaultdict(list)
    words[0] += [score.style] * bool(text(score.style))
    sounds: dict[int, str] = defaultdict(str)
    for tick, share, unit in score.swing.changes():
        feel = "Straight" if share < _LEAST_SWING else "Swing 16ths" if unit > 8 else "Swing"
        if tick or share != STRAIGHT:
            understood = feel == "Straight" or feel.lower() in score.style.lower()
            words[tick] += [feel] * (tick > 0 or not understood)
            sounds[tick] = _swing(share, unit)
    metronomes, shown = {}, 0.0
    spans = np.diff(score.tempos.tick, append=score.end_tick + 8 * QUARTER).tolist()
    for (tick, bpm), span in zip(score.tempos, spans, strict=True):
        if not tick or (span >= 8 * QUARTER and abs(bpm - shown) > 0.05 * shown):
            shown = bpm if span >= 4 * QUARTER else score.tempo
            meter = score.meter_at(tick)
            dotted = meter.is_compound and meter.denominator == 8
            metronomes[tick] = (
                f"<metronome><beat-unit>quarter</beat-unit>{'<beat-unit-dot/>' * dotted}"
                f"<per-minute>{shown / (1.5 if dotted else 1):.0f}</per-minute></metronome>"
            )
    tempos = {tick: f' tempo="{bpm:.4f}"' for tick, bpm in score.tempos}
    marks = []
    for tick in sorted(tempos.keys() | sounds.keys()):
        said = text(", ".join(words[tick]))
        printed = [f'<words font-weight="bold">{said} </words>'] * bool(said)
        printed += [metronomes[tick]] if tick in metronomes else []
        sound = f"<sound{tempos.get(tick, '')}>{sounds[tick]}</sound>"
        content = "</direction-type><direction-type>".join(printed)
        marks.append((tick, _direction(content, after=sound) if printed else sound))
    return marks


def _swing(share: float, unit: int) -> str:
    if share == STRAIGHT:
        return "<swing><straight/></swing>"
    first = Fraction(share).limit_denominator(100)
    return (
        f"<swing><first>{first.numerator}</first><second>{first.denominator - first.numerator}"
        f"</second><swing-type>{'16th' if unit > 8 else 'eighth'}</swing-type></swing>"
    )


def _sections(layout: Layout) -> Marks:
    """A boxed name for each marker, and how often to play what repeats more than once."""
    names = [
        (t, tag('rehearsal enclosure="square" halign="left"', name))
        for t, name in layout.score.markers
    ]
    counts = [(bar.start, bar.signs.times or 0) for bar in layout.bars]
    names += [(tick, tag("words", f"Play {times} times")) for tick, times in counts if times > 2]
    return [(tick, _direction(content)) for tick, content in names if content]


def _chords(layout: Layout, systems: list[int]) -> Marks:
    """Chord symbols where they change, and again where a player may come in or look up.

    Text that is no chord is printed as it stands. A part has none over its long rests.
    """
    chords, bars = layout.score.chords, layout.bars
    if not len(chords) or (layout.view == "part" and layout.parts[0].track.is_drum):
        return []
    entries = [
        b.start for a, b in pairwise(bars) if b.signs.opens or b.signs.ending - a.signs.ending
    ]
    entries += layout.score.markers.tick.tolist() * (layout.view != "staff")
    entries += systems * (layout.view == "chart")
    ticks = np.union1d(chords.changes().tick, entries).astype(np.int64)
    for first, count in multi_bar_rests(layout).items():
        start, end = bars[first].start, bars[first + count - 1].end
        ticks = np.union1d(ticks[(ticks < start) | (ticks >= end)], [end])
    rows = zip(ticks.tolist(), chords.row_at(ticks).tolist(), strict=True)
    return [(tick, _harmony(chords.text[row], bars[0].key)) for tick, row in rows if row >= 0]


@lru_cache(maxsize=1024)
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
    printed = chord.quality.replace("6add9", "6/9").replace("mmaj", "m(maj")
    printed = f"({printed})" if printed.startswith(("b", "#")) else printed + ")" * ("(" in printed)
    changes = "".join(
        f'<degree print-object="no"><degree-value>{number}</degree-value>'
        f"<degree-alter>{_alter(sign)}</degree-alter><degree-type>{kind}</degree-type></degree>"
        for number, sign, kind in degrees
    )
    return (
        f'<harmony>{_named("root", root)}<kind text="{text(printed)}">{_KINDS[known]}</kind>'
        f"{_named('bass', bass) if bass else ''}{changes}</harmony>"
    )


def _alter(signs: str) -> int:
    return signs.count("#") - signs.count("b")


def _named(part: str, name: str) -> str:
    alter = f"<{part}-alter>{_alter(name[1:])}</{part}-alter>" if name[1:] else ""
    return f"<{part}><{part}-step>{name[0].upper()}</{part}-step>{alter}</{part}>"


def _written_dynamics(track: Track, place: str) -> Marks:
    marks = []
    for tick, _, end, name in track.marks.named(*DYNAMICS, *SUDDEN_DYNAMICS, *HAIRPINS):
        if name not in HAIRPINS:
            marks.append((tick, _direction(f"<dynamics><{name}/></dynamics>", place)))
        elif end > tick:
            marks.append((tick, _direction(f'<wedge type="{name}"/>', place)))
            marks.append((end, _direction('<wedge type="stop"/>', place)))
    return marks


def _palm_mutes(track: Track) -> Marks:
    """ "P.M." under each run of muted notes, with dashes to its last."""
    if not len(track.marks.named(PALM_MUTE)):
        return []
    onsets = np.unique(track.start)
    muted = np.isin(onsets, track.marks.named(PALM_MUTE).tick)
    edges = np.diff(muted, prepend=False, append=False).nonzero()[0].reshape(-1, 2)
    marks = []
    for first, last in onsets[edges - np.array([0, 1])].tolist():
        dashes = '</direction-type><direction-type><dashes type="start"/>' * (last > first)
        marks.append((first, _direction(f"<words>P.M.</words>{dashes}", "below")))
        marks += [(last + 1, _direction('<dashes type="stop"/>', "below"))] * (last > first)
    return marks


def _found_dynamics(track: Track, bars: list[PrintedBar]) -> Marks:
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


def _pedals(track: Track, staff: int) -> Marks:
    """The sustain pedal, as a line under `staff`."""
    return [
        (tick, _direction(f'<pedal type="{kind}" line="yes"/>', "below", f"<staff>{staff}</staff>"))
        for press in track.pedals.tolist()
        for tick, kind in zip(press, ("start", "stop"), strict=True)
    ]


def _instruments(track: Track, part: str) -> Marks:
    """Changes of instrument."""
    program = f'<midi-instrument id="{part}-I"><midi-program>{{}}</midi-program></midi-instrument>'
    changes = () if track.is_drum else track.program_changes
    return [(tick, f"<sound>{program.format(value + 1)}</sound>") for tick, value in changes]
