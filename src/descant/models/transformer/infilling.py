"""`accompany` and `redo`: writing new tracks, or new notes in old ones, inside a given song."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from descant.errors import DescantError, warn
from descant.models.transformer.chord_symbols import (
    chords_of,
    is_unaccompanied,
    with_chords,
    with_detected_chords,
)
from descant.models.transformer.drafts import arranged_parts, opening_beat
from descant.models.transformer.examples import RHYTHM_SECTION, is_band
from descant.models.transformer.features import voices_label
from descant.models.transformer.generation_context import GenerationContext
from descant.models.transformer.note_insertion import spec_of
from descant.models.transformer.part_specs import PartSpec, parse_specs, with_tracks
from descant.models.transformer.progressions import with_other_chords
from descant.models.transformer.quantized import QuantizedPart, QuantizedScore, quantize_score
from descant.models.transformer.ranking import draw_deviation
from descant.models.transformer.rests import resting_bars
from descant.models.transformer.step_grid import StepGrid
from descant.score import Key, Score, Track, cut
from descant.score import general_midi as gm
from descant.score.pitch_sets import pitch_set
from descant.theory import find_key, find_roles
from descant.theory.keys import is_foreign_key

_PHRASE_BARS = 4  # a new part repeats where the song repeats at least this many bars
_CONTEXT_BARS = 16  # nearer repeats are left to the network, which varies them
_WHOLE_SONG_BARS = 32  # a span this long has quiet sections too


def accompany(
    context: GenerationContext, score: Score, add: str | Sequence[str], span: tuple[int, int] | None
) -> Score:
    """`score` with a new track for each role or instrument in `add`."""
    if not score.note_count and not len(score.chords):
        raise DescantError("the song has no notes to accompany. Use `generate` for a new piece.")
    roles = find_roles(score)
    playing = [(role, track) for role, track in zip(roles, score.tracks, strict=True) if len(track)]
    pitched_roles = [role for role, _ in playing if role != "drums"]
    lone = len(pitched_roles) == 1 and pitched_roles != ["bass"]
    bare = is_unaccompanied(score)
    # A soloist who plays several notes at once has chords, whatever the track's role.
    new = parse_specs(add, [r for r, _ in playing] + ["chords"] * (lone and not bare), "--add")
    if not new:
        raise DescantError(
            "the song has chords, bass and drums already. "
            'Say what to add, such as --add pad or --add "lead:flute".'
        )
    may_rest = span is None and context.controls.density is None
    span = span or _sounding_span(score)
    if context.controls.chords is not None:
        score = with_chords(score, context.controls.chords, context.key, *span)
    first, like = len(score.tracks), score
    score = with_tracks(score, new)
    grid = StepGrid(score)
    music = quantize_score(score, grid, [*roles, *(spec.role for spec in new)])
    music = replace(
        music, solo=False, ends=not score.loop, repeated_bars=_repeated_bars(music, grid, span[0])
    )
    key = _asked_key(context, like, span)
    if bare or (pitched_roles and not music.free and (lone or any(map(_plays_chords, new)))):
        music.chords = chords_of(with_detected_chords(like, 0, like.end_tick, key), grid)
        if key:
            music.chords[music.chords[:, 1] & ~pitch_set(key.scale) > 0, 1:] = 0
    band = is_band(music) or any(spec.program in RHYTHM_SECTION for spec in new)
    level = np.concatenate([[20], *(part.notes[:, 3] for part in music.parts)]).mean()
    specs, long = {}, score.bar_at(span[1] - 1) - score.bar_at(span[0]) >= _WHOLE_SONG_BARS
    bars = range(*music.lines.searchsorted(grid.edges(span)))
    for index, spec in enumerate(new, first):
        attributes = context.ensembles.attributes(spec, score.tempo, band, solo=False)
        if (
            spec.role in ("chords", "pad")
            and len(pitched_roles) == 1
            and pitched_roles[0] == "lead"
        ):
            under = 1 + int(like.all_notes(drums=False)[:, 2].mean() - 12) // 4
            attributes = attributes._replace(register=min(max(under, 14), 17))  # around E3 to F#4
        # Typical attributes come from songs' fullest bars, and have two notes to a chord.
        thinning = int(long and spec.role not in ("bass", "drums"))
        if spec.role == "drums":
            spec = replace(spec, voices=2 if music.free else 3)
        if _plays_chords(spec):
            thinning += 2 * (spec.role == "chords")
            attributes = attributes._replace(voices=max(attributes.voices, voices_label(3)))
        attributes = attributes._replace(
            density=max(attributes.density - thinning, min(attributes.density, 1))
        )
        specs[index] = replace(
            spec,
            attributes=attributes._replace(cover=3, loudness=1 + int(level) // 4),
            rests=resting_bars(music, spec.role, bars) if may_rest else frozenset(),
        )
    if not music.free:
        specs = _with_drafts(context, like, grid, specs, span, ranked=band and context.can_rank)
    return context.write(score, grid, music, specs, span, like=like)


def _with_drafts(
    context: GenerationContext,
    score: Score,
    grid: StepGrid,
    specs: dict[int, PartSpec],
    span: tuple[int, int],
    *,
    ranked: bool,
) -> dict[int, PartSpec]:
    """`specs` with the arranger's notes, and with a deviation if they are to be `ranked`."""
    rng = context.rng
    if not ranked:
        drummers = [n for n, spec in specs.items() if spec.role == "drums"]
        drafts = {n: opening_beat(score, grid, specs[n], span[0], rng) for n in drummers}
        return {n: replace(spec, draft=drafts.get(n)) for n, spec in specs.items()}
    drafts = {}
    if backing := [n for n, spec in specs.items() if spec.role != "lead"]:  # it writes no tunes
        parts = arranged_parts(score, grid, [specs[n] for n in backing], span, rng)
        drafts = dict(zip(backing, parts, strict=True))
    return {
        n: replace(spec, draft=drafts.get(n), deviation=draw_deviation(spec.role, rng))
        for n, spec in specs.items()
    }


