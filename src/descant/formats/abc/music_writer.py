"""The notes of one voice as ABC, bar after bar."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cache
from itertools import count, pairwise

from descant.formats.abc.terms import ALTERATIONS, NOTE_MARKS
from descant.formats.musicxml.terms import DRUM_PLACES, OTHER_DRUM
from descant.formats.notation import QUARTER, PrintedBar, Stack, Value
from descant.formats.notation.rhythm import VALUES
from descant.score import Key, parse_pitch
from descant.score.key import alteration, signature

UNIT = QUARTER // 2
"""The ticks of the unit length, L:1/8."""
_SIGNS = {semitones: sign for sign, semitones in ALTERATIONS.items()}
_DECORATIONS = {mark: f"!{name}!" for name, mark in reversed(NOTE_MARKS.items())}
_DECORATIONS["staccato"] = "."
_signature = cache(signature)


@cache
def spelled(pitch: int, key: Key) -> tuple[str, int]:
    """The letter of `pitch` with its octave marks, and its alteration.

    >>> spelled(70, Key(-1)), spelled(84, Key()), spelled(48, Key())
    (('B', -1), ("c'", 0), ('C,', 0))
    """
    name = key.spell(pitch)
    octave = (pitch - alteration(name)) // 12 - 5  # from that of middle C
    letter = name[0].lower() + "'" * (octave - 1) if octave > 0 else name[0] + "," * -octave
    return letter, alteration(name)


def drum_places(drums: Iterable[int]) -> dict[int, int]:
    """A written pitch for each drum: its usual place, or the nearest that is still free."""
    places: dict[int, int] = {}
    for drum in sorted(drums, key=lambda drum: drum not in DRUM_PLACES):
        usual = parse_pitch(DRUM_PLACES.get(drum, OTHER_DRUM)[0])
        near = (usual + step * side for step in count() for side in (1, -1))
        places[drum] = next(p for p in near if 0 <= p <= 127 and p not in places.values())
    return places


def drum_map(places: dict[int, int]) -> Iterator[str]:
    """The directives that tell a player which drum each written pitch is."""
    for drum, place in places.items():
        letter, alter = spelled(place, Key())
        yield f"%%MIDI drummap {_SIGNS[alter] * bool(alter)}{letter} {drum}"


@cache
def _length(ticks: int) -> str:
    units = Fraction(ticks, UNIT)
    divisor = {1: "", 2: "/"}.get(units.denominator, f"/{units.denominator}")
    return str(units.numerator) * (units.numerator != 1) + divisor


def drop_unpaired_slurs(stacks: list[Stack]) -> None:
    """Take the slurs that lead to or from another voice off `stacks`: ABC cannot write them."""
    started: dict[int, Stack] = {}
    for stack in stacks:
        own, stack.slurs = stack.slurs, ()
        for number in sorted(own):
            if number > 0:
                started[number] = stack
            elif first := started.pop(-number, None):
                first.slurs += (-number,)
                stack.slurs += (number,)


class MusicWriter:
    """Writes the values of one voice.

    `labels` are rows of a tick and ABC text, such as a chord symbol, at which a note is divided.
    `decorations` wait for the next note or rest. `written` gives the pitch to write for each.
    """

    def __init__(
        self,
        written: dict[int, int],
        labels: Iterable[tuple[int, str]],
        decorations: Iterable[tuple[int, str]],
        *,
        rest: str,
        fermata: str,
    ) -> None:
        self.written, self.rest = written, rest
        self.decorations = _DECORATIONS | {"fermata": fermata}
        labels = list(labels)
        self.cuts = sorted({tick for tick, _ in labels})
        self.waiting = sorted([*labels, *decorations], key=lambda row: row[0])[::-1]
        self.keys: dict[int, Key] = {}  # by stack, so that a tie outlives a change of key
        self.sung: list[int | None] = []  # the start of each note so far, or None if it is tied to

    def bar(self, values: list[Value], bar: PrintedBar, key: Key) -> str:
        """The music of a bar, without its barline."""
        whole = values or [Value(bar.start, bar.end, None)]
        values = [piece for value in whole for piece in self._divided(value)]
        in_force: dict[str, int] = {}
        text = ""
        for place, value in enumerate(values):
            joined = value.beams[:1] in (["continue"], ["end"])
            text += " " * bool(place and not joined)
            if value.tuplet and value.start == value.tuplet[0]:
                members = sum(each.tuplet == value.tuplet for each in values)
                ratio = "{}:{}:{}".format(*value.tuplet[2:], members)
                text += "(3" if ratio == "3:2:3" else f"({ratio}"
            stack = value.stack
            opening = stack is not None and stack.start == value.start
            fields = self._due(value)
            slurs = "(" * sum(slur > 0 for slur in stack.slurs) if stack and opening else ""
            text += "".join(f for f in fields if f[0] == "[") + slurs
            text += "".join(sorted((f for f in fields if f[0] != "["), key=lambda f: f[0] != '"'))
            if stack is None:
                text += self.rest + _length(value.written)
            else:
                text += self._notes(value, stack, key, in_force)
                self.sung.append(value.start if opening else None)
        return text

    def _due(self, value: Value) -> list[str]:
        """What stands at the start of `value`, or is nearer to that than to its end."""
        due: list[str] = []
        while self.waiting and 2 * self.waiting[-1][0] < value.start + value.end:
            due.append(self.waiting.pop()[1])
        chords = [text for text in due if text[0] == '"' and text[1] != "^"]
        return [text for text in due if text not in chords] + chords[-1:]

    def _divided(self, value: Value) -> Iterator[Value]:
        """`value` as tied notes, or rests, so that one starts at each label."""
        inside = self.cuts[
            bisect_left(self.cuts, value.start + 1) : bisect_left(self.cuts, value.end)
        ]
        cuts = [tick for tick in inside if not (tick - value.start) % (QUARTER // 4)]
        if value.tuplet or not cuts:
            yield value
            return
        for start, end in pairwise([value.start, *cuts, value.end]):
            while start < end:
                length = max(
                    (ticks for ticks in VALUES if ticks <= end - start), default=end - start
                )
                yield Value(start, start + length, value.stack)
                start += length

    def _notes(self, value: Value, stack: Stack, key: Key, in_force: dict[str, int]) -> str:
        """A note or chord, with its marks, and its tie or the end of its slurs."""
        spelling_key = self.keys.setdefault(id(stack), key)
        names = [spelled(self.written[pitch], spelling_key) for pitch in sorted(stack.notes)]
        pitches = _with_accidentals(names, _signature(key.sharps), in_force)
        first, last = value.start == stack.start, value.end == stack.end
        marks = [
            self.decorations[mark]
            for mark in stack.marks
            if (last if mark.startswith(("stacc", "fermata")) else first)
        ]
        marks.sort(key=lambda mark: mark == ".")  # abc2midi wants the dot next to its note
        if not first:  # at a plain dot, abc2midi would strike a tied note again
            marks = ["!dot!" if mark == "." else mark for mark in marks]
        chord = f"[{pitches}]" if len(names) > 1 else pitches
        closing = ")" * sum(slur < 0 for slur in stack.slurs) if last else "-"
        return "".join(marks) + chord + _length(value.written) + closing


def _with_accidentals(
    names: list[tuple[str, int]], usual: dict[str, int], in_force: dict[str, int]
) -> str:
    """The pitches of a chord. Programs differ on whether an accidental reaches other octaves, so
    one is written wherever either rule needs it. `in_force` holds those of the bar, by both.
    """
    text = ""
    for letter, alter in names:
        step = letter[0].upper()
        any_octave = f"any {step}"
        heard = {in_force.get(name, usual[step]) for name in (letter, any_octave)}
        heard |= {other for name, other in names if name == letter}
        if heard != {alter}:
            text += _SIGNS[alter]
            in_force[letter] = in_force[any_octave] = alter
        text += letter
    return text
