"""The band model: how it is trained, and how it is asked for a song."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from descant.arranging.catalog import load_style, style_names, style_outline
from descant.arranging.style import Style
from descant.arranging.style_text import parse_style
from descant.errors import DescantError, warn
from descant.models.band import options
from descant.models.band.corpora import Corpora
from descant.models.band.free import write_free
from descant.models.band.harmony.sampler import ChordSampler
from descant.models.band.harmony.suggestions import likeliest_next
from descant.models.band.melody.counts import TuneEvents
from descant.models.band.request import Request, read_request
from descant.models.band.song import write_sheet, write_song
from descant.models.base import Generator, Likelihood
from descant.models.model_file import Content
from descant.options import build, resolve_seed
from descant.score import DRUMS, Chord, Key, Piece, Score, instrument_name
from descant.text import listing
from descant.theory import has_grid

_UNNAMED_STYLE = "general"
_STYLE_STRIDE = 7  # from one seed's style to the next, so that neighbours in the alphabet part
# The styles that a mood takes turns through, unless one is given: an epic bossa is nobody's wish.
_MOOD_STYLES = {
    "calm": ("ambient", "ballad", "bossa", "classical", "folk", "lofi"),
    "happy": ("chiptune", "country", "dance", "folk", "funk", "game", "pop", "reggae", "waltz"),
    "sad": ("ambient", "ballad", "cinematic", "classical", "lofi"),
    "tense": ("chiptune", "cinematic", "dance", "game", "rock"),
    "epic": ("cinematic", "game", "rock"),
    "mysterious": ("ambient", "cinematic", "game", "lofi"),
}


class BandModel(Generator):
    """Writes whole songs for up to eight instruments."""

    kind = "band"
    Options = options.Options
    TrainOptions = options.TrainOptions

    def __init__(self, content: Content) -> None:
        super().__init__(content)
        settings, arrays = content.settings, content.arrays
        if "layout" in settings:
            content.check_version("layout", options.LAYOUT)
        else:
            settings, arrays = _migrated(content)
        self.corpora = Corpora(settings, arrays)
        self.guard = self.corpora.guard
        learned = self.corpora.learned_styles
        self._own_styles = {
            name: f"style.{n}" for n, name in enumerate(learned) if f"style.{n}" in arrays
        }
        self.styles = list(self._own_styles) or style_names()
        """Those that a song has unasked: the model's own, or else those that Descant ships."""
        self._parsed: dict[str, Style] = {}

    @classmethod
    def fit(cls, pieces: Iterable[Piece], options: Any) -> Self:
        from descant.models.band.training import Trainer

        trainer, held_out, loose = Trainer(), [], []
        for piece in pieces:
            if not piece.score.note_count:
                continue
            if not (steady := has_grid(piece.score)):
                loose.append(piece.name or "a score")
            try:
                song = _on_grid(piece.score, steady)
                if piece.split == "valid":
                    held_out += _tune_events(song)
                else:
                    trainer.add_song(piece.style or _UNNAMED_STYLE, song)
            except DescantError as error:
                warn(f"skipped {piece.name}: {error}")
        model = cls(Content(cls.kind, *trainer.content()))
        if loose:
            warn(
                f"no beat grid in {listing(loose[:3])}"
                + f" and {len(loose) - 3} more" * (len(loose) > 3)
                + ": the beat was guessed from the playing, so rhythm and bars are learned loosely."
            )
        if (figure := model._likelihood(held_out)).count:
            model.content.figures["validation_loss"] = round(figure.loss, 3)
        return model

    def compose(self, options: Any, rng: np.random.Generator) -> Score:
        request = read_request(options)
        if options.free:
            name = None if options.style is None else self.style(options.style).name
            return write_free(request, name, self.corpora, rng)
        return write_song(request, self.style_for(request, rng), self.corpora, rng)

    def lead_sheet(self, *, seed: int | None = None, **given: Any) -> Score:
        """The melody, chords and sections that `generate` arranges for this seed and options."""
        request = read_request(build(self.Options, given, "the band model"))
        rng = np.random.default_rng(resolve_seed(seed))
        return write_sheet(request, self.style_for(request, rng), self.corpora, rng)[0]

    def next_chords(
        self, before: Sequence[Chord], key: Key, style: str = "pop", count: int = 4
    ) -> list[Chord]:
        """The likeliest changes after the chords `before` of a section in `key` and `style`."""
        song, rng = self.style(style).song, np.random.default_rng(0)
        corpus = song.harmony or self.style("pop").song.harmony  # a blues has a fixed form instead
        counts = self.corpora.harmony(corpus[:1], key.minor, rng)
        sampler = ChordSampler(counts, key.mode, song, lambda _: True, 1.0, rng)
        on_c = [chord.transposed(-key.tonic) for chord in before]
        return [chord.transposed(key.tonic) for chord in likeliest_next(sampler, on_c, count)]

    def style(self, name: str) -> Style:
        """The model's own style of that name, or else one that Descant ships, or a style file."""
        own = next(
            (each for each in self._own_styles if each.casefold() == name.strip().casefold()), None
        )
        if own is None:
            return load_style(name, also=self._own_styles)
        if own not in self._parsed:
            style = parse_style(self.corpora.arrays[self._own_styles[own]].tobytes().decode(), own)
            song = replace(style.song, harmony=(own,), tunes=(own,), forms=(own,))
            self._parsed[own] = replace(style, song=song)
        return self._parsed[own]

    def style_for(self, request: Request, rng: np.random.Generator) -> Style:
        """The style asked for, or one that suits `request`. Successive seeds take turns."""
        if request.options.style is not None:
            return self.style(request.options.style)
        names = self.styles if self._own_styles else _suiting(request)
        seed = getattr(rng.bit_generator.seed_seq, "entropy", None)
        turn = seed if isinstance(seed, int) else int(rng.integers(len(names)))
        stride = _STYLE_STRIDE if len(names) % _STYLE_STRIDE else 1
        return self.style(names[turn * stride % len(names)])

    def likelihood(self, score: Score) -> Likelihood:
        """Nats a note for the rhythm and intervals of the lead, under the tunes nearest to it.

        The chains are those that write a new bar, given its chords, density and register.
        """
        return self._likelihood(
            _tune_events(_on_grid(score, has_grid(score))) if score.note_count else []
        )

    def _likelihood(self, songs: list[TuneEvents]) -> Likelihood:
        corpora = [self.corpora.tunes_at(n) for n in range(len(self.corpora.tune_names))]
        nats = 0.0
        for song in (TuneEvents.joined([events]) for events in songs):
            # A mixture, since a song draws one corpus for all its tunes.
            each = np.array([counts.negative_log_likelihood(song) for counts in corpora])
            nats += float(np.log(len(each)) - np.logaddexp.reduce(-each))
        return Likelihood(nats, sum(len(song.pitch) for song in songs), "note")

    def describe(self, top: int = 10) -> dict[str, Any]:
        outlines = map(self.style if self._own_styles else style_outline, self.styles)
        styles = [
            {
                "style": style.name,
                "tempo": "{:g}-{:g}".format(*style.tempo),
                "meters": " ".join(map(str, style.meters)),
                "about": style.about,
            }
            for style in outlines
        ]
        songs = self.corpora.bands[-1, :DRUMS]
        instruments = [
            {"instrument": instrument_name(program), "songs": int(songs[program])}
            for program in np.argsort(-songs, kind="stable")[:top].tolist()
            if songs[program]
        ]
        counts = {
            "harmony": self.corpora.harmony_names,
            "tunes": self.corpora.tune_names,
            "forms": list(self.corpora.form_counts),
        }
        corpora = [{"counts": kind, "corpora": ", ".join(names)} for kind, names in counts.items()]
        return super().describe(top) | {
            "styles": styles,
            "corpora": corpora,
            "instruments": instruments,
        }


