"""Has mido judge that every MIDI file of the data keeps its notes through a read and a write."""

import io
import sys
from pathlib import Path

import mido

sys.path.append(str(Path(__file__).parents[1]))
from harness import data_files

import descant
from descant.midi import encode_midi


def strikes(file):
    found = []
    for track in file.tracks:
        tick = 0
        for message in track:
            tick += message.time
            if message.type == "note_on" and message.velocity:
                found.append((tick, message.note, message.velocity))
    return sorted(found)


if __name__ == "__main__":
    kept, passed_over = 0, 0
    for path in data_files(""):
        try:
            original = mido.MidiFile(path, clip=True)
        except (OSError, EOFError, ValueError, mido.KeySignatureError):
            original = None
        if (
            original is None or original.type == 2
        ):  # whose patterns mido leaves on top of each other
            passed_over += 1
        elif strikes(original) == strikes(
            mido.MidiFile(file=io.BytesIO(encode_midi(descant.read(path))))
        ):
            kept += 1
        else:
            print("changed:", path.name)
    print(f"{kept} files kept their notes; mido could not judge {passed_over}")
