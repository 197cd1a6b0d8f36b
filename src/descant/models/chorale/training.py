"""Training of the chorale networks: batches, augmentation and ONNX export."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from descant.errors import DescantError
from descant.measures.fingerprint import Hashes
from descant.models.chorale.feedforward import Feedforward
from descant.models.chorale.options import TrainOptions
from descant.models.chorale.pitch_usage import UsageFeatures, pitch_usage
from descant.models.chorale.recurrent import Recurrent, matches
from descant.models.chorale.symbols import (
    AHEAD,
    DECAYS,
    GUARDS,
    LAGS,
    REST,
    STEPS_A_BEAT,
    SYMBOLS,
    USAGE_DECAYS,
    VERSION,
    WINDOW,
)
from descant.models.model_file import Content
from descant.models.neural import export, loop, weights
from descant.options import flag
from descant.score import Ints

_LONGEST = 640  # steps of one example; longer pieces are cut up
_MOST_VALIDATED = 128  # pieces, so that a large collection's budget goes on training
_LEARNING_RATE = 0.004
_TEMPERATURES = np.linspace(0.8, 1.6, 17).tolist()
_SHAPE = {"architecture": "recurrent", "width": 128, "layers": 2}


def fit(train: list[Ints], valid: list[Ints], options: TrainOptions, runs: list[Hashes]) -> Content:
    """Train the network that `options` name on grids (steps, 4). `runs` are for the copy guard."""
    parent = weights.parent(options.from_, "chorale")
    asked = {name: getattr(options, name) for name in _SHAPE if getattr(options, name)}
    settings: dict[str, Any] = dict(parent.settings) if parent else _SHAPE | asked
    settings["version"] = VERSION
    for name, value in asked.items():
        if value != settings[name]:
            raise DescantError(
                f"{options.from_} has {flag(name)} {settings[name]}, which fine-tuning cannot "
                f"change. Leave out {flag(name)} or --from."
            )
    guards = weights.guard_arrays(runs, parent, GUARDS)
    shape = settings["width"], settings["layers"], options.dropout
    valid = valid[:: -(-len(valid) // _MOST_VALIDATED)]
    if settings["architecture"] == "feedforward":
        for name in ("consistency", "calibrate"):
            if getattr(options, name):
                raise DescantError(
                    f"the feedforward network cannot honour {flag(name)}. Leave it out."
                )
        ranges = settings.setdefault("ranges", _ranges(train))
        task = loop.Task(
            partial(Feedforward, ranges, *shape),
            partial(_draw_windows, train, options.batch_size),
            [_stacked(_cut([grid], WINDOW), WINDOW) for grid in valid],
            partial(_package, settings, guards),
            parent,
        )
    else:
        train, valid = (sorted(_cut(grids, _LONGEST), key=len) for grids in (train, valid))
        batches = [_stacked(valid[first : first + 8]) for first in range(0, len(valid), 8)]
        validation = [(rows, np.zeros_like(inside), inside) for rows, inside in batches]
        package = partial(_package, settings, guards)
        task = loop.Task(
            partial(Recurrent, *shape, options.consistency),
            partial(_draw_pieces, train, options.batch_size),
            validation,
            partial(_calibrated, package, validation) if options.calibrate else package,
            parent and _with_usage_weights(parent),
            Recurrent.hidden,
        )
    with warnings.catch_warnings():
        # Dropping recurrent weights makes new tensors, which cuDNN has to pack at each step.
        warnings.filterwarnings("ignore", "RNN module weights")
        return loop.train(replace(task, learning_rate=_LEARNING_RATE), options)


def _with_usage_weights(parent: Content) -> Content:
    """`parent`, with histogram weights that have no effect if it is of version 1 and has none."""
    neutral = weights.half_weights(UsageFeatures(parent.settings["width"]), "choice.usage")
    return replace(parent, arrays=neutral | dict(parent.arrays))


def _cut(grids: Sequence[Ints], steps: int) -> list[Ints]:
    return [grid[first : first + steps] for grid in grids for first in range(0, len(grid), steps)]


def _stacked(grids: Sequence[Ints], steps: int = 0) -> tuple[Ints, Ints]:
    """`grids` padded to one length, and which of the symbols are theirs."""
    rows = np.zeros((len(grids), max(steps, *map(len, grids)), 4), np.int64)
    inside = np.zeros_like(rows)
    for index, grid in enumerate(grids):
        rows[index, : len(grid)], inside[index, : len(grid)] = grid, 1
    return rows, inside


def _transposed(rows: Ints, most: int, rng: np.random.Generator) -> Ints:
    moved = rows + rng.integers(-most, most + 1, (len(rows), 1, 1))
    fits = ((rows == REST) | ((moved > REST) & (moved < SYMBOLS))).all((1, 2), keepdims=True)
    return np.where(fits & (rows != REST), moved, rows)


def _draw_pieces(grids: list[Ints], size: int, rng: np.random.Generator) -> loop.Batch:
    """Pieces of about one length from `grids`, which are in order of length."""
    reach = len(grids) // 8 + 1
    picks = rng.integers(len(grids)) + rng.integers(-reach, reach + 1, size)
    picks = np.where(picks < 0, -1 - picks, np.minimum(picks, 2 * len(grids) - 1 - picks))
    rows, inside = _stacked([grids[pick] for pick in picks])
    # Of ten pieces, six are given no voice, three the soprano, and one some voices, or their start.
    task = rng.random((size, 1, 1))
    written = np.arange(rows.shape[1])[:, None] < rng.integers(4 * rows.shape[1], size=(size, 1, 4))
    some = (written & (rng.random((size, 1, 4)) < 0.2)) | (
        np.arange(4) == rng.integers(4, size=(size, 1, 1))
    )
    given = np.where(task < 0.85, (task >= 0.6) & (np.arange(4) == 0), some) * inside
    return _transposed(rows, 1, rng), given, inside - given


def _draw_windows(grids: list[Ints], size: int, rng: np.random.Generator) -> loop.Batch:
    windows = []
    for pick in rng.integers(len(grids), size=size):
        first = STEPS_A_BEAT * rng.integers(
            max(len(grids[pick]) - WINDOW // 2, 0) // STEPS_A_BEAT + 1
        )
        windows.append(grids[pick][first : first + WINDOW])
    return _stacked(windows, WINDOW)


def _ranges(grids: list[Ints]) -> list[list[int]]:
    voices = [line[line != REST] for line in np.concatenate(grids).T]
    return [[int(line.min(initial=SYMBOLS - 1)), int(line.max(initial=1))] for line in voices]


class _Advance(nn.Module):
    """`PastEncoder`, `matches` and `pitch_usage` for one step of each line of the search."""

    def __init__(self, network: Recurrent) -> None:
        super().__init__()
        self.past = network.past

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        step, ahead, state, lagged, lagged_last, misses, usage = inputs[3:]
        last, before, anchor = (each.view(-1, 1, int(each.shape[1])) for each in inputs[:3])
        context, state = self.past(last, before, anchor, step, ahead, state)
        matched, misses = matches(last, lagged[:, None], lagged_last[:, None], misses)
        return context[:, 0], matched[:, 0], state, misses, pitch_usage(last, usage)[:, :, 0]


def graphs(network: Recurrent | Feedforward) -> dict[str, bytes]:
    """The graphs that `predictors` runs, in full precision."""
    whole = partial(torch.ones, dtype=torch.int64)
    if isinstance(network, Feedforward):
        inputs = {"soprano": whole(2, WINDOW)}
        return {"windows": export.to_onnx(network, inputs, ["logs"], {"soprano": {0: "windows"}})}
    layers, width = network.shape
    parts: dict[str, tuple[nn.Module, dict[str, Tensor], list[str]]] = {}
    usage = torch.ones(3, len(USAGE_DECAYS), 4 * SYMBOLS)
    # The first axis whose length is 3 in these examples is the one that varies.
    parts["ahead"] = (
        network.ahead,
        {"rows": whole(1, 3, 4), "given": whole(1, 3, 4), "anchor": whole(1, 3, 1)},
        ["ahead"],
    )
    shared = {"last": whole(3, 4), "anchor": whole(3, 1), "lagged": whole(3, LAGS, 4)}
    inputs = {
        "last": shared["last"], "before": whole(3, 4), "anchor": shared["anchor"],
        "step": whole(1), "ahead": torch.ones(1, AHEAD), "state": torch.ones(layers, 3, width),
        "lagged": shared["lagged"], "lagged_last": whole(3, LAGS, 4),
        "misses": torch.ones(3, len(DECAYS), LAGS * 4), "usage": usage,
    }  # fmt: skip
    parts["advance"] = (
        _Advance(network),
        inputs,
        ["context", "matched", "next_state", "next_misses", "next_usage"],
    )
    inputs = {
        "voices": whole(1), "row": whole(1, 3, 4), "last": shared["last"],
        "anchor": shared["anchor"], "context": torch.ones(3, width), "lagged": shared["lagged"],
        "matched": torch.ones(3, LAGS, 16), "usage": usage,
    }  # fmt: skip
    parts["choose"] = network.choice, inputs, ["logs"]
    return {
        name: export.to_onnx(
            module,
            inputs,
            outputs,
            {key: {x.shape.index(3): "count"} for key, x in inputs.items() if 3 in x.shape},
        )
        for name, (module, inputs, outputs) in parts.items()
    }


@torch.no_grad()
def _calibrated(
    package: Callable[[Recurrent], Content], validation: Sequence[loop.Batch], network: Recurrent
) -> Content:
    """The model of `network` at the temperature that gives the lowest validation loss.

    A network that has met its few pieces many times is too sure of itself on others.
    """
    nats, count = np.zeros(len(_TEMPERATURES)), 0
    for batch in validation:
        rows, given, counted = map(torch.as_tensor, batch)
        inside = counted.bool().any(-1)
        logs, symbols = network(rows, given, inside, 1)[0].flatten(0, 1), rows[inside].flatten()
        nats += [float(cross_entropy(logs / t, symbols, reduction="sum")) for t in _TEMPERATURES]
        count += len(symbols)
    temperature = _TEMPERATURES[nats.argmin()]
    network.choice.scale_logits(1 / temperature)
    content = package(network)
    content.figures = {"validation_loss": float(nats.min() / count), "temperature": temperature}
    return content


def _package(
    settings: dict[str, Any], guards: dict[str, Any], network: Recurrent | Feedforward
) -> Content:
    small = {name: export.quantised(graph) for name, graph in graphs(network).items()}
    return Content("chorale", settings, weights.half_weights(network) | guards, small)
