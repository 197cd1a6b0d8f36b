"""Training of the default and the preset networks: windows, batches and ONNX export."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from descant import progress
from descant.encodings.steps import Array
from descant.errors import DescantError, warn
from descant.models.model_file import Content
from descant.models.neural import export, is_main_process, loop, weights
from descant.models.riff import copy_candidates
from descant.models.riff.adaptation import measure_adaptation
from descant.models.riff.dataset import TrainingSong, chord_counts, read_songs
from descant.models.riff.fields import (
    BASS,
    FIELDS,
    GUITAR,
    STRIKE,
    RiffSequence,
    choice_mask,
    codes,
)
from descant.models.riff.model import GUARDS, LAYOUT, RiffModel
from descant.models.riff.options import (
    DEFAULT_LOOP,
    DEFAULT_RATE,
    PRESET_LOOP,
    PRESET_RATE,
    PRESETS,
    TrainOptions,
)
from descant.models.riff.pointer_network import PointerNetwork
from descant.models.riff.vocabulary import ESCAPE, Vocabulary
from descant.models.riff.word_network import IGNORED, WordNetwork
from descant.score import Piece

HIDDEN, DROPOUT, WINDOW = 160, 0.3, 96
_VALIDATION_WINDOW, _VALIDATION_BATCH = 512, 8
_KEPT_CHORDS = 1000


def train(pieces: Iterable[Piece], options: TrainOptions) -> Content:
    """A riff model of the guitars and basses of `pieces`."""
    parent, preset = weights.parent(options.from_, "riff"), options.preset
    if parent:
        if preset not in (None, parent.settings["preset"]):
            raise DescantError(f"{options.from_} is not of preset {preset}. Leave out --preset.")
        preset = parent.settings["preset"]
    songs, held_out = read_songs(pieces, parent)
    usual: dict[str, Any] = PRESET_LOOP if preset else DEFAULT_LOOP
    options = replace(options, **{n: v for n, v in usual.items() if getattr(options, n) is None})
    batch_size: Any = options.batch_size
    valid = [song.sequences[0] for song in held_out]
    if preset:
        sequences = [song.sequences[0] for song in songs]
        words = Vocabulary.restore(parent.arrays) if parent else Vocabulary.of(sequences)
        task = word_task(preset, words, sequences, valid, batch_size)
    else:
        task = pointer_task(
            [sequence for song in songs for sequence in song.sequences], valid, batch_size
        )
    common = _common(songs, len(held_out), preset, parent)

    def package(network: Any) -> Content:
        content = task.package(network)
        arrays = {**content.arrays, **common.arrays, **weights.half_weights(network)}
        settings = content.settings | common.settings
        return replace(common, settings=settings, arrays=arrays, graphs=content.graphs)

    rate = PRESET_RATE if preset else DEFAULT_RATE
    content = loop.train(replace(task, package=package, parent=parent, learning_rate=rate), options)
    if parent and content.figures["steps"]:
        content.figures |= _report_adaptation(parent, content, songs)
    return content


def _report_adaptation(
    parent: Content, tuned: Content, songs: list[TrainingSong]
) -> dict[str, Any]:
    """Tell the user whether the riffs came closer to `songs`, and return the figures."""
    rhythm_guitars = [song.sequences[0] for song in songs]
    before, after, is_closer = measure_adaptation(
        RiffModel(parent), RiffModel(tuned), rhythm_guitars
    )
    change = f"their distance went from {before:.2f} to {after:.2f}"
    if is_main_process() and is_closer:
        progress.note(f"the riffs moved towards your songs: {change}")
    elif is_main_process():
        warn(
            f"the riffs did not move measurably towards your songs: {change}, which may be "
            "chance. Try more songs, or songs that are more alike."
        )
    return {"distance_before": before, "distance_after": after, "riffs_moved": is_closer}


def _common(
    songs: list[TrainingSong], held_out: int, preset: int | None, parent: Content | None
) -> Content:
    """All of a model but its network."""
    guards = weights.guard_arrays([song.runs for song in songs], parent, GUARDS)
    chords = [[list(chord), n] for chord, n in chord_counts(songs).most_common(_KEPT_CHORDS)]
    tempos = np.percentile([song.tempo for song in songs], [30, 80]).tolist()
    credits = {song.credit for song in songs if song.credit}
    return Content(
        "riff",
        {"layout": LAYOUT, "preset": preset, "tempos": tempos, "chords": chords},
        guards,
        training={
            "pieces": len(songs),
            "notes": sum(song.notes for song in songs),
            "valid_pieces": held_out,
            "credits": sorted(credits.union(parent.training.get("credits", ()) if parent else ())),
        },
    )


class Windows:
    """Columns of several sequences, end to end, from which windows are cut."""

    def __init__(
        self, sequences: Sequence[Sequence[Array]], length: int, blanks: Sequence[int]
    ) -> None:
        self.length = length
        self.sizes = np.array([len(sequence[0]) for sequence in sequences])
        self.firsts = self.sizes.cumsum() - self.sizes
        self.columns = [
            np.concatenate([*column, np.full_like(column[0][:1], blank)])
            for column, blank in zip(zip(*sequences, strict=True), blanks, strict=True)
        ]

    def starts(self, stride: int, *, whole: bool = True) -> Array:
        """Rows of a window's first step and its sequence's end, every `stride` steps."""
        lasts = np.maximum(self.sizes - self.length + 1, 1) if whole else self.sizes
        sequence = np.arange(len(lasts)).repeat(-(-lasts // stride))
        first = (
            np.concatenate([np.arange(0, last, stride) for last in lasts]) + self.firsts[sequence]
        )
        return np.column_stack([first, (self.firsts + self.sizes)[sequence]])

    def cut(self, starts: Array) -> list[Array]:
        """The windows at `starts`, padded past the end of a sequence."""
        steps = starts[:, :1] + np.arange(self.length)
        return [column[np.where(steps < starts[:, 1:], steps, -1)] for column in self.columns]

    def batches(self) -> list[list[Array]]:
        """Every step once."""
        starts, size = self.starts(self.length, whole=False), _VALIDATION_BATCH
        return [self.cut(starts[at : at + size]) for at in range(0, len(starts), size)]


def word_task(
    preset: int,
    words: Vocabulary,
    sequences: Sequence[RiffSequence],
    valid: Sequence[RiffSequence],
    batch_size: int,
) -> loop.Task:
    """A preset's network, which learns to predict every word of a window from those before it."""
    window, stride, layers = PRESETS[preset]

    def columns(sequence: RiffSequence) -> list[Array]:
        ids = words.ids(sequence.fields)
        return [
            np.append(ESCAPE, ids[:-1]),
            ids,
            words.escape_cost(sequence.fields).astype(np.float32),
        ]

    blanks = ESCAPE, IGNORED, 0
    train = Windows([columns(sequence) for sequence in sequences], window, blanks)
    starts = train.starts(stride)
    # The words of a single song show what unknown words are like, so some windows hide them.
    songs = sum(
        np.bincount(words.ids(sequence.fields), minlength=len(words)) > 0 for sequence in sequences
    )
    rare = np.append(songs == 1, False) & (len(sequences) > 1)

    def draw(rng: np.random.Generator) -> list[Array]:
        before, ids, spelling = train.cut(rng.choice(starts, batch_size))
        hides = rng.random((batch_size, 1)) < 0.25
        return [*(np.where(rare[each] & hides, ESCAPE, each) for each in (before, ids)), spelling]

    def package(network: WordNetwork) -> Content:
        inputs = {
            "words": torch.zeros((1, 2), dtype=torch.int64),
            "state": torch.zeros((len(layers), 2, 1, 1, layers[0])),
        }
        graph = export.to_onnx(network, inputs, ["logits", "after"], {"words": {1: "steps"}})
        return Content("riff", arrays=words.arrays, graphs={"words": graph})

    validation = Windows(
        [columns(sequence) for sequence in valid], _VALIDATION_WINDOW, blanks
    ).batches()
    return loop.Task(lambda: WordNetwork(len(words), layers), draw, validation, package)


