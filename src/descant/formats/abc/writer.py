"""A score as the text of an ABC tune."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, count, pairwise

import numpy as np

from descant.formats.abc.fields import ROLES
from descant.formats.abc.music_writer import MusicWriter, drop_unpaired_slurs, drum_map, drum_places
from descant.formats.authors import authors_of
from descant.formats.notation import Layout, PrintedBar, PrintedPart, Value, lay_out, spell
from descant.formats.notation.staves import ALTO, BASS, LOW_BASS, PERCUSSION, TENOR, Staff
from descant.score import PAN, VOLUME, Key, Score, Track, chord_or_none
from descant.score.key import MODES, name_of
from descant.score.marks import DYNAMICS, HAIRPINS, STRAIGHT, SUDDEN_DYNAMICS
from descant.text import printable

_MOST_PASSES = 2  # players take a repeat sign once, however many dots it has
_BARS_A_LINE = 4
_CLEFS = {TENOR: "treble-8", ALTO: "alto", BASS: "bass", LOW_BASS: "bass-8", PERCUSSION: "perc"}
_DRUM_CHANNEL = 10
_PITCHED_CHANNELS = [channel for channel in range(1, 17) if channel != _DRUM_CHANNEL]
_LABELS = {role: label.title() for label, role in reversed(ROLES.items())}
_MODE_ENDINGS = {"major": "", "minor": "m"}

Rows = list[tuple[int, str]]


def to_abc(score: Score) -> str:
    """The text of a file with one tune: a voice for each voice of each staff."""
    layout = lay_out(score, most_passes=_MOST_PASSES)
    voices = list(_voices(layout))
    lines = [*_header(layout), *_staves(voices)]
    for voice in voices:
        lines += voice.declaration()
    lines.append(f"K:{_key(layout.bars[0].key, layout.score)}")
    if len(layout.score.chords):
        lines.append("%%MIDI gchordoff")  # the symbols are labels, and the notes are all there
    for system in _systems(layout):
        for voice in voices:
            lines += voice.line(system)
    return "\n".join(lines) + "\n"


def _text(words: str, special: str = "") -> str:
    """A user's words with nothing that ABC would act on. `special` adds to those characters."""
    plain = printable(words).strip()
    pattern = rf"[\\%{re.escape(special)}]|&(?=\w+;)|^[|:]"
    return re.sub(pattern, lambda found: f"\\u{ord(found[0]):04x}", plain)


def _header(layout: Layout) -> Iterator[str]:
    score = layout.score
    yield "%abc-2.1"
    yield "X:1"
    yield f"T:{_text(score.title)}"
    for role, name in authors_of(score):
        yield f"C:{f'{_LABELS[role]}: ' * (role != 'composer')}{_text(name)}"
    if style := _text(score.style):
        yield f"R:{style}"
    if notice := _text(score.copyright):
        yield f"%%abc-copyright {notice}"
    yield "M:{}/{}".format(*layout.bars[0].meter)
    yield "L:1/8"
    yield f"Q:{_tempo(score.tempos.bpm[0])}"


def _tempo(bpm: float) -> str:
    return f"1/4={min(max(round(bpm), 1), 9999)}"


def _key(key: Key, score: Score) -> str:
    written = score.key
    mode = (
        written.mode if written and written.is_modal and written.sharps == key.sharps else key.mode
    )
    return name_of(key.sharps + MODES[mode]) + _MODE_ENDINGS.get(mode, mode[:3])


def _systems(layout: Layout) -> Iterator[range]:
    """The bars of each line. A pickup does not count, and a section starts a line."""
    bars, sections = layout.bars, set(layout.score.markers.tick.tolist())
    first = whole = 0
    for index, bar in enumerate(bars):
        if whole == _BARS_A_LINE or (whole and bar.start in sections):
            yield range(first, index)
            first, whole = index, 0
        whole += bar.start == bar.origin
    yield range(first, len(bars))