def _plays_chords(spec: PartSpec) -> bool:
    """Whether `spec` accompanies with complete chords. A distorted guitar plays bare fifths."""
    return (
        spec.role in ("chords", "pad")
        and spec.voices >= 3
        and spec.program not in gm.DISTORTED_GUITARS
    )


def _asked_key(context: GenerationContext, score: Score, span: tuple[int, int]) -> Key | None:
    """The key of --key, with a warning if the notes of `score` in `span` are in another."""
    if (key := context.key) is None:
        return None
    passage = cut(score, *span)
    own = find_key(passage)
    if is_foreign_key(passage, key, own):
        warn(
            f"--key is {key}, and the notes that stay are in {own}, so the new ones will "
            "clash with them. Leave out --key, or transpose the song first with `convert`."
        )
    return key


def _sounding_span(score: Score) -> tuple[int, int]:
    """From the first whole bar with a note or chord symbol to the end of the last."""
    notes = score.all_notes()
    first = min([*notes[:1, 0].tolist(), *score.chords.tick[:1].tolist()])
    last = max([notes[:, 1].max(initial=0), *(score.chords.tick[-1:] + 1).tolist(), first + 1])
    end = min(
        int(score.barlines[score.barlines.searchsorted(last).clip(max=len(score.barlines) - 1)]),
        score.end_tick,
    )
    start = int(score.barlines[score.barlines.searchsorted(first, side="right") - 1])
    return max(start, score.pickup if score.pickup < end else 0), end


