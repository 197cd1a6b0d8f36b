"""The figures of the chorale model's card.

    python benchmarks/quality/chorale.py [MODEL] [--split test] [--only loss|style|folk|hymns]

Loss and accuracy are a voice and sixteenth, from the graphs that `harmonize` runs. Style is
measured alike on Bach's settings and on the model's settings of the same sopranos (seed 1):

- complete chords: the share of beats with four voices whose pitch classes are exactly a triad or a
  seventh chord. A beat is the meter's own, dotted in 6/8, 9/8 and 12/8.
- stepwise: the share of changes of pitch in alto, tenor and bass that are of one or two semitones.
- passing notes: the share of those changes that fall off the beat and are reached and left by step
  in one direction.
- root position: the share of those beats whose chord is complete and has its root in the bass.
- chords a bar: how often the set of pitch classes changes, on the beat or off it.
- ranges: each added voice's 2nd and 98th percentile of pitch, over its notes.

The hymns of the split are measured the same way, beside their sopranos set in either style.

"Alone" is the network's likeliest symbol at each step, with no search and no rules.
"""

import argparse
import csv
import sys
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

import descant
from descant import formats
from descant.models import PRETRAINED
from descant.models.chorale.styles import STYLES
from descant.models.chorale.symbols import LOWEST, to_grid
from descant.score import Chord, Track
from descant.score.pitch_sets import pitch_set, pitch_sets
from descant.theory.voice_leading import KINDS
from descant.theory.voices import four_voices, moments, pitches_at

sys.path.insert(0, str(Path(__file__).parents[1]))
from harness import DATA

QUALITIES = ("", "m", "dim", "aug", "7", "m7", "maj7", "m7b5", "dim7")
COMPLETE = [pitch_set(Chord(root, kind).pitch_classes) for root in range(12) for kind in QUALITIES]
ROOTED = [pitch_set(Chord(0, kind).pitch_classes) for kind in QUALITIES]


def beats_of(score):
    beats = []
    for start, end in zip(score.barlines, score.barlines[1:], strict=False):
        row = score.meters.row_at(start)
        count, unit = score.meters.numerator[row], score.meters.denominator[row]
        length = 4 * score.ticks_per_quarter // unit * (3 if unit == 8 and count % 3 == 0 else 1)
        beats += range(start, end, length)
    return np.array(beats)


def usual_range(pitches):
    ends = np.percentile(pitches, (2, 98), method="nearest")
    return "-".join(f"{Chord(pitch % 12)}{pitch // 12 - 1}" for pitch in ends.tolist())


def style(scores):
    """Shares in percent, and faults in 100 bars."""
    tally, sung = Counter(), ([], [], [])
    for score in scores:
        lines, beats = [voice.line for voice in four_voices(score)], beats_of(score)
        chords = np.stack([pitches_at(line, beats) for line in lines], 1)
        chords = chords[(chords >= 0).all(1)]
        tally.update(beats=len(chords), complete=np.isin(pitch_sets(chords), COMPLETE).sum())
        tally.update(rooted=np.isin(pitch_sets(chords, chords[:, 3]), ROOTED).sum())
        sets = pitch_sets(moments(lines, score.ticks_per_quarter)[1])
        tally.update(chords=np.count_nonzero(np.diff(sets[sets > 0], prepend=0)))
        for line, pitches in zip(lines[1:], sung, strict=True):
            pitches += line.pitch.tolist()
            line = line.select(np.diff(line.pitch, prepend=-1) != 0)
            moves = np.diff(line.pitch)
            steps = np.abs(moves) <= 2
            through = steps[:-1] & steps[1:] & (moves[:-1] * moves[1:] > 0)
            passing = through & ~np.isin(line.start[1:-1], beats)
            tally.update(moves=len(moves), steps=steps.sum(), passing=passing.sum())
        tally.update([fault.kind for fault in descant.check(score)], bars=score.bars)
    shares = (
        f"complete {100 * tally['complete'] / tally['beats']:.1f}, "
        f"stepwise {100 * tally['steps'] / tally['moves']:.1f}, "
        f"passing {100 * tally['passing'] / tally['moves']:.1f}, "
        f"{tally['moves'] / tally['beats'] / 3:.2f} moves a voice and beat, "
        f"root position {100 * tally['rooted'] / tally['beats']:.1f}, "
        f"{tally['chords'] / tally['bars']:.2f} chords a bar, "
        f"ranges {' '.join(map(usual_range, sung))}"
    )
    faults = [f"{kind} {100 * tally[kind] / tally['bars']:.2f}" for kind in KINDS if tally[kind]]
    return f"{shares}\n    in 100 bars: {', '.join(faults) or 'no faults'}"


