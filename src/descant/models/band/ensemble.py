"""Layer 3: who is in the band, and in what manner each plays in each section.

A song takes after one training song, its guide: the guide's line-up, pace and texture are the
starting point, so that the parts suit each other. Its chords and pitches are never used.
"""

from dataclasses import dataclass, field

import numpy as np

from descant.errors import DescantError
from descant.models.band.brief import Brief
from descant.models.band.grid import UNIT
from descant.models.band.manner import Manners
from descant.models.band.pairings import pairings
from descant.models.sampling import sample
from descant.score import DRUMS, Floats, Ints, compass, parse_instrument
from descant.theory import ROLES

MOST_PLAYERS = 8
HARMONY_ROLES = ("chords", "pad")
_ROLE_WORDS = {"lead": "lead", "melody": "lead", "chords": "chords", "counter": "counter",
               "counter-line": "counter", "counterline": "counter", "pad": "pad"}  # fmt: skip
_DISTORTED = (29, 30, 31)  # a full chord on these is mud
_UNTUNEFUL = [9, 13, 14, 28, 31, *range(32, 40), 43, 45, 47, 55, 58, *range(88, 98), 101, 103, *range(112, 129)]  # fmt: skip


@dataclass(eq=False)
class Player:
    """One role of one instrument. A soloist has several, which share a `seat`."""

    role: str
    program: int
    seat: int
    height: float = 72
    """For a lead, the pitch around which it sings."""
    passages: dict[str, int] = field(default_factory=dict)
    """By section name, the passage whose manner it takes. It rests in the other sections."""
    spells: bool = False
    """Whether it is the one that plays all the notes of a user's chords."""
    doubles: dict[str, "Player"] = field(default_factory=dict)
    """By section name, whose line it plays along with."""


def draw_guide(manners: Manners, brief: Brief, rng: np.random.Generator) -> int:
    """The training song to take after: one with a full band, and near to what was asked."""
    library = manners.library
    songs, passages = library.songs, library.passages
    count = len(songs.tempo)
    sections = np.bincount(library.sections.song, library.sections.bars / UNIT, count)

    def per_section(which: np.ndarray) -> Floats:
        playing = np.bincount(passages.song, which * manners.of.active, count)
        return playing / np.bincount(library.sections.song, minlength=count).clip(1)

    pitched, drums = per_section(passages.role > 0), per_section(passages.role == 0)
    allowed = np.bincount(passages.song, passages.role > 0, count) > 0
    if brief.style is not None and (allowed & (songs.style == brief.style)).any():
        allowed &= songs.style == brief.style
    logits = np.log(
        np.interp(pitched, [0, 1, 2], [1e-3, 0.1, 1])
        * np.interp(sections, [0.5, 2], [0.1, 1])
        * np.bincount(library.forms.song, library.forms.bars, count).clip(8, 160)
        * np.interp(per_section(passages.role == 1), [0, 0.5], [0.4, 1])
        * np.interp(songs.tempo, [40, 66, 200, 260], [0.01, 1, 1, 0.01])
    )
    wants_drums = "drum" in (brief.options.instruments or "").lower()
    if brief.style is None or wants_drums:
        # A song for a band, unless a style is named: styles count by their songs with drums.
        with_drums = np.bincount(songs.style, allowed & (drums > 0.3)) / np.bincount(
            songs.style
        ).clip(1)
        logits += np.log(with_drums[songs.style] ** 2 + 1e-6) + np.log(
            np.interp(drums, [0, 0.5], [0.3, 1])
        )
    if brief.meter:
        logits += 3 * (songs.beat == brief.meter.beat) + 3 * (songs.bar == brief.meter.bar)
    else:
        logits += 2 * np.isin(songs.bar, (36, 48, 72)) + (songs.bar == 48)
    if brief.options.tempo:
        logits -= np.minimum((np.log2(songs.tempo / brief.options.tempo) / 0.25) ** 2, 8)
    if brief.key:
        logits += songs.minor == brief.key.minor
    return sample(logits, rng, allowed=allowed)


