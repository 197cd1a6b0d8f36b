"""Readers of the four chord corpora in the data's `chords/`, each giving the same `Chart`.

Chords are transposed so that the local tonic is C, and sampled twice a bar. Extensions above the
seventh are dropped, since the arranger adds its own.
"""

import csv
import re
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from descant.score import Chord, parse_pitch

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
CHORDS = DATA / "chords"
_DEGREES = {"I": 0, "II": 2, "III": 4, "IV": 5, "V": 7, "VI": 9, "VII": 11}
_MAJOR_SCALE = tuple(_DEGREES.values())
_NUMERAL = r"([b#]?)(VII|VI|V|IV|III|II|I|vii|vi|v|iv|iii|ii|i)"


@dataclass(frozen=True)
class Chart:
    """A song's chords: sections in order, each a kind and a chord (or None) for each half bar."""

    source: str
    name: str
    split: str
    sections: list[tuple[str, list[Chord | None]]]

    @property
    def chords(self):
        """The chord of every half bar."""
        return [chord for _, halves in self.sections for chord in halves]

    @property
    def minor(self):
        """Whether the tonic chord is minor for most of its time."""
        thirds = [3 in chord.intervals for chord in self.chords if chord and chord.root == 0]
        return 2 * sum(thirds) > len(thirds)


def charts(split=None):
    """The charts of all four corpora, of one split or of all."""
    found = [*billboard(), *rock_corpus(), *mpb(), *loops()]
    return [chart for chart in found if split in (None, chart.split)]


def _manifest(prefix):
    with open(CHORDS / "MANIFEST.csv", encoding="utf-8") as file:
        return [row for row in csv.DictReader(file) if row["file"].startswith(prefix)]


