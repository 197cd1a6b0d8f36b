"""The arranger's band in a song that exists: new tracks for it, or its own tracks written again."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from descant import progress
from descant.arranging import tune as tunes
from descant.arranging.accompanying import Limits, new_parts
from descant.arranging.arranger import named
from descant.arranging.catalog import load_style, style_names, suitable_style
from descant.arranging.constraints import parse_range
from descant.arranging.lineup import BAND, DEFAULT_PROGRAMS, LineupEntry, assign_roles, parse_lineup
from descant.arranging.moods import with_mood
from descant.arranging.style import Style
from descant.errors import DescantError, warn
from descant.files import StrPath
from descant.options import TakeOptions, build
from descant.score import DRUMS, PAN, VOLUME, Controls, Key, Score, Track, Values, parse_key
from descant.score.controllers import REVERB
from descant.score.lead_sheet import LeadSheet
from descant.score.progression import parse_progression
from descant.theory.keys import is_foreign_key
from descant.theory.roles import find_roles
from descant.theory.texture import is_lone_line

_MIX = (VOLUME, PAN, REVERB)
_ROLE_NAMES = {"counter-line": "counter"} | {r: r for r in ("chords", "pad", "bass", "drums")}
_EARLY = 16  # a note within this part of a quarter before a barline belongs to the bar after


class Accompanist:
    """Adds tracks as a model does, but from a style."""

    kind = "band"

    def accompany(
        self,
        score: Score,
        *,
        add: str | Sequence[str],
        span: tuple[int, int] | None,
        seed: int,
        **options: Any,
    ) -> Score:
        """`score` with new tracks after its own, which play throughout or in `span` (ticks)."""
        asked = build(TakeOptions, options, "accompany")
        if options.get("top_p") is not None:
            raise DescantError("--top-p steers a network, and this style has none. Leave it out.")
        if not score.note_count and not len(score.chords) and asked.chords is None:
            raise DescantError(
                "the song has no notes to accompany. Use `generate` for a new piece."
            )
        span = span or (0, score.end_tick)
        melody = tunes.melody_of(score, tunes.melody_index(score))
        key = None if asked.key is None else parse_key(asked.key)
        sheet = tunes.with_found_key(score.replace(chords=tunes.chord_symbols(score)), melody)
        if key:
            _warn_of_other_key(sheet, key)
            sheet = sheet.with_key(key)
        if asked.chords is not None:
            score = parse_progression(asked.chords, sheet.key).written_into(score, *span)
            sheet = tunes.with_found_key(score, melody) if key is None else score.with_key(key)
        if asked.style is None:
            style = suitable_style(sheet, score.tempo)
            progress.note(f"style {style.name}; --style picks another")
        else:
            style = load_style(asked.style, also=["piano"])
        has_symbols = bool(len(sheet.chords))
        if not has_symbols:
            sheet = sheet.replace(chords=tunes.found_chords(sheet, style))
        elif asked.chords is None:
            sheet = sheet.replace(chords=tunes.with_opening_chords(sheet, melody, style))
        limits = Limits(
            None if asked.range is None else parse_range(asked.range),
            asked.polyphony,
            asked.density,
            key,
            has_symbols,
            asked.temperature,
        )
        entries = _additions(score, add, style if asked.style else None)
        parts = new_parts(sheet, melody, entries, style, np.random.default_rng(seed), span, limits)
        players, tracks = zip(*parts, strict=True)
        taken = [track.name for track in score.tracks]
        return score.replace(tracks=[*score.tracks, *named(players, tracks, taken)])


def _additions(score: Score, add: str | Sequence[str], style: Style | None) -> list[LineupEntry]:
    """The new players. A `style` that was asked for has its own band, and its own instruments."""
    roles = [role for role, t in zip(find_roles(score), score.tracks, strict=True) if len(t)]
    pitched = [role for role in roles if role != "drums"]
    if len(pitched) == 1 and pitched != ["bass"]:
        roles += ["lead"] if is_lone_line(score) else ["lead", "chords"]
    lineup = parse_lineup(add, "--add")
    entries = assign_roles(lineup, [*roles, "lead"])
    if style and any(entry.name == BAND for entry in lineup):
        own = {part.role for part in style.parts} | {each.role for each in assign_roles(
            [entry for entry in lineup if entry.name != BAND], [*roles, "lead"]
        )}  # fmt: skip
        entries = [entry for entry in entries if entry.role in own]
    if not entries:
        raise DescantError("the song has its band already. Say what to add, such as --add pad.")
    entries = [replace(e, role="counter") if e.role == "lead" else e for e in entries]
    if style:
        return entries
    return [
        replace(entry, name="", program=DEFAULT_PROGRAMS[entry.role])
        if entry.role and entry.program is None
        else entry
        for entry in entries
    ]


def _warn_of_other_key(sheet: Score, key: Key) -> None:
    own = LeadSheet(sheet).key
    if is_foreign_key(sheet, key, own):
        warn(
            f"the notes that stay are in {own}, not in the --key, so the new ones will clash with "
            "them. Leave out --key, or transpose the song first with `convert`."
        )


def follow_chords(
    score: Score,
    span: tuple[int, int],
    *,
    seed: int = 0,
    style: Style | StrPath | None = None,
    mood: str | None = None,
    energy: float | None = None,
) -> Score:
    """`score` with its accompanists written again in the ticks of `span`, on its chord symbols.

    The melody stays, and the tracks keep their order, names, instruments and mix. The style is by
    default the one that the score names. A player who rests there still rests, unless all do.
    """
    lead = next((n for n, t in enumerate(score.tracks) if t.name == "Melody"), None)
    roles = [_ROLE_NAMES.get(track.name.lower().split(" ")[0]) for track in score.tracks]
    if lead is None and None in roles:
        lead = tunes.melody_index(score)
    melody = tunes.melody_of(score, lead)
    sheet = tunes.with_found_key(score.replace(chords=tunes.chord_symbols(score)), melody)
    if not len(sheet.chords):
        raise DescantError("the song has no chord symbols for the band to follow. Add some.")
    own_style = score.style.lower() if score.style.lower() in style_names() else None
    name = style or own_style
    chosen = with_mood(
        load_style(name) if name else suitable_style(sheet, score.tempo), mood, energy
    )

    early = score.ticks_per_quarter // _EARLY
    start, end = span
    in_span = [(t.start >= start - early) & (t.start < end - early) for t in score.tracks]
    band = [index for index in range(len(score.tracks)) if index != lead]
    playing = [index for index in band if in_span[index].any()]
    found = find_roles(score) if any(roles[index] is None for index in band) else roles
    entries = []
    for index in band:
        track, role = score.tracks[index], roles[index] or found[index]
        program = DRUMS if track.is_drum else track.program
        role = "drums" if track.is_drum else "counter" if role in ("lead", "drums") else role
        entries.append(LineupEntry("", role, program))
    always = [
        index in playing and e.role != "counter" for index, e in zip(band, entries, strict=True)
    ]
    rng = np.random.default_rng(seed)
    tracks = list(score.tracks)
    parts = new_parts(sheet, melody, entries, chosen, rng, span, always=always)
    for index, (_, new) in zip(band, parts, strict=True):
        if index in playing or not playing:
            tracks[index] = _spliced(tracks[index].select(~in_span[index]), new, span)
    return score.replace(tracks=tracks)


def _spliced(kept: Track, new: Track, span: tuple[int, int]) -> Track:
    """The notes of `kept`, cut off at `span`, and those of `new` with its controls."""
    start, end = span
    notes = kept.notes
    notes[:, 1] = np.where(notes[:, 0] < start, np.minimum(notes[:, 1], start), notes[:, 1])
    controls = kept.controls
    stays = (controls.tick <= start) | (controls.tick > end) | np.isin(controls.number, _MIX)
    played = new.controls[~np.isin(new.controls.number, _MIX)]
    played = played.retimed(lambda tick: np.minimum(tick, end))
    bends = kept.bends[(kept.bends.tick < start) | (kept.bends.tick >= end)]
    return kept.with_notes(*np.concatenate([notes, new.notes]).T).replace(
        controls=Controls.chained([controls[stays], played]),
        bends=Values.chained([bends, new.bends]),
    )