class Casting:
    """Builds the band for the sections `kinds` (by name) around a `guide`."""

    def __init__(
        self,
        manners: Manners,
        brief: Brief,
        guide: int,
        kinds: dict[str, str],
        rng: np.random.Generator,
    ) -> None:
        self.manners, self.library, self.brief = manners, manners.library, brief
        self.guide, self.kinds, self.rng = guide, kinds, rng
        self.pairs = pairings(self.library, brief.options.pairings)
        self.sections = self._sections()
        """By name, the guide's section that each section takes after."""
        self.fitness = self._fitness()

    def players(self) -> list[Player]:
        """The band, in the order in which its parts are written."""
        players = self._named() if self.brief.options.instruments is not None else self._drawn()
        able = [p for p in players if p.role in HARMONY_ROLES and compass(p.program)[2] > 2]
        if able and self.brief.chords:
            max(
                able, key=lambda p: (p.program not in _DISTORTED, compass(p.program)[2])
            ).spells = True
        for name, kind in self.kinds.items():
            self._complete(players, name, kind)
        fullest = max(self.kinds, key=lambda name: self.kinds[name] == "chorus")
        for player in players:
            if not player.passages:
                player.passages[fullest] = self._suited(player)
        table, traits = self.library.passages, self.manners.of
        top = traits.height[(table.song == self.guide) & (table.role > 1)].max(initial=60)
        for player in players:
            player.height = float(np.clip(top - 2 + self.rng.normal(0, 2), 65, 81))
        order = ("drums", "bass", "chords", "pad", "lead", "counter")
        return sorted(players, key=lambda player: order.index(player.role))

    def _sections(self) -> dict[str, int]:
        """The fullest of the guide's sections becomes the chorus, and others verse and bridge."""
        sections, passages = self.library.sections, self.library.passages
        own = (sections.song == self.guide).nonzero()[0]
        weight = self.manners.of.active * np.where(passages.role < 2, 1.5, 1)
        fullness = np.bincount(passages.section, weight, len(sections.song))[own]
        fullness /= fullness.max()
        chosen: dict[str, int] = {}
        for name in sorted(self.kinds, key=lambda name: self.kinds[name] != "chorus"):
            logits = {"chorus": 8, "verse": 1.5, "bridge": 0}[self.kinds[name]] * fullness + 2 * (
                sections.bars[own] == UNIT
            )
            logits += 1.5 * np.log(sections.returns[own]) - 6 * np.isin(own, list(chosen.values()))
            logits -= 6 * (np.abs(sections.tempo[own] - 100) > 10)
            chosen[name] = int(own[sample(logits, self.rng)])
        return chosen

    def _fitness(self) -> Floats:
        """For every passage, the log of how well its style, pace and feel suit the guide's."""
        songs, passages, traits = self.library.songs, self.library.passages, self.manners.of
        own = np.isin(passages.section, list(self.sections.values()))
        swung = (
            float(np.average(traits.triplets[own], weights=passages.size[own])) > 0.12
            if own.any()
            else False
        )
        meter = self.brief.meter or self.library.meter(self.guide)
        tempo = self.brief.options.tempo or songs.tempo[self.guide]
        return np.asarray(
            5.0 * (passages.style == songs.style[self.guide])
            + 3.0 * (passages.bar == meter.bar)
            + 3.0 * (passages.beat == meter.beat)
            + 1.5 * (passages.bars == UNIT)
            - 25.0 * (np.maximum(traits.sixteenths, 0.15 - traits.triplets) if swung else traits.triplets)
            - np.minimum((np.log2(songs.tempo / tempo) / 0.35) ** 2, 4)[passages.song]
        )  # fmt: skip

    def _suited(self, player: Player) -> int:
        """A passage from any song that suits the player's role and instrument, and this song."""
        table, traits = self.library.passages, self.manners.of
        role = ROLES.index(player.role)
        logits = self.fitness + 6 * traits.active.clip(0, 0.9)
        if player.role == "lead":
            logits += 3 * np.log(traits.tune + 0.005)
        else:
            logits += 12 * (table.role == role) + 1.5 * (table.program // 8 == player.program // 8)
            logits += 2 * traits.recurs - 4 * traits.foreign
        if player.role == "chords" and compass(player.program)[2] > 1:
            logits += 3 * (traits.voices > 1.8)
        if player.role == "drums":
            logits -= 3 * np.maximum(0.5 - traits.density, 0)
        allowed = (table.role == 0) == (player.role == "drums")
        if not allowed.any():
            raise DescantError(
                "this model learned from no drums. Leave them out of --instruments, "
                "or train on songs that have some."
            )
        return sample(logits, self.rng, allowed=allowed)

    def _drawn(self) -> list[Player]:
        """The guide's busiest tracks on instruments drawn anew, with a tune and what else lacks."""
        table, traits = self.library.passages, self.manners.of
        parts: dict[int, dict[str, int]] = {}
        for name, section in self.sections.items():
            for passage in (table.section == section).nonzero()[0].tolist():
                if traits.active[passage] >= 0.25:
                    parts.setdefault(int(table.track[passage]), {})[name] = passage

        def role_of(track: int) -> str:
            passages = list(parts[track].values())
            role = ROLES[table.role[passages[0]]]
            return "counter" if role == "lead" and traits.tune[passages].max() < 0.05 else role

        def importance(track: int) -> float:
            first = {"drums": 99, "bass": 6, "lead": 9, "chords": 1}.get(role_of(track), 0)
            return float(first + traits.active[list(parts[track].values())].sum())

        tracks = sorted(parts, key=importance, reverse=True)
        roles = {role_of(track) for track in tracks}
        lacking = [role for role in ("lead", "bass") if role not in roles]
        if self.brief.chords or (not roles & set(HARMONY_ROLES) and len(tracks) < 4):
            lacking.append("chords")
        players: list[Player] = []
        by_track: dict[int, Player] = {}
        for track in tracks:
            role, passage = role_of(track), next(iter(parts[track].values()))
            crowded = sum(player.role == role for player in players) >= (2 if role == "bass" else 4)
            if len(players) < MOST_PLAYERS - len(lacking) and not crowded:
                by_track[track] = Player(role, self._program(role, passage, players), len(players))
                by_track[track].passages = {} if role == "lead" else parts[track]
                players.append(by_track[track])
        for role in lacking:
            players.append(Player(role, self._program(role, None, players), len(players)))
        self._find_doubles({t: p for t, p in by_track.items() if p in players}, parts)
        return players

    def _program(self, role: str, passage: int | None, players: list[Player]) -> int:
        """An instrument that plays this role, or passages like this one, and suits the others."""
        table = self.library.passages
        if role == "drums":
            return DRUMS
        same_style = table.style == self.library.songs.style[self.guide]
        weight = (table.role == ROLES.index(role)) * (same_style + 0.01)
        if role == "lead":
            weight = (self.manners.of.tune + 0.01 * weight) * (same_style + 0.01)
        chances = np.bincount(table.program, weight, DRUMS + 1) / (weight.sum() + 1e-9)
        if passage is not None and role != "lead":
            kin, weights = self.manners.kin(passage, 12)
            weights[0] = weights.sum()
            chances = 0.02 * chances + np.bincount(
                table.program[kin], weights / weights.sum(), DRUMS + 1
            )
        elif passage is not None:
            chances[table.program[passage]] += 0.5
        allowed = np.arange(DRUMS + 1) < 112
        if role == "lead":
            allowed[_UNTUNEFUL] = False
        elif role in HARMONY_ROLES and passage is None:
            allowed &= [compass(program)[2] > 3 for program in range(DRUMS + 1)]
            allowed[list(_DISTORTED)] = False
        elif role == "bass":
            allowed &= [compass(program)[0] <= 40 for program in range(DRUMS + 1)]
        chances[33 if role == "bass" else 0] += 1e-4
        company = self.pairs[[player.program for player in players]]
        allowed &= company.all(axis=0)
        if not allowed.any():
            raise DescantError(f"--pairings leaves no instrument for the {role}. Allow more pairs.")
        logits = (
            np.log(chances + 1e-12) + np.log(company + 1e-12).sum(0) / max(len(players), 1) ** 0.5
        )
        return sample(logits, self.rng, allowed=allowed)

    def _find_doubles(self, players: dict[int, Player], parts: dict[int, dict[str, int]]) -> None:
        """Tracks that play in unison or octaves in the guide do so here too."""
        for name in self.sections:
            playing = [
                track
                for track in players
                if name in parts[track] and players[track].role != "drums"
            ]
            playing.sort(
                key=lambda track: ("lead", "bass", "chords", "pad", "counter").index(
                    players[track].role
                )
            )
            onsets = self.library.onsets(
                np.array([parts[track][name] for track in playing], np.int64)
            )
            codes: Ints = onsets.step * 12 + onsets.low % 12
            lines = [set(codes[onsets.owner == index].tolist()) for index in range(len(playing))]
            for index, track in enumerate(playing):
                for other, line in zip(playing[:index], lines, strict=False):
                    alike = len(line & lines[index]) >= 0.6 * len(line | lines[index])
                    if alike and name not in players[other].doubles:
                        players[track].doubles[name] = players[other]
                        break

    def _named(self) -> list[Player]:
        """The user's instruments, each in the role that it most often has, and one as the lead."""
        text = self.brief.options.instruments or ""
        names = [name.strip() for name in text.replace(";", ",").split(",") if name.strip()]
        if not 1 <= len(names) <= MOST_PLAYERS:
            raise DescantError(
                f"--instruments names {len(names)}. Give 1 to {MOST_PLAYERS}, separated by commas."
            )
        players: list[Player] = []
        for seat, name in enumerate(names):
            role = _ROLE_WORDS.get(name.lower())
            program = self._program(role, None, players) if role else parse_instrument(name)
            role = role or ("lead" if name.lower().startswith("lead ") else "")
            role = "drums" if program == DRUMS else "bass" if 32 <= program < 40 else role
            players.append(Player(role, program, seat))
        for index, one in enumerate(players):
            for other in players[:index]:
                if not self.pairs[one.program, other.program]:
                    raise DescantError(
                        f"--pairings forbids {names[other.seat]} with {names[one.seat]}. Change one."
                    )

        counts = self.library.role_counts + 1
        shares = counts / counts.sum(1, keepdims=True)

        def aptitude(player: Player, role: str) -> float:
            low, _, voices = compass(player.program)
            fits = {"lead": low / 30 + (voices == 1), "bass": (40 - low) / 10 + 2 * (voices == 1)}
            return float(shares[player.program, ROLES.index(role)] + fits.get(role, voices / 3))

        for role in ("lead", "chords", "bass"):
            able = [p for p in players if not p.role and _can(p.program, role)]
            if able and all(player.role != role for player in players):
                max(able, key=lambda player: aptitude(player, role)).role = role  # noqa: B023
        for player in players:
            roles = [role for role in ("chords", "pad", "counter") if _can(player.program, role)]
            player.role = player.role or max(
                roles, key=lambda r: shares[player.program, ROLES.index(r)]
            )  # noqa: B023
        for role in ("chords", "bass"):
            hands = [p for p in players if p.program < DRUMS and compass(p.program)[2] >= 6]
            if hands and all(player.role != role for player in players):
                players.append(Player(role, hands[-1].program, hands[-1].seat))
        self._take_after_guide(players)
        return players

    def _take_after_guide(self, players: list[Player]) -> None:
        """Give named players the guide's passages in their role, where it has them."""
        table, traits = self.library.passages, self.manners.of
        for name, section in self.sections.items():
            free = ((table.section == section) & (traits.active >= 0.75)).nonzero()[0].tolist()
            for player in players:
                own = [p for p in free if ROLES[table.role[p]] == player.role != "lead"]
                if own and (
                    player.role in ("drums", "bass")
                    or table.program[own[0]] // 8 == player.program // 8
                ):
                    player.passages[name] = own[0]
                    free.remove(own[0])
                elif player.role != "lead" and (
                    player.role != "counter" or self.kinds[name] != "verse"
                ):
                    player.passages[name] = self._suited(player)

    def _complete(self, players: list[Player], name: str, kind: str) -> None:
        """See that a section has its tune, its beat, its bass and its harmony."""
        active = self.manners.of.active
        needs: list[tuple[str, ...]] = [("lead",)]
        pitched = sum(name in player.passages for player in players if player.role != "drums")
        if kind == "chorus" or pitched < 2 or self.brief.chords:
            needs += [("bass",), (*HARMONY_ROLES, "counter")]
        if kind == "chorus" or len(self.kinds) < 3:
            needs.append(("drums",))
        if kind == "chorus":
            needs.append(HARMONY_ROLES)
        for player in players if self.brief.chords else ():
            if player.spells or player.role == "bass":
                player.doubles.pop(name, None)
                player.passages.setdefault(name, self._suited(player))
        for roles in needs:
            able = [player for player in players if player.role in roles]
            if roles == HARMONY_ROLES:
                able = [player for player in able if compass(player.program)[2] > 2]
            if able and not any(
                active[p.passages[name]] >= 0.75 for p in able if name in p.passages
            ):
                own = [p for p in able[0].passages.values() if active[p] >= 0.75]
                fresh = not own or roles == ("lead",)
                able[0].passages[name] = self._suited(able[0]) if fresh else own[0]
                able[0].doubles.pop(name, None)


def _can(program: int, role: str) -> bool:
    low, _, voices = compass(program)
    return (
        voices > 2
        if role in HARMONY_ROLES
        else low <= 40 and voices == 1
        if role == "bass"
        else True
    )
