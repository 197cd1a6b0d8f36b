"""Fit the regressions by which the transformer ranks added parts, on the train split of band/.

    python training/fit_part_ranker.py ../shared/data

It also collects the patterns of drums and bass that serve as drafts. Run it again for a new
pretrained network. The ridge penalty is chosen on the valid split. It takes under a minute.
"""

import sys
from collections import Counter, defaultdict
from dataclasses import replace
from functools import reduce
from itertools import pairwise
from pathlib import Path

import numpy as np

import descant
from descant import corpus
from descant.models.transformer.part_statistics import Surroundings
from descant.models.transformer.quantized import in_order, quantize_score
from descant.models.transformer.ranking import PATTERN_BARS, RANKED_AS, WEIGHTS, Regression
from descant.models.transformer.step_grid import QUARTER, StepGrid
from descant.score import DRUMS
from descant.score.general_midi import CLOSED_HI_HAT, KICK, KICKS, KIT_RANGE, PEDAL_HI_HAT

WINDOWS = 6  # of a song, so that long songs do not outweigh short ones
FEWEST_NOTES = 6
USUAL_SHARE = 0.8  # of the songs, whose deviations are kept; the rest have oddities
PATTERNS = 2  # of a song
PATTERN_STEPS = PATTERN_BARS * 4 * QUARTER
LEAST_ON_ROOT = 0.4  # of a bass pattern's notes; one with fewer follows something else than roots
PENALTIES = (100, 300, 1000, 3000)


