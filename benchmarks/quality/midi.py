"""Has mido judge that every MIDI file of the data keeps its notes through a read and a write."""

import sys
from pathlib import Path

sys.path += map(str, Path(__file__).resolve().parents[1:3])
from harness import data_files

import descant
from descant.midi import encode_midi
from tests.midi.oracle import strikes

if __name__ == "__main__":
    kept, passed_over = 0, 0
    for path in data_files(""):
        if (original := strikes(path.read_bytes())) is None:
            passed_over += 1
        elif original == strikes(encode_midi(descant.read(path))):
            kept += 1
        else:
            print("changed:", path.name)
    print(f"{kept} files kept their notes; mido could not judge {passed_over}")
