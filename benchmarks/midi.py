"""Reading MIDI beside pretty_midi and symusic, from bytes in memory, on every fourth file.

Files that a peer refuses are left out for all three.
"""

import io
import warnings

import pretty_midi
import symusic
from harness import compare, data_files, race

from descant.midi import decode_midi


def readable(data):
    try:
        pretty_midi.PrettyMIDI(io.BytesIO(data))
        symusic.Score.from_midi(data)
    except Exception:
        return False
    return True


def main():
    warnings.simplefilter("ignore")
    for name, folder in (("piano", "piano/"), ("multi-track", "band/")):
        files = [data for path in data_files(folder)[::4] if readable(data := path.read_bytes())]
        ours, pretty, fastest = race(
            lambda files=files: [decode_midi(data) for data in files],
            lambda files=files: [pretty_midi.PrettyMIDI(io.BytesIO(data)) for data in files],
            lambda files=files: [symusic.Score.from_midi(data) for data in files],
        )
        compare(f"Read {len(files)} {name} files", ours, "pretty_midi", pretty, 20)
        compare(f"Read {len(files)} {name} files", ours, "symusic (C++)", fastest)


if __name__ == "__main__":
    main()
