"""Training of the critic: classifiers of style, soundness and realism, and a PCA of the sound."""

from collections import Counter
from typing import Any

import numpy as np

from descant import progress
from descant.errors import DescantError
from descant.models.critic.examples import AIMLESS, CLEAN, FAULTS, IN_FULL, ON_PIANO, Examples
from descant.models.critic.network import Array, Ensemble, learn, softmax
from descant.models.critic.options import TrainOptions
from descant.models.critic.quality import Quality, Soundness, without_timing
from descant.score import Floats, Ints
from descant.text import listing

CLASSICAL = "classical"
_DIMENSIONS = 12
_CORRUPTED_WEIGHT = 0.15  # in learning style: there are six corrupted copies to a real piece
_CLEAN_WEIGHT = 2  # against all faults together: calling a clean piece faulty is the worse error
_USUAL = (0.1, 99.9)  # percentiles


def fit_all(
    examples: list[Examples], options: TrainOptions
) -> tuple[dict[str, Any], dict[str, Array]]:
    """The settings and the arrays of a critic."""
    rng = np.random.default_rng(options.seed)
    examples = [each for each in examples if not each.held_out]
    heard = [each for each in examples if len(each.sound)]
    real = [each for each in heard if each.source == "real"]
    if len(real) < 2:
        raise DescantError(f"a critic needs two pieces or more, and has {len(real)}. Give more.")
    styles = sorted({each.style for each in real if each.style})
    if len(styles) < 2:
        styles = []
        progress.note("the critic learns quality alone: for style, give two subfolders or more")
    toward = _toward(options.toward, styles)

    mapped = [each for each in real if each.style or not styles]
    arrays = _principal_components(
        np.array([each.sound[each.kinds == CLEAN].mean(axis=0) for each in mapped])
    )
    lines = [each for each in examples if each.is_line]
    ensembles = [each for each in heard if not each.is_line]
    tasks = {
        "ear": (heard, ["sound"]),
        "both": (ensembles if _count_real(ensembles) >= 2 else heard, ["sound", "notes"]),
    }
    if _count_real(lines) >= 2:
        tasks["line"] = (lines, ["notes"])
    for name, (chosen, features) in progress.tracked(tasks.items(), "Learning", len(tasks)):
        kinds, *rows = _rows(chosen, "kinds", *features)
        judged = kinds <= AIMLESS
        arrays |= _soundness(np.hstack(rows)[judged], kinds[judged], rng).arrays(name)
    if styles:
        arrays |= _style(mapped, styles, toward, rng).arrays("style")
    if rivals := _with_rivals(examples):
        arrays |= _realism(rivals, rng).arrays("realism")
    landmarks = [(each.name, each.style) for each in mapped]
    return {"styles": styles, "toward": toward, "landmarks": landmarks}, arrays


def figures(
    examples: list[Examples], settings: dict[str, Any], arrays: dict[str, Array]
) -> dict[str, float]:
    """On one passage of each held-out piece: the right end of `style`, and wins over faults."""
    held_out = [e for e in examples if e.held_out and e.source == "real" and len(e.sound)]
    quality, styles = Quality.of(arrays), settings["styles"]
    right, tried = Counter[str](), Counter[str]()
    for each in held_out:
        scores = [
            quality(sound[None], notes, is_line=each.is_line)
            for sound, notes in zip(each.sound, each.notes, strict=True)
        ]
        outcomes = [
            (f"beats_{FAULTS[kind - 1].replace(' ', '_')}", scores[0] > scores[row])
            for row, kind in enumerate(each.kinds.tolist())
            if CLEAN < kind < AIMLESS
        ]
        if each.style in styles:
            probabilities = softmax(Ensemble.of(arrays, "style")(each.sound[:1]))[0]
            is_high = probabilities @ np.isin(styles, settings["toward"]) > 0.5
            outcomes.append(("style_accuracy", is_high == (each.style in settings["toward"])))
        tried.update(name for name, _ in outcomes)
        right.update(name for name, outcome in outcomes if outcome)
    return {name: round(right[name] / count, 3) for name, count in tried.items()}


