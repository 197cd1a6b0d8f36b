"""Measures of any files, by themselves or beside a reference collection."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from descant import corpus, files, models, progress
from descant.corpus.executor import mapped
from descant.corpus.lists import SplitName
from descant.corpus.reading import Skips
from descant.corpus.source import Source
from descant.corpus.sources import Inputs, Lists
from descant.errors import DescantError, warn
from descant.files import StrPath
from descant.formats import sound
from descant.jobs.outputs import Paths
from descant.measures.originality import Lines, lines_of, longest_copies
from descant.measures.overlap import overlap
from descant.measures.pitch_rhythm import pitch_measures, rhythm_measures
from descant.measures.windows import song_measures
from descant.models.base import Generator, Model
from descant.options import checked
from descant.plots.distributions import draw_distributions
from descant.plots.figure import SUFFIXES
from descant.score import Score
from descant.text import listing

AUDIO = tuple(sound.ENCODINGS)


@dataclass
class _Result:
    file: str
    measures: dict[str, float]
    verdict: dict[str, Any]
    lines: Lines | None = None


def evaluate(
    inputs: Inputs,
    *,
    against: Inputs | None = None,
    model: StrPath | Model | None = None,
    output: Paths = None,
    splits: Lists = None,
    split: str | None = None,
    jobs: int | None = None,
) -> dict[str, Any]:
    """Measure every piece of `inputs`, or those of one `split`.

    The result has `files`, a flat dict for each piece, and `summary`, a row for each measure.
    `against` adds that collection's figures, the overlap with them and each piece's longest
    copied run. `model` adds a generator's likelihood or a critic's scores; a critic also takes
    audio files. `output` names pictures of the distributions.
    """
    split, pictures = checked("split", SplitName, split), corpus.as_list(output)
    for path in pictures:
        if os.path.splitext(path)[1].lower() not in SUFFIXES:
            raise DescantError(
                f"cannot draw to {path}. End it in {listing(SUFFIXES, 'or')}, or print --json."
            )
    judge = None if model is None else models.load(model)
    hears = judge is not None and not isinstance(judge, Generator)
    with corpus.gathered(inputs, splits=splits, also=AUDIO if hears else ()) as sources:
        files.check_outputs(pictures, [source.path for source in sources])
        wanted = [s for s in sources if not split or s.labels.get("split", split) == split]
        # A model stays in this process, and uses the cores itself.
        results = list(_results(wanted, judge, split, 1 if judge else jobs))
    if not results:
        raise DescantError(f"no piece is of the {split} split. Give --splits a list that has one.")
    reference: list[_Result] = []
    if corpus.as_list(against):
        with corpus.gathered(corpus.as_list(against)) as sources:
            reference = list(_results(sources, None, None, jobs))

    copies = _originality(results, reference) if reference else [{} for _ in results]
    rows = [
        {"file": result.file} | result.measures | copy | result.verdict
        for result, copy in zip(results, copies, strict=True)
    ]
    names = dict.fromkeys(name for result in results for name in result.measures)
    names |= dict.fromkeys(["copied_notes"] if reference else [])
    names |= {n: None for r in results for n, v in r.verdict.items() if isinstance(v, float)}
    ours = _columns(rows, [name for name in names if name != "nats"])
    theirs = _columns([result.measures for result in reference], list(ours))
    report: dict[str, Any] = {"files": rows, "summary": _summary(ours, theirs, bool(reference))}
    if reference:
        report["reference_pieces"] = len(reference)
    if isinstance(judge, Generator):
        report["likelihood"] = _likelihood(results)
    for path in pictures:
        draw_distributions({"Input": ours, "Reference": theirs}, path)
        progress.wrote(path)
    return report


def measures_of(score: Score) -> dict[str, float]:
    """Every measure of one score."""
    size = {"bars": score.bars, "notes": score.note_count}
    return size | song_measures(score) | pitch_measures(score) | rhythm_measures(score)


def _results(
    sources: Sequence[Source], judge: Any, split: str | None, jobs: int | None
) -> Iterator[_Result]:
    skips = Skips(len(sources))
    outcomes = mapped(partial(_measure, judge=judge, split=split), sources, jobs=jobs, batch=16)
    for outcome in progress.tracked(outcomes, "Measuring", len(sources)):
        if isinstance(outcome, str):
            skips.add(outcome)
        else:
            yield from outcome


def _measure(source: Source, judge: Any, split: str | None) -> list[_Result] | str:
    """The results for the pieces of one file, or why there are none."""
    try:
        if source.shown.lower().endswith(AUDIO) and not (source.fault or source.piece):
            if judge is None or isinstance(judge, Generator):
                return f"{source.shown} is audio, which only a critic takes. Add --model critic."
            return [_Result(source.shown, {}, judge.judge_audio(source.path))]
        pieces = [piece for piece in corpus.pieces_of(source) if split in (None, piece.split)]
    except DescantError as error:
        return str(error)
    results = []
    for piece in pieces:
        file, score = source.shown + piece.name.removeprefix(source.name), piece.score
        try:
            results.append(_Result(file, measures_of(score), {}, lines_of(score)))
        except DescantError as error:
            return f"cannot measure {file}: {error}"
        try:
            results[-1].verdict = _verdict(judge, score)
        except DescantError as error:
            warn(f"the {judge.kind} model cannot judge {file}: {error}")
    return results


def _verdict(judge: Any, score: Score) -> dict[str, Any]:
    if isinstance(judge, Generator):
        found = judge.likelihood(score)
        return {"loss": found.loss, "nats": found.nats, "count": found.count, "unit": found.unit}
    return {} if judge is None else dict(judge.judge(score))


def _likelihood(results: list[_Result]) -> dict[str, Any]:
    """The loss over all pieces together, in which a long piece weighs more than a short one."""
    verdicts = [result.verdict for result in results if result.verdict]
    if not verdicts:
        raise DescantError("the model can judge none of these pieces. Give another --model.")
    count = sum(verdict["count"] for verdict in verdicts)
    loss = sum(verdict["nats"] for verdict in verdicts) / count if count else math.nan
    return {"loss": loss, "count": count, "unit": verdicts[0]["unit"]}


def _originality(results: list[_Result], reference: list[_Result]) -> list[dict[str, Any]]:
    ours, theirs = (
        [lines_of(Score()) if each.lines is None else each.lines for each in side]
        for side in (results, reference)
    )
    return [
        {
            "copied_notes": copy.notes if copy else None if result.lines is None else 0,
            "copied_track": copy and copy.track,
            "copied_bar": copy and copy.bar,
            "source": copy and reference[copy.source].file,
            "source_track": copy and copy.source_track,
            "source_bar": copy and copy.source_bar,
        }
        for result, copy in zip(results, longest_copies(ours, theirs), strict=True)
    ]


def _columns(rows: list[dict[str, Any]], names: list[str]) -> dict[str, np.ndarray]:
    """The defined values of each measure."""
    columns = {name: np.array([row.get(name) for row in rows], np.float64) for name in names}
    return {name: column[np.isfinite(column)] for name, column in columns.items()}


def _summary(
    ours: dict[str, np.ndarray], theirs: dict[str, np.ndarray], compared: bool
) -> list[dict[str, Any]]:
    def spread(values: np.ndarray, prefix: str = "") -> dict[str, float]:
        points = np.percentile(values if len(values) else [math.nan], [50, 10, 90]).tolist()
        return {prefix + n: p for n, p in zip(("median", "p10", "p90"), points, strict=True)}

    rows = [{"measure": name} | spread(values) for name, values in ours.items()]
    for row, name in zip(rows, ours, strict=True) if compared else ():
        row |= spread(theirs[name], "reference_") | {"overlap": overlap(ours[name], theirs[name])}
    return rows
