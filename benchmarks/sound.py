"""Rendering beside FluidSynth, its peak memory, the piano roll, and singing.

Both synthesizers are whole processes that turn the same MIDI file into a WAV file, at 48 kHz, with
the same soundfont, reverb and chorus; ours also evens the loudness. The pieces are the band song
and the piano performance whose lengths are nearest to five minutes. Singing is a whole process
too: the longest lead among the band's test songs, with the band, to a WAV file.
"""

import tempfile
from pathlib import Path

from harness import DESCANT, compare, data_files, figure, process, race

import descant
from descant.audio import RATE
from descant.audio.fonts import small_soundfont
from descant.score import join, stretch
from descant.theory import find_roles

SECONDS = 300
LYRICS = "The morning light is on the water, and the boats are coming home across the silver bay"


def rendering(name, folder, scratch):
    scores = map(descant.read, data_files(folder))
    score = min(scores, key=lambda score: abs(score.seconds - SECONDS))
    (song,) = descant.write(stretch(score, SECONDS / score.seconds), scratch / "song.mid")
    target = scratch / "song.wav"
    ours = process(DESCANT, "convert", song, "-o", target)
    theirs = process("fluidsynth", "-niq", "-r", str(RATE), "-F", target, small_soundfont(), song)
    seconds, peer_seconds = race(ours, theirs, rounds=2)
    compare(f"Render 5 minutes of {name}", seconds, "FluidSynth", peer_seconds, target=1)
    figure(f"Peak memory, render 5 minutes of {name}", f"{ours():.0f} MB", "under 500 MB")


def lead_notes(score):
    roles = find_roles(score)
    return len(score.tracks[roles.index("lead")]) if "lead" in roles else 0


def main():
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        rendering("a band", "band/", scratch)
        rendering("a piano", "piano/giantmidi/", scratch)

        score = max(map(descant.read, data_files("band/", split="test")), key=lead_notes)
        (song,) = descant.write(score, scratch / "song.mid")
        singing = process(DESCANT, "sing", song, "--lyrics", LYRICS, "-o", scratch / "sung.wav")
        job = f"Sing {lead_notes(score):,} notes with the band"
        compare(job, *race(singing, rounds=1), "real time", score.seconds, target=10)

        long = join([score] * -(-50_000 // score.note_count))
        (seconds,) = race(lambda: descant.write(long, scratch / "roll.png"), rounds=2)
        figure(f"Piano roll of {long.note_count:,} notes", f"{seconds:.2g} s")


if __name__ == "__main__":
    main()