def pointer_task(
    sequences: Sequence[RiffSequence], valid: Sequence[RiffSequence], batch_size: int
) -> loop.Task:
    """The default network. Half its windows are from within songs, and half open a riff."""

    def windows(sequences: Sequence[RiffSequence], length: int) -> Windows:
        columns = [
            [
                *copy_candidates.copy_features(sequence),
                sequence.fields,
                choice_mask(sequence.fields),
            ]
            for sequence in sequences
        ]
        return Windows(columns, length, [0] * 5)

    openings = [
        sequence.part(step, step + WINDOW) for sequence in sequences for step in _openings(sequence)
    ]
    train = windows([*sequences, *openings], WINDOW)
    starts = train.starts(1)
    within, opening = np.split(starts, [len(starts) - len(openings)])
    halves = (within, (batch_size + 1) // 2), (opening if openings else within, batch_size // 2)

    def draw(rng: np.random.Generator) -> list[Array]:
        return train.cut(np.concatenate([rng.choice(pool, count) for pool, count in halves]))

    validation = windows(valid, _VALIDATION_WINDOW).batches()
    return loop.Task(
        lambda: PointerNetwork(HIDDEN, DROPOUT), draw, validation, _export_pointer_network
    )


def _openings(sequence: RiffSequence) -> list[int]:
    """The steps of the bars where both strike and the guitar plays something new, one in two."""
    lines = np.append((sequence.places[:, 0] == 0).nonzero()[0], len(sequence))
    guitar, seen, found = codes(sequence.fields)[:, 0], set[bytes](), list[int]()
    for bar in range(len(lines) - 1):
        content = guitar[lines[bar] : lines[bar + 1]].tobytes()
        strikes = (sequence.fields[lines[bar], [GUITAR, BASS]] == STRIKE).all()
        if strikes and content not in seen and bar - 1 not in found[-1:]:
            found.append(bar)
        seen.add(content)
    return [int(lines[bar]) for bar in found]


def _export_pointer_network(network: PointerNetwork) -> Content:
    rows = torch.zeros((1, 2, copy_candidates.CANDIDATES, FIELDS), dtype=torch.int64)
    features = {
        "echoes": rows,
        "fits": torch.zeros((1, 2, copy_candidates.CANDIDATES, copy_candidates.FITS)),
        "places": torch.zeros((1, 2, 4), dtype=torch.int64),
    }
    steps = {name: {1: "steps"} for name in features}
    state = {"state": torch.zeros((2, 1, 1, HIDDEN))}
    read = network.body(*features.values())[0][0]
    spelled = {"read": read, "echoes": rows[0], "rows": rows[0, :, 0], "asked": torch.arange(3)}
    sizes = {name: {0: "choices" if name == "asked" else "steps"} for name in spelled}
    graphs = {
        "body": export.to_onnx(network.body, features | state, ["read", "after"], steps),
        "head": export.to_onnx(network.head, spelled, ["logits"], sizes),
    }
    return Content("riff", {"hidden": HIDDEN}, graphs=graphs)
