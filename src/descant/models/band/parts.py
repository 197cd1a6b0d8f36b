"""Layer 4: pitches for a part's rhythm. New figures come from the chain, and old ones adapt."""

from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from descant.models.band import melody
from descant.models.band.grid import STEPS
from descant.models.band.rhythm import Hit
from descant.models.band.stage import CLASSES, HELD, PITCHES, Stage, palette
from descant.models.sampling import sample
from descant.score import Bools, Chord, Floats, Key

_MOTION = np.interp(PITCHES, [0, 1, 2, 4, 7, 12, 24], [0, 1.5, 1.9, 2.7, 3.4, 4.4, 5.4])


@dataclass(frozen=True)
class Voice:
    """How one player sounds in one section."""

    role: str
    lines: melody.Lines
    centre: float
    spread: float
    low: int
    high: int
    polyphony: int
    colour: float
    """The leave, from 0 to 1, to pass through notes outside the scale."""
    caution: float
    """How much it shuns even a passing clash with the other parts, from 0 to 1."""
    spells: bool
    """Whether it plays all the notes of a user's chords."""
    steady: bool
    """Whether its figures stay put while the chords move, as an ostinato does."""
    rooted: bool
    """Whether its figures move with the chord's root, as a bass line or a riff does."""


def fitted(hits: list[Hit], voice: Voice, stage: Stage) -> list[Hit]:
    """`hits` cut to the stage: no overlaps, and no note held far into a new chord."""
    hits = [hit for hit in hits if hit.step < stage.steps]
    if voice.role in ("bass", "chords", "pad") and hits:
        starts = [hit.step for hit in hits]
        for change in stage.accents if voice.spells or voice.role == "bass" else stage.changes:
            index = max(int(np.searchsorted(starts, change, "right")) - 1, 0)
            before = hits[index]
            end = starts[index + 1] if index + 1 < len(starts) else stage.steps
            end = end if before.legato else min(end, before.step + before.length)
            held = before.step + STEPS <= change < end - STEPS // 2
            due = stage.exact and (voice.spells or voice.role == "bass")
            if before.step != change and (
                held or due or (stage.exact and before.step < change < end)
            ):
                length = end - change if before.step < change < end else before.length
                hits.append(
                    replace(before, step=change, length=length, model=before.model or before)
                )
        hits.sort(key=lambda hit: hit.step)
    for hit, following in zip(hits, [*(hit.step for hit in hits[1:]), stage.steps], strict=False):
        gap = following - hit.step
        hit.length = min(gap, max(3 * hit.length, 2 * STEPS) if hit.legato else hit.length)
        if voice.spells and hit.step in stage.accents:
            hit.length = min(gap, max(hit.length, 2 * STEPS))
        chord = stage.chord_of(hit.step, hit.length)
        for change, next_chord in stage.changes.items():
            # A short overhang is a suspension, and may ring on.
            overhang = (
                0 if stage.exact else HELD if voice.role in ("lead", "counter") else STEPS // 2
            )
            if hit.step < change < hit.step + hit.length - overhang and next_chord != chord:
                hit.length = change - hit.step
        hit.chord = chord
    return hits


