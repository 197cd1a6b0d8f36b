"""The state of one generation call: the model's data, the user's options and the random stream."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

import numpy as np

from descant.arranging.constraints import parse_range
from descant.errors import DescantError, warn
from descant.measures.copy_guard import CopyGuards
from descant.models.transformer.chord_symbols import chords_of, key_of
from descant.models.transformer.ensembles import Ensembles
from descant.models.transformer.features import PASSAGE, density_label
from descant.models.transformer.masks import SamplingSettings
from descant.models.transformer.note_insertion import with_notes
from descant.models.transformer.part_specs import PartSpec
from descant.models.transformer.quantized import QuantizedScore
from descant.models.transformer.sampler import NoteSampler
from descant.models.transformer.step_grid import QUARTER, StepGrid
from descant.options import TakeOptions
from descant.score import DRUMS, Ints, Key, Score, instrument_name, parse_key
from descant.score.pitch_sets import CHROMATIC, pitch_set
from descant.text import listing

_IN_KEY_SHARE = 0.015  # a pitch class with this share of a song's notes belongs to its key


@dataclass(frozen=True)
class GenerationContext:
    """What `compose`, `continue_`, `accompany` and `redo` need in order to write notes."""

    sampler: Callable[[SamplingSettings], NoteSampler]
    guards: CopyGuards
    ensembles: Ensembles
    progressions: Ints
    styles: Mapping[str, int]
    controls: TakeOptions
    rng: np.random.Generator
    can_rank: bool
    """Whether the regressions of `ranking` are meant for this network."""

    @property
    def key(self) -> Key | None:
        """The key that was asked for."""
        return None if self.controls.key is None else parse_key(self.controls.key)

    @property
    def style(self) -> int:
        """The number of the style that was asked for, or 0."""
        if self.controls.style is None:
            return 0
        numbers = {name.casefold(): number for name, number in self.styles.items()}
        if (name := self.controls.style.strip().casefold()) not in numbers:
            offered = f"Give {listing(self.styles, 'or')}." if numbers else "Leave out --style."
            raise DescantError(f'the model has no style "{self.controls.style}". {offered}')
        return numbers[name]

    def write(
        self,
        score: Score,
        grid: StepGrid,
        music: QuantizedScore,
        specs: Mapping[int, PartSpec],
        span: tuple[int, int],
        *,
        like: Score,
    ) -> Score:
        """`score` with notes by `specs` in the ticks of `span`, in the key of `like`."""
        controls = self.controls
        key = self.key or key_of(like)
        scale = pitch_set(self.key.scale) if self.key else _scale_in_use(like, key)
        start, end = grid.edges(span)
        if start >= end:
            raise DescantError("the span is too short to hold a note. Give a longer --span.")
        bar = int(np.median(np.diff(grid.lines)))
        if controls.density and controls.density > bar * 2 // 3:
            raise DescantError(
                f"--density is {controls.density:g}, and these bars hold {bar * 2 // 3} "
                "thirty-second notes. Give that many at most."
            )
        if all(spec.program == DRUMS for spec in specs.values()) and controls.range:
            raise DescantError("--range does not apply to drums. Leave it out.")
        specs = {n: self._with_controls(spec, scale, bar) for n, spec in specs.items()}
        chords = chords_of(score, grid) if len(score.chords) else music.chords
        if key:
            music = replace(music, modal_tones=tuple({*key.scale} - {*key.major_or_minor.scale}))
        # The network knows major and minor, so a mode is given as the key of the same signature.
        key = key and Key(key.sharps, key.minor)
        music = replace(music, key=key, style=self.style or music.style, chords=chords)
        settings = SamplingSettings(
            self.guards,
            scale,
            strict=controls.key is not None,
            typed_chords=controls.chords is not None,
            density=controls.density,
            temperature=controls.temperature,
            top_p=controls.top_p,
        )
        written = self.sampler(settings).fill(music, specs, start, end)
        return with_notes(score, grid, written, specs, span)

    def _with_controls(self, spec: PartSpec, scale: int, bar: int) -> PartSpec:
        """`spec` limited by the user's range, polyphony and density, with matching attributes."""
        controls, requested = self.controls, {}
        if controls.range is not None and spec.program != DRUMS:
            low, high = parse_range(controls.range)
            if not any(scale >> pitch % 12 & 1 for pitch in range(low, high + 1)):
                raise DescantError(f"--range {controls.range} has no note of the key. Widen it.")
            if high < spec.low or low > spec.high:
                warn(
                    f"--range {controls.range} lies outside that of the "
                    f"{instrument_name(spec.program)}. Name an instrument that has those notes."
                )
            # The instrument's own range still counts, where they share an octave.
            if min(high, spec.high) - max(low, spec.low) >= 12:
                low, high = max(low, spec.low), min(high, spec.high)
            spec = replace(spec, low=low, high=high)
            if not low + 4 <= 4 * spec.attributes.register - 2 <= high - 4:
                requested["register"] = min(1 + (low + high) // 8, PASSAGE["register"] - 1)
        if controls.polyphony is not None and controls.polyphony < spec.voices:
            spec = replace(spec, voices=controls.polyphony)
            requested["voices"] = min(
                spec.attributes.voices, (1, 3, 5, 6, 7)[min(spec.voices, 5) - 1]
            )
        if controls.density is not None:
            requested |= {"density": density_label(controls.density * QUARTER / bar), "cover": 3}
        return replace(spec, attributes=spec.attributes._replace(**requested), requested=requested)


def _scale_in_use(score: Score, key: Key | None) -> int:
    """The scale of `key`, together with the other pitch classes that `score` really uses.

    A degree that it only plays altered, as a Dorian song does its sixth, is left out.
    """
    if key is None:
        return CHROMATIC
    tones = score.all_notes(drums=False)[:, 2] % 12
    counts = np.bincount(tones, minlength=12)
    altered = {*np.flatnonzero(counts > _IN_KEY_SHARE * len(tones)).tolist()} - {*key.scale}
    kept = [n for n in key.scale if counts[n] or not altered & {(n - 1) % 12, (n + 1) % 12}]
    return pitch_set([*kept, *altered])
