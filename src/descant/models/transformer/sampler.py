"""The sampling loop: new notes for some parts, one event at a time, in chunks of a few bars."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from descant import progress
from descant.models.neural.runtime import Session
from descant.models.sampling import sample
from descant.models.transformer import features
from descant.models.transformer.context_window import build_window
from descant.models.transformer.decoder import Decoder
from descant.models.transformer.drafts import Draft, bass_variants, best_draft
from descant.models.transformer.examples import MOST_PARTS
from descant.models.transformer.feature_builder import EventRows, FeatureBuilder, PartSpan
from descant.models.transformer.features import CONTEXT, OPEN, WAIT, attributes_of
from descant.models.transformer.logit_biases import LogitBiases, swings
from descant.models.transformer.masks import Masks, SamplingSettings
from descant.models.transformer.part_specs import ORDER, ORDER_ON_CHORDS, PartSpec
from descant.models.transformer.quantized import LENGTHS, QuantizedScore
from descant.models.transformer.ranking import Target
from descant.models.transformer.repetition_cache import CacheReader
from descant.models.transformer.step_grid import QUARTER
from descant.score import DRUMS, Floats, Ints

_CHUNK_BARS = (8, 4, 2, 1)
_CHUNK_NOTES = 520
_CONTEXT_ROWS = CONTEXT - 96
_BARS_AFTER = 4
_CACHED_BARS = 64  # bars
_PARTS_AT_ONCE = 8  # parts; a larger ensemble is written in groups
# The network's candidates for a ranked part, each as a multiple of the user's temperature. Later
# passages mostly repeat the first, so that one gets more, and a draft.
_FIRST_SAMPLES, _LATER_SAMPLES = (0.7, 0.85, 1.0, 1.15), (0.95, 1.15)
_NO_NOTES = np.zeros((0, 4), np.int64)
_GAPS = np.arange(WAIT + 1)
_NO_HINTS = np.zeros((1, features.HINTS), np.int64)
_NO_CANDIDATES = np.full((1, len(features.CANDIDATES), 4), -1)


def gap_logits(onsets: Floats, steps_left: int) -> Floats:
    """Log probabilities of each gap, from the odds of an onset on each step. The last is none."""
    onsets = onsets[:steps_left]
    quiet = -np.logaddexp(0, onsets).cumsum()
    logs = np.full(WAIT + 1, -np.inf)
    logs[: len(onsets)], logs[WAIT] = onsets + quiet, quiet[-1]
    return logs


class NoteSampler:
    """Fills parts of a quantized score, which it changes in place."""

    def __init__(
        self,
        decoder: Decoder,
        after_pitch: Session,
        settings: SamplingSettings,
        rng: np.random.Generator,
    ) -> None:
        self.decoder, self.after_pitch, self.settings, self.rng = (
            decoder,
            after_pitch,
            settings,
            rng,
        )

    def fill(
        self, music: QuantizedScore, specs: Mapping[int, PartSpec], start: int, end: int
    ) -> dict[int, Ints]:
        """Write the parts of `specs` from step `start` up to `end`, and return the notes."""
        roles = ORDER_ON_CHORDS if music.chords_enforced and len(music.chords) else ORDER
        order = sorted(specs, key=lambda part: roles.index(specs[part].role))
        written = {part: [_NO_NOTES] for part in order}
        low = start
        while low < end:
            progress.report("Writing notes", low - start, end - start)
            high = min(self._chunk_end(music, specs, low), end)
            now = {n: p for n in order if (p := _playing(specs[n], music, low, high))}
            for at in range(0, len(now), _PARTS_AT_ONCE):
                targets = [
                    PartSpan(part, low, high) for part in list(now)[at : at + _PARTS_AT_ONCE]
                ]
                for part, notes in self._chunk(music, now, targets, (start, end)).items():
                    written[part].append(notes)
            low = high
        progress.report("Writing notes", 1, 1)
        return {part: np.concatenate(notes) for part, notes in written.items()}

    def _chunk_end(self, music: QuantizedScore, specs: Mapping[int, PartSpec], low: int) -> int:
        """Where to stop so that the bars before still fit into the network's context."""
        first = int(music.lines.searchsorted(low, side="right")) - 1
        for bars in _CHUNK_BARS:
            high = int(music.lines[min(first + bars, music.bars)])
            known = sorted(len(part.between(low, high)) for part in music.parts)[-MOST_PARTS:]
            if (
                sum(known) + _expected(list(specs.values())[:_PARTS_AT_ONCE], high - low)
                <= _CHUNK_NOTES
            ):
                break
        return high

    def _chunk(
        self,
        whole: QuantizedScore,
        specs: Mapping[int, PartSpec],
        targets: list[PartSpan],
        span: tuple[int, int],
    ) -> dict[int, Ints]:
        """Write `targets`, which share their steps, among the busiest other parts."""
        _, low, high = targets[0]
        chosen = [target.part for target in targets]
        reach = _BARS_AFTER * WAIT
        busy = {n: len(p.between(low - reach, high + reach)) for n, p in enumerate(whole.parts)}
        others = sorted((n for n in busy if busy[n] and n not in chosen), key=lambda n: -busy[n])
        music = replace(whole, parts=[whole.parts[n] for n in [*chosen, *others][:MOST_PARTS]])
        targets = [PartSpan(n, low, high) for n in range(len(chosen))]
        room = _CONTEXT_ROWS - _expected([specs[part] for part in chosen], high - low)
        cached_bars = _CACHED_BARS * all(specs[part].replaced is None for part in chosen)
        builder, unread = build_window(
            music, targets, room, _BARS_AFTER * (high == span[1]), cached_bars
        )
        self.decoder.length, written = 0, {}
        for target, part in zip(targets, chosen, strict=True):
            if unread:
                rows = EventRows._make(
                    column[-_CONTEXT_ROWS:] for column in EventRows.joined(unread)
                )
                self.decoder.read(**rows.read())
            spec, opening, unread = specs[part], low == span[0], []
            if spec.deviation is not None:
                goal = Target(music, target, spec.deviation)
                written[part] = self._best_passage(builder, target, spec, goal, opening)
            else:
                draft = spec.draft.between(low, high) if spec.draft else _NO_NOTES
                masks = Masks(builder, target, spec, self.settings, opening)
                reader = builder.cache_reader(target)
                written[part] = self._passage(self.decoder, builder, reader, target, masks, draft)
            whole.parts[part] = music.parts[target.part] = whole.parts[part].plus(written[part])
            if spec.deviation is not None:
                unread = [builder.encode(target, spec.attributes)]
            else:
                builder.add_context(target.part, written[part])
        return written

    def _best_passage(
        self,
        builder: FeatureBuilder,
        passage: PartSpan,
        spec: PartSpec,
        target: Target,
        opening: bool,
    ) -> Ints:
        """The best of a draft and of several samples. The network's state stays as it is."""
        if len(target.band.pitched) > 1:  # a lone tune says too little about its accompanists
            attributes = target.attributes(spec.attributes)._replace(**spec.requested)
            spec = replace(spec, attributes=attributes)
        is_first = not len(builder.music.parts[passage.part].between(0, passage.start))
        # A stored pattern nearly always beats the network's drums, so those get few samples.
        heats = _FIRST_SAMPLES if is_first and not target.drums else _LATER_SAMPLES
        trials = [(_NO_NOTES, heat) for heat in heats]
        if is_first and (notes := best_draft(spec, target, swings(builder), self.rng)) is not None:
            trials.append((notes, 1.0))
        candidates, events = [], builder.events
        for draft, heat in trials:
            settings = replace(self.settings, temperature=heat * self.settings.temperature)
            masks = Masks(builder, passage, spec, settings, opening)
            reader = builder.cache.trial_reader(passage.part, passage.start, target.drums)
            fork = self.decoder.fork()
            candidates.append(self._passage(fork, builder, reader, passage, masks, draft))
            builder.events = events
        if is_first and spec.role == "bass" and spec.voices == 1:
            candidates = [v for notes in candidates for v in bass_variants(notes, spec, target)]
        return min(candidates, key=target.cost)

    def _passage(
        self,
        decoder: Decoder,
        builder: FeatureBuilder,
        reader: CacheReader,
        passage: PartSpan,
        masks: Masks,
        draft_notes: Ints,
    ) -> Ints:
        """Draw the notes of one passage, an event at a time, following the draft while it lasts."""
        spec = masks.spec
        table = builder.static_rows(
            passage, spec.attributes, np.arange(*passage[1:]) - builder.origin
        )
        sets, drums = table.sets.tolist(), spec.program == DRUMS
        first = passage.start - builder.origin
        choices = Draft(draft_notes, masks) if len(draft_notes) else masks
        draw = partial(
            sample, rng=self.rng, temperature=masks.settings.temperature, top_p=masks.settings.top_p
        )
        biases = LogitBiases(builder, passage, spec)
        earlier = builder.neighbours(passage)[0]
        event, row, last = (earlier, 0, 0, OPEN), 0, 0
        notes: list[tuple[int, int, int, int]] = []
        while True:
            # After the last event comes one more step, which only puts it into the cache.
            done = row >= len(sets)
            now = slice(last, last + 1) if done else slice(row, row + 1)
            labels, clocks = table.labels[now], table.clocks[now].copy()
            labels[0, : len(features.EVENT)] = features.event_labels(
                event, earlier, sets[last], drums
            )
            clocks[0, 1], clocks[0, :, 2] = table.clocks[last, 0], builder.events
            builder.events += 1
            sounds = event[3] < WAIT and not done
            hints, candidates = _NO_HINTS, _NO_CANDIDATES
            if sounds:
                found, candidate_pitches = reader.look_up(
                    first + row, int(builder.places[first + row]), sets[row]
                )
                hints, candidates = np.array([found]), np.array([candidate_pitches])
            logits, rest = decoder.step(
                labels=labels,
                sets=table.sets[now],
                clocks=clocks,
                hints=hints,
                guessed=candidates[:, : features.PITCH_CANDIDATES, 0],
            )
            if done:
                return np.array(notes, np.int64).reshape(-1, 4)

            step = masks.start + row
            earlier = pitch = event[0]
            if sounds:
                bias = biases.pitches(step, candidates[0, :, 0])
                pitch = draw(logits[0] + bias, allowed=choices.pitches(step))
                masks.record(step, pitch)
                biases.record(step, pitch)
                candidates = np.array([reader.with_pitch(pitch)])
            velocities, onsets, lengths = self.after_pitch(
                rest=rest,
                pitch=np.array([pitch]),
                cues=table.cues[now],
                guesses=candidates,
                gap=_GAPS,
            )
            gap_log_probabilities = gap_logits(onsets[0] + biases.onsets(step), masks.end - step)
            gap = draw(gap_log_probabilities, allowed=choices.gaps(step))
            length = velocity = 0
            if sounds:
                length = draw(lengths[gap] + biases.lengths, allowed=choices.lengths(step, pitch))
                velocity = draw(velocities[0])
                reader.update(pitch, length, velocity, gap)
                masks.record_length(step, int(LENGTHS[length]))
                notes.append((step, pitch, length, velocity))
            event, last, row = (pitch, length, velocity, gap), row, row + gap


def _playing(spec: PartSpec, music: QuantizedScore, low: int, high: int) -> PartSpec | None:
    """`spec` with the attributes of the notes to be rewritten here, or None where it rested."""
    if spec.replaced is None:
        return spec
    notes = spec.replaced.between(low, high)
    lines = np.unique(music.lines.clip(low, high))
    attributes = attributes_of(notes, lines)._replace(**spec.requested)
    return replace(spec, attributes=attributes) if len(notes) else None


def _expected(specs: Sequence[PartSpec], steps: int) -> int:
    """About how many notes `specs` will write in so many steps."""
    rates = (
        2 ** (((p.attributes.density or 9) - 8) / 2)
        * max(1, 0.6 * (p.attributes.voices or min(p.voices, 4)))
        for p in specs
    )
    return int(sum(rates) * steps / QUARTER)
