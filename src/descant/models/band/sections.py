"""The music of one section: eight bars for each of its players, and their later returns."""

from collections import Counter
from dataclasses import replace

import numpy as np

from descant.models.band import drums, parts
from descant.models.band.brief import Bar, Brief
from descant.models.band.doubles import play_along
from descant.models.band.grid import UNIT, Meter
from descant.models.band.manner import Manners
from descant.models.band.melody import Lines
from descant.models.band.parts import Voice
from descant.models.band.player import Player
from descant.models.band.rhythm import Beats, Hit, draw_rhythm, phrased
from descant.models.band.stage import Stage
from descant.score import Key, compass

Take = dict[Player, list[Hit]]
_DRAFTS = 3
_LIFTS = {"verse": -2.5, "chorus": 2.5, "bridge": 0}  # of the tune, in semitones


class SectionWriter:
    """Writes the section called `name` once, and adapts it wherever it returns."""

    def __init__(
        self,
        manners: Manners,
        brief: Brief,
        name: str,
        kind: str,
        players: list[Player],
        frame: tuple[Key, Meter, float],
        rng: np.random.Generator,
    ) -> None:
        self.manners, self.brief, self.name, self.kind, self.rng = manners, brief, name, kind, rng
        self.key, self.meter, self.colour = frame
        self.temperature = brief.options.temperature
        self.players = [player for player in players if name in player.passages]
        self.leaders = {
            player: player.doubles[name].leader
            for player in self.players
            if name in player.doubles and player.doubles[name].leader in self.players
        }
        self.players.sort(key=lambda player: player in self.leaders)
        self.beats = {p: Beats(manners, p.passages[name]) for p in self.players}
        self.voices = {p: self._voice(p) for p in self.players if p.role != "drums"}
        self.first: Take = {}
        self.takes: dict[tuple[object, ...], Take] = {}

    def _voice(self, player: Player) -> Voice:
        passage, traits, role = player.passages[self.name], self.manners.of, player.role
        low, high, polyphony = compass(player.program)
        shared = sum(other.seat == player.seat for other in self.players) > 1
        kin, weights = self.manners.kin(passage, 250 if role == "lead" else 40)
        centre, spread = float(traits.height[passage]), float(traits.spread[passage])
        if role == "bass" and 33 <= player.program <= 37 and not self.brief.instruments:
            low = 23  # a five-string
        if role == "lead":
            weights = traits.tune[kin] + 0.05
            home = float(np.clip(player.height, low + 10, high - 11))
            centre, spread = home + _LIFTS[self.kind], float(np.clip(spread, 2.2, 4.5))
            reach = round(2.8 * spread)
            low, high = max(low, int(centre) - reach), min(high, int(centre) + reach)
        else:
            weights[0] = 14
            under_tune = any(other.role == "lead" for other in self.players)
            ceiling = {"bass": 45, "chords": 62, "pad": 67}.get(role, 84) + 8 * (not under_tune)
            floor = {"bass": 24, "chords": 40}.get(role, 45)
            centre = float(np.clip(np.clip(centre, floor, ceiling), low + 4, high - 7))
            if role in ("chords", "pad") and under_tune:
                high = min(
                    high, max(round(player.height) + 2, round(centre) + 12 + 5 * player.spells)
                )
            if role == "counter" and under_tune and player not in self.leaders:
                # Out of the tune's way, to the side on which it already lies.
                away = 7 if centre > player.height + 2 else -9
                if abs(centre - player.height) < abs(away):
                    centre = float(np.clip(player.height + away, low + 4, high - 7))
            if role == "chords" and shared and under_tune:  # one pair of hands, below the tune
                centre, high = min(centre, 55), min(high, 71)
            if role == "bass":
                low = max(low, round(centre - max(5, 1.5 * spread)))
                high = min(high, low + max(12, round(3.5 * spread)))
        steady = role in ("counter", "chords") and self.beats[player].holds_its_figure()
        steady = steady and not self.brief.chords
        colour = max(self.colour, bool(self.colour) * float(traits.foreign[passage] > 0.05))
        caution = float(np.interp(traits.tension[passage], [0.05, 0.25], [0.5, 0]))
        weighty = traits.open[passage] > 0.4 or centre < 52  # power chords, or a low riff
        if role == "lead" or (shared and role == "bass"):
            polyphony = 1
        elif shared:  # the player's other roles need fingers too
            polyphony -= 1 if player.spells else 2
        return Voice(
            role,
            Lines(self.manners.library, kin, weights),
            centre,
            spread=float(np.clip(1.5 * spread, 3.5, 6 if role in ("chords", "pad") else 9)),
            low=low,
            high=high,
            polyphony=polyphony,
            colour=0.3 * self.colour if role == "lead" else colour,
            caution=1.0 if self.brief.chords else caution,
            spells=player.spells,
            steady=steady,
            rooted=role == "bass" or (role != "lead" and not steady and weighty),
        )

    def _stage(self, chords: list[Bar], exact: bool) -> Stage:
        return Stage(chords, self.meter, self.key, self.brief.avoid, exact=exact)

    def write(self, chords: list[Bar], *, exact: bool) -> None:
        """Write the eight bars for the first time, over `chords`."""
        stage, kicks = self._stage(chords, exact), set[int]()
        for player in self.players:
            if player in self.leaders:
                self._double(player, self.first, stage)
                continue
            lean = kicks if player.role == "bass" else set()
            hits = draw_rhythm(
                self.beats[player], player.role, self.meter, lean, self.temperature, self.rng
            )
            if player.role == "drums":
                kicks, self.first[player] = drums.kick_steps(hits), hits
            elif player.role == "lead":
                self._tune(player, phrased(hits, self.meter), stage)
            else:
                self._play(player, hits, self.first, stage)
        self.takes[tuple(range(UNIT)), tuple(map(tuple, chords)), exact, False] = self.first

    def _tune(self, player: Player, hits: list[Hit], stage: Stage) -> None:
        """Write the lead several times over, and keep the draft that sings best."""
        voice = self.voices[player]
        hits = parts.fitted(hits, voice, stage)
        drafts = []
        for _ in range(_DRAFTS):
            for hit in hits:
                hit.pitches = ()
            parts.write_line(hits, voice, stage, self.temperature, self.rng)
            drafts.append((parts.tunefulness(hits), [hit.pitches for hit in hits]))
        for hit, pitches in zip(hits, max(drafts)[1], strict=True):
            hit.pitches = pitches
        self._keep(player, hits, self.first, stage)

    def _play(self, player: Player, hits: list[Hit], take: Take, stage: Stage) -> None:
        hits = parts.fitted(hits, self.voices[player], stage)
        parts.write_line(hits, self.voices[player], stage, self.temperature, self.rng)
        self._keep(player, hits, take, stage)

    def _double(self, player: Player, take: Take, stage: Stage) -> None:
        beats = self.beats[player]
        own = [beats.hits(b, 0, beats.meter, beats.meter.beat) for b in range(beats.own)]
        shape = Counter(hit.shape for hits in own for hit in hits).most_common(1)[0][0]
        leader = self.leaders[player]
        if leader.role in ("lead", "bass"):
            shape = tuple(
                interval for interval in shape if interval % 12 in (0, 7 * (leader.role == "bass"))
            )
        hits = play_along(
            take[leader], player.doubles[self.name], shape, self.voices[player], stage
        )
        self._keep(player, hits, take, stage)

    def _keep(self, player: Player, hits: list[Hit], take: Take, stage: Stage) -> None:
        take[player] = parts.let_ring(
            [hit for hit in hits if hit.pitches], self.voices[player], stage
        )
        for hit in take[player]:
            hit.length = stage.room(hit.step, hit.length, hit.pitches)
        for hit in take[player]:
            stage.sound(hit.step, hit.length, hit.pitches)

    def take(self, bars: list[int], chords: list[Bar], *, exact: bool, answer: bool) -> Take:
        """The written `bars` (from 0) over `chords`. As an `answer`, the tune ends another way."""
        name = (tuple(bars), tuple(map(tuple, chords)), exact, answer)
        if name not in self.takes:
            stage, size, take = self._stage(chords, exact), self.meter.bar, Take()
            for player in self.players:
                hits = [
                    hit.repeated(hit.step + (index - bar) * size)
                    for index, bar in enumerate(bars)
                    for hit in self.first[player]
                    if hit.step // size == bar
                ]
                if player.role == "drums":
                    take[player] = hits
                elif player in self.leaders:
                    self._double(player, take, stage)
                else:
                    for hit in hits if answer and player.role == "lead" else ():
                        hit.model = hit.model if hit.step < stage.steps - 2 * size else None
                    self._play(player, hits, take, stage)
            self.takes[name] = take
        return self.takes[name]

    def close(self, chords: Bar, before: Take, *, exact: bool) -> Take:
        """The last bar: one held chord, each part stepping to it from where it was `before`."""
        stage, take = self._stage([chords], exact), Take()
        for player in self.players:
            played = before.get(player) or self.first[player]
            if not played:
                continue
            if player.role == "drums":
                take[player] = drums.with_crash([], played)
                continue
            voice, last = self.voices[player], played[-1]
            shape = max((hit.shape for hit in played), key=len)
            hit = Hit(0, self.meter.bar, last.velocities, shape, closes=True)
            # Rooted, so that the tune and every single line come home to the chord's root.
            home = replace(
                voice, centre=last.pitches[0], spread=1.5, rooted=voice.role != "counter"
            )
            hits = parts.fitted([hit], home, stage)
            parts.write_line(hits, home, stage, 0.3, self.rng)
            self._keep(player, hits, take, stage)
        return take
