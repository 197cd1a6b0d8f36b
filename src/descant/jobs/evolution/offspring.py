"""A child of one song or two, by the operators that suit them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from descant.arranging.catalog import load_style
from descant.arranging.moods import with_mood
from descant.arranging.style import Style
from descant.errors import DescantError
from descant.jobs.evolution import crossover, rearranging
from descant.jobs.evolution.records import SongSpec
from descant.models.base import Generator
from descant.models.critic.corruptions import in_parts
from descant.options import options_of
from descant.score import Score
from descant.text import listing
from descant.theory import find_key, has_grid
from descant.theory.pulse import follow_pulse
from descant.theory.texture import is_line

_DONOR_BARS = 32  # enough for a verse and a chorus to take a rewritten part from


@dataclass(frozen=True)
class Child:
    """A song and how it came about, which may not be what its spec asked for."""

    origin: str
    detail: str
    score: Score


@dataclass(frozen=True)
class Breeder:
    """Makes the child of `spec`. `controls` are the options of fresh songs."""

    spec: SongSpec
    generator: Generator
    controls: dict[str, Any]
    rng: np.random.Generator

    def child(self) -> Child | None:
        """The child, or None if its parents have nothing to trade."""
        host, *others = (parent.score for parent in self.spec.parents)
        child: Child | None
        if style := self._arranged_style(host):
            child = self._rearranged(host, others, style)
        else:
            host = with_beat_grid(host)
            child = self._crossed(host, [*map(with_beat_grid, others)])
        guard = getattr(self.generator, "guard", None)
        if child is None or guard is None or not self.spec.guarded:
            return child
        # What was the host's stays whole, since a user's own song may be training music.
        own, resolution = [*host.tracks, *tradable(host).tracks], child.score.ticks_per_quarter
        tracks = [
            track if track in own else crossover.without_copies(track, guard, resolution)
            for track in child.score.tracks
        ]
        return Child(child.origin, child.detail, child.score.replace(tracks=tracks))

    def _arranged_style(self, host: Score) -> Style | None:
        if not rearranging.is_arranged(host):
            return None
        name = style_named(self.generator, host.style)
        if name is None:
            return None
        style = getattr(self.generator, "style", load_style)(name)
        return with_mood(style, self.controls.get("mood"), self.controls.get("energy"))

    def _rearranged(self, host: Score, others: list[Score], style: Style) -> Child:
        ours, theirs = self.spec.parents[0].number, self.spec.parents[-1].number
        others = [s for s in others if rearranging.is_arranged(s) and s.style == host.style]
        band = rearranging.band_of(host)
        groups = rearranging.part_groups(band)
        # A rewrite takes each group of parts in turn, and then a section.
        is_sections_turn = self.spec.turn % (len(groups) + 1) == len(groups)
        wants_section = self.spec.origin == "join" or (not others and is_sections_turn)
        if wants_section and "bars" not in self.controls:
            donor = others[0] if others else self._donor(host, host.style)
            steady = "tempo" in self.controls
            if made := rearranging.with_section_of(host, donor, style, self.rng, steady=steady):
                if others:
                    return Child("join", f"{ours} with the {made[0]} of {theirs}", made[1])
                return Child("rewrite", f"{ours} with its {made[0]} rewritten", made[1])
        group = groups[self.spec.turn % len(groups)]
        players = rearranging.traded(band, group, others[0]) if others else band
        child = rearranging.with_new_parts(host, players, group, style, self.rng)
        labels = listing(child.tracks[index + 1].label for index in group)
        if players != band:
            return Child("swap", f"{ours} with the {labels} of {theirs}", child)
        return Child("rewrite", f"{ours} with its {labels} rewritten", child)

    def _crossed(self, host: Score, others: list[Score]) -> Child | None:
        ours, theirs = self.spec.parents[0].number, self.spec.parents[-1].number
        if self.spec.origin == "join":
            return Child("join", f"{ours} joined to {theirs}", crossover.joined(host, others[0]))
        host, style = tradable(host), self.spec.parents[0].nearest_style
        bars = min(max(host.bars, 1), _DONOR_BARS)
        donor = tradable(others[0] if others else self._donor(host, style, bars))
        if not (pairs := crossover.matching_tracks(host, donor)):
            return None
        seat, index = pairs[self.spec.turn % len(pairs)]
        track = crossover.swapped_track(host, seat, donor, index, own_instrument=bool(others))
        child = host.replace(tracks=[*host.tracks[:seat], track, *host.tracks[seat + 1 :]])
        if others:
            return Child("swap", f"{ours} with the {donor.tracks[index].label} of {theirs}", child)
        return Child("rewrite", f"{ours} with its {host.tracks[seat].label} rewritten", child)

    def _donor(self, host: Score, style: str | None, bars: int | None = None) -> Score:
        """A new song with as much in common with `host` as the model can be asked for."""
        key = host.key if rearranging.is_arranged(host) else None
        matching = {
            "bars": bars,
            "key": str(key or find_key(host)),
            "tempo": host.tempo,
            "meter": str(host.meter_at(host.end_tick // 2)),
            "style": style_named(self.generator, style),
        }
        known = {each.name for each in options_of(self.generator.Options)}
        options = {name: value for name, value in matching.items() if name in known and value}
        seed = int(self.rng.integers(10**9))
        try:
            return self.generator.generate(seed=seed, **options | self.controls)
        except (
            DescantError
        ):  # a user's song can have a tempo or meter that the model does not write
            return self.generator.generate(seed=seed, **self.controls)


def style_named(generator: Generator, name: str | None) -> str | None:
    """The model's style of that name, in any case, if it has one."""
    styles = {str(style).casefold(): style for style in getattr(generator, "styles", ())}
    return styles.get((name or "").strip().casefold())


def tradable(score: Score) -> Score:
    """The parts that `score` can trade. A single line stays whole: halves would have holes."""
    playing = [track for track in score.tracks if len(track)]
    return score.replace(tracks=playing) if any(map(is_line, playing)) else in_parts(score)


def with_beat_grid(score: Score) -> Score:
    """`score` with bars that mean something, which a free performance lacks."""
    return score if len(score.swing) or has_grid(score) else follow_pulse(score)
