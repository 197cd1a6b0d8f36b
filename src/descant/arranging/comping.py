"""Notes for the players of chords and pads: block chords, strums, arpeggios and a left hand."""

from descant.arranging.context import Context
from descant.arranging.degrees import colour_tones, degree_interval
from descant.arranging.instrumentation import Player
from descant.arranging.patterns import QUARTER, Stroke
from descant.arranging.sequencing import Note
from descant.arranging.voicing import Voicing, VoicingSpec, voice
from descant.score import general_midi as gm
from descant.score.lead_sheet import ChordSpan
from descant.theory.playability import chord_faults

_LEFT_HAND_ROOTS = 36  # C2
_BELOW_MELODY = 2  # semitones between the top of a voicing and the melody's lowest note
_STRUM_TICKS = 5  # from one string to the next
_UPSTROKE_STRINGS, _TOP_VOICES = 4, 3
_INNER_VOICES = 0.92  # of the top voice's velocity
_LONGEST_PAD_NOTE = 16 * QUARTER


def comp(
    player: Player,
    groups: list[list[Stroke]],
    harmony: list[ChordSpan],
    context: Context,
    *,
    left_hand: bool = True,
) -> list[Note]:
    """The notes of the strokes under each chord. Together with the melody they define it.

    Without `left_hand`, degrees are left out where a pattern has chords too.
    """
    notes: list[Note] = []
    voicing: Voicing = ()
    has_chords = any(stroke.symbol[0] in "xdutv" for group in groups for stroke in group)
    # A riff in degrees is all that some parts have, and any instrument plays that.
    is_written_for = player.program in (*gm.KEYBOARDS, gm.HARP, *player.part.instruments)
    degrees = not has_chords or (left_hand and is_written_for)
    for span, strokes in zip(harmony, groups, strict=True):
        if not strokes:
            continue
        sung = context.melody_pitches(span.start, span.end)
        held = context.melody_pitches(span.start, span.end, held=True)
        spec = _voicing_spec(player, span, frozenset(pitch % 12 for pitch in held), context)
        voicing = voice(spec, voicing, min(sung, default=127) - _BELOW_MELODY, held)
        struck = []
        for stroke in _from_the_bass_note(strokes) if spec.kind == "shapes" else strokes:
            pitches: list[int] = []
            for symbol in stroke.symbol.split("+"):
                if symbol[0] in "xdutv":
                    pitches += _voices(symbol, voicing, player)
                elif degrees:
                    pitches.append(_degree(symbol, stroke, span, player, context))
            if pitches:
                struck.append((stroke, sorted(set(pitches))[-player.polyphony :]))
        if struck and spec.kind != "power":
            _add_defining_tones(struck, voicing, span, sung, player)
        _keep_playable(struck, voicing, span, player)
        notes += _notes(struck, span, player)
    return _tied(notes) if player.role == "pad" and player.program not in gm.WINDS else notes


def _from_the_bass_note(strokes: list[Stroke]) -> list[Stroke]:
    """A guitar's `strokes` under one chord, with the thumb's first on the chord's bass note."""
    for index, stroke in enumerate(strokes):
        strings = stroke.symbol.split("+")
        if "v1" in strings:
            break
        if "v2" in strings:
            first = stroke._replace(symbol=stroke.symbol.replace("v2", "v1"))
            return [*strokes[:index], first, *strokes[index + 1 :]]
    return strokes


def _voicing_spec(
    player: Player, span: ChordSpan, held: frozenset[int], context: Context
) -> VoicingSpec:
    part = player.part
    kind = part.voicing or ("shapes" if player.role == "chords" else "close")
    if kind == "shapes" and player.program in gm.DISTORTED_GUITARS:
        kind = "power"
    strums = player.is_guitar and player.limits is None and player.polyphony >= 4
    if (kind == "shapes" and not strums) or (kind == "rootless" and span.end <= context.bass_from):
        kind = "close"
    if kind == "power" and player.limits:
        kind = "close"
    colours = colour_tones(span.chord, span.key, part.colours, held)
    arpeggiates = part.polyphony == 1
    most = 5 if arpeggiates else player.polyphony
    return VoicingSpec(
        span.chord, colours, kind, part.voices, most, player.program, *player.register
    )


