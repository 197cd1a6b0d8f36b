"""New tracks for a song, and new notes for old tracks."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from descant.errors import DescantError, warn
from descant.models.transformer.desk import Desk
from descant.models.transformer.editing import player_of
from descant.models.transformer.examples import is_band
from descant.models.transformer.features import voices_label
from descant.models.transformer.grid import Grid
from descant.models.transformer.harmony import (
    chords_of,
    is_bare,
    with_chords,
    with_suggested_chords,
)
from descant.models.transformer.players import Player, parse_players, with_tracks
from descant.models.transformer.progressions import with_other_chords
from descant.models.transformer.sheet import Part, Sheet, bits, read_sheet
from descant.score import Key, Score, Track, cut, parse_key
from descant.theory import find_key, find_roles

_PHRASE = 4  # so many bars have to return for the new part to return with them
_IN_SIGHT = 16  # nearer repeats are left to the network, which varies them
_WHOLE_SONG = 32  # bars
_FUZZ = (29, 30)  # overdriven guitars, on which a bare fifth is the usual chord
_FOREIGN = 0.05  # a key that misses this much more of a song than its own key does is another


def accompany(
    desk: Desk, score: Score, add: str | Sequence[str], span: tuple[int, int] | None
) -> Score:
    """`score` with a new track for each role or instrument in `add`."""
    if not score.note_count and not len(score.chords):
        raise DescantError("the song has no notes to accompany. Use `generate` for a new piece.")
    roles = find_roles(score)
    playing = [(role, track) for role, track in zip(roles, score.tracks, strict=True) if len(track)]
    tunes = [role for role, _ in playing if role != "drums"]
    lone = len(tunes) == 1 and tunes != ["bass"]
    bare = is_bare(score)
    # A soloist who plays several notes at once has chords, whatever the track's role.
    new = parse_players(add, [r for r, _ in playing] + ["chords"] * (lone and not bare), "--add")
    if not new:
        raise DescantError(
            "the song has chords, bass and drums already. "
            'Say what to add, such as --add pad or --add "lead:flute".'
        )
    span = span or _sounding(score)
    if desk.controls.chords is not None:
        score = with_chords(score, desk.controls.chords, *span)
    first, like = len(score.tracks), score
    score = with_tracks(score, new)
    grid = Grid(score)
    sheet = read_sheet(score, grid, [*roles, *(player.role for player in new)])
    sheet = replace(sheet, solo=False, ends=not score.loop, echoes=_returns(sheet, grid, span[0]))
    key = _asked_key(desk, like, span)
    if bare or (tunes and not sheet.free and (lone or any(map(_comps, new)))):
        sheet.chords = chords_of(with_suggested_chords(like, 0, like.end_tick, key), grid)
        if key:
            sheet.chords[sheet.chords[:, 1] & ~bits(key.scale) > 0, 1:] = 0
    band = is_band(sheet) or any(
        player.role == "drums" or 26 <= player.program < 40 for player in new
    )
    level = np.concatenate([[20], *(part.notes[:, 3] for part in sheet.parts)]).mean()
    players, long = {}, score.bar_at(span[1] - 1) - score.bar_at(span[0]) >= _WHOLE_SONG
    for index, player in enumerate(new, first):
        habits = desk.ensembles.habits(player, score.tempo, band, solo=False)
        if player.role in ("chords", "pad") and len(tunes) == 1 and tunes[0] == "lead":
            under = 1 + int(like.all_notes(drums=False)[:, 2].mean() - 12) // 4
            habits = habits._replace(register=min(max(under, 14), 17))  # around E3 to F#4
        # Habits are those of a song's fullest bars, with two notes to a chord.
        calmer = int(long and player.role not in ("bass", "drums"))
        if player.role == "drums":
            player = replace(player, voices=2 if sheet.free else 3)
        if _comps(player):
            calmer += 2 * (player.role == "chords")
            habits = habits._replace(voices=max(habits.voices, voices_label(3)))
        habits = habits._replace(density=max(habits.density - calmer, min(habits.density, 1)))
        players[index] = replace(
            player, habits=habits._replace(cover=3, loudness=1 + int(level) // 4)
        )
    return desk.write(score, grid, sheet, players, span, like=like)


def _comps(player: Player) -> bool:
    """Whether `player` is there to play whole chords."""
    return player.role in ("chords", "pad") and player.voices >= 3 and player.program not in _FUZZ


def _asked_key(desk: Desk, score: Score, span: tuple[int, int]) -> Key | None:
    """The key of --key, with a warning if the notes of `score` in `span` are in another."""
    if desk.controls.key is None:
        return None
    key, passage = parse_key(desk.controls.key), cut(score, *span)
    if len(tones := passage.all_notes(drums=False)[:, 2] % 12):
        own = find_key(passage)
        if np.isin(tones, own.scale).mean() - np.isin(tones, key.scale).mean() > _FOREIGN:
            warn(
                f"--key is {key}, and the notes that stay are in {own}, so the new ones will "
                "clash with them. Leave out --key, or transpose the song first with `convert`."
            )
    return key


def _sounding(score: Score) -> tuple[int, int]:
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


def _returns(sheet: Sheet, grid: Grid, start: int) -> dict[int, int]:
    """For each bar of a phrase that returns note for note, the bar where it first stood."""
    notes = [
        np.column_stack([p.notes[:, :2], np.full(len(p.notes), n)])
        for n, p in enumerate(sheet.parts)
    ]
    step, pitch, part = np.concatenate(notes).T
    bar = sheet.lines.searchsorted(step, side="right") - 1
    marks = np.sin((step - sheet.lines[bar]) * 131.0 + pitch + part * 0.37)
    prints = np.bincount(bar, marks, sheet.bars).round(6).tolist()
    firsts: dict[tuple[float, ...], int] = {}
    echoes: dict[int, int] = {}
    for at in range(int(grid.barlines.searchsorted(start)), sheet.bars - _PHRASE):
        phrase = tuple(prints[at : at + _PHRASE])
        source = firsts.setdefault(phrase, at)
        # An ostinato is no phrase, and a phrase's last bar leads on to whatever follows this time.
        if at - source >= _IN_SIGHT and len(set(phrase)) > 2:
            echoes = {at + n: source + n for n in range(_PHRASE - 1)} | echoes
    return echoes


def redo(desk: Desk, score: Score, tracks: Sequence[int] | None, span: tuple[int, int]) -> Score:
    """`score` with other notes in `tracks`, or in all that play, between the ticks of `span`."""
    if not score.tracks:
        raise DescantError("the song has no tracks to rewrite. Use `generate` for a new piece.")
    if desk.controls.chords is not None:
        score = with_chords(score, desk.controls.chords, *span)
    start, end = span
    grid, roles = Grid(score), find_roles(score)
    # A note that the user played a little early belongs to the bar after.
    beyond = grid.steps(end) if end in score.barlines[:-1] else np.inf
    gone = [
        (t.start >= start) & (t.start < end) & (grid.steps(t.start) < beyond) for t in score.tracks
    ]
    playing = [index for index, notes in enumerate(gone) if notes.any()]
    chosen = tracks or playing or range(len(gone))
    whole = read_sheet(score, grid, roles)
    kept = score.replace(
        tracks=[t.select(~gone[n]) if n in chosen else t for n, t in enumerate(score.tracks)]
    )
    sheet = replace(read_sheet(kept, grid, roles), solo=whole.solo, ends=not score.loop)
    key = _asked_key(desk, kept, span)
    left = kept.all_notes(drums=False)[:, 0]
    alone = not ((left >= start) & (left < end)).any()
    if alone and not (sheet.free or len(score.chords)) and len(score.all_notes(drums=False)):
        # With nothing left to follow, the network would stay on one chord.
        key = key or find_key(score)
        sheet.binding = False
        if desk.controls.key is None:
            sheet.chords = chords_of(with_suggested_chords(score, 0, score.end_tick), grid)
        sheet.chords = with_other_chords(desk.progressions, sheet, grid.edges(span), key, desk.rng)
    players = {}
    for index in chosen:
        part: Part = whole.parts[index]
        player = player_of(score.tracks[index], part, grid.lines)
        was = part if len(part.between(*grid.edges(span))) else None
        sung = _sung(desk, score.tracks[index].select(gone[index]), grid, span)
        players[index] = replace(player, was=was, sung=sung, habits=player.habits._replace(cover=3))
    return desk.write(kept, grid, sheet, players, span, like=score)


def _sung(desk: Desk, old: Track, grid: Grid, span: tuple[int, int]) -> dict[int, int]:
    """`Player.sung` for the notes that replace `old`, if it has words in `span`."""
    if not len(old.lyrics.between(*span)):
        return {}
    if desk.controls.density is not None:
        warn(f"--density changes the rhythm of {old.label}, so its words will miss their notes.")
        return {}
    return dict(zip(grid.steps(old.start)[::-1].tolist(), old.start[::-1].tolist(), strict=True))
