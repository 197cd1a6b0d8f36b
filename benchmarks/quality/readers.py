"""What the readers hear, beside abc2midi on the ABC tunes and music21 on the lead sheets.

    python benchmarks/quality/readers.py [--cache FOLDER] [--show KIND] [abc] [musicxml]

Each piece is counted once, under the first kind of difference that explains it.
"""

import argparse
import hashlib
import json
import re
import subprocess
import tempfile
import warnings
import zipfile
from collections import defaultdict
from pathlib import Path

import mido

import descant
from descant.formats import parse
from descant.score.swing import straighten
from descant.text import decode

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
TOLERANCE = 0.03  # quarters: abc2midi starts notes a tick late, and rounds tuplets
# abc2midi's own manner of playing, switched off by its own settings. Descant plays as written.
AS_WRITTEN = "%%MIDI ratio 3 1\n%%MIDI chordattack 0\n%%MIDI gchordoff\n"
ORNAMENTS = re.compile(r'"[^"]*"|\[[A-Za-z]:[^\]]*\]|![^!|\s]+!|\{[^}]*\}|[~TMPRH]')


def cached(folder, key, compute):
    path = folder / f"{hashlib.sha256(key).hexdigest()[:20]}.json"
    if not path.exists():
        path.write_text(json.dumps(compute()))
    return json.loads(path.read_text())


def abc2midi(text):
    """The onset in quarters, pitch and length of each note that abc2midi plays."""
    with tempfile.TemporaryDirectory() as folder:
        tune, played = Path(folder, "tune.abc"), Path(folder, "tune.mid")
        tune.write_text(text, encoding="utf-8")
        options = ["-NFER", "-NGUI", "-quiet", "-silent"]
        subprocess.run(["abc2midi", tune, "-o", played, *options], capture_output=True, check=False)
        if not played.exists():
            return []
        file, notes = mido.MidiFile(played, clip=True), []
    for track in file.tracks:
        time, held = 0, defaultdict(list)
        for message in track:
            time += message.time / file.ticks_per_beat
            if message.type == "note_on" and message.velocity:
                notes.append([time, message.note, 0])
                held[message.channel, message.note].append(notes[-1])
            elif message.type.startswith("note") and held[message.channel, message.note]:
                note = held[message.channel, message.note].pop(0)
                note[2] = time - note[0]
    return notes


def ours(score):
    rows, quarter = straighten(score).all_notes().tolist(), score.ticks_per_quarter
    return [[start / quarter, pitch, (end - start) / quarter] for start, end, pitch, *_ in rows]


def same(mine, theirs, *, lengths=False):
    """Whether two lists of notes have the same onsets and pitches, and lengths if asked for."""
    one, other = (sorted(n, key=lambda n: (n[1], round(n[0], 1), n[2])) for n in (mine, theirs))
    return len(one) == len(other) and all(
        a[1] == b[1]
        and abs(a[0] - b[0]) < TOLERANCE
        and (not lengths or abs(a[2] - b[2]) < TOLERANCE)
        for a, b in zip(one, other, strict=True)
    )


def in_music(text, pattern, replacement=""):
    """`text` with `pattern` replaced in its lines of music."""
    return "\n".join(
        line if re.match(r"[A-Za-z]:(?![|:])|%", line) else re.sub(pattern, replacement, line)
        for line in text.split("\n")
    )


def unadorned(text):
    def kept(found):
        return found[0] if found[0][0] in '"[' or "D." in found[0] else ""

    return re.sub(r"(?m)^R:.*\n", "", in_music(text, ORNAMENTS, kept))


def without_jumps(text):
    return in_music(text, r'"[^"]*"|![^!|\s]+!|[SO](?![^\[]*\])')


def with_opening_signs(text):
    """`text` with |: wherever ABC 2.1 says that a repeat without one goes back to."""
    head, key, body = re.split(r"(?m)^(K:.*\n)", text, maxsplit=1)
    pieces = re.split(
        r"(^(?:%|[A-OQ-Za-z]:(?![|:])).*|^P:.*\n|\[\|\]|:*\[?\|[|\]]*:*|::|\[(?=[0-9]))",
        body,
        flags=re.M,
    )
    start, bars, is_open = 0, 0, False
    for place in range(1, len(pieces), 2):
        sign, ending = pieces[place], pieces[place + 1][:1]
        if not is_open and (sign[0] == ":" or ending == "1"):
            pieces[start], is_open = "|:" + pieces[start], True
        bars += "|" in sign
        double = sign in ("||", "|]", "[|") and not is_open and bars > 1
        after_ending = sign in ("||", "|]") and is_open == "ending"
        if ending == "2":
            is_open = "ending"
        elif sign.startswith("P:") or double or after_ending or ":" in (sign[0], sign[-1]):
            start, bars, is_open = place + 1, 0, sign[-1] == ":"
    return head + key + "".join(pieces)


