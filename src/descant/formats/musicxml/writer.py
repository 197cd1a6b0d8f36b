"""A score as MusicXML that a musician can read."""

from bisect import bisect_right
from collections import defaultdict

import numpy as np

from descant import limits
from descant.errors import DescantError
from descant.formats.authors import authors_of
from descant.formats.musicxml import marks
from descant.formats.musicxml.grid import QUARTER, Bar, Grid, bars_of
from descant.formats.musicxml.lyrics import lyric_elements
from descant.formats.musicxml.marks import Marks, tag
from descant.formats.musicxml.notes import StaffWriter
from descant.formats.musicxml.staves import Staff, lay_out
from descant.score import PAN, VOLUME, Ints, Key, Score, Track, rescale
from descant.theory import find_key, has_grid
from descant.theory.pulse import follow_pulse

_PROLOGUE = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE score-partwise PUBLIC '
    '"-//Recordare//DTD MusicXML 4.0 Partwise//EN" "http://www.musicxml.org/dtds/partwise.dtd">\n'
    '<score-partwise version="4.0">'
)
_CHANNELS = [channel for channel in range(1, 17) if channel != 10]


def to_xml(score: Score) -> str:
    """`score` as a MusicXML document at concert pitch, a part for each track.

    Notes move to the nearest place that can be written, and a free performance is given a beat
    first. Pitch bend and all controllers but the pedal and the opening volume and pan are lost.
    """
    beats, unit = score.meters.numerator.max(), score.meters.denominator.max()
    if beats > limits.WRITTEN_BEATS or unit > limits.WRITTEN_UNIT:
        raise DescantError(
            f"a meter is past the limit in notation, {limits.WRITTEN_BEATS}/{limits.WRITTEN_UNIT}. "
            "Give the song another meter."
        )
    played = not has_grid(score)
    score = follow_pulse(score) if played else rescale(score, QUARTER)
    grid = Grid(_without_overhang(score))
    keys = _keys(score, grid.bars)
    tracks = [_fitted(track, grid) for track in score.tracks or [Track.of()]]
    overhead = marks.tempos(score) + marks.sections(score) + marks.chords(score, keys[0])
    mode = score.mode
    parts = [
        _part(f"P{n}", track, grid.bars, keys, overhead if n == 1 else [], played, mode)
        for n, track in enumerate(tracks, 1)
    ]
    title = tag("work-title", score.title)
    creators = "".join(tag(f'creator type="{role}"', name) for role, name in authors_of(score))
    return "\n".join(
        [
            _PROLOGUE,
            title and f"<work>{title}</work>",
            f"<identification>{creators}{tag('rights', score.copyright)}",
            "<encoding><software>Descant</software></encoding></identification>\n<part-list>",
            *(_listed(n, track) for n, track in enumerate(tracks, 1)),
            "</part-list>",
            *parts,
            "</score-partwise>\n",
        ]
    )


def _without_overhang(score: Score) -> list[Bar]:
    """The bars, less a last one into which only the tail of a note reaches.

    The last bar of a piece with a pickup stays short if it is.
    """
    bars = bars_of(score)
    last = bars[-1]
    struck = any(len(track) and track.start[-1] >= last.start for track in score.tracks)
    if len(bars) > 1 and not struck and score.end_tick - last.start < QUARTER // 8:
        return bars[:-1]
    if score.pickup and len(bars) > 1 and score.end_tick == last.end - bars[0].end:
        bars[-1] = Bar(last.start, score.end_tick, last.meter, last.origin)
    return bars