def _barlines(bars: list[PrintedBar]) -> tuple[list[str], list[str]]:
    """What opens each bar and what closes it. Two signs that meet are written as two."""
    opening, closing = [], []
    endings = [frozenset[int](), *(bar.signs.ending for bar in bars), frozenset[int]()]
    for bar, before, after in zip(bars, endings, endings[2:], strict=False):
        own = bar.signs.ending
        bracket = f"[{','.join(map(str, sorted(own)))} " if own and own != before else ""
        opening.append("|: " * bar.signs.opens + bracket)
        closing.append(":|" if bar.signs.times else "||" if own and own != after else "|")
    closing[-1] = ":|" if closing[-1] == ":|" else "|]"
    return opening, closing


def _score_labels(score: Score) -> Rows:
    """What stands over the first voice: sections, tempos, swing and chord symbols."""
    rows = [(tick, f"[P:{name}]") for tick, text in score.markers if (name := _text(text, "[]"))]
    tempos = [(tick, f"[Q:{_tempo(bpm)}]") for tick, bpm in score.tempos]
    rows += [row for before, row in pairwise(tempos) if row[1] != before[1]]
    for tick, share, unit in score.swing.changes():
        if tick or share != STRAIGHT:
            word = "Straight" if share == STRAIGHT else "Swing 16ths" if unit > 8 else "Swing"
            rows += [(tick, f"[r:swing {share:.4f} {unit}]"), (tick, f'"^{word}"')]
    for tick, symbol in score.chords:
        if chord_or_none(symbol) or symbol == "N.C.":
            rows.append((tick, f'"{printable(symbol).strip()}"'))
    return rows


def _decorations(track: Track) -> Rows:
    """Dynamics, hairpins, pedal and changes of instrument."""
    rows = []
    for tick, _, end, name in track.marks.named(*DYNAMICS, *SUDDEN_DYNAMICS, *HAIRPINS):
        if name in HAIRPINS:
            rows += [(tick, f"!{name}(!"), (end, f"!{name})!")]
        else:
            rows.append((tick, f"!{name}!"))
    for down, up in track.pedals.tolist():
        rows += [(down, "!ped!"), (up, "!ped-up!")]
    return rows + [(tick, f"[I:MIDI=program {n}]") for tick, n in track.program_changes]


def _voices(layout: Layout) -> Iterator["_Voice"]:
    labels = _score_labels(layout.score)
    barlines = _barlines(layout.bars)
    alone = sum(len(staff.voices) for part in layout.parts for staff in part.staves) == 1
    pitched = 0
    for number, part in enumerate(layout.parts, 1):
        names = chain([f"T{number}"], (f"T{number}v{further}" for further in count(2)))
        channel = _PITCHED_CHANNELS[pitched % len(_PITCHED_CHANNELS)]
        pitched += not part.track.is_drum
        syllables = _syllables(part.track)
        for staff in part.staves:
            spelled = list(spell(staff, layout.bars))
            for index, stacks in enumerate(staff.voices):
                drop_unpaired_slurs(stacks)
                name = next(names)
                yield _Voice(
                    layout,
                    part,
                    staff,
                    index,
                    name=name,
                    channel=_DRUM_CHANNEL if part.track.is_drum else channel,
                    values=[voices.get(index, []) for voices in spelled],
                    labels=labels * (name == "T1"),
                    barlines=barlines,
                    syllables=syllables,
                    alone=alone,
                )


