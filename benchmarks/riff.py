"""How soon preset 3 learns, beside the same network on one-hot windows that each predict one word.

Both are the same layers with the same first weights, on batches of 128 windows of 32 rows from
every second train song of band/, with AdamW at one learning rate, and bfloat16 where the processor
has it. The loss is that of the word after 1,024 fixed windows of the valid songs. The one-hot
network trains for `SECONDS` of CPU time, and preset 3 until it is as good as that one's best.
Validation is not timed. One thread.
"""

import time

import numpy as np
import torch
from harness import DATA, compare, figure
from torch.nn import functional

import descant
from descant import corpus
from descant.models.riff.dataset import read_songs
from descant.models.riff.options import PRESET_LOOP, PRESET_RATE, PRESETS
from descant.models.riff.training import word_task
from descant.models.riff.vocabulary import Vocabulary
from descant.models.riff.word_network import IGNORED

SECONDS = 45
BFLOAT16 = torch.cpu._is_amx_tile_supported() or torch.cpu._is_avx512_bf16_supported()


def last_word_loss(network, gates, following):
    logits = network.out(network.read(gates)[0][:, -1])
    return functional.cross_entropy(logits, following[:, -1], ignore_index=IGNORED)


def one_hot_loss(network, words, following, _):
    hot = torch.zeros((*words.shape, len(network.inputs.weight))).scatter_(2, words[..., None], 1)
    return last_word_loss(network, hot @ network.inputs.weight, following)


def preset_loss(network, *batch):
    nats, count = network.loss(*batch)
    return nats / count


def learning(task, loss, validate, every):
    """Train without end, and yield the seconds so far and the validation loss."""
    torch.manual_seed(0)
    network, rng, seconds = task.build(), np.random.default_rng(0), 0.0
    optimizer = torch.optim.AdamW(network.parameters(), PRESET_RATE, fused=True)
    while True:
        began = time.process_time()
        for _ in range(every):
            with torch.autocast("cpu", torch.bfloat16, enabled=BFLOAT16):
                nats = loss(network.train(), *map(torch.as_tensor, task.draw(rng)))
            nats.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
        seconds += time.process_time() - began
        yield seconds, validate(network.eval())


def main():
    torch.set_num_threads(1)
    pieces = corpus.read_pieces(DATA / "band", splits=DATA / "MANIFEST.csv")
    songs, held_out = read_songs(piece for piece in pieces if piece.split != "test")
    sequences, valid = (
        [song.sequences[0] for song in songs[::2]],
        [song.sequences[0] for song in held_out],
    )
    words = Vocabulary.of(sequences)
    task = word_task(3, words, sequences, valid, PRESET_LOOP["batch_size"])
    ids = [words.ids(sequence.fields) for sequence in valid]
    view = np.lib.stride_tricks.sliding_window_view
    windows = np.concatenate([view(each, PRESETS[3].window + 1) for each in ids])
    windows = torch.as_tensor(np.random.default_rng(0).choice(windows, 1024, replace=False))

    @torch.no_grad()
    def validate(network):
        return float(last_word_loss(network, network.inputs(windows[:, :-1]), windows))

    curve = []
    for point in learning(task, one_hot_loss, validate, 20):
        curve.append(point)
        if point[0] >= SECONDS:
            break
    theirs, goal = min(curve, key=lambda point: point[1])
    for ours, loss in learning(task, preset_loss, validate, 5):
        if loss <= goal or ours > theirs:
            break
    job = f"Preset 3 to a validation loss of {goal:.2f} ({len(words):,} words)"
    compare(job, ours if loss <= goal else float("inf"), "one-hot windows", theirs, 5)

    model, began = descant.load("riff"), time.process_time()
    for seed in range(4):
        model.generate(seed=seed)
    figure("A riff of 16 bars", f"{(time.process_time() - began) / 4:.2g} s")


if __name__ == "__main__":
    main()
