"""The song in time: each section's bars, with a band that builds, fills and ends together."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from descant.models.band import drums
from descant.models.band.brief import Bar, Brief
from descant.models.band.ensemble import HARMONY_ROLES
from descant.models.band.form import Slot
from descant.models.band.grid import UNIT, Meter
from descant.models.band.player import Player
from descant.models.band.rhythm import Hit
from descant.models.band.sections import SectionWriter, Take
from descant.score import Chord, Key

_TUNE_SECONDS = 27  # by when the tune has come in
_ENERGY = {"intro": 0.9, "verse": 0.94, "chorus": 1.04, "bridge": 0.97, "ending": 1.02}


@dataclass
class Arrangement:
    """Every player's hits, as runs with a start step and a level, and the song's chords."""

    runs: dict[Player, list[tuple[int, float, list[Hit]]]] = field(default_factory=dict)
    bars: list[Bar] = field(default_factory=list)


def music_of(slots: list[Slot]) -> dict[str, Slot]:
    """By name, the slot whose music each plays: intro and ending borrow from the song's body."""
    body = [slot for slot in slots if slot.kind not in ("intro", "ending")]
    body = body or [Slot("verse", "verse", UNIT)]
    borrowed = {"intro": body[0], "ending": body[-1]}
    return {slot.name: borrowed.get(slot.kind, slot) for slot in slots}


