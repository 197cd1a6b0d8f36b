"""Bass lines: patterns on the chord's bass note, approaches to the next, walking, and timpani."""

from bisect import bisect_left, bisect_right
from itertools import groupby, pairwise

from descant.arranging.context import Context
from descant.arranging.degrees import degree_interval, line_tones
from descant.arranging.instrumentation import Player
from descant.arranging.patterns import EIGHTH, QUARTER, SIXTEENTH, VELOCITIES, Stroke
from descant.arranging.sequencing import Note
from descant.score import general_midi as gm
from descant.score.lead_sheet import ChordSpan

_LOWEST_ROOT, _LOWEST_KEYBOARD_ROOT = 28, 34  # E1, a bass guitar's lowest string; Bb1
_ROOT_RANGE = 16  # semitones, so that the lower roots have two octaves to choose from
_WALKING_RANGE = 24
_PULL_TO_CENTRE = 0.6  # against the nearness to the root before
_LOWEST_TIMPANO = 41  # F2
_TIMPANI_DEGREES = (0, 5, 7)  # the drums are tuned to the tonic, subdominant and dominant
# Costs of a walking line.
_LEAP_COSTS = {0: 6.0, 1: 0.0, 2: 0.0, 3: 0.4, 4: 0.4, 5: 0.9, 7: 1.2, 12: 2.0}
_WIDE_LEAP, _TURN_BACK, _WEAK_NOTE_ON_BEAT, _CHANCE = 4.0, 1.2, 0.7, 1.6
_LEAP_TO_PASSING_NOTE = 1.5  # a note outside the chord passes only if a step leads to it
_WALK_BEAM = 3
_AS_POOR_AS = {0: 3, 6: 11}  # a repeat or a tritone into an approach is as poor as such a leap
_CHROMATIC_APPROACH = 0.5  # the probability, where the style allows one


def bass_line(player: Player, groups: list[list[Stroke]], context: Context) -> list[Note]:
    """The notes of the strokes under each chord, of which the first is the chord's bass note."""
    if player.program == gm.TIMPANI:
        return _timpani(groups, context)
    lowest, highest = player.compass
    usual = _LOWEST_ROOT if player.program in gm.BASS_INSTRUMENTS else _LOWEST_KEYBOARD_ROOT
    low = max(min(player.part.roots or usual, highest - 12), lowest)
    roots = _roots(context.harmony, low, min(low + _ROOT_RANGE, highest + 1))
    sections = [bar.start for bar in context.bars if not bar.place]
    notes: list[Note] = []
    for index, (span, group) in enumerate(zip(context.harmony, groups, strict=True)):
        joined = index + 1 < len(roots) and context.harmony[index + 1].start == span.end
        # A section starts from the root, even under a chord that goes on.
        runs = [list(run) for _, run in groupby(group, lambda s: bisect_right(sections, s.start))]
        for strokes in runs:
            target = (
                roots[index] if strokes is not runs[-1] else roots[index + 1] if joined else None
            )
            if any(stroke.symbol == "w" for stroke in strokes):
                bounds = low, min(low + _WALKING_RANGE, highest)
                pitches = _walk(strokes, span, roots[index], target, bounds, context)
            else:
                pitches = _figure(strokes, span, roots[index], target, lowest, context)
            for stroke, pitch in zip(strokes, pitches, strict=True):
                pitch = player.within_compass(pitch)
                pitch = context.clear_of_melody(pitch, stroke.start, stroke.end, span.chord)
                notes.append(Note(stroke.start, stroke.end, pitch, stroke.velocity))
    return [
        note if note.end <= after.start else note._replace(end=after.start)
        for note, after in pairwise(notes)
        if after.start > note.start
    ] + notes[-1:]


def with_kick(strokes: list[Stroke], kicks: list[int], start: int, end: int) -> list[Stroke]:
    """The `strokes` of the bar from tick `start` to `end`, with a root on each kick."""
    onsets = {stroke.start for stroke in strokes}
    added = [
        Stroke(tick, min(tick + EIGHTH, end), "1", VELOCITIES[""])
        for tick in kicks[bisect_left(kicks, start) : bisect_left(kicks, end)]
        if tick not in onsets
    ]
    return sorted(strokes + added)


def _roots(harmony: list[ChordSpan], low: int, high: int) -> list[int]:
    """Each chord's bass note, near the one before and the middle of the range."""
    centre = low + 7
    roots = [centre]
    for span in harmony:
        first = low + (span.chord.lowest - low) % 12
        choices = range(first, max(high, first + 1), 12)
        roots.append(
            min(choices, key=lambda p: abs(p - roots[-1]) + _PULL_TO_CENTRE * abs(p - centre))
        )
    return roots[1:]