def without_repeats(text):
    plain = re.sub(r"(?m)^P:.*\n", "", text)
    return in_music(plain, r"(:*\[?\|[|\]]*:*|::+|\[(?=[0-9]))([0-9][0-9,-]*)?", "|")


# Each step removes one more thing from the tune, for both programs.
ABC_STEPS = {
    "same": lambda text: text,
    "ornaments, grace notes or hornpipe rhythm": unadorned,
    "D.C., D.S. or Fine": without_jumps,
    "a dot after > or beside a tie": lambda text: in_music(text, r"\.|(?<=[<>])\)"),
    "repeats without an opening sign": with_opening_signs,
    "unpaired repeat signs": without_repeats,
    "! as a line break": lambda text: in_music(text, "!"),
}


def abc_kind(text, cache):
    text = re.sub(r"(?m)^(?=K:)", AS_WRITTEN, text, count=1)
    text = re.sub(r"(?m)^(V:.*\n)", r"\1%%MIDI chordattack 0\n", text)
    for kind, step in ABC_STEPS.items():
        text = step(text)
        try:
            mine = ours(parse(text.encode(), "tune.abc")[0].score)
        except descant.DescantError:
            return "refused by Descant"
        if same(mine, cached(cache, text.encode(), lambda text=text: abc2midi(text))):
            return kind
    return "other"


def abc_tunes():
    for path in sorted([*DATA.glob("melodies/**/*.abc"), *DATA.glob("hymns/*.abc")]):
        text = "\n".join(decode(path.read_bytes()).splitlines()) + "\n"
        for number, tune in enumerate(re.split(r"(?m)^(?=X:)", text)[1:], 1):
            yield f"{path.relative_to(DATA)}#{number}", tune


def music21_notes(xml):
    from music21 import converter

    stream = converter.parse(xml, format="musicxml")
    try:
        stream = stream.expandRepeats()
    except Exception:  # it has several kinds, for repeats that it calls badly formed
        return None
    return [
        [float(element.offset), pitch.midi, float(element.quarterLength)]
        for part in stream.toSoundingPitch().parts
        for element in part.flatten().notes
        if element.quarterLength and "Harmony" not in element.classes
        for each in getattr(element, "notes", [element])
        for pitch in each.pitches
        if not (each.tie and each.tie.type != "start")
    ]


def musicxml_kind(path, cache):
    with zipfile.ZipFile(path) as archive:
        xml = decode(archive.read(next(n for n in archive.namelist() if "META-INF" not in n)))
    steps = {
        "same": "^$",
        "grace notes": r"(?s)<note\b[^>]*>\s*<grace.*?</note>",
        "D.C., D.S. or Fine": r"(?s)<direction\b.*?</direction>|<sound\b[^>]*/>",
        "repeat signs": r"(?s)<barline\b[^>]*[^/]>.*?</barline>",
        "ties": r"<tied?\b[^>]*/>",
    }
    refused = False
    for kind, pattern in steps.items():
        xml = re.sub(pattern, "", xml)
        theirs = cached(cache, xml.encode(), lambda xml=xml: music21_notes(xml))
        mine = ours(parse(xml.encode("utf-8-sig"), "sheet.xml")[0].score)
        if theirs is not None and same(mine, theirs):
            return kind + ", which music21 refuses to expand" * refused
        refused = theirs is None
    return "other"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=["abc", "musicxml"])
    parser.add_argument("--cache", type=Path, default=Path(tempfile.gettempdir(), "descant-peers"))
    parser.add_argument("--show", default=None, help="list the pieces of kinds that start so")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore")
    kinds = defaultdict(list)
    if "abc" in options.formats:
        for name, text in abc_tunes():
            kinds[name.split("/")[0], abc_kind(text, options.cache)].append(name)
    if "musicxml" in options.formats:
        for path in sorted(DATA.glob("leadsheets/*.mxl")):
            kinds["leadsheets", musicxml_kind(path, options.cache)].append(path.name)
    for (folder, kind), names in sorted(kinds.items()):
        shown = options.show is not None and kind.startswith(options.show) and kind != "same"
        print(f"{folder:12}{len(names):6}  {kind}", *(names if shown else ()))


if __name__ == "__main__":
    main()
