"""A second line: answers in the melody's rests, solos, and guide tones under the last chorus."""

from bisect import bisect_left
from itertools import pairwise

from descant.arranging.context import HELD, Context
from descant.arranging.degrees import line_tones
from descant.arranging.instrumentation import Player
from descant.arranging.intensity import PlannedBar
from descant.arranging.patterns import EIGHTH, QUARTER, Stroke
from descant.arranging.sequencing import Note, Sequencer, under_chords

_ANSWER_CHANCES = {1: 0.3, 2: 0.55, 3: 0.7, 4: 0.85}  # by level
_LONGEST_ANSWER = 4 * QUARTER
_TURN = 0.22  # the probability that a run changes direction at a note
_SOLO_RISE = 7  # semitones by which a solo climbs from its first phrase to its last
# Costs of a guide tone, in semitones of movement.
_NO_GUIDE_TONE, _OFF_CENTRE, _SAME_AGAIN, _NEAR_MELODY = 1.5, 0.25, 1.6, 6.0


def counter_line(
    player: Player,
    sequencer: Sequencer,
    bars: list[PlannedBar],
    context: Context,
    line: list[Stroke],
    *,
    answers: bool = True,
) -> list[Note]:
    """Guide tones on the strokes of `line`, but where `bars` have answers and solos."""
    rhythm = [s for bar in sequencer.grooves(bars, use="answer") for s in bar] if answers else []
    starts = [stroke.start for stroke in rhythm]
    low, high = player.register
    centre = (low + high) // 2
    runs: list[list[Note]] = []
    for start, end, rise in [*_solo_phrases(bars, context), *_answered_gaps(bars, context)]:
        strokes = rhythm[bisect_left(starts, start) : bisect_left(starts, end)]
        if len(strokes) > 1 and not any(a.start < end and start < z.end for a, *_, z in runs):
            strokes[-1] = strokes[-1]._replace(end=max(end, strokes[-1].start + EIGHTH // 2))
            if len(run := _run(strokes, centre + rise, player, context)) > 1:
                runs.append(run)
    guide = _guide_tones(line, player, context)
    for run in runs:
        start, end = run[0].start, run[-1].end
        guide = [
            note._replace(end=min(note.end, start)) if note.start < start else note
            for note in guide
            if not start <= note.start < end
        ]
    return sorted(guide + [note for run in runs for note in run])


def _answered_gaps(bars: list[PlannedBar], context: Context) -> list[tuple[int, int, int]]:
    """The stretches to answer in: the end of some of the melody's gaps."""
    starts = [bar.start for bar in bars]
    gaps = []
    for start, end in context.melody_gaps():
        index = bisect_left(starts, end) - 1
        is_in = index >= 0 and end <= bars[index].end
        if is_in and context.rng.random() < _ANSWER_CHANCES[bars[index].level]:
            gaps.append((max(start, end - _LONGEST_ANSWER), end, 0))
    return gaps


def _solo_phrases(bars: list[PlannedBar], context: Context) -> list[tuple[int, int, int]]:
    """Phrases of two bars, with a breath after each, in solo sections that have no melody."""
    phrases = []
    for bar, after in pairwise(bars):
        end = after.end - (after.end - after.start) // 4
        is_free = bar.kind == after.kind == "solo" and not context.melody_pitches(bar.start, end)
        if is_free and bar.place % 2 == 0:
            rise = min(bar.place, 2 * _SOLO_RISE) * _SOLO_RISE // 10 - _SOLO_RISE // 2
            phrases.append((bar.start, end, rise))
    return phrases


def _run(strokes: list[Stroke], centre: int, player: Player, context: Context) -> list[Note]:
    """Steps through the scale that land on a chord tone near `centre`. It is drawn backwards."""
    low, high = player.register
    rng = context.rng
    notes: list[Note] = []
    direction = rng.choice((-1, 1))
    pitch = centre + rng.randint(-3, 3) - direction
    for stroke in reversed(strokes):
        if not (span := context.chord_at(stroke.start)):
            continue
        end = min(stroke.end, span.end)
        is_stable = not notes or end - stroke.start >= HELD
        passing = line_tones(span.chord, span.key, player.part.scale)
        held = context.melody_pitches(stroke.start, end)
        tones = {
            tone
            for tone in (span.chord.pitch_classes if is_stable else passing)
            if not any((tone - sung) % 12 in (1, 11) for sung in held)
        }
        if len(notes) > 1 and rng.random() < _TURN:
            direction = -direction
        for way in (direction, -direction):
            ahead = range(pitch + way, high + 1 if way > 0 else low - 1, way)
            found = next((p for p in ahead if p % 12 in tones and low <= p <= high), None)
            if found is not None:
                pitch, direction = found, way
                notes.append(Note(stroke.start, end, pitch, stroke.velocity))
                break
    return notes[::-1]


def _guide_tones(strokes: list[Stroke], player: Player, context: Context) -> list[Note]:
    """A slow line of chord tones, thirds and sevenths if it can, that keeps out of the melody."""
    low, high = player.register
    centre = (low + high) / 2
    notes: list[Note] = []
    pitch, repeats = round(centre), 0
    groups = under_chords(strokes, context.harmony, context.harmony, strike=True)
    for span, group in zip(context.harmony, groups, strict=True):
        tones, defining = span.chord.pitch_classes, span.chord.defining_tones
        choices = [each for each in range(low, high + 1) if each % 12 in tones]
        for stroke in group if choices else ():
            sung = context.melody_pitches(stroke.start, stroke.end)
            costs = [
                abs(each - pitch)
                + _NO_GUIDE_TONE * (each % 12 not in defining)
                + _OFF_CENTRE * abs(each - centre)
                + _SAME_AGAIN * (each == pitch) * repeats
                + _NEAR_MELODY * sum(abs(each - s) <= 2 or (each - s) % 12 in (1, 11) for s in sung)
                for each in choices
            ]
            chosen = choices[costs.index(min(costs))]
            repeats = repeats + 1 if chosen == pitch else 1
            pitch = chosen
            if repeats % 2 == 0 and notes and notes[-1][1:3] == (stroke.start, pitch):
                notes[-1] = notes[-1]._replace(end=stroke.end)
            else:
                notes.append(Note(stroke.start, stroke.end, pitch, stroke.velocity - 10))
    return notes
