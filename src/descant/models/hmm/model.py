"""The hidden Markov model's class: training, Viterbi decoding, `compose` and `describe`."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from descant.errors import DescantError
from descant.models.base import Generator, Likelihood
from descant.models.chain.viterbi import Path, Viterbi
from descant.models.hmm import harmony, rendering
from descant.models.hmm.composing import PhraseComposer
from descant.models.hmm.counts import Counts
from descant.models.hmm.elements import QUARTER
from descant.models.hmm.options import Options, TrainOptions
from descant.models.hmm.pattern import TYPES, parse_pattern
from descant.models.model_file import Content
from descant.score import Key, Meters, Piece, Score, Tempos, parse_key, parse_meter
from descant.score.pitch_sets import pitch_set

DEFAULT_BARS = 16
_LAST_RESORT = 1e-12  # the weight of Viterbi's back-off, so small that it is used only if it must
_FASTEST = 4.5  # elements a second, on average, where no tempo is given


class HiddenMarkovModel(Generator):
    """Its states are the rests, notes and chords of the training pieces. Each emits its type."""

    kind = "hmm"
    Options = Options
    TrainOptions = TrainOptions

    def __init__(self, content: Content) -> None:
        super().__init__(content)
        self.counts = Counts.of(content)
        """The vocabulary (`states`), the `start` probabilities and the `transitions`."""

    @classmethod
    def fit(cls, pieces: Iterable[Piece], options: Any) -> Self:
        from descant.models.hmm import estimation

        held_out: list[Score] = []

        def training() -> Iterable[Score]:
            for piece in pieces:
                if piece.split == "valid":
                    held_out.append(piece.score)
                else:
                    yield piece.score

        model = cls(estimation.learn(training(), one_key=options.one_key).content(cls.kind))
        results = [model.likelihood(score) for score in held_out]
        if elements := sum(result.count for result in results):
            nats = sum(result.nats for result in results)
            model.content.figures = {"validation_loss": round(nats / elements, 3)}
        return model

    def likelihood(self, score: Score) -> Likelihood:
        from descant.models.hmm import estimation

        return estimation.likelihood(self.counts, score)

    def viterbi(self, pattern: str, key: Key | None = None) -> Path:
        """The likeliest path of states that emits `pattern`, within the scale of `key` if given.

        Where the training data has no such path, a step may go to any state, by its frequency.
        """
        counts, observed = self.counts, parse_pattern(pattern)
        symbols = counts.states.types
        if key:
            scale = pitch_set([*key.scale, *harmony.scale_under(key, harmony.DOMINANT)])
            symbols = np.where(counts.states.classes & ~scale, len(TYPES), symbols)
        for backoff in (0, _LAST_RESORT):
            decoder = Viterbi(
                counts.transitions, counts.start, symbols, counts.frequencies, backoff
            )
            if path := decoder.decode(observed):
                return path
        raise DescantError("the model has no states in that key. Leave out --key.")

    def compose(self, options: Any, rng: np.random.Generator) -> Score:
        _check_together(options)
        counts = self.counts
        meter = parse_meter(options.meter or "4/4")
        wanted = parse_key(options.key) if options.key is not None else None
        tempo = counts.tempo
        if options.decode == "viterbi":
            own = Key(counts.sharps, mode=(wanted or counts.home).mode)
            path = self.viterbi(options.pattern, wanted and own)
            track, end_tick = rendering.as_learned(counts.states[path.states])
        else:
            mode = (wanted or Key(0, rng.random() < counts.minor_share)).mode
            own = Key(counts.sharps, mode=mode)
            composer = PhraseComposer(counts, own, meter, options.temperature, rng)
            if options.pattern is None:
                events = composer.phrases(options.bars or DEFAULT_BARS)
            else:
                events = composer.follow(parse_pattern(options.pattern))
            track, end_tick = rendering.perform(counts.states, events, hold=options.pattern is None)
            quarters = end_tick / rendering.TICKS / QUARTER
            tempo = round(min(tempo, 60 * _FASTEST * quarters / len(events)))
        key = wanted or own
        return Score(
            (track.replace(pitch=track.pitch + (key.tonic - own.tonic + 6) % 12 - 6),),
            tempos=Tempos.of((0, options.tempo or tempo)),
            meters=Meters.of((0, *meter)),
            end_tick=end_tick,
        ).with_key(key)

    def describe(self, top: int = 10) -> dict[str, Any]:
        counts = self.counts
        states, occurrences = counts.states, counts.occurrences
        seen = occurrences > 0
        return super().describe(top) | {
            "key": str(counts.home),
            "states": int(seen.sum()),
            "transitions": len(counts.transitions.targets),
            "types": [
                {
                    "type": name,
                    "count": int(occurrences[states.types == kind].sum()),
                    "states": int((seen & (states.types == kind)).sum()),
                    "seen_once": int((occurrences[states.types == kind] == 1).sum()),
                }
                for kind, name in enumerate(TYPES)
            ],
            "most_frequent": [
                {
                    "element": states.name(state, counts.home),
                    "count": int(occurrences[state]),
                    "type": TYPES[states.types[state]],
                }
                for state in range(min(top, int(seen.sum())))
            ],
        }


def _check_together(options: Options) -> None:
    if options.pattern is not None and options.bars is not None:
        raise DescantError("--pattern and --bars both set the length. Give one of them.")
    if options.decode == "viterbi" and options.pattern is None:
        raise DescantError("--decode viterbi needs a pattern to decode. Add --pattern obs1.")
    if options.decode == "viterbi" and options.temperature != 1:
        raise DescantError("--decode viterbi draws nothing at random. Leave out --temperature.")
