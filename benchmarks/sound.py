"""Rendering beside FluidSynth, its peak memory, the piano roll, and singing.

Both synthesizers are whole processes that turn the same three minutes of MIDI into a WAV file, at
48 kHz, with the same soundfont, reverb and chorus; ours also evens the loudness. FluidSynth loads
only the samples that it needs. Times are CPU seconds, the least of two runs. The pieces are a
generated song, and the band song and the piano performance of the test split whose lengths are
nearest to three minutes. Singing is a whole process too: the longest lead among the band's test
songs, with the band, to a WAV file.
"""

import tempfile
from pathlib import Path

from harness import DESCANT, compare, data_files, figure, race, usage

import descant
from descant.audio import RATE
from descant.audio.fonts import default_soundfont, small_soundfont
from descant.score import join, stretch
from descant.theory import find_roles

SECONDS = 180
LYRICS = "The morning light is on the water, and the boats are coming home across the silver bay"


def nearest(folder):
    scores = map(descant.read, data_files(folder, split="test"))
    return min(scores, key=lambda score: abs(score.seconds - SECONDS))


def rendering(name, score, scratch):
    (song,) = descant.write(stretch(score, SECONDS / score.seconds), scratch / "song.mid")
    target = scratch / "song.wav"
    for font in dict.fromkeys([small_soundfont(), default_soundfont()]):
        ours = DESCANT, "convert", song, "--soundfont", font, "-o", target
        settings = "-niq", "-r", str(RATE), "-o", "synth.dynamic-sample-loading=1"
        theirs = "fluidsynth", *settings, "-F", target, font, song
        runs = [(usage(*ours), usage(*theirs)) for _ in range(2)]
        (seconds, megabytes), (peer_seconds, _) = map(min, zip(*runs, strict=True))
        job = f"Render 3 minutes of {name} with {font.stem}, in {megabytes:.0f} MB"
        compare(job, seconds, "FluidSynth", peer_seconds, target=2)


def lead_notes(score):
    roles = find_roles(score)
    return len(score.tracks[roles.index("lead")]) if "lead" in roles else 0


def main():
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        rendering(
            "a generated song", descant.generate(style="pop", seconds=SECONDS, seed=1), scratch
        )
        rendering("a band", nearest("band/"), scratch)
        rendering("a piano", nearest("piano/giantmidi/"), scratch)

        score = max(map(descant.read, data_files("band/", split="test")), key=lead_notes)
        (song,) = descant.write(score, scratch / "song.mid")
        seconds, _ = usage(DESCANT, "sing", song, "--lyrics", LYRICS, "-o", scratch / "sung.wav")
        job = f"Sing {lead_notes(score):,} notes with the band"
        compare(job, seconds, "real time", score.seconds, target=10)

        long = join([score] * -(-50_000 // score.note_count))
        (seconds,) = race(lambda: descant.write(long, scratch / "roll.png"), rounds=2)
        figure(f"Piano roll of {long.note_count:,} notes", f"{seconds:.2g} s")


if __name__ == "__main__":
    main()