def harmonized(model, scores, **options):
    choirs = [descant.harmonize(score, track=1, model=model, seed=1, **options) for score in scores]
    pairs = zip(choirs, scores, strict=True)
    intact = sum(np.array_equal(new.tracks[0].notes, old.tracks[0].notes) for new, old in pairs)
    return f"{style(choirs)}\n    {intact} of {len(scores)} melodies intact"


def hymns_of(split):
    """The hymns of `split` that are in four parts, with a track for each voice."""
    with (DATA / "hymns" / "MANIFEST.csv").open(encoding="utf-8") as manifest:
        names = [row["file"] for row in csv.DictReader(manifest) if row["split"] == split]
    for name in names:
        score = descant.read(DATA / "hymns" / name)
        try:
            voices = four_voices(score)
        except descant.DescantError:
            continue
        yield score.replace(tracks=tuple(voice.line for voice in voices))


def alone(model, score):
    rows, given, line = to_grid(score) * [1, 0, 0, 0], np.array([1, 0, 0, 0]), np.array([0])
    state = model.predictor.begin(rows, given)
    for row in rows[:, None]:
        for voice in (1, 2, 3):
            row[0, voice] = model.predictor.log_probabilities(state, line, voice, row).argmax()
        state = model.predictor.advance(state, line, row, 1)
    step = score.ticks_per_quarter // 4
    tracks = [
        Track.of([(t * step, (t + 1) * step, s + LOWEST - 1, 80) for t, s in enumerate(line) if s])
        for line in rows.T
    ]
    named = (new.replace(name=old.name) for new, old in zip(tracks, score.tracks, strict=True))
    return score.replace(tracks=tuple(named))


def losses(model, scores, given):
    nats, right = [], []
    for score in scores:
        logs, symbols = model.predict(to_grid(score), soprano_given=given)
        nats.append(-np.take_along_axis(logs, symbols[..., None], 2).ravel())
        right.append((logs.argmax(2) == symbols).ravel())
    return f"loss {np.concatenate(nats).mean():.4f}, accuracy {np.concatenate(right).mean():.1%}"


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("model", nargs="?", default="chorale")
    parser.add_argument("--split", default="valid")
    parser.add_argument("--only", choices=("loss", "style", "folk", "hymns"))
    asked = parser.parse_args()
    warnings.simplefilter("ignore", descant.DescantWarning)
    model = descant.load(asked.model)
    path = DATA / "chorales" / "Jsb16thSeparated.json"
    bach = [p.score for p in formats.parse(path.read_bytes(), path.name) if p.split == asked.split]
    if asked.only in (None, "loss"):
        if not model.is_baseline:
            print("four voices:", losses(model, bach, given=False))
        print("soprano given:", losses(model, bach, given=True))
    if asked.only in (None, "style"):
        print("Bach:", style(bach))
        print("alone:", style([alone(model, score) for score in bach]))
        print("harmonize:", harmonized(model, bach))
    if asked.only in (None, "folk"):
        tunes = map(descant.read, sorted((DATA / "copyleft" / "folk_nottingham").glob("*.mid")))
        print("folk tunes:", harmonized(model, list(tunes)))
    if asked.only in (None, "hymns"):
        hymns = list(hymns_of(asked.split))
        print(f"{len(hymns)} hymns:", style(hymns))
        for name, each in STYLES.items():
            network = descant.load(PRETRAINED / each.model_file)
            print(f"--style {name}:", losses(network, hymns, given=False))
            print("   ", harmonized(network, hymns, style=name))


if __name__ == "__main__":
    main()