def _staves(voices: list["_Voice"]) -> Iterator[str]:
    """The directive that puts voices on their staves, and the staves of a part in a brace."""
    parts: dict[int, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for voice in voices:
        parts[id(voice.part)][id(voice.staff)].append(voice.name)
    groups = []
    for staves in parts.values():
        own = [f"({' '.join(names)})" if names[1:] else names[0] for names in staves.values()]
        groups.append(f"{{{' | '.join(own)}}}" if own[1:] else own[0])
    if len(voices) > 1:
        yield f"%%score {' '.join(groups)}"


def _syllables(track: Track) -> dict[int, dict[int, str]]:
    """By the start of a note and by verse, the syllable as a w: line spells it."""
    onsets = np.unique(track.start)
    words: dict[int, dict[int, str]] = defaultdict(lambda: defaultdict(str))
    rows = [*((tick, 1, text) for tick, text in track.lyrics), *track.verses]
    for tick, verse, text in rows if len(onsets) else ():
        onset = int(onsets[min(onsets.searchsorted(tick), len(onsets) - 1)])
        plain = text.lstrip("/\\").strip()
        if stem := _text(plain.removesuffix("-"), "|*_~-").replace(" ", "~"):
            stem = stem.replace("\\u002d", "\\-")
            before = words[onset][verse]
            before = (
                before.removesuffix("-")
                if re.search(r"(?<!\\)-$", before)
                else before and f"{before}~"
            )
            words[onset][verse] = before + stem + "-" * plain.endswith("-")
    return words


class _Voice:
    """One V: of the tune. It takes each syllable that it sings out of `syllables`."""

    def __init__(
        self,
        layout: Layout,
        part: PrintedPart,
        staff: Staff,
        index: int,
        *,
        name: str,
        channel: int,
        values: list[list[Value]],
        labels: Rows,
        barlines: tuple[list[str], list[str]],
        syllables: dict[int, dict[int, str]],
        alone: bool,
    ) -> None:
        self.layout, self.part, self.staff, self.name = layout, part, staff, name
        self.channel, self.values, self.barlines = channel, values, barlines
        self.syllables, self.alone = syllables, alone
        self.leads = staff is part.staves[0] and not index
        pitches = np.unique(part.track.pitch).tolist()
        self.drums = drum_places(pitches) if part.track.is_drum else {}
        self.music = MusicWriter(
            self.drums or {pitch: pitch - 12 * staff.clef[2] for pitch in pitches},
            labels,
            _decorations(part.track) if self.leads else (),
            rest="x" if index else "z",
            # abc2midi holds an upright fermata in its own voice only, which parts the voices.
            fermata="!fermata!" if alone else "!invertedfermata!",
        )

    def declaration(self) -> list[str]:
        """The V: field and the directives that choose its sound."""
        track = self.part.track
        label = track.name if self.alone else self.part.label
        name = f' name="{_text(label, chr(34))}"' * bool(self.leads and _text(label))
        lines = [f"V:{self.name}{name} clef={_CLEFS.get(self.staff.clef, 'treble')}"]
        lines += [f"%%MIDI channel {self.channel}", f"%%MIDI program {track.program}"]
        opening = track.controls.between(0, 1) if self.leads else ()
        mix = {control: value for _, control, value in opening if control in (VOLUME, PAN)}
        lines += [f"%%MIDI control {control} {value}" for control, value in mix.items()]
        if len(np.unique(track.start)) < len(track):
            lines.append("%%MIDI chordattack 0")  # abc2midi would spread each chord
        return [*lines, *drum_map(self.drums)]

    def line(self, system: range) -> list[str]:
        """The music of some bars, and a line of words for each verse."""
        bars, (opening, closing) = self.layout.bars, self.barlines
        text = [f"[V:{self.name}]"] * (not self.alone)
        text += ["[K:none]"] * (bool(self.drums) and not system.start)
        for index in system:
            bar, before = bars[index], bars[max(index - 1, 0)]
            fields = "[M:{}/{}]".format(*bar.meter) * (bar.meter != before.meter)
            if bar.key != before.key and not self.drums:
                fields += f"[K:{_key(bar.key, self.layout.score)}]"
            if text and text[-1] == "|" and opening[index].startswith("|"):
                text.pop()
            music = self.music.bar(self.values[index], bar, Key() if self.drums else bar.key)
            text += [opening[index] + fields + music, closing[index]]
        return [" ".join(text), *self._words()]

    def _words(self) -> Iterator[str]:
        notes, self.music.sung = self.music.sung, []
        sung = [{} if tick is None else self.syllables.pop(tick, {}) for tick in notes]
        for verse in range(1, max((max(own, default=0) for own in sung), default=0) + 1):
            line = " ".join(own.get(verse) or "_" for own in sung)
            # An underscore holds a syllable, and a star skips a note before the first.
            line = re.sub(r"^[_ ]+", lambda skipped: skipped[0].replace("_", "*"), line)
            yield "w: " + re.sub(r"( [_*]){3,}$", "", line)
