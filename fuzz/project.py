"""Studio project files: opened, then saved, played, edited and exported as the server does.

An input that starts with a zero byte is a list of changes to a sound project, three bytes each,
so that it stays JSON. Any other input is the file itself.
"""

import json
import tempfile
import zlib
from pathlib import Path

from driver import fuzz

import descant
from descant.jobs import editing
from descant.jobs.mixer import stretch_stems
from descant.score import transpose
from descant.score.document import from_document, to_document
from descant.studio import projects

LEAD = {
    "name": "Lead", "program": 73, "is_drum": False, "channel": 0, "fermatas": [96],
    "notes": [[0, 90, 72, 64], [96, 400, 74, 81]], "program_changes": [[96, 71]],
    "controls": [[0, 7, 101], [50, 64, 127]], "bends": [[20, 512]], "pressure": [[30, 33]],
    "key_pressure": [[40, 72, 20]], "lyrics": [[0, "La"]], "verses": [[0, 2, "Lo"]],
}  # fmt: skip
SONG = {
    "title": "Song", "copyright": "", "ticks_per_quarter": 96, "pickup": 96, "end_tick": 480,
    "loop": False, "recipe": {"model": "band", "options": {"bars": 1}, "seed": 1},
    "tempos": [[0, 120.0], [96, 90]], "meters": [[0, 4, 4], [96, 3, 4]], "keys": [[0, -1, False]],
    "markers": [[0, "verse"]], "chords": [[96, "Dm"]], "texts": [[0, "Text"]],
    "sysex": [[0, "7e7f0901f7"]],
    "tracks": [LEAD, *({"notes": [[0, 400, pitch, 70]], "program": 25} for pitch in (65, 57, 41))],
}  # fmt: skip
MIXER = [{"mute": True, "solo": False, "volume": 0.5}]
SOUND = json.dumps({"format": projects.FORMAT, "format_version": 1, "mixer": MIXER, "song": SONG})
GONE = object()
VALUES = [
    GONE, None, True, False, 0, 1, -1, 3, 7, 9, 16, 127, 128, 255, 256, 8192, -8193, 10**6, 2**31,
    2**40, 2**53 + 1, 2**62, 2**63 - 1, 2**63, -(2**63), 10**400, 0.5, -0.0, 1e-3, 1e-300, 5e-324,
    1e9, 1e308, float("inf"), float("nan"), "", "0", "f7", "zz", "80", "\0", "\ud800", "\udce9",
    "é" * 300, "<b>\n", [], [[]], [0], [[0, 0]], [[0, 0, 0]], [[0, 0, 0, 1]], {}, {"notes": []},
]  # fmt: skip


def places(node):
    """Each list or dict under `node`, with each of its keys."""
    for key in range(len(node)) if isinstance(node, list) else node:
        yield node, key
        if isinstance(node[key], list | dict):
            yield from places(node[key])


def altered(changes):
    project = json.loads(SOUND)
    every = list(places(project))
    for start in range(0, min(len(changes) - 2, 18), 3):
        node, key = every[int.from_bytes(changes[start : start + 2]) % len(every)]
        value = VALUES[changes[start + 2] % len(VALUES)]
        node[key] = "\1" if value is GONE else value
    text = json.dumps(project)
    return text.replace(', "\\u0001"', "").replace('": "\\u0001"', '_": 0').encode()


def exported(suffix):
    def use(score):
        with tempfile.TemporaryDirectory() as folder:
            descant.write(score, Path(folder, f"song{suffix}"))
            if suffix in (".mid", ".musicxml"):
                try:
                    descant.read(Path(folder, f"song{suffix}"))
                except descant.DescantError as error:
                    assert "limit" in str(error) or not score.note_count, error

    return use


def sent(score):
    """What the page gets, and can read: JSON has no NaN."""
    json.dumps(to_document(score), allow_nan=False)


QUICK = [
    lambda score: sent(transpose(score, 1)),
    lambda score: sent(editing.with_tempo(score, 100)),
    lambda score: score.tracks and sent(editing.quantize_notes(score, 0, [0], 3)),
    descant.check,
    *map(exported, (".mid", ".mid", ".musicxml", ".tab", ".json")),
]
USES = [*QUICK * 4, lambda score: stretch_stems(score.replace(tracks=score.tracks[:1]), 0, 96)]


def target(data):
    opened = projects.parse(altered(data[1:]) if data[:1] == b"\0" else data, "a.descant-project")
    song = json.loads(json.dumps(opened, allow_nan=False))["song"]
    score = from_document(song)
    assert to_document(score) == song, "saving changes the song"
    USES[zlib.crc32(data) % len(USES)](score)


def seeds():
    small = {"format": projects.FORMAT, "format_version": 1, "song": {"tracks": [LEAD]}}
    yield from (SOUND, json.dumps(small))
    yield from (bytes([0, 0, n, n]) for n in range(200))


if __name__ == "__main__":
    fuzz(target, seeds, words=[json.dumps(value) for value in VALUES[1:] if len(str(value)) < 30])
