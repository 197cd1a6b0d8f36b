"""The transformer beside a GPT-2 of its size, and a whole `accompany` beside `import torch`.

Ours writes 32 bars for a rock band, from nothing and with every default, so its time includes
masks, the copy guard and reading its context again every few bars. The GPT-2 has the same width
and layers, and untrained weights, which cost the same. It samples 1,000 tokens with `generate`
and its cache on, using as many threads as PyTorch likes. Its tokens become notes at the rate at
which MidiTok's REMI spells the test songs of `band/`. The times are for 1,000 notes.
"""

import tempfile
from pathlib import Path

from harness import DESCANT, IMPORT_TORCH, compare, data_files, figure, process, race

import descant
from descant.score import cut

TOKENS = 1000


def notes_a_second():
    import torch
    from miditok import REMI, TokenizerConfig
    from transformers import GPT2Config, GPT2LMHeadModel

    remi = REMI(TokenizerConfig(use_programs=True))
    tokens = [token for path in data_files("band", split="test") for token in remi(path).tokens]
    tokens_a_note = len(tokens) / sum(token.startswith("Pitch") for token in tokens)
    model = descant.load("transformer")
    width, layers = (model.content.settings[name] for name in ("width", "layers"))
    shape = {"n_embd": width, "n_layer": layers, "n_head": 4, "bos_token_id": 1, "eos_token_id": 2}
    peer = GPT2LMHeadModel(GPT2Config(vocab_size=len(remi), **shape)).eval()
    lengths = {"min_new_tokens": TOKENS, "max_new_tokens": TOKENS, "pad_token_id": 0}

    def ours():
        return model.generate(style="rock", bars=32, seed=1)

    def theirs():
        peer.generate(torch.ones(1, 1, dtype=torch.long), do_sample=True, use_cache=True, **lengths)

    notes = ours().note_count
    own, other = race(ours, theirs)
    name = f"GPT-2 of {peer.num_parameters() / 1e6:.1f}M on REMI"
    compare(
        "Transformer: 1,000 notes",
        1000 * own / notes,
        name,
        1000 * other * tokens_a_note / TOKENS,
        15,
    )


def whole_process():
    song = descant.read(next(p for p in data_files("band/freedoom/", split="test")))
    eight = cut(song, song.bar_start(17), song.bar_start(25))
    kept = [t for t in eight.tracks if len(t) and not t.is_drum and not 32 <= t.program < 40]
    with tempfile.TemporaryDirectory() as folder:
        given, written = Path(folder, "eight.mid"), Path(folder, "fuller.mid")
        descant.write(eight.replace(tracks=kept), given)
        job = process(
            DESCANT, "accompany", given, "--add", "bass,drums", "--seed", "1", "-o", written
        )
        ours, theirs = race(job, process(*IMPORT_TORCH))
        compare("Eight bars given bass and drums, whole process", ours, "import torch", theirs, 1)
        figure("The same, peak memory", f"{job():.0f} MB", "under 500 MB")


def main():
    notes_a_second()
    whole_process()


if __name__ == "__main__":
    main()
