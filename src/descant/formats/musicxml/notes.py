"""The `note` elements of one staff."""

from functools import cache

from descant.formats.musicxml import marks
from descant.formats.musicxml.terms import DRUM_PLACES, FORTE, NOTE_TYPES, OTHER_DRUM
from descant.formats.notation import QUARTER, PrintedBar, PrintedPart, Stack, Value, spell
from descant.formats.notation.rhythm import VALUES
from descant.formats.notation.staves import TAB, VOICES, Clef
from descant.formats.notation.systems import beat_of
from descant.score import Key, pitch_name
from descant.score.key import alteration, signature
from descant.score.marks import PALM_MUTE

_ACCIDENTALS = ("natural", "sharp", "double-sharp", "flat-flat", "flat")  # by alteration
_SILENT = 0.9  # percent of forte, which is below any velocity. MuseScore ignores a 0.
_TYPES = {int(quarters * QUARTER): name for name, quarters in NOTE_TYPES.items()}
_ARTICULATIONS = {
    "staccato": "staccato", "staccatissimo": "staccatissimo", "tenuto": "tenuto",
    "accent": "accent", "marcato": "strong-accent",
}  # fmt: skip
_signature = cache(signature)


@cache
def _spelled(pitch: int, key: Key) -> tuple[str, int, str]:
    """The letter and octave of `pitch`, its alteration, and its element."""
    name = key.spell(pitch)
    octave = max(int(pitch_name(pitch, key)[len(name) :]), 0)  # MusicXML has no lower one
    alter = alteration(name)
    altered = f"<alter>{alter}</alter>" if alter else ""
    element = f"<pitch><step>{name[0]}</step>{altered}<octave>{octave}</octave></pitch>"
    return f"{name[0]}{octave}", alter, element


