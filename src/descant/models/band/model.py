"""The band model: what it learns, and how it is asked for a song."""

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np

from descant.errors import DescantError, warn
from descant.measures.copy_guard import CopyGuard, guarded_runs
from descant.models.band import melody, options
from descant.models.band.brief import read_brief
from descant.models.band.free import write_free
from descant.models.band.library import Library, tables
from descant.models.band.manner import Manners, measure
from descant.models.band.song import write_song
from descant.models.band.study import Study, study
from descant.models.base import Generator, Likelihood
from descant.models.chain.backoff import Chain, contexts, history
from descant.models.model_file import Content
from descant.score import DRUMS, Ints, Piece, Score, instrument_name
from descant.text import listing
from descant.theory import ROLES, has_grid
from descant.theory.pulse import follow_pulse

_UNNAMED_STYLE = "general"
_LONGEST_GAP = 96


class BandModel(Generator):
    """Writes whole songs for up to eight instruments."""

    kind = "band"
    Options = options.Options
    TrainOptions = options.TrainOptions

    def __init__(self, content: Content) -> None:
        super().__init__(content)
        self.styles = [str(style) for style in content.settings["styles"]]
        self.library = Library(content.arrays)
        self.manners = Manners(self.library, content.arrays["traits"])
        self.guard = CopyGuard(content.arrays["guard"])

    @classmethod
    def fit(cls, pieces: Iterable[Piece], options: Any) -> Self:
        studies, held_out, labels, runs, loose = [], [], [], [], []
        for piece in pieces:
            if not piece.score.note_count:
                continue
            if not (steady := has_grid(piece.score)):
                loose.append(piece.name or "a score")
            try:
                learned = _study(piece.score, steady)
            except DescantError as error:
                warn(f"skipped {piece.name}: {error}")
                continue
            if piece.split == "valid":
                held_out.append(learned)
            else:
                studies.append(learned)
                labels.append(piece.style or _UNNAMED_STYLE)
                runs.append(guarded_runs(piece.score))
        if not any(each.passages["role"].any() for each in studies):
            raise DescantError(
                "the band model needs pitched notes to learn from, and found none. "
                "Add songs with more than drums."
            )
        if loose:
            warn(
                f"no beat grid in {listing(loose[:3])}"
                + f" and {len(loose) - 3} more" * (len(loose) > 3)
                + ": the beat was guessed from the playing, so rhythm and bars are learned loosely."
            )
        styles = sorted(set(labels))
        arrays = tables(studies, [styles.index(label) for label in labels])
        arrays |= {"traits": measure(Library(arrays)), "guard": CopyGuard.of(runs).bits}
        model = cls(Content(cls.kind, {"styles": styles}, arrays))
        if held_out and (figure := model._likelihood(held_out)).count:
            model.content.figures["validation_loss"] = round(figure.loss, 3)
        return model

    def compose(self, options: Any, rng: np.random.Generator) -> Score:
        brief = read_brief(options, self.styles)
        if options.free:
            return write_free(self.library, self.guard, brief, rng)
        return write_song(self.manners, self.guard, brief, rng)

    def likelihood(self, score: Score) -> Likelihood:
        """Nats for the interval and timing of each pitched onset in the main sections."""
        return self._likelihood([_study(score, has_grid(score))] if score.note_count else [])

    def _likelihood(self, studies: list[Study]) -> Likelihood:
        if not studies:
            return Likelihood(0, 0, "onset")
        events = _events(Library(tables(studies, [0] * len(studies))))
        nats = [
            chain.negative_log_likelihood(*event).sum()
            for chain, event in zip(self._chains, events, strict=True)
        ]
        return Likelihood(float(sum(nats)), len(events[0][1]), "onset")

    @cached_property
    def _chains(self) -> list[Chain]:
        """The chains over intervals and over gaps, counted on all that was learned."""
        sizes = (melody.SYMBOLS, _LONGEST_GAP + 1)
        return [
            Chain.count(*event, size, smoothing=4)
            for event, size in zip(_events(self.library), sizes, strict=True)
        ]

    def describe(self, top: int = 10) -> dict[str, Any]:
        songs, passages = self.library.songs, self.library.passages
        styles = []
        for index, name in enumerate(self.styles):
            own = songs.style == index
            styles.append(
                {
                    "style": name,
                    "songs": int(own.sum()),
                    "tempo": round(float(np.median(songs.tempo[own]))),
                    "minor": round(float(songs.minor[own].mean()), 2),
                }
            )
        counts = self.library.role_counts
        played = Counter(passages.program[passages.program < DRUMS].tolist())
        instruments = [
            {
                "instrument": instrument_name(program),
                "passages": n,
                "role": ROLES[counts[program].argmax()],
            }
            for program, n in played.most_common(top)
        ]
        return super().describe(top) | {"styles": styles, "instruments": instruments}


def _study(score: Score, steady: bool) -> Study:
    return study(score if steady else follow_pulse(score))


def _events(library: Library) -> list[tuple[list[Any], Ints]]:
    """The contexts and symbols of every pitched onset's interval, and of its gap to the next."""
    passages = (library.passages.role > 0).nonzero()[0]
    keys, moves, _ = melody.intervals(library, passages)
    onsets = library.onsets(passages)
    passage, gap = passages[onsets.owner], onsets.gap.clip(0, _LONGEST_GAP)
    place = [onsets.step % library.passages.bar[passage], library.passages.role[passage]]
    timing = contexts([], place, *([history(gap, back, onsets.position)] for back in (1, 2, 3)))
    follows = onsets.position > 0
    return [(keys, moves), ([timing[0], *(key[follows] for key in timing[1:])], gap[follows])]
