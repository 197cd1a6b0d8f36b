"""Training of the critic: a style classifier, two quality classifiers, and a PCA of the sound."""

from collections import Counter
from typing import Any

import numpy as np

from descant import progress
from descant.errors import DescantError
from descant.models.critic.examples import AIMLESS, FAULTS, IN_FULL, ON_PIANO, REAL, Examples
from descant.models.critic.network import Array, Ensemble, learn, softmax
from descant.models.critic.options import TrainOptions
from descant.models.critic.quality import Quality
from descant.score import Floats, Ints
from descant.text import listing

CLASSICAL = "classical"
_DIMENSIONS = 12
_CORRUPTED_WEIGHT = 0.15  # in learning style: there are six corrupted copies to a real piece
_USUAL = (0.5, 99.5)  # percentiles


def fit_all(
    examples: list[Examples], options: TrainOptions
) -> tuple[dict[str, Any], dict[str, Array]]:
    """The settings and the arrays of a critic."""
    rng = np.random.default_rng(options.seed)
    examples = [each for each in examples if not each.held_out]
    real = [each for each in examples if each.kinds[0] == REAL]
    if len(real) < 2:
        raise DescantError(f"a critic needs two pieces or more, and has {len(real)}. Give more.")
    styles = sorted({each.style for each in real if each.style})
    if len(styles) < 2:
        styles = []
        progress.note("the critic learns quality alone: for style, give two subfolders or more")
    toward = _toward(options.toward, styles)

    kinds, sound, notes = _rows(examples)
    steps = int(np.clip(len(kinds) // 2, 200, 2000))
    style = np.array([styles.index(e.style) if e.style in styles else -1 for e in examples])
    style = style.repeat([len(each.kinds) for each in examples])
    arrays = _principal_components(
        np.array([each.sound[each.kinds == REAL].mean(axis=0) for each in real])
    )
    judged = kinds <= AIMLESS
    for done, (name, rows) in enumerate([("ear", sound), ("both", np.hstack([sound, notes]))]):
        progress.report("Learning", done, 3)
        arrays |= _quality(rows[judged], kinds[judged], rng, steps).arrays(name)
    if styles:
        # A corrupted piece keeps its style, and counts a little. Each end counts the same.
        known, high = style >= 0, np.isin(styles, toward)[style]
        weights = np.where(np.isin(kinds, (REAL, ON_PIANO, IN_FULL)), 1, _CORRUPTED_WEIGHT)[known]
        weights /= np.bincount(style[known], weights)[style[known]] ** 0.5
        weights /= np.bincount(high[known], weights)[high[known].astype(np.int64)]
        network = learn(sound[known], style[known], weights, len(styles), rng, steps=steps)
        arrays |= network.arrays("style")
    progress.report("Learning", 3, 3)
    landmarks = [(each.name, each.style) for each in real]
    return {"styles": styles, "toward": toward, "landmarks": landmarks}, arrays


def figures(
    examples: list[Examples], settings: dict[str, Any], arrays: dict[str, Array]
) -> dict[str, float]:
    """On one passage of each held-out piece: the right end of `style`, and wins over faults."""
    held_out = [each for each in examples if each.held_out and each.kinds[0] == REAL]
    quality, styles = Quality.of(arrays, "both"), settings["styles"]
    right, tried = Counter[str](), Counter[str]()
    for each in held_out:
        odds = quality.log_odds(np.hstack([each.sound, each.notes]))
        outcomes = [
            (f"beats_{FAULTS[kind - 1].replace(' ', '_')}", odds[0] > odds[row])
            for row, kind in enumerate(each.kinds.tolist())
            if REAL < kind < AIMLESS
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


def _rows(examples: list[Examples]) -> list[Array]:
    names = ("kinds", "sound", "notes")
    return [np.concatenate([getattr(each, name) for each in examples]) for name in names]


def _quality(rows: Floats, kinds: Ints, rng: np.random.Generator, steps: int) -> Quality:
    """Real music gets as much weight as all faults together."""
    weights = np.where(kinds == REAL, len(set(kinds)) - 1, 1) / np.bincount(kinds)[kinds]
    network = learn(rows, kinds, weights, len(FAULTS) + 1, rng, steps=steps)
    usual = np.percentile(rows[kinds == REAL], _USUAL, axis=0)
    # The range of a few pieces is narrower than that of their kind.
    margin = np.array([[-3], [3]]) * network.spread / (kinds == REAL).sum() ** 0.5
    return Quality(network, usual + margin)


def _principal_components(sounds: Floats) -> dict[str, Array]:
    """The principal components, scaled so that two real pieces lie about 1.4 apart."""
    centre, spread = sounds.mean(axis=0), sounds.std(axis=0) + 0.01
    axes = np.linalg.svd((sounds - centre) / spread)[2][:_DIMENSIONS].T / spread[:, None]
    axes /= np.linalg.norm((sounds - centre) @ axes) / len(sounds) ** 0.5 + 0.01
    places = (sounds - centre) @ axes
    return {"map.centre": centre, "map.axes": axes, "map.landmarks": places[:, :2]}
