"""Operators for a song that the arranger wrote, which the arranger carries out.

They change the lead sheet or the players, and not single notes, so a child is as playable as a new
song, follows its chord symbols and has an ending.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from descant.arranging.accompanying import new_parts
from descant.arranging.arranger import Request, arrange_sheet
from descant.arranging.lineup import LineupEntry
from descant.arranging.style import Style
from descant.score import (
    DRUMS,
    PAN,
    Controls,
    Ints,
    Score,
    Swings,
    Tempos,
    Texts,
    Track,
    cut,
    rescale,
    transpose,
)
from descant.score import general_midi as gm
from descant.score.lead_sheet import LeadSheet, SheetSection
from descant.score.swing import straighten
from descant.theory import find_roles

_ROLES = {"counter-line": "counter"} | {role: role for role in ("chords", "pad", "bass", "drums")}
_TUNE_KINDS = ("verse", "pre-chorus", "chorus", "bridge")
_TEMPO_RATIO = 1.25  # by which a section may be played faster or slower than it was written
_REGISTER_LEEWAY = 4  # semitones between the mean pitches of a section and the one it replaces
_VELOCITY = 88

Excerpt = tuple[Score, SheetSection]
"""A section, with the lead sheet that it is of."""


def is_arranged(score: Score) -> bool:
    """Whether `score` has a style, chord symbols, and a band under a first track "Melody"."""
    has_band = len(score.tracks) > 1 and all(map(len, score.tracks))
    return bool(has_band and score.style and len(score.chords) and score.tracks[0].name == "Melody")


def band_of(score: Score) -> list[LineupEntry]:
    """The role and the instrument of each track after the melody."""
    roles = [_ROLES.get(track.name.lower().split(" ")[0]) for track in score.tracks[1:]]
    found = find_roles(score)[1:] if None in roles else roles
    band = []
    for track, named, guessed in zip(score.tracks[1:], roles, found, strict=True):
        role = named or ("counter" if guessed == "lead" else guessed)
        role = "drums" if track.is_drum else "bass" if track.program == gm.TIMPANI else role
        band.append(LineupEntry("", role, DRUMS if track.is_drum else track.program))
    return band


def part_groups(band: Sequence[LineupEntry]) -> list[list[int]]:
    """The players that are rewritten together: each by itself, but the bass with the drums."""
    rhythm = [n for n, player in enumerate(band) if player.role in ("bass", "drums")]
    return [[n] for n in range(len(band)) if n not in rhythm] + [rhythm] * bool(rhythm)


def traded(band: Sequence[LineupEntry], group: list[int], other: Score) -> list[LineupEntry]:
    """`band` with the players of `group` on the instruments that have their roles in `other`."""
    band, offered = list(band), band_of(other)
    for index in group:
        own = band[index]
        taken = [player for n, player in enumerate(band) if n != index]
        same_role = [each for each in offered if each.role == own.role and each not in taken]
        if own.program != gm.TIMPANI:
            band[index] = next((each for each in same_role if each.program != gm.TIMPANI), own)
    return band


def with_new_parts(
    host: Score, band: list[LineupEntry], group: list[int], style: Style, rng: np.random.Generator
) -> Score:
    """`host` with the players of `group` written anew, on the instruments of `band`.

    A new part rests in the bars where the old one rested, and ends when it did.
    """
    early = host.ticks_per_quarter // 2  # a pushed chord belongs to the bar after it
    last_stroke = max(track.start[-1] for track in host.tracks[1:])
    # Over a tune that moves after the last chord, the new parts would not close.
    melody = host.tracks[0].select(host.tracks[0].start < last_stroke - early)
    always = [player.role != "counter" for player in band]
    style = _for_band(style, band)
    parts = new_parts(host, melody, band, style, rng, (0, host.end_tick), always=always)
    tracks = list(host.tracks)
    for index in group:
        old, new = tracks[index + 1], parts[index][1]
        played = host.bar_at(np.concatenate([old.start + early, (old.start + old.end) // 2]))
        new = new.select(np.isin(host.bar_at(new.start + early), played))
        new = new.select(new.start < min(last_stroke + early, old.end.max()))
        if len(new):
            controls = [
                old.controls[old.controls.number == PAN],
                new.controls[new.controls.number != PAN],
            ]
            is_renamed = new.program != old.program and old.name == old.instrument
            tracks[index + 1] = new.replace(
                end=np.minimum(new.end, old.end.max()),
                name=new.instrument if is_renamed else old.name,
                controls=Controls.chained(controls),
            )
    return host.replace(tracks=tracks)


def with_section_of(
    host: Score, donor: Score, style: Style, rng: np.random.Generator, *, steady: bool
) -> tuple[str, Score] | None:
    """A kind of section, and `host` with the tune and chords of `donor` wherever that comes.

    The host's band plays the whole song anew. If the section is the last, the donor's ending comes
    with it. None if the songs differ in meter, mode, tempo or register, or share no section.
    """
    if not _can_share_sections(host, donor):
        return None
    ours = _lead_sheet(host)
    theirs = _lead_sheet(rescale(donor, host.ticks_per_quarter))
    own, offered = LeadSheet(ours).sections, LeadSheet(theirs).sections
    kinds = [kind for kind in _TUNE_KINDS if _heights(ours, kind).size]
    for kind in map(str, rng.permutation(kinds) if len(kinds) > 1 else ()):
        if not _heights(theirs, kind).size:
            continue
        rise = _heights(ours, kind).mean() - _heights(theirs, kind).mean()
        shift = (LeadSheet(ours).key.tonic - LeadSheet(theirs).key.tonic) % 12
        shift += 12 * round((rise - shift) / 12)
        closes = own[_last_tune(own)].kind == kind
        if abs(rise - shift) > _REGISTER_LEEWAY or (
            closes and offered[_last_tune(offered)].kind != kind
        ):
            continue
        sheet = _spliced(ours, _form(ours, transpose(theirs, shift), kind, closes=closes))
        band = [LineupEntry("", "lead", host.tracks[0].program), *band_of(host)]
        return kind, arrange_sheet(sheet, _for_band(style, band), rng, Request(steady=steady))
    return None


def _for_band(style: Style, band: Sequence[LineupEntry]) -> Style:
    """`style` with the line-up that is most like `band`, and on its instruments."""
    parts = {}
    for part in style.parts:
        programs = [each.program for each in band if each.role == part.role]
        shared = tuple(program for program in part.instruments if program in programs)
        parts[part.name] = (replace(part, instruments=shared) if shared else part, bool(shared))
    likeness = [
        sum(1 if parts[name][1] else -0.5 for name in line_up.parts) for line_up in style.line_ups
    ]
    line_ups = (style.line_ups[np.argmax(likeness)],) if likeness else ()
    return replace(style, parts=tuple(part for part, _ in parts.values()), line_ups=line_ups)


def _can_share_sections(host: Score, donor: Score) -> bool:
    if any(s.pickup or s.loop or len(s.meters) > 1 or len(s.keys) != 1 for s in (host, donor)):
        return False
    same_frame = (
        host.meters == donor.meters and LeadSheet(host).key.mode == LeadSheet(donor).key.mode
    )
    return same_frame and 1 / _TEMPO_RATIO < host.tempo / donor.tempo < _TEMPO_RATIO


def _lead_sheet(song: Score) -> Score:
    """The straight melody of `song` and its chords, in one tempo and without a performance."""
    sheet = straighten(song.replace(tracks=song.tracks[:1]))
    start, end, pitch, _ = sheet.tracks[0].notes.T
    melody = Track(start, end, pitch, np.full(len(start), _VELOCITY), name="Melody")
    return sheet.replace(tracks=[melody], swing=Swings.none(), tempos=Tempos.of((0, song.tempo)))


def _heights(sheet: Score, kind: str) -> Ints:
    """The pitches of the melody in the sections of `kind`."""
    melody, inside = sheet.tracks[0], np.zeros(len(sheet.tracks[0]), bool)
    for section in LeadSheet(sheet).sections:
        if section.kind == kind:
            inside |= (melody.start >= section.start) & (melody.start < section.end)
    return melody.pitch[inside]


def _last_tune(sections: list[SheetSection]) -> int:
    return max(n for n, section in enumerate(sections) if section.kind in _TUNE_KINDS)


def _form(host: Score, donor: Score, kind: str, *, closes: bool) -> list[Excerpt]:
    """The sections of `host`, those of `kind` taken from `donor`; if it `closes`, its end too."""
    own, offered = LeadSheet(host).sections, LeadSheet(donor).sections
    first = next(section for section in offered if section.kind == kind)
    form = [
        (donor, first._replace(name=section.name)) if section.kind == kind else (host, section)
        for section in own
    ]
    if not closes:
        return form
    last, *ending = offered[_last_tune(offered) :]
    last = last._replace(name=own[_last_tune(own)].name)
    return form[: _last_tune(own)] + [(donor, section) for section in (last, *ending)]


def _spliced(host: Score, form: list[Excerpt]) -> Score:
    """The lead sheet of `form`. A pickup moves with its section, and yields to the close before."""
    starts = np.cumsum([0, *(section.end - section.start for _, section in form)]).tolist()
    eighth, line, chords = host.ticks_per_quarter // 2, np.zeros((0, 4), np.int64), []
    for (sheet, section), (start, _) in zip(form, pairwise(starts), strict=True):
        first, last = (_phrase_start(sheet, tick) for tick in (section.start, section.end))
        offset = start - section.start
        notes = sheet.tracks[0].notes[first:last] + np.array([offset, offset, 0, 0])
        earliest = line[-1, 0] + eighth if len(line) else 0
        line = np.concatenate([line, notes[notes[:, 0] >= min(earliest, start)]])
        symbols = cut(sheet.replace(tracks=()), section.start, section.end).chords
        chords.append(Texts(symbols.tick + start, symbols.text))
    line[:, 1] = np.minimum(line[:, 1], np.append(line[1:, 0], starts[-1]))
    return host.replace(
        tracks=[host.tracks[0].with_notes(*line.T)],
        chords=Texts.chained(chords).changes(),
        markers=Texts(starts[:-1], [section.name for _, section in form]),
        end_tick=starts[-1],
    )


def _phrase_start(sheet: Score, barline: int) -> int:
    """The index of the melody note that opens the section at `barline`, its pickup included.

    Of the notes from half a bar before, it is the one that follows the longest wait.
    """
    onsets = sheet.tracks[0].start
    half_bar = sheet.meter_at().bar_length(sheet.ticks_per_quarter) // 2
    earliest, on_time = onsets.searchsorted([barline - half_bar, barline]).tolist()
    if barline >= sheet.end_tick:
        return len(onsets)
    waits = np.diff(np.concatenate([[-np.inf], onsets[:on_time], [barline]]))[earliest:]
    return int(on_time - waits[::-1].argmax())
