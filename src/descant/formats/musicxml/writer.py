"""A layout as MusicXML that a musician can read."""

from bisect import bisect_right
from collections import defaultdict

import numpy as np

from descant.formats.authors import authors_of
from descant.formats.musicxml import marks
from descant.formats.musicxml.lyrics import lyric_elements
from descant.formats.musicxml.marks import Marks, tag
from descant.formats.musicxml.notes import StaffWriter, slashes
from descant.formats.notation import QUARTER, Layout, PrintedBar, PrintedPart, lay_out
from descant.formats.notation.staves import TAB
from descant.formats.notation.systems import multi_bar_rests, slashed_bars, system_starts
from descant.formats.repeats import Signs
from descant.plots.paper import PAPERS
from descant.score import PAN, VOLUME, Key, Score, pitch_name
from descant.score.key import alteration

_PROLOGUE = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE score-partwise PUBLIC '
    '"-//Recordare//DTD MusicXML 4.0 Partwise//EN" "http://www.musicxml.org/dtds/partwise.dtd">\n'
    '<score-partwise version="4.0">'
)
_CHANNELS = [channel for channel in range(1, 17) if channel != 10]
_STAFF_MILLIMETERS = 6.4  # which MusicXML counts as 40 tenths


def to_xml(music: Score | Layout, paper: str | None = None) -> str:
    """A layout as a MusicXML document, or a score with a part for each track at concert pitch.

    Pitch bend and all controllers but the pedal and the opening volume and pan are lost.
    """
    layout = music if isinstance(music, Layout) else lay_out(music)
    score = layout.score
    parts = [_part(number, part, layout) for number, part in enumerate(layout.parts, 1)]
    named = len(parts) > 1 and layout.view != "hymn"
    listed = [_listed(number, part, named) for number, part in enumerate(layout.parts, 1)]
    if layout.view == "hymn":
        bracket = "<group-symbol>bracket</group-symbol><group-barline>no</group-barline>"
        listed.insert(0, f'<part-group type="start">{bracket}</part-group>')
        listed.append('<part-group type="stop"/>')
    title = tag("work-title", score.title)
    creators = "".join(tag(f'creator type="{role}"', name) for role, name in authors_of(score))
    fields = [("style", score.style), ("remark", "; ".join(layout.remarks))]
    others = "".join(tag(f'miscellaneous-field name="{name}"', text) for name, text in fields)
    return "\n".join(
        [
            _PROLOGUE,
            title and f"<work>{title}</work>",
            f"<identification>{creators}{tag('rights', score.copyright)}",
            "<encoding><software>Descant</software></encoding>",
            f"{others and f'<miscellaneous>{others}</miscellaneous>'}</identification>",
            f"{_page(paper) if paper else ''}<part-list>",
            *listed,
            "</part-list>",
            *parts,
            "</score-partwise>\n",
        ]
    )


def _page(paper: str) -> str:
    width, height = (round(40 * length / _STAFF_MILLIMETERS) for length in PAPERS[paper])
    return (
        f"<defaults><scaling><millimeters>{_STAFF_MILLIMETERS}</millimeters><tenths>40</tenths>"
        f"</scaling><page-layout><page-height>{height}</page-height>"
        f"<page-width>{width}</page-width></page-layout></defaults>"
    )


def _listed(number: int, part: PrintedPart, named: bool) -> str:
    """The entry of the part list, which says how the part sounds, and if it is `named` in print."""
    track = part.track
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
    name = tag("instrument-name", part.label)
    heading = tag("part-name" if named else 'part-name print-object="no"', part.label)
    return "".join(
        [
            f'<score-part id="P{number}">{heading}',
            *(f'<score-instrument id="{each}">{name}</score-instrument>' for each in sounds),
            *(
                f'<midi-instrument id="{each}">{setup}{drum}{mix}</midi-instrument>'
                for each, drum in sounds.items()
            ),
            "</score-part>",
        ]
    )


def _part(number: int, part: PrintedPart, layout: Layout) -> str:
    name, bars = f"P{number}", layout.bars
    lyrics = lyric_elements(part.track)
    writers = [StaffWriter(part, n, name, bars, lyrics) for n in range(len(part.staves))]
    rests, slashed, systems = multi_bar_rests(layout), slashed_bars(layout), system_starts(layout)
    own = marks.of_part(layout, part, name)
    overhead = marks.of_score(layout, [bars[i].start for i in systems]) if number == 1 else []
    starts = [bar.start for bar in bars]
    placed: dict[int, Marks] = defaultdict(list)
    for tick, mark in sorted(overhead + own, key=lambda row: row[0]):
        ends_a_span = 'type="stop"' in mark and tick > 0
        if tick < bars[-1].end or ends_a_span:
            index = bisect_right(starts, tick - ends_a_span) - 1
            placed[index].append((min(tick, bars[-1].end), mark))

    lines = [f'<part id="{name}">']
    for index, bar in enumerate(bars):
        before = bars[index - 1] if index else None
        after = bars[index + 1] if index + 1 < len(bars) else None
        implicit = ' implicit="yes"' * (bar.origin < bar.start)
        lines.append(f'<measure number="{bar.number}"{implicit}>')
        lines += ['<print new-system="yes"/>'] * (index in systems)
        lines += _opening_barline(bar.signs, before.signs if before else None)
        signs = _signatures(bar, before, part, layout)
        if index in rests:
            signs += f"<measure-style><multiple-rest>{rests[index]}</multiple-rest></measure-style>"
        lines += [f"<attributes>{signs}</attributes>"] if signs else []
        lines += _marks(placed.get(index, []), bar)
        voices = [voice for writer in writers for voice in writer.next_bar(bar)]
        if index in slashed:
            voices = [slashes(bar, part.staves[0].clef)]
        lines.append(f"\n{_move('backup', bar.end - bar.start)}\n".join(voices))
        ends_section = after is not None and len(layout.score.markers.between(bar.end, bar.end + 1))
        lines += _closing_barline(bar.signs, after.signs if after else None, bool(ends_section))
        lines.append("</measure>")
    return "\n".join([*lines, "</part>"])


