"""The `note` elements of one staff."""

from functools import cache

from descant.formats.musicxml import marks
from descant.formats.musicxml.grid import Bar
from descant.formats.musicxml.rhythm import VALUES, Value, values_of
from descant.formats.musicxml.staves import VOICES, Stack, Staff
from descant.formats.musicxml.terms import DRUM_PLACES, FORTE, OTHER_DRUM
from descant.score import Key, Track, pitch_name
from descant.score.key import alteration, signature

_ACCIDENTALS = ("natural", "sharp", "double-sharp", "flat-flat", "flat")  # by alteration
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


class StaffWriter:
    """Writes a staff bar after bar.

    It takes each lyric out of `lyrics`, which the staves of a part share, as it places it.
    """

    def __init__(
        self, staff: Staff, number: int, part: str, track: Track, lyrics: dict[int, str]
    ) -> None:
        self.number, self.part, self.lyrics = number, part, lyrics
        self.drums, self.fermatas = track.is_drum, set(track.fermatas)
        self.ahead = [voice[::-1] for voice in staff.voices]
        self.spelling_keys: dict[int, Key] = {}  # by stack, so that a tie outlives a change of key

    def voices(self, bar: Bar, key: Key) -> list[str]:
        """The XML of each voice that has something in `bar`. The first always has."""
        voices = {}
        for index, ahead in enumerate(self.ahead):
            stacks: list[Stack] = []
            while ahead and ahead[-1].start < bar.end:
                stacks.append(ahead.pop())
                self.spelling_keys.setdefault(id(stacks[-1]), key)
            if stacks and stacks[-1].end > bar.end:
                ahead.append(stacks[-1])
            if stacks or not index:
                voices[index] = values_of(stacks, bar) if stacks or bar.origin < 0 else []
        accidentals = {} if self.drums else self._accidentals(list(voices.values()), key)
        written = []
        for index, values in voices.items():
            voice = f"<voice>{(self.number - 1) * VOICES + index + 1}</voice>"
            stem = ("up", "down")[index % 2] if len(voices) > 1 or self.drums else ""
            notes = [self._value(value, voice, stem, index > 0, accidentals) for value in values]
            written.append("\n".join(notes) or self._silence(bar, voice))
        return written

    def _silence(self, bar: Bar, voice: str) -> str:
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
        self, value: Value, voice: str, stem: str, inner: bool, signs: dict[tuple[int, int], int]
    ) -> str:
        """A rest, a note or a chord. The rests of an `inner` voice are not printed."""
        name, dotted = VALUES[value.written]
        length = f"<duration>{value.end - value.start}</duration>"
        kind = f"{voice}<type>{name}</type>{'<dot/>' * dotted}"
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
            shown = ' print-object="no"' * inner
            return f"<note{shown}><rest/>{length}{kind}{ratio}{staff}{_notations(once)}</note>"

        ties = ["stop"] * (stack.start < value.start) + ["start"] * (value.end < stack.end)
        tie = "".join(f'<tie type="{end}"/>' for end in ties)
        tied = tie.replace("<tie ", "<tied ")
        if value.end == stack.end and stack.start in self.fermatas and not inner:
            once += "<fermata/>"
        beams = "".join(f'<beam number="{n}">{b}</beam>' for n, b in enumerate(value.beams, 1))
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
                sound = _spelled(pitch, self.spelling_keys[id(stack)])[2]
                if stack.start == value.start and (value.start, pitch) in signs:
                    sign = _ACCIDENTALS[signs[value.start, pitch]]
                    accidental = f"<accidental>{sign}</accidental>"
            notes.append(
                f'<note dynamics="{100 * velocity / FORTE:.1f}">{"<chord/>" if notes else ""}'
                f"{sound}{length}{tie}{instrument}{kind}{accidental}{ratio}{stem}"
                f"{head and marks.tag('notehead', head)}{staff}{beams}{_notations(tied + once)}"
                f"{lyric}</note>"
            )
            beams = once = lyric = ""
        return "\n".join(notes)


def _notations(content: str) -> str:
    return content and f"<notations>{content}</notations>"
