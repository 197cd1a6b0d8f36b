"""What goes into a job, and where its results go."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from descant import files, formats, progress
from descant.errors import DescantError
from descant.files import StrPath
from descant.formats.options import WriteOptions
from descant.options import Count, Resume, checked, options_of, resolve_seed
from descant.score import Score

Paths = StrPath | Sequence[StrPath] | None
S = TypeVar("S", bound=Score)


def as_paths(output: Paths) -> list[Path]:
    """`output` as a list, whether it is none, one or several."""
    return list(map(Path, [output] if isinstance(output, str | os.PathLike) else output or ()))


def numbered(path: Path, number: int, count: int) -> Path:
    """`song.mid` as `song-01.mid`, for result `number` of several."""
    return path.with_stem(f"{path.stem}-{number:0{max(len(str(count)), 2)}}") if count > 1 else path


class Outputs:
    """A job's `output`, `count` and `resume`, checked before the work starts.

    It takes the options of `write` out of `options`, and leaves the rest for the model. One that
    is among the model's `own` too, such as `tuning`, stays, and also goes to a format that heeds
    it. `inputs` may hold anything; the paths among them are never written over.
    """

    def __init__(
        self,
        output: Paths,
        options: dict[str, Any],
        *,
        count: int | None = None,
        resume: bool = False,
        inputs: Iterable[Any] = (),
        own: Collection[str] = (),
    ) -> None:
        paths, self.count = as_paths(output), checked("count", Count, count)
        self.resume, total = checked("resume", Resume, resume), self.count or 1
        if resume and not (count and paths):
            raise DescantError("--resume makes the files that are missing. Give --count and -o.")
        heeded = formats.heeded_by(paths, options.get("view"))
        self.options = {
            name: options[name] if name in own else options.pop(name)
            for name in (each.name for each in options_of(WriteOptions))
            if name in options and (name in heeded or name not in own)
        }
        formats.check_outputs(paths, **self.options)
        self.paths = [[numbered(path, n + 1, total) for path in paths] for n in range(total)]
        self.files = [path for group in self.paths for path in group]
        files.check_outputs(self.files, inputs)

    def write(self, score: Score, index: int = 0) -> list[Path]:
        """Write result `index` (from 0) in every format; on resuming, in the missing ones."""
        paths, options = self.paths[index], self.options
        if self.resume:
            paths = [path for path in paths if not path.is_file()]
            heeded = formats.heeded_by(paths, options.get("view"))
            options = {name: value for name, value in options.items() if name in heeded}
        return formats.write_each(score, paths, **options)

    def series(self, make: Callable[[int], S], seed: int, task: str) -> S | list[S]:
        """Write each result as soon as `make` has made it from its seed, which counts up.

        Returns those that were made, or without a count the only one.
        """
        due = [
            index
            for index, paths in enumerate(self.paths)
            if not (self.resume and all(path.is_file() for path in paths))
        ]
        if done := len(self.paths) - len(due):
            progress.note(f"{done} of {len(self.paths)} are there already")
        results: list[S] = []
        try:
            for index in progress.tracked(due, task, len(due)):
                score = make(seed + index)
                if self.resume and (there := [p for p in self.paths[index] if p.is_file()]):
                    progress.note(
                        f"{there[0]} stays; its other formats are made with --seed {seed}"
                    )
                self.write(score, index)
                results.append(score)
        except BaseException:
            if self.files and (done := done + len(results)):
                progress.note(
                    f"{done} of {len(self.paths)} are written. "
                    f"For the rest, repeat the command with --seed {seed} --resume"
                )
            raise
        return results if self.count else results[0]


def as_score(
    song: Score | StrPath, piece: int | str | None = None, seed: int | None = None
) -> Score:
    """`song` itself, or the score in the file that it names. A random piece's seed is told."""
    if isinstance(song, Score):
        return song
    drawn = str(piece).strip().lower() == "random"
    return formats.read(song, piece=piece, seed=resolve_seed(seed) if drawn else None)


@contextmanager
def about(song: Score | StrPath) -> Iterator[None]:
    """Have the errors of the block name the file of `song`, if it has one."""
    try:
        yield
    except DescantError as error:
        raise error if isinstance(song, Score) else DescantError(f"{song}: {error}") from None
