"""A piece from nothing."""

from dataclasses import replace

from descant.models.transformer.desk import Desk
from descant.models.transformer.features import voices_label
from descant.models.transformer.grid import Grid
from descant.models.transformer.harmony import with_chords
from descant.models.transformer.options import Options
from descant.models.transformer.players import Player, parse_players, with_tracks
from descant.models.transformer.progressions import draw_chords
from descant.models.transformer.sheet import read_sheet
from descant.score import Key, Keys, Meters, Score, Tempos, parse_key, parse_meter
from descant.score import parse_progression as progression

_SECTION = 8
_SINGER = 68  # the program that most training songs give their voice
_SPLIT = 63  # the lowest pitch of a pianist's right hand
_RESTATED = 6  # bars of a returning section; the rest lead on anew


def compose(desk: Desk, options: Options) -> Score:
    """A piece for the ensemble of some training piece, or for the instruments asked for."""
    rng, names = desk.rng, options.instruments
    asked = [] if names is None else parse_players(names, [], "--instruments")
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
    whole = with_tracks(score, players)
    limited = options.range or options.density or options.polyphony
    hands = len(players) == 1 and players[0].role == "chords" and players[0].program < 8
    if hands := hands and not limited:
        players = _hands(players[0])
    score = with_tracks(score, players)
    if options.chords is not None:
        score = with_chords(score, options.chords, 0, score.end_tick)
    grid = Grid(score)
    sheet = replace(
        read_sheet(score, grid, [player.role for player in players]),
        style=ensemble.style,
        solo=len(players) == 1,
        ends=True,
        closes=bars >= _SECTION // 2 and options.density is None,
        echoes=_form(bars),
    )
    sheet.chords = draw_chords(desk.progressions, sheet, key, rng)
    score = desk.write(
        score, grid, sheet, dict(enumerate(players)), (0, score.end_tick), like=score
    )
    if hands:
        return score.replace(tracks=[whole.tracks[0].with_notes(*score.all_notes()[:, :4].T)])
    return score


def _hands(pianist: Player) -> list[Player]:
    """A left hand that accompanies and a right that has the tune, which one part would lack."""
    habits = pianist.habits._replace(density=min(max(pianist.habits.density, 8), 10))
    left = habits._replace(voices=voices_label(1.5), register=13)
    right = habits._replace(voices=1, register=19, density=min(habits.density, 9))
    return [
        replace(pianist, low=max(pianist.low, 33), high=_SPLIT - 1, voices=3, habits=left),
        Player("lead", _SINGER, _SPLIT, min(pianist.high, 88), 1, right),
    ]


def _cast(desk: Desk, player: Player, everyone: list[Player], tempo: float, band: bool) -> Player:
    habits = desk.ensembles.habits(player, tempo, band, solo=len(everyone) == 1)
    return replace(player, habits=habits._replace(cover=3))


def _key(options: Options, drawn: Key) -> Key:
    """The key that was asked for, or that the chords spell, or else `drawn`."""
    if options.key is not None:
        return parse_key(options.key)
    return drawn if options.chords is None else progression(options.chords).key


def _form(bars: int) -> dict[int, int]:
    """Echoes by which the opening is answered, returns in every third section, and closes."""
    sections = -(-bars // _SECTION)
    returns = dict.fromkeys([*range(3, sections - 2, 3), sections - 1], _RESTATED)
    returns |= {0: 0, 1: _SECTION // 2}
    pairs = ((n * _SECTION + bar, bar) for n, count in returns.items() for bar in range(count))
    return {bar: source for bar, source in pairs if bar < bars - 2}
