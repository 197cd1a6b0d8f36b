"""A piece from nothing."""

from dataclasses import replace

import numpy as np

from descant.models.transformer.desk import Desk
from descant.models.transformer.grid import Grid
from descant.models.transformer.harmony import with_chords
from descant.models.transformer.options import Options
from descant.models.transformer.players import Player, parse_players, with_tracks
from descant.models.transformer.progressions import draw_chords
from descant.models.transformer.sheet import read_sheet
from descant.score import Key, Keys, Meters, Score, Tempos, Track, parse_key, parse_meter
from descant.score import parse_progression as progression
from descant.theory import find_key

_SECTION = 8
_RESTATED = 6  # bars of a returning section; the rest lead on anew


def compose(desk: Desk, options: Options, rng: np.random.Generator) -> Score:
    """A piece for the ensemble of some training piece, or for the instruments asked for."""
    asked = (
        []
        if options.instruments is None
        else parse_players(options.instruments, [], "--instruments")
    )
    ensemble = desk.ensembles.draw(desk.style, asked, rng)
    tempo = options.tempo or ensemble.tempo
    meter = ensemble.meter if options.meter is None else parse_meter(options.meter)
    key = _key(options, Key(int(rng.integers(-4, 5)), ensemble.minor))
    players = [
        _cast(desk, player, asked, tempo, ensemble.band) for player in asked
    ] or ensemble.players
    bars = options.bars or 1
    score = Score(
        tempos=Tempos.of((0, tempo)),
        meters=Meters.of((0, *meter)),
        keys=Keys.of((0, key.sharps, key.minor)),
        end_tick=bars * 4 * 480 * meter[0] // meter[1],
    )
    score = with_tracks(score, players)
    if options.chords is not None:
        score = with_chords(score, options.chords, 0, score.end_tick)
    grid = Grid(score)
    sheet = replace(
        read_sheet(score, grid, [player.role for player in players]),
        style=ensemble.style,
        solo=len(players) == 1,
        ends=True,
        echoes=_form(bars),
    )
    sheet.chords = draw_chords(desk.progressions, sheet, key, rng)
    return desk.write(score, grid, sheet, dict(enumerate(players)), (0, score.end_tick), like=score)


def _cast(desk: Desk, player: Player, everyone: list[Player], tempo: float, band: bool) -> Player:
    habits = desk.ensembles.habits(player, tempo, band, solo=len(everyone) == 1)
    return replace(player, habits=habits._replace(cover=3))


def _key(options: Options, drawn: Key) -> Key:
    """The key that was asked for, or that the chords spell, or else `drawn`."""
    if options.key is not None:
        return parse_key(options.key)
    if options.chords is None:
        return drawn
    chords = [
        chord for bars in progression(options.chords).values() for bar in bars for chord in bar
    ]
    notes = [
        (480 * n, 480 * n + 480, tone + 48 + 12 * (tone != chord.root), 80)
        for n, chord in enumerate([*chords, chords[0]])
        for tone in chord.pitch_classes
    ]
    return find_key(Score((Track.of(notes),)))


def _form(bars: int) -> dict[int, int]:
    """Echoes by which the opening returns in every third section, and to close: A B C A."""
    sections = -(-bars // _SECTION)
    returns = {*range(3, sections - 2, 3), sections - 1} - {0, 1}
    pairs = ((n * _SECTION + bar, bar) for n in returns for bar in range(_RESTATED))
    return {bar: source for bar, source in pairs if bar < bars - 2}