def slashes(bar: PrintedBar, clef: Clef) -> str:
    """A silent slash on the middle line for each beat of `bar`."""
    beat = beat_of(bar.meter, bar.end - bar.start)
    middle = {"G": 71, "C": 60}.get(clef[0], 50) + 12 * clef[2]
    pitch = _spelled(middle + _signature(bar.key.sharps)[Key().spell(middle)], bar.key)[2]
    plain, dotted = VALUES[beat]
    slash = (
        f'<note dynamics="{_SILENT}">{pitch}<duration>{beat}</duration><voice>1</voice>'
        f"<type>{_TYPES[plain]}</type>{'<dot/>' * dotted}<stem>none</stem>"
        "<notehead>slash</notehead><staff>1</staff></note>"
    )
    return "\n".join([slash] * ((bar.end - bar.start) // beat))


class StaffWriter:
    """Writes the staff at `index` of a part, bar after bar.

    It takes each lyric out of `lyrics`, which the staves of a part share, as it places it.
    """

    def __init__(
        self,
        part: PrintedPart,
        index: int,
        name: str,
        bars: list[PrintedBar],
        lyrics: dict[int, str],
    ) -> None:
        staff = part.staves[index]
        self.number, self.part, self.lyrics = index + 1, name, lyrics
        self.levels = not part.velocities_marked
        self.drums, self.shared, self.tuning = part.track.is_drum, staff.shared, part.track.tuning
        self.tablature = staff.clef == TAB
        self.has_frets = self.tablature or part.staves[-1].clef != TAB
        self.bars = spell(staff, bars)
        self.spelling_keys: dict[int, Key] = {}  # by stack, so that a tie outlives a change of key
        self.key = bars[0].key

    def next_bar(self, bar: PrintedBar) -> list[str]:
        """The XML of each voice that has something in `bar`. The first always has."""
        voices, self.key = next(self.bars), bar.key
        unsigned = self.drums or self.tablature
        accidentals = {} if unsigned else self._accidentals(list(voices.values()), bar.key)
        written = []
        for index, values in voices.items():
            voice = f"<voice>{(self.number - 1) * VOICES + index + 1}</voice>"
            stem = ("up", "down")[index % 2] if len(voices) > 1 or self.drums or self.shared else ""
            stem = "none" if self.tablature else stem
            notes = [self._value(value, voice, stem, index, accidentals) for value in values]
            written.append("\n".join(notes) or self._silence(bar, voice))
        return written

    def _silence(self, bar: PrintedBar, voice: str) -> str:
        length = f"<duration>{bar.end - bar.start}</duration>"
        return f'<note><rest measure="yes"/>{length}{voice}<staff>{self.number}</staff></note>'

    def _accidentals(self, voices: list[list[Value]], key: Key) -> dict[tuple[int, int], int]:
        """By tick and pitch, the alterations that the signature and the bar so far do not give."""
        struck = [
            (value.start, pitch)
            for values in voices
            for value in values
            if value.stack and value.stack.start == value.start
            for pitch in value.stack.notes
        ]
        usual, in_force, needed = _signature(key.sharps), dict[str, int](), {}
        for tick, pitch in sorted(struck):
            line, alter, _ = _spelled(pitch, key)
            if in_force.get(line, usual[line[0]]) != alter:
                in_force[line] = needed[tick, pitch] = alter
        return needed

    def _value(
        self, value: Value, voice: str, stem: str, index: int, signs: dict[tuple[int, int], int]
    ) -> str:
        """A rest, a note or a chord. Only the rests of the voice at `index` 0 are printed."""
        plain, dotted = VALUES[value.written]
        length = f"<duration>{value.end - value.start}</duration>"
        kind = f"{voice}<type>{_TYPES[plain]}</type>{'<dot/>' * dotted}"
        staff = f"<staff>{self.number}</staff>"
        ratio = once = ""  # `once` holds the notations that only a chord's first note carries
        if value.tuplet:
            first, last, actual, normal = value.tuplet
            ratio = (
                f"<time-modification><actual-notes>{actual}</actual-notes>"
                f"<normal-notes>{normal}</normal-notes></time-modification>"
            )
            once = '<tuplet type="start"/>' * (value.start == first)
            once += '<tuplet type="stop"/>' * (value.end == last)
        if not (stack := value.stack):
            shown = ' print-object="no"' * (self.tablature or (index > 0 and not self.shared))
            return f"<note{shown}><rest/>{length}{kind}{ratio}{staff}{_notations(once)}</note>"

        ties = ["stop"] * (stack.start < value.start) + ["start"] * (value.end < stack.end)
        tie = "".join(f'<tie type="{end}"/>' for end in ties)
        tied = tie.replace("<tie ", "<tied ")
        if (stack.marks or stack.slurs) and not self.tablature:
            once += self._marks(value, stack, index)
        mute = "<play><mute>palm</mute></play>" * (PALM_MUTE in stack.marks)
        beams = "".join(f'<beam number="{n}">{b}</beam>' for n, b in enumerate(value.beams, 1))
        beams = "" if self.tablature else beams
        lyric = self.lyrics.pop(value.start, "") if stack.start == value.start else ""
        stem = stem and f"<stem>{stem}</stem>"
        notes: list[str] = []
        for pitch, velocity in sorted(stack.notes.items()):
            instrument = head = accidental = ""
            if self.drums:
                place, head = DRUM_PLACES.get(pitch, OTHER_DRUM)
                sound = (
                    f"<unpitched><display-step>{place[0]}</display-step>"
                    f"<display-octave>{place[1]}</display-octave></unpitched>"
                )
                instrument = f'<instrument id="{self.part}-I{pitch}"/>'
            else:
                sound = _spelled(pitch, self.spelling_keys.setdefault(id(stack), self.key))[2]
                if stack.start == value.start and (value.start, pitch) in signs:
                    sign = _ACCIDENTALS[signs[value.start, pitch]]
                    accidental = f"<accidental>{sign}</accidental>"
            if stack.strings and self.has_frets and pitch in stack.strings:
                once += self._fret(pitch, stack.strings[pitch])
            level = f' dynamics="{100 * velocity / FORTE:.1f}"' if self.levels else ""
            notes.append(
                f"<note{level}>{'<chord/>' if notes else ''}"
                f"{sound}{length}{tie}{instrument}{kind}{accidental}{ratio}{stem}"
                f"{head and marks.tag('notehead', head)}{staff}{beams}{_notations(tied + once)}"
                f"{lyric}{mute}</note>"
            )
            beams = once = lyric = ""
        return "\n".join(notes)

    def _marks(self, value: Value, stack: Stack, index: int) -> str:
        """Accents and slurs start at a tied note's first value, and the rest stand at its last."""
        first, last = value.start == stack.start, value.end == stack.end
        names = [n for n in stack.marks if (last if n.startswith("stacc") else first)]
        signs = "".join(f"<{_ARTICULATIONS[name]}/>" for name in names if name in _ARTICULATIONS)
        side = f' placement="{("above", "below")[index % 2]}"' * self.shared
        slurs = [
            f'<slur type="start" number="{n}"{side}/>'
            if n > 0
            else f'<slur type="stop" number="{-n}"/>'
            for n in sorted(stack.slurs)
            if (first if n > 0 else last)
        ]
        fermata = "<fermata/>" * (last and "fermata" in stack.marks and not index)
        return "".join(slurs) + (signs and f"<articulations>{signs}</articulations>") + fermata

    def _fret(self, pitch: int, string: int) -> str:
        """MusicXML counts strings from the highest."""
        fret = pitch - self.tuning[string]
        place = f"<string>{len(self.tuning) - string}</string><fret>{fret}</fret>"
        return f"<technical>{place}</technical>" * (fret >= 0)


def _notations(content: str) -> str:
    return content and f"<notations>{content}</notations>"