def examples(score):
    """Role, predictors and statistics of each role's busiest part, in windows of 4 and 8 bars."""
    music = quantize_score(score, StepGrid(score))
    if music.free or music.bars < 8:
        return
    by_size = sorted(range(len(music.parts)), key=lambda n: len(music.parts[n].notes))
    busiest = {music.parts[n].role: n for n in by_size}
    firsts = np.unique(np.linspace(0, music.bars // 8 - 1, WINDOWS).round().astype(int)) * 8
    for number, first in enumerate(firsts):
        start, end = music.lines[[first, first + (8, 4)[number % 2]]].tolist()
        for role, index in busiest.items():
            part = music.parts[index]
            notes = part.between(start, end)
            if len(notes) < FEWEST_NOTES or (role == "drums") != (part.program == DRUMS):
                continue
            # A song that is given a bass or drums has none.
            rivals = [p for p in music.parts if p.role == role in ("bass", "drums")]
            others = [p for p in music.parts if all(p is not each for each in [part, *rivals])]
            band = Surroundings(replace(music, parts=[part, *others]), 0, start, end)
            if band.pitched:
                statistics = band.statistics(notes, drums=role == "drums")
                yield RANKED_AS[role], band.predictors(), statistics


def straight_pairs(music, part):
    """Each pair of straight 4/4 bars of `part`: its first step, and its notes from step 0."""
    lines = [] if music.free else music.lines[int(music.pickup) :: PATTERN_BARS].tolist()
    for start, end in pairwise(lines):
        notes = part.between(start, end) - (start, 0, 0, 0)
        is_straight = not (notes[:, 0] % (QUARTER // 4)).any()
        if end - start == PATTERN_STEPS and is_straight and len(notes):
            yield start, notes


def drum_patterns(music):
    if kits := [part for part in music.parts if part.program == DRUMS]:
        for _, notes in straight_pairs(music, reduce(lambda a, b: a.plus(b.notes), kits)):
            on_kit = (notes[:, 1] >= KIT_RANGE[0]) & (notes[:, 1] <= KIT_RANGE[1])
            if len(notes) >= FEWEST_NOTES and len(np.unique(notes[:, 1])) > 1 and on_kit.all():
                yield for_one_drummer(notes)


def for_one_drummer(notes):
    """`notes` with one kick drum, and with a stick for a hi-hat pedal that is too fast to tread."""
    pitches = notes[:, 1]
    pitches[np.isin(pitches, KICKS)] = KICK
    if (np.diff(notes[pitches == PEDAL_HI_HAT, 0]) < QUARTER).any():
        pitches[pitches == PEDAL_HI_HAT] = CLOSED_HI_HAT
    return in_order(notes)


def bass_patterns(music):
    """The bass's single lines that mostly keep to the band's roots, counted from those."""
    basses = [part for part in music.parts if part.role == "bass"]
    others = [part for part in music.parts if part.role != "bass"]
    if bass := max(basses, key=lambda part: len(part.notes), default=None):
        for start, notes in straight_pairs(music, bass):
            band = Surroundings(
                replace(music, parts=[bass, *others]), 0, start, start + PATTERN_STEPS
            )
            notes[:, 1] -= band.roots(notes[:, 1].min())[notes[:, 0]]
            on_root = (notes[:, 1] % 12 == 0).mean() >= LEAST_ON_ROOT
            if band.pitched and on_root and np.diff(notes[:, 0]).all():
                yield notes


def commonest(patterns):
    """The commonest of a song's `patterns`, of those that it plays more than once."""
    patterns = list(patterns)
    keys = [notes[:, :2].tobytes() for notes in patterns]
    found = dict(zip(keys, patterns, strict=True))
    return [found[key] for key, times in Counter(keys).most_common(PATTERNS) if times > 1]


def ridge(predictors, statistics, songs, penalty):
    known = ~np.isnan(predictors)
    centre = np.nansum(predictors, 0) / known.sum(0).clip(1)
    centred, intercept = np.nan_to_num(predictors - centre), statistics.mean(0)
    scale = np.sqrt((centred**2).sum(0) / known.sum(0).clip(1)).clip(0.02)
    scaled = centred / scale
    gram = scaled.T @ scaled + penalty * np.eye(len(scale))
    slopes = np.linalg.solve(gram, scaled.T @ (statistics - intercept)) / scale[:, None]
    residuals = statistics - centred @ slopes - intercept
    errors = np.abs(residuals).mean(0)
    deviations = np.array([residuals[songs == song].mean(0) for song in np.unique(songs)])
    usual = np.argsort(np.abs(deviations / errors).max(1))[: int(USUAL_SHARE * len(deviations))]
    return Regression(centre, slopes, intercept, errors, deviations[usual])


def main(data):
    found, patterns = defaultdict(list), defaultdict(list)
    pieces = corpus.read_pieces(data / "band", splits=data / "MANIFEST.csv")
    for song, piece in enumerate(pieces):
        if piece.split == "train":
            music = quantize_score(piece.score, StepGrid(piece.score))
            patterns["drums"] += commonest(drum_patterns(music))
            patterns["bass"] += commonest(bass_patterns(music))
        if piece.split != "test":
            for role, *example in examples(piece.score):
                found[role, piece.split].append((*example, song))
    arrays = {"network": descant.load("transformer").content.checksum}
    for role, notes in patterns.items():
        print(len(notes), "patterns of", role)
        arrays[f"{role}.patterns"] = np.concatenate(notes).astype(np.int8)
        arrays[f"{role}.pattern_ends"] = np.cumsum([*map(len, notes)])
    for role in sorted(set(RANKED_AS.values())):
        train, valid = (
            [np.array(column) for column in zip(*found[role, split], strict=True)]
            for split in ("train", "valid")
        )
        by_mean = np.abs(train[1].mean(0) - valid[1]).mean(0)
        fits = [ridge(*train, penalty) for penalty in PENALTIES]
        misses = [(np.abs(fit.predict(valid[0]) - valid[1]) / by_mean).mean() for fit in fits]
        print(f"{role}: {len(train[0])} windows, valid error over the mean's", np.round(misses, 3))
        best = fits[np.argmin(misses)]._asdict()
        arrays |= {f"{role}.{name}": array.astype(np.float32) for name, array in best.items()}
    np.savez_compressed(WEIGHTS, **arrays)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