def _toward(asked: str | None, styles: list[str]) -> list[str]:
    known = {style.casefold(): style for style in styles}
    if asked is None:
        return [known[CLASSICAL]] if CLASSICAL in known else styles[-1:]
    names = list(dict.fromkeys(filter(None, (n.strip().casefold() for n in asked.split(",")))))
    if not names or not set(names) < known.keys():
        offered = f"some, but not all, of {listing(styles)}" if styles else "a subfolder a style"
        raise DescantError(f'--toward is "{asked}". Give {offered}.')
    return [known[name] for name in names]


def _count_real(examples: list[Examples]) -> int:
    return sum(each.source == "real" for each in examples)


def _rows(examples: list[Examples], *names: str) -> list[Array]:
    return [np.concatenate([getattr(each, name) for each in examples]) for name in names]


def _by_row(examples: list[Examples], values: list[int]) -> Ints:
    """A value for each of `examples`, repeated for each of its rows."""
    return np.repeat(values, [len(each.kinds) for each in examples])


def _steps(rows: int) -> int:
    return int(np.clip(rows // 2, 200, 2000))


def _soundness(rows: Floats, kinds: Ints, rng: np.random.Generator) -> Soundness:
    clean = kinds == CLEAN
    weights = np.where(clean, _CLEAN_WEIGHT * (len(set(kinds)) - 1), 1) / np.bincount(kinds)[kinds]
    network = learn(rows, kinds, weights, len(FAULTS) + 1, rng, steps=_steps(len(rows)))
    usual = np.percentile(rows[clean], _USUAL, axis=0)
    # The range of a few pieces is narrower than that of their kind.
    margin = np.array([[-3], [3]]) * network.spread / clean.sum() ** 0.5
    return Soundness(network, usual + margin)


def _style(
    real: list[Examples], styles: list[str], toward: list[str], rng: np.random.Generator
) -> Ensemble:
    """A corrupted piece keeps its style, and counts a little. Each end counts the same."""
    kinds, sound = _rows(real, "kinds", "sound")
    style = _by_row(real, [styles.index(str(each.style)) for each in real])
    high = np.isin(styles, toward)[style].astype(np.int64)
    weights = np.where(np.isin(kinds, (CLEAN, ON_PIANO, IN_FULL)), 1, _CORRUPTED_WEIGHT)
    weights /= np.bincount(style, weights)[style] ** 0.5
    weights /= np.bincount(high, weights)[high]
    return learn(sound, style, weights, len(styles), rng, steps=_steps(len(sound)))


def _with_rivals(examples: list[Examples]) -> list[list[Examples]]:
    """For each style that has both, its real pieces and their generated rivals."""
    ensembles = [e for e in examples if e.source in ("real", "rival") and not e.is_line]
    styles = sorted({str(each.style) for each in ensembles if each.source == "rival"})
    groups = [[e for e in ensembles if str(e.style).casefold() == style] for style in styles]
    return [group for group in groups if _count_real(group)]


def _realism(styles: list[list[Examples]], rng: np.random.Generator) -> Ensemble:
    """Within each style both sides count the same, so that the style itself tells nothing.

    A corrupted copy is as real as its original, or else any fault would pass for a human touch.
    """
    rows, labels, weights = [], [], []
    for examples in styles:
        kinds, notes = _rows(examples, "kinds", "notes")
        judged = kinds < AIMLESS
        is_rival = _by_row(examples, [each.source == "rival" for each in examples])[judged]
        group = 2 * is_rival + (kinds[judged] == CLEAN)
        rows.append(without_timing(notes[judged]))
        labels.append(is_rival.astype(np.int64))
        weights.append(_count_real(examples) ** 0.5 / np.bincount(group)[group])
    features, classes, shares = np.vstack(rows), np.hstack(labels), np.hstack(weights)
    return learn(features, classes, shares, 2, rng, steps=_steps(len(features) // 2), noise=1)


def _principal_components(sounds: Floats) -> dict[str, Array]:
    """The principal components, scaled so that two real pieces lie about 1.4 apart."""
    centre, spread = sounds.mean(axis=0), sounds.std(axis=0) + 0.01
    axes = np.linalg.svd((sounds - centre) / spread)[2][:_DIMENSIONS].T / spread[:, None]
    axes /= np.linalg.norm((sounds - centre) @ axes) / len(sounds) ** 0.5 + 0.01
    places = (sounds - centre) @ axes
    return {"map.centre": centre, "map.axes": axes, "map.landmarks": places[:, :2]}