def _repeated_bars(music: QuantizedScore, grid: StepGrid, start: int) -> dict[int, int]:
    """For each bar of a phrase that repeats exactly, the bar of its first occurrence."""
    notes = [
        np.column_stack([p.notes[:, :2], np.full(len(p.notes), n)])
        for n, p in enumerate(music.parts)
    ]
    step, pitch, part = np.concatenate(notes).T
    bar = music.lines.searchsorted(step, side="right") - 1
    note_hashes = np.sin((step - music.lines[bar]) * 131.0 + pitch + part * 0.37)
    bar_hashes = np.bincount(bar, note_hashes, music.bars).round(6).tolist()
    firsts: dict[tuple[float, ...], int] = {}
    repeated_bars: dict[int, int] = {}
    for at in range(int(grid.barlines.searchsorted(start)), music.bars - _PHRASE_BARS):
        phrase = tuple(bar_hashes[at : at + _PHRASE_BARS])
        source = firsts.setdefault(phrase, at)
        # An ostinato is no phrase, and a phrase's last bar leads on to whatever follows this time.
        if at - source >= _CONTEXT_BARS and len(set(phrase)) > 2:
            repeated_bars = {at + n: source + n for n in range(_PHRASE_BARS - 1)} | repeated_bars
    return repeated_bars


def redo(
    context: GenerationContext, score: Score, tracks: Sequence[int] | None, span: tuple[int, int]
) -> Score:
    """`score` with other notes in `tracks`, or in all that play, between the ticks of `span`."""
    if not score.tracks:
        raise DescantError("the song has no tracks to rewrite. Use `generate` for a new piece.")
    if context.controls.chords is not None:
        score = with_chords(score, context.controls.chords, context.key, *span)
    start, end = span
    grid, roles = StepGrid(score), find_roles(score)
    # A note that the user played a little early belongs to the bar after.
    beyond = grid.steps(end) if end in score.barlines[:-1] else np.inf
    removed = [
        (t.start >= start) & (t.start < end) & (grid.steps(t.start) < beyond) for t in score.tracks
    ]
    playing = [index for index, notes in enumerate(removed) if notes.any()]
    chosen = tracks or playing or range(len(removed))
    whole = quantize_score(score, grid, roles)
    kept = score.replace(
        tracks=[t.select(~removed[n]) if n in chosen else t for n, t in enumerate(score.tracks)]
    )
    music = replace(quantize_score(kept, grid, roles), solo=whole.solo, ends=not score.loop)
    key = _asked_key(context, kept, span)
    left = kept.all_notes(drums=False)[:, 0]
    alone = not ((left >= start) & (left < end)).any()
    if alone and not (music.free or len(score.chords)) and len(score.all_notes(drums=False)):
        # With nothing left to follow, the network would stay on one chord.
        key = key or find_key(score)
        music.chords_enforced = False
        if context.controls.key is None:
            music.chords = chords_of(with_detected_chords(score, 0, score.end_tick), grid)
        music.chords = with_other_chords(
            context.progressions, music, grid.edges(span), key, context.rng
        )
    specs = {}
    for index in chosen:
        part: QuantizedPart = whole.parts[index]
        spec = spec_of(score.tracks[index], part, grid.lines)
        replaced = part if len(part.between(*grid.edges(span))) else None
        lyric_onsets = _lyric_onsets(
            context, score.tracks[index].select(removed[index]), grid, span
        )
        specs[index] = replace(
            spec,
            replaced=replaced,
            lyric_onsets=lyric_onsets,
            attributes=spec.attributes._replace(cover=3),
        )
    return context.write(kept, grid, music, specs, span, like=score)


def _lyric_onsets(
    context: GenerationContext, old: Track, grid: StepGrid, span: tuple[int, int]
) -> dict[int, int]:
    """`PartSpec.lyric_onsets` for the notes that replace `old`, if it has lyrics in `span`."""
    if not len(old.lyrics.between(*span)):
        return {}
    if context.controls.density is not None:
        warn(f"--density changes the rhythm of {old.label}, so its words will miss their notes.")
        return {}
    return dict(zip(grid.steps(old.start)[::-1].tolist(), old.start[::-1].tolist(), strict=True))