def write_line(
    hits: list[Hit], voice: Voice, stage: Stage, temperature: float, rng: np.random.Generator
) -> None:
    """Give `fitted` hits their pitches. A hit that the rules leave no pitch stays silent."""
    in_range = (voice.low <= PITCHES) & (voice.high >= PITCHES)
    register = -0.5 * ((PITCHES - voice.centre) / voice.spread) ** 2
    line: list[int] = []
    tops: list[int] = []
    previous: Hit | None = None
    gaps = iter(np.diff([hit.step for hit in hits], append=stage.steps).tolist())
    for _, group in groupby(hits, lambda hit: (hit.step // stage.meter.bar, hit.chord)):
        figure = list(group)
        targets = _targets(figure, voice, stage.key)
        for hit in figure:
            gap = next(gaps)
            assert hit.chord
            fresh_chord = previous is None or previous.chord != hit.chord
            free = stage.free(hit.step, hit.length, in_range)
            if stage.avoid and len(hit.shape[: voice.polyphony]) == 1:
                free = free & ~stage.avoid.after(tops)
            if not np.count_nonzero(allowed := _allowed(hit, voice, stage, fresh_chord) & free):
                continue
            model = hit.model if hit.model and hit.model.pitches else None
            if model:
                target = targets.get(hit, model.pitches[0])
                stays = (voice.steady or (voice.rooted and voice.colour > 0.5)) and allowed[target]
                pitch = target if stays else _nearest(target, hit.chord, model, allowed, stage.key)
            else:
                clash = stage.clash(hit.step, hit.length)
                logits = -0.22 * voice.caution * clash * ~palette(hit.chord, stage.key).tones
                logits += register + _chain(hit, gap, voice, stage, line, previous)
                pitch = sample(logits, rng, allowed=allowed, temperature=temperature)
            free_to_repeat = not stage.avoid and not voice.spells
            if model and model.chord == hit.chord and model.pitches[0] == pitch and free_to_repeat:
                hit.pitches = model.pitches[: len(hit.shape)] if voice.polyphony > 1 else (pitch,)
            else:
                hit.pitches = voiced(pitch, hit, voice, stage, free)
            line.append(pitch)
            tops.append(hit.pitches[-1])
            previous = hit


def _allowed(hit: Hit, voice: Voice, stage: Stage, fresh_chord: bool) -> Bools:
    """The lowest notes that `hit` may have, by its chord and its place."""
    assert hit.chord
    colours = palette(hit.chord, stage.key)
    on_beat = hit.step % stage.meter.bar % stage.meter.beat == 0
    plain = stage.exact and (
        voice.role in ("chords", "pad")
        or (on_beat and (voice.role != "lead" or hit.length >= STEPS))
    )
    chordal = voice.polyphony > 1 and _is_triad(hit)
    if voice.spells and hit.step in stage.accents:
        allowed = colours.tones & (max(voice.high - 14, voice.low + 11) >= PITCHES)
    elif voice.role == "bass" and (
        fresh_chord or (stage.exact and hit.step % stage.meter.bar == 0)
    ):
        allowed = np.equal(CLASSES, hit.chord.lowest)
    elif voice.rooted and fresh_chord and not chordal and (voice.caution > 0.2 or hit.closes):
        allowed = np.equal(CLASSES, hit.chord.root)
    elif (
        hit.closes
        or (chordal and (voice.caution > 0.2 or hit.length > HELD))
        or plain
        or (hit.length >= 2 * HELD and voice.role == "lead")
        or (hit.length > HELD and voice.role == "bass")
    ):
        allowed = colours.tones
    elif hit.length > HELD:
        allowed = colours.tones | colours.restful & (stage.clash(hit.step, hit.length) <= HELD)
    else:
        allowed = colours.scale | colours.spice if voice.colour > 0 else colours.scale
    return allowed


def _chain(
    hit: Hit, gap: int, voice: Voice, stage: Stage, line: list[int], previous: Hit | None
) -> Floats:
    """The log probability of each pitch as the next of `line`."""
    assert hit.chord
    colours = palette(hit.chord, stage.key)
    if previous is None or previous.chord is None:
        return np.where(colours.tones, 0.0, -5.0)
    moves = [b - a for a, b in zip(line[-4:], line[-4:][1:], strict=False)][::-1]
    place = hit.step % stage.meter.bar
    context = melody.keys(
        (line[-1] - hit.chord.root) % 12,
        3 in hit.chord.intervals,
        previous.chord.root != hit.chord.root,
        place,
        gap,
        [*moves, 99, 99, 99][:3],
    )
    chances = voice.lines.next_pitch(line[-1], context)
    kept = chances * np.where(colours.scale, 1, voice.colour * colours.spice)
    logits = np.log(kept + np.bincount(colours.twin, chances - kept, 128) + 1e-12)
    distance = np.abs(PITCHES - line[-1])
    if hit.reach is not None:
        # A rhythm goes with a kind of motion: repeated notes, steps or leaps.
        logits -= np.minimum(np.abs(_MOTION[distance] - _MOTION[hit.reach]), 2) * (
            0.5 if voice.role == "lead" else 1.6
        )
    if voice.role == "lead":
        # A singer's habits: leave a dissonance by step, and land on the chord on strong beats.
        if not palette(previous.chord, stage.key).tones[line[-1]]:
            logits -= 2.0 * (distance > 2) + 1.0 * (distance == 0)
        strong = place in (0, stage.meter.middle) or hit.length >= STEPS
        logits -= ~colours.tones * (1.2 * strong + 1.5 * (distance > 4))
        tonic = Chord(stage.key.tonic, "m" * stage.key.minor)
        logits += 0.35 * palette(tonic, stage.key).tones + 0.3 * (tonic.root == CLASSES)
        logits -= 1.0 * (distance == 0) * moves[:3].count(0)
        logits -= 0.35 * np.maximum(distance - 5, 0) + 2.0 * (distance == 6)
    return np.asarray(logits)


def _targets(figure: list[Hit], voice: Voice, key: Key) -> dict[Hit, int]:
    """Where the repeated hits of one bar and chord should lie, moved as a whole to suit it."""
    repeats = [h for h in figure if h.model and h.model.pitches and h.model.chord != h.chord]
    if not repeats:
        return {}
    models = [hit.model for hit in repeats if hit.model]
    old = np.array([model.pitches[0] for model in models])
    chord = repeats[0].chord
    assert chord
    if voice.steady:
        return dict(zip(repeats, old.tolist(), strict=True))
    if voice.rooted:
        moved = (
            old + np.array([chord.root - model.chord.root for model in models if model.chord]) % 12
        )
        options = moved + 12 * np.arange(-2, 2)[:, None]
        cost = np.abs(options.mean(1) - voice.centre)
    else:
        scale = PITCHES[np.isin(CLASSES, key.scale)]
        shifts = np.arange(-3, 4)
        options = scale[(scale.searchsorted(old) + shifts[:, None]).clip(0, len(scale) - 1)]
        colours = palette(chord, key)
        was_tone = [bool(m.chord and palette(m.chord, key).tones[m.pitches[0]]) for m in models]
        weight = np.array([hit.length + 6 * (hit.step % STEPS == 0) for hit in repeats]) * was_tone
        misfit = ~colours.tones[colours.twin[options]] @ weight / max(weight.sum(), 1)
        cost = 4 * misfit + 0.25 * np.abs(shifts) + np.abs(options.mean(1) - voice.centre) / 8
    cost = cost + 5 * ((options < voice.low) | (options > voice.high)).sum(1)
    return dict(zip(repeats, options[cost.argmin()].clip(0, 127).tolist(), strict=True))


def _nearest(target: int, chord: Chord, model: Hit, allowed: Bools, key: Key) -> int:
    """The allowed pitch nearest to `target` that is a chord tone, or in the scale, if it was."""
    assert model.chord
    if model.chord == chord and allowed[target]:
        return target
    now, then = palette(chord, key), palette(model.chord, key)
    was = model.pitches[0]
    target = int(now.twin[target]) if then.scale[was] else target
    cost = np.abs(PITCHES - target) + 0.1 * (target < PITCHES)
    cost += 2.5 * (then.tones[was] & ~now.tones) + 3 * (then.scale[was] & ~now.scale)
    cost -= 9 * (target % 12 == CLASSES) * (not allowed[target])  # the same note, an octave off
    return int(np.where(allowed, cost, np.inf).argmin())


def _is_triad(hit: Hit) -> bool:
    """Whether the source played more than octaves and fifths."""
    return any(interval % 12 not in (0, 7) for interval in hit.shape)


def voiced(lowest: int, hit: Hit, voice: Voice, stage: Stage, allowed: Bools) -> tuple[int, ...]:
    """The notes above `lowest`: the source's spacing, on this chord's notes."""
    assert hit.chord
    full = stage.exact and voice.spells and hit.step in stage.accents
    if len(hit.shape) == 1 and not full:
        return (lowest,)
    colours = palette(hit.chord, stage.key)
    shape = [interval for interval in hit.shape if interval <= 24]
    wanted = len(hit.chord.intervals)
    if full and (len(shape) < wanted or not _is_triad(hit)):
        shape = [0, 4, 7, 10, 14, 17][:wanted] if lowest >= 48 else [0, 7, 16, 22, 26, 29][:wanted]
    pitches = [lowest]
    for interval in shape[1 : voice.polyphony]:
        free = allowed & (pitches[-1] < PITCHES)
        if stage.avoid:
            free &= ~stage.avoid.beside(pitches)
        if full or _is_triad(hit):
            doubled = np.bincount(CLASSES[pitches], minlength=12)[CLASSES] > 0
            muddy = (PITCHES - pitches[-1] < 5) & (pitches[-1] < 48)
            cost = np.abs(PITCHES - lowest - interval) + (12 if full else 3) * doubled + 6 * muddy
            if not colours.tones[lowest] or (
                not voice.caution and hit.length <= HELD and not stage.exact
            ):
                free &= colours.scale & (pitches[-1] + 1 < PITCHES)  # a passing chord
            else:
                free &= colours.tones
            if free.any():
                pitches.append(int(np.where(free, cost, np.inf).argmin()))
        elif lowest + interval < 128 and free[lowest + interval]:
            fits = colours.tones if hit.length > HELD or stage.exact else colours.scale
            if fits[lowest + interval] or (voice.colour and hit.length <= HELD):
                pitches.append(lowest + interval)
    return tuple(pitches)


def let_ring(hits: list[Hit], voice: Voice, stage: Stage) -> list[Hit]:
    """`hits` with the chord tones of broken chords ringing on, as far as fingers and chord last."""
    if voice.polyphony < 3 or voice.role == "bass" or stage.avoid:
        return hits
    fingers = voice.polyphony // max(len(hit.pitches) for hit in hits) if hits else 0
    for hit, later in zip(hits, [*hits[fingers:], *[None] * fingers], strict=False):
        if hit.ring and hit.chord and palette(hit.chord, stage.key).tones[list(hit.pitches)].all():
            ends = [step for step in (*stage.changes, stage.steps) if step >= hit.step + hit.length]
            end = min(hit.step + hit.ring, ends[0], later.step if later else stage.steps)
            if stage.chords[end - 1] == hit.chord:
                hit.length = max(hit.length, end - hit.step)
    return hits


def tunefulness(hits: list[Hit]) -> float:
    """How well a tune sings, for choosing among drafts: one peak, a fair range, mostly steps."""
    line = np.array([hit.pitches[0] for hit in hits if hit.pitches])
    if len(line) < 4:
        return -np.inf
    moves = np.abs(np.diff(line))
    return float(
        -0.3 * max(7 - np.ptp(line), np.ptp(line) - 14, 0)
        + 0.3 * min(len(set(line.tolist())), 7)
        - 4 * max((moves == 0).mean() - 0.25, 0)
        - 4 * max((line[2:] == line[:-2]).mean() - 0.3, 0)
        + 2 * min(((moves > 0) & (moves <= 2)).mean(), 0.6)
        - 0.4 * (moves > 7).sum()
        + 0.4 * ((line == line.max()).sum() <= 3)
    )