def _halves(bar):
    """The chords at the start and in the middle of a bar that `bar` divides equally."""
    return [bar[0], bar[len(bar) // 2]]


def _pitch_class(name):
    return parse_pitch(f"{name}4") % 12


def _degree(sign, numeral):
    return (_DEGREES[numeral.upper()] + {"b": -1, "#": 1, "": 0}[sign]) % 12


# McGill Billboard: a phrase a line, in Harte's chord syntax.

_BILLBOARD_SECTIONS = {
    "intro": "intro", "verse": "verse", "pre-chorus": "pre-chorus", "prechorus": "pre-chorus",
    "pre chorus": "pre-chorus", "chorus": "chorus", "refrain": "chorus", "bridge": "bridge",
    "solo": "solo", "instrumental": "solo", "interlude": "interlude", "trans": "interlude",
    "pre-verse": "interlude", "outro": "ending", "coda": "ending", "fadeout": "ending",
}  # fmt: skip
_HARTE_QUALITIES = {
    "min7": "m7", "min9": "m7", "min1": "m7", "min6": "m6", "min": "m", "maj7": "maj7",
    "maj9": "maj7", "maj1": "maj7", "maj6": "6", "hdim": "m7b5", "dim": "dim", "sus4(b7": "7sus4",
    "sus4": "sus4", "11": "7sus4", "aug": "7", "7": "7", "9": "7", "13": "7",
}  # fmt: skip


def billboard():
    """US hits of 1958-91, with their sections."""
    for row in _manifest("billboard/"):
        sections, tonic, chord = [], 0, None
        for line in (CHORDS / row["file"]).read_text(encoding="utf-8").splitlines():
            if line.startswith("# tonic:"):
                tonic = _pitch_class(line.split(":")[1].strip())
            if "|" not in line:
                continue
            label, *bars, after = line.split("|")
            if found := re.search(r"\t[A-Z]'*, (?:([a-z -]+),)?", label):
                sections.append((_first_match(found[1] or "", _BILLBOARD_SECTIONS, "other"), []))
            if not sections:
                sections.append(("other", []))
            phrase = []
            for bar in bars:
                beats = []
                for symbol in re.sub(r"\(\d+/\d+\)", "", bar).split():
                    chord = chord if symbol == "." else _harte_chord(symbol, tonic)
                    beats.append(chord)
                phrase += _halves(beats or [chord])
            repeats = re.match(r"\s*x(\d+)", after)
            sections[-1][1].extend(phrase * (int(repeats[1]) if repeats else 1))
        yield Chart("billboard", row["work"], row["split"], sections)


def _first_match(text, table, default):
    return next((value for start, value in table.items() if text.startswith(start)), default)


def _harte_chord(symbol, tonic):
    found = re.fullmatch(r"([A-G][b#]*):([^/]*)(?:/([b#]*)(\d+))?", symbol)
    if not found:
        return None
    root = (_pitch_class(found[1]) - tonic) % 12
    bass = None
    if found[4]:
        above = _MAJOR_SCALE[(int(found[4]) - 1) % 7] + found[3].count("#") - found[3].count("b")
        bass = (root + above) % 12
    return Chord(root, _first_match(found[2], _HARTE_QUALITIES, ""), bass)


# Rock Corpus: rules that expand into Roman numerals, counted on the major scale in either mode.

_ROCK_SECTIONS = {
    "In": "intro", "Vr": "verse", "Pc": "pre-chorus", "Ch": "chorus", "Rf": "chorus",
    "Br": "bridge", "So": "solo", "Ln": "interlude", "Ou": "ending", "Co": "ending",
    "Fade": "ending",
}  # fmt: skip
_INVERSIONS = {"6": 1, "65": 1, "64": 2, "43": 2, "42": 3}


def rock_corpus():
    """Rock songs, each by two analysts."""
    for row in _manifest("rock_corpus/expanded/"):
        path = CHORDS / "rock_corpus" / f"{Path(row['file']).stem}.har"
        text = re.sub(r"%.*", "", path.read_text(encoding="utf-8", errors="replace"))
        rules = dict(re.findall(r"^\s*(\w+):(.*)$", text, re.MULTILINE))
        sections, chord = [], None
        for name, times in re.findall(r"\$(\w+)(?:\*(\d+))?", rules["S"]):
            halves = []
            for bar in _expanded(rules, name).split("|")[:-1]:
                beats = []
                for symbol in bar.split():
                    chord = chord if symbol == "." else _rock_chord(symbol)
                    beats.append(chord)
                halves += _halves(beats or [chord])
            kind = (
                "solo" if name.startswith("Inst") else _first_match(name, _ROCK_SECTIONS, "other")
            )
            sections += [(kind, halves)] * int(times or 1)
        yield Chart("rock", row["work"], row["split"], sections)


def _expanded(rules, name):
    """The bars of a rule, with its references and repeats written out."""
    text = re.sub(r"\[[^\]]*\]", " ", rules.get(name, ""))
    text = re.sub(r"\|\*(\d+)", lambda found: "| " * int(found[1]), text)
    return re.sub(
        r"\$(\w+)(?:\*(\d+))?",
        lambda found: f" {_expanded(rules, found[1])} " * int(found[2] or 1),
        text,
    )


def _rock_chord(symbol):
    found = re.fullmatch(rf"{_NUMERAL}([a-z+]?)(\d*)([^/]*)(?:/{_NUMERAL})?", symbol)
    if not found:
        return None
    sign, numeral, kind, figure, more, applied_sign, applied_to = found.groups()
    root = _degree(sign, numeral) + (_degree(applied_sign, applied_to) if applied_to else 0)
    seventh = figure in ("7", "65", "43", "42", "9", "11")
    if kind == "s" or more.startswith("s") or figure == "11":
        quality = "7sus4" if seventh else "sus4"
    elif kind in ("o", "x", "h"):
        quality = "m7b5" if kind == "h" else "dim"
    elif numeral.islower():
        quality = "m7" if seventh else "m"
    else:
        quality = "" if not seventh else "7" if kind == "d" or numeral == "V" else "maj7"
    tones = Chord(root % 12, quality).pitch_classes
    inversion = _INVERSIONS.get(figure, 0) if kind != "s" else 0
    return Chord(root % 12, quality, tones[inversion] if 0 < inversion < len(tones) else None)


# MPB Corpus: a table of chord changes, without sections.

_MPB_QUALITIES = {
    "*m7": "m7", "*m6": "m6", "*m": "m", "*M7": "maj7", "*6": "6", "*7": "7", "*4.7": "7sus4",
    "*4": "sus4", "*Ø": "m7b5", "*°": "dim", "*(#5)7": "7", "*(b5)7": "7",
}  # fmt: skip


def mpb():
    """Bossa nova and other Brazilian songs."""
    with open(CHORDS / "mpb" / "harmony.csv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    for (_, number), song in groupby(rows, lambda row: (row["corpus_id"], row["composition_id"])):
        halves = []
        for row in song:
            root, bass = ((int(row[name]) - int(row["key"])) % 12 for name in ("root", "bass"))
            quality = _first_match(row["chord_symbol"], _MPB_QUALITIES, "")
            start = round(2 * (float(row["position"]) - 1))
            halves += (halves[-1:] or [None]) * (start - len(halves))
            halves[start:] = [Chord(root, quality, None if bass == root else bass)]
        halves += halves[-1:] * (len(halves) % 2)
        split = {"0": "test", "1": "valid"}.get(number[-1], "train")
        yield Chart("mpb", row["composition_name"], split, [("other", halves)])


# free-midi-chords: loops of a chord a bar.

_LOOP_QUALITIES = {"dom7": "7", "M7": "maj7", "m7": "m7", "sus4": "sus4", "dim": "dim", "m": "m"}


def loops():
    """Short loops. In those marked "min", III, VI and VII are the minor scale's."""
    with open(CHORDS / "free_midi_chords" / "progressions.tsv", encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    for row in rows:
        halves = []
        for symbol in row["progression"].split():
            sign, numeral, suffix = re.fullmatch(rf"{_NUMERAL}(.*)", symbol).groups()
            if row["mode"] == "min" and not sign and numeral.upper() in ("III", "VI", "VII"):
                sign = "b"
            quality = "m" if numeral.islower() else ""
            if suffix == "7":
                quality = "m7" if quality else "7" if numeral in ("V", "VII") else "maj7"
            halves += 2 * [
                Chord(_degree(sign, numeral), _first_match(suffix, _LOOP_QUALITIES, quality))
            ]
        source = "modal" if row["mode"] == "modal" else "loops"
        yield Chart(source, row["progression"], "train", [("other", halves * 2)])
