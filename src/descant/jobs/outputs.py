"""Where the results of a job go."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from descant import files, formats
from descant.files import StrPath
from descant.formats.options import WriteOptions
from descant.options import options_of
from descant.score import Score

Paths = StrPath | Sequence[StrPath] | None


def numbered(path: StrPath, number: int, count: int) -> Path:
    """`song.mid` as `song-01.mid`, for result `number` of several."""
    path = Path(path)
    return path.with_stem(f"{path.stem}-{number:0{max(len(str(count)), 2)}}") if count > 1 else path


class Outputs:
    """A job's `output` argument, checked before the work starts.

    It takes the options of `write` out of `options`, and leaves the rest for the model. `inputs`
    may hold anything; the paths among them are never written over.
    """

    def __init__(
        self, output: Paths, options: dict[str, Any], *, count: int = 1, inputs: Iterable[Any] = ()
    ) -> None:
        paths = [output] if isinstance(output, str | os.PathLike) else list(output or ())
        names = [each.name for each in options_of(WriteOptions)]
        self.options = {name: options.pop(name) for name in names if name in options}
        formats.check_outputs(paths, **self.options)
        self.paths = [[numbered(path, n + 1, count) for path in paths] for n in range(count)]
        read = [path for path in inputs if isinstance(path, str | os.PathLike)]
        files.refuse_overwrite([path for group in self.paths for path in group], read)

    def write(self, score: Score, index: int = 0) -> list[Path]:
        """Write result `index` (from 0) in every format asked for."""
        return formats.write_each(score, self.paths[index], **self.options)


def as_score(
    song: Score | StrPath, piece: int | str | None = None, seed: int | None = None
) -> Score:
    """`song` itself, or the score in the file that it names."""
    return song if isinstance(song, Score) else formats.read(song, piece=piece, seed=seed)