def _figure(
    strokes: list[Stroke],
    span: ChordSpan,
    root: int,
    target: int | None,
    lowest: int,
    context: Context,
) -> list[int]:
    """The pitches of a pattern in degrees. Its closing approach notes lead into `target`."""
    chromatic = context.style.chromatic
    symbols = [stroke.symbol.partition("+")[0] for stroke in strokes]
    symbols[0] = symbols[0] if symbols[0] == "8" else "1"
    pitches = [
        root + degree_interval("1" if s == ">" else s, span.chord, span.key, chromatic=chromatic)
        for s in symbols
    ]
    pitches = [pitch + 12 * (pitch < lowest) for pitch in pitches]
    count = next(n for n, symbol in enumerate(reversed(symbols)) if symbol != ">")
    if target is None or span.end - strokes[-1].start > 2 * QUARTER:
        return pitches
    if count and target % 12 != root % 12:
        line = _approach(count, pitches[-count - 1], target, span, lowest, context)
        pitches[-count:] = line
    elif strokes[-1].push and len(strokes) > 1 and span.end - strokes[-1].start <= EIGHTH:
        pitches[-1] = target
    return pitches


def _approach(
    count: int, before: int, target: int, span: ChordSpan, lowest: int, context: Context
) -> list[int]:
    """`count` notes that lead by step into `target`, from the side where the line `before` is."""
    tones = line_tones(span.chord, span.key)
    if count == 1 and context.style.chromatic and context.rng.random() < _CHROMATIC_APPROACH:
        tones = frozenset(range(12))

    def steps(direction: int) -> list[int]:
        away = (p for p in range(target + direction, target + 13 * direction, direction))
        return [pitch for pitch in away if pitch % 12 in tones][:count][::-1]

    lines = [line for line in (steps(-1), steps(1)) if len(line) == count and min(line) >= lowest]
    leaps = [_AS_POOR_AS.get(leap := abs(line[0] - before), leap) for line in lines]
    return lines[leaps.index(min(leaps))] if lines else [before] * count


def _walk(
    strokes: list[Stroke],
    span: ChordSpan,
    root: int,
    target: int | None,
    bounds: tuple[int, int],
    context: Context,
) -> list[int]:
    """A line from `root` that arrives next to `target`, by a beam search with random costs."""
    chord, random = span.chord, context.rng.random
    stable = {(chord.root + size) % 12 for size in chord.intervals[:4]} | {chord.lowest}
    scale = line_tones(chord, span.key)
    low, high = bounds
    beam: list[tuple[float, tuple[int, ...]]] = [(0.0, (root,))]
    for index in range(1, len(strokes)):
        left = len(strokes) - 1 - index
        is_strong = index % 2 == 0
        tones = stable if strokes[index].start in context.barlines else scale
        choices = {p for p in range(low, high + 1) if p % 12 in tones}
        if not left and target is not None:
            # A step from either side, or the fifth of the next chord.
            near = {target + size for size in (-5, -2, -1, 1, 2, 7)}
            leading = {target - 1, target + 1} if context.style.chromatic else set()
            choices = {p for p in choices & near | leading if low <= p <= high} or choices
        noise = {pitch: _CHANCE * random() for pitch in sorted(choices)}
        extended = []
        for pitch, chance in noise.items():
            passes = left > 0 and pitch % 12 not in stable
            weak = _WEAK_NOTE_ON_BEAT * (is_strong and passes)
            # Too far to get to the target by steps and thirds.
            far = 0 if target is None else 0.5 * max(abs(pitch - target) - 3 * (left + 1), 0)
            for cost, line in beam:
                leap = abs(pitch - line[-1])
                total = cost + chance + _LEAP_COSTS.get(leap, _WIDE_LEAP)
                if index > 1 and line[-2] == pitch:
                    total += _TURN_BACK
                if passes:
                    total = total + weak + _LEAP_TO_PASSING_NOTE * (leap > 2)
                extended.append((total + far, (*line, pitch)))
        beam = sorted(extended)[:_WALK_BEAM] or [(0.0, (*beam[0][1], root))]
    return list(beam[0][1])


def _timpani(groups: list[list[Stroke]], context: Context) -> list[Note]:
    """Strokes on the chords' bass notes, wherever a drum is tuned to one."""
    if not context.harmony:
        return []
    tuned = {(context.harmony[0].key.tonic + degree) % 12 for degree in _TIMPANI_DEGREES}
    notes = [
        Note(
            s.start, s.end, _LOWEST_TIMPANO + (span.chord.lowest - _LOWEST_TIMPANO) % 12, s.velocity
        )
        for span, strokes in zip(context.harmony, groups, strict=True)
        if span.chord.lowest in tuned
        for s in strokes
    ]
    return notes[:1] + [b for a, b in pairwise(notes) if b.start - a.start >= SIXTEENTH]