def _suiting(request: Request) -> list[str]:
    """The shipped styles that suit the given meter, tempo, key and mood, if any do."""
    names, tempo = style_names(), request.options.tempo
    if request.meter:
        names = [name for name in names if request.meter in style_outline(name).meters] or names
    elif request.chords:  # whose beats the user most likely counted in four
        names = [name for name in names if style_outline(name).meters[0].numerator == 4]
    if tempo:
        ranges = {name: style_outline(name).tempo for name in names}
        names = [
            n for n, (low, high) in ranges.items() if 0.85 * low <= tempo <= 1.15 * high
        ] or names
    if request.key or request.options.avoid:
        # Blue notes and chromatic approaches come only to those who ask for such a style.
        needs_sevenths = request.chords and any(chord.seventh for chord in request.chords.chords)
        names = [
            name for name in names if needs_sevenths or not style_outline(name).chromatic
        ] or names
    if mood := request.options.mood:
        names = [name for name in names if name in _MOOD_STYLES[mood]] or names
    return names


def _on_grid(score: Score, steady: bool) -> Score:
    from descant.theory.pulse import follow_pulse

    return score if steady else follow_pulse(score)


def _tune_events(song: Score) -> list[TuneEvents]:
    """The events of the tune of `song`, if it has one."""
    from descant.models.band.analysis import Analysis

    analysis = Analysis(song)
    windows = analysis.is_pitched and (analysis.windows() or analysis.windows(any_line=True))
    return [TuneEvents.of(windows)] if windows else []


def _migrated(content: Content) -> tuple[dict[str, Any], Mapping[str, NDArray[Any]]]:
    """The settings and arrays for a model file of 0.2.0, learned from its passages."""
    from descant.models.band.migration import stored_pieces
    from descant.models.band.training import Trainer

    trainer = Trainer()
    for piece in stored_pieces([str(name) for name in content.settings["styles"]], content.arrays):
        trainer.add_song(str(piece.style), piece.score)
    settings, arrays = trainer.content()
    return settings, arrays | {"guard": content.arrays["guard"]}  # which knows the whole songs