class Arranger:
    """Lays out `slots`, given each section's writer and its own `progressions`."""

    def __init__(
        self,
        brief: Brief,
        slots: list[Slot],
        writers: dict[str, SectionWriter],
        progressions: dict[str, list[Bar]],
        frame: tuple[Key, Meter, float],
        rng: np.random.Generator,
    ) -> None:
        self.brief, self.slots = brief, slots
        self.writers, self.progressions = writers, progressions
        self.key, self.meter, self.bar_seconds = frame
        self.rng, self.music = rng, music_of(slots)
        self.starts = np.cumsum([0, *(slot.bars for slot in slots)]).tolist()
        self.song = Arrangement()

    def arrange(self) -> Arrangement:
        """Write every section, and return the song."""
        for name, writer in self.writers.items():
            own = [index for index, slot in enumerate(self.slots) if slot.name == name]
            given = self._given(own[0] if own else 0, 0, UNIT)
            writer.write(given or self.progressions[name], exact=bool(given))
        closes = not self.brief.options.loop and self.starts[-1] > 1
        take: Take = {}
        for index, slot in enumerate(self.slots):
            last = closes and index == len(self.slots) - 1
            writer = self.writers[self.music[slot.name].name]
            for offset, bars in _units(slot.bars - last, slot.kind):
                take = self._unit(
                    index, writer, offset, bars, offset + len(bars) == slot.bars - last
                )
            if last:
                listed = self.brief.chords.keys() & {"", slot.name.lower()}
                tonic = [Chord(self.key.tonic, "m" * self.key.minor)]
                chords = self._given(index, slot.bars - 1, 1)[0] if listed else tonic
                close = writer.close(chords, take, exact=bool(self.brief.chords))
                self._add(close, [chords], _ENERGY["ending"])
        if self.brief.instruments:
            self._hear_everyone()
        return self.song

    def _hear_everyone(self) -> None:
        """In a piece too short for a named instrument's entry, it joins in the last bar."""
        heard = {p.seat for p, runs in self.song.runs.items() if any(hits for *_, hits in runs)}
        start = (len(self.song.bars) - 1) * self.meter.bar
        for writer in self.writers.values():
            if missing := [player for player in writer.players if player.seat not in heard]:
                close = writer.close(self.song.bars[-1], {}, exact=bool(self.brief.chords))
                for player in missing:
                    self.song.runs.setdefault(player, []).append((start, 1, close.get(player, [])))
                    heard.add(player.seat)

    def _given(self, index: int, offset: int, count: int) -> list[Bar]:
        """The user's chords for some bars of a slot. A single list runs through the song."""
        slot, chords = self.slots[index], self.brief.chords
        own = chords.get(slot.name.lower())
        if not own and "" in chords and len(chords) == 1:
            offset += self.starts[index]
        bars = own or chords.get("") or chords.get(self.music[slot.name].name.lower())
        return [bars[(offset + bar) % len(bars)] for bar in range(count)] if bars else []

    def _unit(
        self, index: int, writer: SectionWriter, offset: int, bars: list[int], last: bool
    ) -> Take:
        slot = self.slots[index]
        given = self._given(index, offset, len(bars))
        chords = given or [self.progressions[writer.name][bar] for bar in bars]
        answer = offset // UNIT % 2 == 1 and slot.kind != "intro"
        whole = writer.take(bars, chords, exact=bool(given), answer=answer)
        entries = self._entries(index, writer, offset, len(bars), exact=bool(given))
        take = {
            player: [hit for hit in hits if hit.step >= entries[player] * self.meter.bar]
            for player, hits in whole.items()
        }
        for player in (player for player in take if player.role == "drums"):
            hits, groove = take[player], writer.first[player]
            lively = len(groove) >= UNIT * self.meter.beats
            if lively and last and not drums.ends_in_fill(hits, self.meter, len(bars)):
                length = int(self.rng.choice([1, 1, 2, 2, 4]))
                end = len(bars) * self.meter.bar
                hits = drums.with_fill(
                    hits, writer.beats[player], self.meter, end, length, self.rng
                )
            if lively and not entries[player] and not offset and (index or self.brief.options.loop):
                hits = drums.with_crash(hits, groove)
            take[player] = hits
        growth = 0.04 * (self.starts[index] + offset) / self.starts[-1]
        self._add(take, chords, _ENERGY[slot.kind] + growth)
        return take

    def _entries(
        self, index: int, writer: SectionWriter, offset: int, bars: int, *, exact: bool
    ) -> dict[Player, int]:
        """The bar at which each player comes in; `bars` for one that rests."""
        slot, players = self.slots[index], writer.players
        entries = dict.fromkeys(players, 0)
        backing = [p for p in players if p.role not in ("drums", "lead", "bass")]
        backing = [p for p in backing if writer.leaders.get(p, p).role != "lead"]
        bars_played = {
            p: len({hit.step // self.meter.bar for hit in writer.first[p]}) for p in backing
        }
        backing.sort(
            key=lambda p: (
                -bars_played[p],
                p.role not in HARMONY_ROLES,
                writer.voices[p].polyphony < 3,
            )
        )
        singing = [p for p in players if writer.leaders.get(p, p).role == "lead"]
        earlier = sum(other.name == slot.name for other in self.slots[:index])
        later = sum(other.name == slot.name for other in self.slots[index + 1 :])
        if slot.kind == "intro" and len(self.slots) > 1 and len(singing) < len(players):
            entries |= dict.fromkeys(singing, bars)
            carried = bool(backing) and bars_played[backing[0]] == UNIT
            entries |= {p: bars if self.rng.random() < 0.5 else bars // 2 for p in backing[1:]}
            for player in (p for p in players if p.role in ("drums", "bass") and carried):
                entries[player] = bars // 2 * (self.rng.random() < 0.5)
        elif not earlier and not offset and (later or slot.bars >= 2 * UNIT):
            # The first time round holds something back for later.
            held = backing[2:] if slot.kind == "chorus" else backing[1 + len(backing) // 3 :]
            entries |= dict.fromkeys(held[-2:] + [p for p in singing if p.role != "lead"], bars)
        # A riff can carry eight bars by itself, if the tune gets its turn later.
        entries |= {p: 0 for p in players if exact and (p.spells or p.role == "bass")}
        riffs = [p for p in backing if not entries[p] and _is_riff(writer.first[p])]
        spare = slot.bars >= 2 * UNIT or slot.kind == "bridge"
        heard = any(other.kind == "chorus" for other in self.slots[:index])
        patient = heard or (self.starts[index] + bars) * self.bar_seconds <= _TUNE_SECONDS
        opening = not (self.brief.form or self.brief.instruments or offset or slot.kind == "chorus")
        if riffs and patient and opening and (spare or (later and not earlier)):
            entries |= dict.fromkeys(singing, bars)
        return entries

    def _add(self, take: Take, chords: list[Bar], energy: float) -> None:
        start = len(self.song.bars) * self.meter.bar
        for player, hits in take.items():
            self.song.runs.setdefault(player, []).append((start, energy, hits))
        self.song.bars += chords


def _is_riff(hits: list[Hit]) -> bool:
    """Whether eight bars move enough to hold the ear."""
    return len(hits) >= 3 * UNIT and len({hit.pitches for hit in hits}) >= 4


def _units(bars: int, kind: str) -> Iterator[tuple[int, list[int]]]:
    """The offset of each stretch of a slot, and which of the section's eight bars it plays.

    A short stretch still ends on the cadence; an ending repeats the section's last bars.
    """
    for offset in range(0, bars, UNIT):
        count = min(UNIT, bars - offset)
        if kind == "ending" or offset > 0:
            yield offset, list(range(UNIT - count, UNIT))
        else:
            yield offset, [*range(count - 1), (UNIT - 1) * (count > 1)]
