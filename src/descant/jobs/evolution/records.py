"""The records of an evolution: its songs, the specs that they are made from, and the report."""

from dataclasses import dataclass, field
from typing import Any

from descant.midi import decode_midi
from descant.score import Score

FORMAT_VERSION = 1
_REPORTED = (
    "number", "generation", "origin", "parents", "detail", "fitness", "quality", "style",
    "nearest_style", "written_style", "seconds", "position", "file", "audio",
)  # fmt: skip


@dataclass
class Song:
    """A song that was judged."""

    number: int
    """From 1, in the order of creation."""
    generation: int
    origin: str
    """"given", "fresh", "swap", "rewrite" or "join"."""
    parents: list[int]
    """The first gave its key, tempo and opening."""
    detail: str
    fitness: float
    quality: float
    style: float
    nearest_style: str | None
    seconds: float
    place: list[float]
    """The critic's embedding of its sound."""
    midi: bytes = field(repr=False)
    written_style: str = ""
    """The style that its score names, such as "Jazz"."""
    file: str | None = None
    """Its MIDI file, from the output folder; `audio` is there for the best songs alone."""
    audio: str | None = None

    @property
    def score(self) -> Score:
        """The music."""
        return decode_midi(self.midi, f"song {self.number}")

    @property
    def position(self) -> list[float]:
        """Its coordinates on the map: the first two of the embedding."""
        return self.place[:2]


@dataclass(frozen=True)
class SongSpec:
    """A song to be made."""

    number: int
    generation: int
    origin: str
    parents: tuple[Song, ...] = ()
    given: tuple[str, bytes] | None = None
    """The name and the MIDI of a user's song."""
    turn: int = 0
    """Which of the tracks that the parents can trade is taken, modulo their number."""
    guarded: bool = True
    """Whether a moved track must keep from copying training music. A user's own may."""


@dataclass
class Evolution:
    """The result of `evolve`."""

    seed: int
    best: list[Song]
    """The fittest first, no two of one family or style while there are others."""
    songs: list[Song]
    generations: list[dict[str, Any]]
    """For each: the numbers of its `members`, how many were `kept` from the one before, and its
    `best` and `median` fitness."""
    real: list[dict[str, Any]]
    """The critic's real pieces on the map: `name`, `style` and `position`."""

    def __repr__(self) -> str:
        return f"<Evolution of {len(self.songs)} songs: best fitness {self.best[0].fitness:.3f}>"

    @property
    def given(self) -> list[Song]:
        """The user's own songs, the fittest first."""
        own = [song for song in self.songs if song.origin == "given"]
        return sorted(own, key=lambda song: -song.fitness)

    def ancestry(self, song: Song) -> str:
        """How `song` and each of its bred or given ancestors came about, in one line."""
        line = {song.number}
        for each in reversed(self.songs):
            line.update(each.parents if each.number in line else ())
        told = [self.songs[number - 1] for number in sorted(line, reverse=True)]
        return "; ".join(
            f"{each.number} is {each.detail}"
            for each in told
            if each is song or each.origin != "fresh"
        )

    def report(self) -> dict[str, Any]:
        """All of it as plain values, as in `evolution.json`."""
        return {
            "format_version": FORMAT_VERSION,
            "seed": self.seed,
            "best": [song.number for song in self.best],
            "ancestry": [self.ancestry(song) for song in self.best],
            "generations": self.generations,
            "songs": [
                {name: _defined(getattr(song, name)) for name in _REPORTED} for song in self.songs
            ],
            "real": self.real,
        }


def _defined(value: Any) -> Any:
    return value if value == value else None  # JSON has no NaN