def _opening_barline(signs: Signs, before: Signs | None) -> list[str]:
    if before is None:  # a repeat of the opening needs no sign
        return []
    content = "<bar-style>heavy-light</bar-style>" * signs.opens
    if signs.ending and signs.ending != before.ending:
        content += (
            f'<ending number="{min(signs.ending)}" type="start">{min(signs.ending)}.</ending>'
        )
    content += '<repeat direction="forward"/>' * signs.opens
    return [f'<barline location="left">{content}</barline>'] if content else []


def _closing_barline(signs: Signs, after: Signs | None, ends_section: bool) -> list[str]:
    content = ""
    if signs.times or after is None:
        content = "<bar-style>light-heavy</bar-style>"
    elif ends_section and not after.opens:
        content = "<bar-style>light-light</bar-style>"
    if signs.ending and (after is None or signs.ending != after.ending):
        kind = "stop" if signs.times else "discontinue"
        content += f'<ending number="{min(signs.ending)}" type="{kind}"/>'
    if signs.times:
        times = f' times="{signs.times}"' * (signs.times > 2)
        content += f'<repeat direction="backward"{times}/>'
    return [f'<barline location="right">{content}</barline>'] if content else []


def _signatures(
    bar: PrintedBar, before: PrintedBar | None, part: PrintedPart, layout: Layout
) -> str:
    """The attributes that `bar` changes."""
    signs = "" if before else f"<divisions>{QUARTER}</divisions>"
    if not part.track.is_drum and (not before or bar.key != before.key):
        last = bar.key == layout.bars[-1].key
        mode = "minor" if bar.key.minor else (last and layout.score.mode) or "major"
        signs += f"<key><fifths>{bar.key.sharps}</fifths><mode>{mode}</mode></key>"
    if not before or bar.meter != before.meter:
        beats, unit = bar.meter
        signs += f"<time><beats>{beats}</beats><beat-type>{unit}</beat-type></time>"
    return signs if before else signs + _staves(part)


def _staves(part: PrintedPart) -> str:
    """The clefs of `part`, its tuning and its transposition."""
    lines = [f"<staves>{len(part.staves)}</staves>"]
    for number, staff in enumerate(part.staves, 1):
        sign, line, octave = staff.clef
        shift = f"<clef-octave-change>{octave}</clef-octave-change>" if octave else ""
        lines.append(
            f'<clef number="{number}"><sign>{sign}</sign><line>{line}</line>{shift}</clef>'
        )
    if tuning := part.track.tuning:
        tablature = part.staves[-1].clef == TAB
        strings = [f"<staff-lines>{len(tuning)}</staff-lines>"] * tablature
        strings += [_open_string(line, pitch) for line, pitch in enumerate(tuning, 1)]
        lines.append(
            f'<staff-details number="{len(part.staves)}">{"".join(strings)}</staff-details>'
        )
    if part.transposition:
        octaves = int(part.transposition / 12)
        semitones = part.transposition - 12 * octaves
        lines.append(
            f"<transpose><diatonic>{round(semitones * 7 / 12)}</diatonic>"
            f"<chromatic>{semitones}</chromatic><octave-change>{octaves}</octave-change></transpose>"
        )
    return "".join(lines)


def _open_string(line: int, pitch: int) -> str:
    name = Key().spell(pitch)
    octave = min(max(int(pitch_name(pitch)[len(name) :]), 0), 9)
    alter = f"<tuning-alter>{alteration(name)}</tuning-alter>" if name[1:] else ""
    return (
        f'<staff-tuning line="{line}"><tuning-step>{name[0]}</tuning-step>{alter}'
        f"<tuning-octave>{octave}</tuning-octave></staff-tuning>"
    )


def _marks(placed: Marks, bar: PrintedBar) -> list[str]:
    """The marks of a bar in a pass of their own, which ends back at the barline."""
    lines, now = [], bar.start
    for tick, mark in placed:
        lines.append(_move("forward", tick - now) + mark)
        now = tick
    return [*lines, _move("backup", now - bar.start)] if now > bar.start else lines


def _move(direction: str, ticks: int) -> str:
    return f"<{direction}><duration>{ticks}</duration></{direction}>" if ticks else ""
