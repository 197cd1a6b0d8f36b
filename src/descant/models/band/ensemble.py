"""Layer 3: who is in the band, and in what manner each plays in each section."""

import numpy as np

from descant import limits
from descant.errors import DescantError
from descant.models.band.brief import ROLE_WORDS, Brief
from descant.models.band.doubles import find_doubles
from descant.models.band.grid import UNIT
from descant.models.band.manner import Manners
from descant.models.band.pairings import pairings
from descant.models.band.player import Player
from descant.models.sampling import sample
from descant.score import DRUMS, Floats, compass
from descant.theory import ROLES

HARMONY_ROLES = ("chords", "pad")
_DISTORTED = (29, 30, 31)  # a full chord on these is mud
_UNTUNEFUL = [6, 9, 13, 14, 28, *range(31, 40), 43, 45, 47, 55, 58, *range(88, 98), 101, 103]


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
        players = self._named() if self.brief.instruments else self._drawn()
        able = [p for p in players if p.role in HARMONY_ROLES and compass(p.program)[2] > 2]
        if able and self.brief.chords:
            clearest = max(able, key=lambda p: (p.program not in _DISTORTED, compass(p.program)[2]))
            clearest.spells = True
        for name, kind in self.kinds.items():
            self._complete(players, name, kind)
        fullest = max(self.kinds, key=lambda name: self.kinds[name] == "chorus")
        for player in players:
            most = max(sum(name in other.passages for other in players) for name in self.kinds)
            thin = sum(fullest in other.passages for other in players) < most
            if fullest not in player.passages and (thin or not player.passages):
                own = list(player.passages.values())
                player.passages[fullest] = own[0] if own else self._suited(player)
        table, traits = self.library.passages, self.manners.of
        top = traits.height[(table.song == self.guide) & (table.role > 1)].max(initial=60)
        for player in players:
            soloist = sum(other.seat == player.seat for other in players) > 1
            player.height = float(
                np.clip(top - 2 + self.rng.normal(0, 2), 77 if soloist else 67, 81)
            )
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
            logits = {"chorus": 8, "verse": 1.5, "bridge": 0}[self.kinds[name]] * fullness
            logits += 2 * (sections.bars[own] == UNIT)
            logits += 1.5 * np.log(sections.returns[own]) - 6 * np.isin(own, list(chosen.values()))
            logits -= 6 * (np.abs(sections.tempo[own] - 100) > 10)
            chosen[name] = int(own[sample(logits, self.rng)])
        return chosen

    def _fitness(self) -> Floats:
        """For every passage, the log of how well its style, pace and feel suit the guide's."""
        songs, passages, traits = self.library.songs, self.library.passages, self.manners.of
        own = np.isin(passages.section, list(self.sections.values()))
        swung = own.any() and np.average(traits.triplets[own], weights=passages.size[own]) > 0.12
        straight = np.maximum(traits.sixteenths, 0.15 - traits.triplets)
        meter = self.brief.meter or self.library.meter(self.guide)
        tempo = self.brief.options.tempo or songs.tempo[self.guide]
        return np.asarray(
            5.0 * (passages.style == songs.style[self.guide])
            + 3.0 * (passages.bar == meter.bar)
            + 3.0 * (passages.beat == meter.beat)
            + 1.5 * (passages.bars == UNIT)
            - 25.0 * (straight if swung else traits.triplets)
            - np.minimum((np.log2(songs.tempo / tempo) / 0.35) ** 2, 4)[passages.song]
        )  # fmt: skip

    def _suited(self, player: Player) -> int:
        """A passage from any song that suits the player's role and instrument, and this song."""
        table, traits = self.library.passages, self.manners.of
        role = ROLES.index(player.role)
        logits = self.fitness + 6 * traits.active.clip(0, 0.9)
        if player.role == "lead":
            logits += 2 * np.log(traits.tune + 1e-4)
            own = (table.song == self.guide) & (table.role == role)
            if own.any():
                logits -= ((traits.density - np.median(traits.density[own])) / 0.7).clip(-2, 2) ** 2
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
            alike = [player for player in players if player.role == role]
            crowded = len(alike) >= {"bass": 1, "counter": 3}.get(role, 4)
            if crowded and role == "bass":
                alike[0].passages = parts[track] | alike[0].passages
            if len(players) < limits.BAND_PLAYERS - len(lacking) and not crowded:
                by_track[track] = Player(role, self._program(role, passage, players), len(players))
                by_track[track].passages = {} if role == "lead" else parts[track]
                players.append(by_track[track])
        for role in lacking:
            players.append(Player(role, self._program(role, None, players), len(players)))
        for name in self.sections:
            playing = {by_track[t]: parts[t][name] for t in by_track if name in parts[t]}
            find_doubles(self.manners, name, playing, echoes=not self.brief.chords)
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

    def _named(self) -> list[Player]:
        """The user's instruments, each in the role that it most often has, and one as the lead."""
        names = [name for name, _ in self.brief.instruments]
        players: list[Player] = []
        # What the user fixed comes first, so that what the model picks can suit it.
        for seat, (name, named) in sorted(
            enumerate(self.brief.instruments), key=lambda e: e[1][1] is None
        ):
            role = ROLE_WORDS.get(name, "")
            program = self._program(role, None, players) if named is None else named
            role = role or ("lead" if name.startswith("lead ") else "")
            role = "drums" if program == DRUMS else "bass" if 32 <= program < 40 else role
            players.append(Player(role, program, seat))
        for index, one in enumerate(players):
            for other in players[:index]:
                if not self.pairs[one.program, other.program]:
                    raise DescantError(
                        f"--pairings forbids {names[other.seat]} with {names[one.seat]}. Drop one."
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
                max(able, key=lambda player: aptitude(player, role)).role = role
        for player in players:
            roles = [role for role in ("chords", "pad", "counter") if _can(player.program, role)]
            player.role = player.role or max(
                roles, key=lambda r: shares[player.program, ROLES.index(r)]
            )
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

    def _led_by_riff(self, players: list[Player], name: str, kind: str) -> bool:
        """Whether it is a bridge that needs no tune, since the guide has a riff there."""
        table, traits, brief = self.library.passages, self.manners.of, self.brief
        own = (table.section == self.sections[name]) & (table.role == ROLES.index("lead"))
        if kind != "bridge" or brief.form or brief.instruments or (traits.tune[own] > 0.02).any():
            return False
        upper = [
            p.passages[name]
            for p in players
            if p.role in ("chords", "counter") and name in p.passages
        ]
        moves = (traits.active >= 0.85) & (traits.density > -0.5) & (traits.repeats < 0.75)
        return "chorus" in self.kinds.values() and bool(moves[upper].any())

    def _complete(self, players: list[Player], name: str, kind: str) -> None:
        """See that a section has its tune, its beat, its bass and its harmony."""
        active = self.manners.of.active
        needs: list[tuple[str, ...]] = [] if self._led_by_riff(players, name, kind) else [("lead",)]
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
    if role == "bass":
        return low <= 40 and voices == 1
    return voices > 2 or role not in HARMONY_ROLES