def _keys(score: Score, bars: list[Bar]) -> list[Key]:
    """The key of each bar. A lone C major, which many programs write anyway, has to fit."""
    written = [Key(sharps, minor) for _, sharps, minor in score.keys]
    if len(written) > 1:
        rows = score.keys.row_at([(bar.start + bar.end) // 2 for bar in bars]).clip(0)
        return [written[row] for row in rows]
    key = find_key(score)
    if written and written[0].sharps != key.sharps:
        classes = score.all_notes(drums=False)[:, 2] % 12
        foreign = [np.isin(classes, k.scale, invert=True).sum() for k in (written[0], key)]
        key = key if written[0] == Key() and foreign[0] > 2 * foreign[1] + 3 else written[0]
    elif written and written[0].minor:
        key = written[0]
    return [key] * len(bars)


def _fitted(track: Track, grid: Grid) -> Track:
    """`track` on the grid, with each lyric and fermata on the nearest note."""
    if not len(track):
        return Track.of(name=track.name, program=track.program, is_drum=track.is_drum)
    start, end = grid.fit(track)
    halfway = (track.start[1:] + track.start[:-1]) / 2

    def on_note(ticks: Ints) -> Ints:
        return np.asarray(start[halfway.searchsorted(ticks)])

    return track.replace(
        start=start,
        end=end,
        lyrics=track.lyrics.retimed(on_note),
        verses=track.verses.retimed(on_note),
        fermatas=tuple(on_note(np.array(track.fermatas, np.int64)).tolist()),
    )


def _listed(number: int, track: Track) -> str:
    """The entry of the part list, which says how the part sounds."""
    channel = 10 if track.is_drum else _CHANNELS[(number - 1) % len(_CHANNELS)]
    setup = (
        f"<midi-channel>{channel}</midi-channel><midi-program>{track.program + 1}</midi-program>"
    )
    first = int(track.start[0]) if len(track) else 0
    opening = {number: value for _, number, value in track.controls.between(0, first + 1)}
    mix = f"<volume>{opening[VOLUME] / 1.27:.1f}</volume>" if VOLUME in opening else ""
    mix += f"<pan>{(opening[PAN] - 64) * 90 / 64:.1f}</pan>" if PAN in opening else ""
    sounds = {f"P{number}-I": ""}
    if track.is_drum and len(track):
        drums = np.unique(track.pitch).tolist()
        sounds = {f"P{number}-I{d}": f"<midi-unpitched>{d + 1}</midi-unpitched>" for d in drums}
    label = "Voice" if len(track.lyrics) and not track.name else track.label
    name = tag("instrument-name", label)
    return "".join(
        [
            f'<score-part id="P{number}">{tag("part-name", label)}',
            *(f'<score-instrument id="{each}">{name}</score-instrument>' for each in sounds),
            *(
                f'<midi-instrument id="{each}">{setup}{drum}{mix}</midi-instrument>'
                for each, drum in sounds.items()
            ),
            "</score-part>",
        ]
    )


def _part(
    name: str,
    track: Track,
    bars: list[Bar],
    keys: list[Key],
    overhead: Marks,
    played: bool,
    mode: str,
) -> str:
    staves = lay_out(track, played=played)
    lyrics = lyric_elements(track)
    writers = [StaffWriter(s, n, name, track, lyrics) for n, s in enumerate(staves, 1)]
    own = marks.dynamics(track, bars) + marks.pedals(track, len(staves))
    starts = [bar.start for bar in bars]
    placed: dict[int, Marks] = defaultdict(list)
    for tick, mark in sorted(overhead + own + marks.instruments(track, name), key=lambda m: m[0]):
        placed[bisect_right(starts, tick) - 1].append((min(tick, bars[-1].end), mark))

    lines = [f'<part id="{name}">']
    pickup = bars[0].origin < 0
    for index, (bar, key) in enumerate(zip(bars, keys, strict=True)):
        implicit = ' implicit="yes"' * (pickup and not index)
        lines.append(f'<measure number="{index + (not pickup)}"{implicit}>')
        signs = "" if index else f"<divisions>{QUARTER}</divisions>"
        if not track.is_drum and (not index or key != keys[index - 1]):
            kind = "minor" if key.minor else mode if mode and key == keys[-1] else "major"
            signs += f"<key><fifths>{key.sharps}</fifths><mode>{kind}</mode></key>"
        if not index or bar.meter != bars[index - 1].meter:
            beats, unit = bar.meter
            signs += f"<time><beats>{beats}</beats><beat-type>{unit}</beat-type></time>"
        signs += "" if index else _clefs(staves)
        lines += [f"<attributes>{signs}</attributes>"] if signs else []
        lines += _marks(placed.get(index, []), bar)
        voices = [voice for writer in writers for voice in writer.voices(bar, key)]
        lines.append(f"\n{_move('backup', bar.end - bar.start)}\n".join(voices))
        if bar is bars[-1]:
            lines.append('<barline location="right"><bar-style>light-heavy</bar-style></barline>')
        lines.append("</measure>")
    return "\n".join([*lines, "</part>"])


def _clefs(staves: list[Staff]) -> str:
    clefs = [f"<staves>{len(staves)}</staves>"]
    for number, staff in enumerate(staves, 1):
        sign, line, octave = staff.clef
        shift = f"<clef-octave-change>{octave}</clef-octave-change>" if octave else ""
        clefs.append(
            f'<clef number="{number}"><sign>{sign}</sign><line>{line}</line>{shift}</clef>'
        )
    return "".join(clefs)


def _marks(placed: Marks, bar: Bar) -> list[str]:
    """The marks of a bar in a pass of their own, which ends back at the barline."""
    lines, now = [], bar.start
    for tick, mark in placed:
        lines.append(_move("forward", tick - now) + mark)
        now = tick
    return [*lines, _move("backup", now - bar.start)] if now > bar.start else lines


def _move(direction: str, ticks: int) -> str:
    return f"<{direction}><duration>{ticks}</duration></{direction}>" if ticks else ""
