"""Who plays together in the training pieces, and how: the starting points for new music."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from descant.models.transformer.examples import is_band
from descant.models.transformer.features import Habits, habits_of
from descant.models.transformer.players import Player
from descant.models.transformer.sheet import Sheet
from descant.score import DRUMS, Floats, Ints
from descant.theory import ROLES

_BARS = 8
_MOST_PLAYERS = 5
_PIECE, _STYLE, _BAND, _TEMPO, _BAR, _BEAT, _MINOR, _ROLE, _PROGRAM, _HABITS = range(10)
_EFFECTS = range(112, 128)


def ensemble_rows(sheets: Sequence[Sheet]) -> Ints:
    """A row for each main part of each piece, in the eight bars in which most parts play."""
    rows = [np.zeros(_HABITS + len(Habits()), np.int64)]
    for number, sheet in enumerate(sheets):
        parts = [part for part in sheet.parts if part.program not in _EFFECTS] or sheet.parts
        if all(part.program < 8 for part in parts):
            notes = np.concatenate([part.notes for part in parts])
            parts = [replace(parts[0].plus(notes), role="chords")]
        playing = sum(np.diff(part.notes[:, 0].searchsorted(sheet.lines)) > 0 for part in parts)
        totals = np.add.reduceat(playing, np.arange(0, sheet.bars, _BARS))
        first = _BARS * int(totals.argmax())
        lines = sheet.lines[first : first + _BARS + 1]
        frame = (
            number, sheet.style, is_band(sheet), round(sheet.tempos[first]), lines[1] - lines[0],
            sheet.beats[first], bool(sheet.key and sheet.key.minor),
        )  # fmt: skip
        found = [(habits_of(p.between(lines[0], lines[-1]), lines), p) for p in parts]
        found.sort(key=lambda each: (-each[0].cover, -each[0].density))
        roles = [part.role for _, part in found]
        # One of each role first, and then the second violins and guitars.
        ranked = sorted(range(len(found)), key=lambda n: roles[:n].count(roles[n]))
        for habits, part in [
            found[n]
            for n in ranked
            if found[n][0].cover > 1 and (roles[n] != "drums" or roles.index("drums") == n)
        ][: _MOST_PLAYERS * (not sheet.free)]:
            rows.append(np.array([*frame, ROLES.index(part.role), part.program, *habits]))
    return np.array(rows[1:], np.int64).reshape(-1, len(rows[0]))


@dataclass(frozen=True)
class Ensemble:
    """The frame of one training piece."""

    style: int
    tempo: float
    meter: tuple[int, int]
    minor: bool
    band: bool
    players: list[Player]


_PLAIN = Ensemble(0, 110, (4, 4), False, False, [Player.new("chords", 0)])
_METERS = {(48, 12): (4, 4), (36, 12): (3, 4), (24, 12): (2, 4), (36, 18): (6, 8), (48, 24): (2, 2)}


class Ensembles:
    """The `ensemble_rows` of a model."""

    def __init__(self, rows: Ints) -> None:
        self.rows = rows.astype(np.int64).reshape(-1, _HABITS + len(Habits()))

    def draw(self, style: int, wanted: Sequence[Player], rng: np.random.Generator) -> Ensemble:
        """A piece of `style`, or of any, whose instruments are most like those `wanted`."""
        rows = self.rows[(self.rows[:, _STYLE] == style) | (style == 0)]
        if not len(rows):
            return replace(_PLAIN, style=style)
        _, first, piece, size = np.unique(
            rows[:, _PIECE], return_index=True, return_inverse=True, return_counts=True
        )
        heads, families = rows[first], [player.program // 8 for player in wanted]
        pitched = np.bincount(piece, rows[:, _PROGRAM] != DRUMS) > 0
        usual = [(bar, beat) in _METERS for bar, beat in heads[:, [_BAR, _BEAT]].tolist()]
        merit = 8.0 * pitched + 4.0 * np.array(usual) + 4.0 * (abs(heads[:, _TEMPO] - 120) <= 60)
        if wanted:
            shared = sum(np.bincount(piece, rows[:, _PROGRAM] // 8 == f) > 0 for f in families)
            merit += 6 * shared - 2 * abs(size - len(wanted))
        else:
            merit += 8 * heads[:, _BAND] * (style == 0) + 1.5 * size.clip(max=4) * heads[:, _BAND]
            # A line-up is as likely as its programs are usual in the style, and its parts playable.
            merit += (
                np.bincount(piece, np.log(np.bincount(rows[:, _PROGRAM])[rows[:, _PROGRAM]])) / size
            )
            merit -= 4 * np.bincount(piece, [not _playable(row) for row in rows.tolist()])
        chosen = int((merit + rng.gumbel(size=len(merit))).argmax())
        _, style, band, tempo, bar, beat, minor = heads[chosen, :_ROLE].tolist()
        players = [_player(row) for row in rows[piece == chosen].tolist()]
        meter = _METERS.get((bar, beat), (4, 4))
        return Ensemble(style, min(max(tempo, 50), 200), meter, bool(minor), bool(band), players)

    def habits(self, player: Player, tempo: float, band: bool, solo: bool) -> Habits:
        """How such a player typically plays at about `tempo`: in a `band` or not, or `solo`."""
        rows = self.rows[self.rows[:, _ROLE] == ROLES.index(player.role)]
        if not len(rows):
            return Habits()
        alone = np.bincount(self.rows[:, _PIECE])[rows[:, _PIECE]] == 1
        weights = np.exp(
            2.0 * (rows[:, _PROGRAM] // 8 == player.program // 8)
            + 1.0 * (rows[:, _PROGRAM] == player.program)
            + 4.0 * (rows[:, _BAND] == band)
            + 4.0 * (alone == solo)
            - 8 * np.log2(rows[:, _TEMPO].clip(1) / tempo) ** 2
        )
        return Habits(*(_median(column, weights) for column in rows[:, _HABITS:].T))


def _median(values: Ints, weights: Floats) -> int:
    total = np.bincount(values, weights).cumsum()
    return int(total.searchsorted(total[-1] / 2))


def _playable(row: list[int]) -> bool:
    player = _player(row)
    return player.low + 2 <= 4 * player.habits.register - 2 <= player.high - 4


def _player(row: list[int]) -> Player:
    player, habits = Player.new(ROLES[row[_ROLE]], row[_PROGRAM]), Habits(*row[_HABITS:])
    return replace(player, habits=habits._replace(cover=3))