def _voices(symbol: str, voicing: Voicing, player: Player) -> Voicing:
    """The notes of `voicing` that a pattern's symbol picks."""
    if symbol[0] != "v":
        return voicing[-{"u": _UPSTROKE_STRINGS, "t": _TOP_VOICES}.get(symbol, len(voicing)) :]
    index = int(symbol[1]) - 1
    if index < len(voicing):
        return (voicing[index],)
    # Past the top, a keyboard goes on in the next octave, and a guitar has no more strings.
    above = voicing[index % len(voicing)] + 12
    return (voicing[-1] if player.is_guitar or above > player.register[1] + 5 else above,)


def _degree(symbol: str, stroke: Stroke, span: ChordSpan, player: Player, context: Context) -> int:
    chord, lowest = span.chord, player.compass[0]
    roots = max(player.part.roots or _LEFT_HAND_ROOTS, lowest)
    root = roots + (chord.lowest - roots) % 12
    pitch = root + degree_interval(symbol, chord, span.key, chromatic=context.style.chromatic)
    pitch = context.clear_of_melody(player.within_compass(pitch), stroke.start, stroke.end, chord)
    return player.within_compass(pitch)


def _add_defining_tones(
    struck: list[tuple[Stroke, list[int]]],
    voicing: Voicing,
    span: ChordSpan,
    sung: frozenset[int],
    player: Player,
) -> None:
    """Where an arpeggio is too short to reach a defining tone, put that tone into it."""
    defining = span.chord.defining_tones
    heard = [pitch % 12 for _, pitches in struck for pitch in pitches]
    heard += [pitch % 12 for pitch in sung]
    for missing in (p for p in voicing if p % 12 in defining and p % 12 not in heard):
        spare = [
            pitches
            for stroke, pitches in struck
            if stroke.symbol[0] == "v" or player.polyphony == 1
            if len(pitches) == 1
            and (pitches[0] % 12 not in defining or heard.count(pitches[0] % 12) > 1)
        ]
        if len(spare) > 1 or (spare and player.polyphony == 1):
            heard.remove(spare[-1][0] % 12)
            spare[-1][0] = missing
        elif len(pitches := struck[-1][1]) < player.polyphony:
            pitches[:] = sorted([*pitches, missing])
        heard.append(missing % 12)


def _keep_playable(
    struck: list[tuple[Stroke, list[int]]], voicing: Voicing, span: ChordSpan, player: Player
) -> None:
    """Drop the notes that are unplayable or muddy beside those struck with them."""
    together: dict[int, list[list[int]]] = {}
    for stroke, pitches in struck:
        together.setdefault(stroke.start, []).append(pitches)
    for lanes in together.values():
        if len(lanes) == 1 and (len(lanes[0]) == 1 or set(lanes[0]) <= set(voicing)):
            continue
        while chord_faults(
            player.program, tuple(sorted(p for lane in lanes for p in lane)), span.chord
        ):
            fewest = min((lane for lane in lanes if lane), key=len)
            plain = [p for p in fewest if p % 12 not in span.chord.defining_tones]
            fewest.remove((plain or fewest)[0])


def _notes(struck: list[tuple[Stroke, list[int]]], span: ChordSpan, player: Player) -> list[Note]:
    notes = []
    rings, is_guitar = player.part.ring and player.polyphony >= 6, player.is_guitar
    for (start, end, symbol, velocity, _, _), pitches in struck:
        if rings:
            end = min(span.end, max(end, start + 4 * QUARTER))
        spread = _STRUM_TICKS if symbol in ("d", "u") else _STRUM_TICKS // 2 * is_guitar
        top, inner = pitches[-1:], int(velocity * _INNER_VOICES)
        notes += [
            Note(start, end, pitch, velocity if pitch in top else inner, order * spread)
            for order, pitch in enumerate(pitches[::-1] if symbol == "u" else pitches)
        ]
    return notes


def _tied(notes: list[Note]) -> list[Note]:
    """`notes` with the tones that two chords share held through the change."""
    result: list[Note] = []
    sounding: dict[int, int] = {}  # each pitch's latest note in `result`
    for note in notes:
        index = sounding.get(note.pitch)
        before = None if index is None else result[index]
        if before and before.end == note.start and note.end - before.start <= _LONGEST_PAD_NOTE:
            result[sounding[note.pitch]] = before._replace(end=note.end)
        else:
            sounding[note.pitch] = len(result)
            result.append(note)
    return result
