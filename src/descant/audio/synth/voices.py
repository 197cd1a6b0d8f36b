"""Notes to voices: for each zone that a note starts, its wave, its level and its envelope."""

from typing import NamedTuple

import numpy as np

from descant.audio.synth import generators as gen
from descant.audio.synth.channel import Channel
from descant.audio.synth.presets import DRUM_BANK, Preset, find_preset
from descant.audio.synth.soundfont import SoundFont
from descant.audio.synth.waves import (
    CONTROL,
    LOOP_UNTIL_RELEASE,
    LOWEST_CUTOFF,
    OPEN_FILTER,
    Envelope,
    Lfo,
    Oscillator,
    Tone,
    Wave,
    hertz,
)
from descant.midi.codes import BANK
from descant.score import Floats, Ints

_NEPERS = np.log(10) / 20  # in a decibel
_ENVELOPE_DECIBELS = 96  # an envelope's times are those of a fall by this much
_HEARD_DECIBELS = 66  # a voice ends once it has fallen by this much
_DRAFT_RELEASE_DECIBELS = 30  # in a draft, a release ends after this fall or after a second
_SHORTEST_RELEASE, _CHOKE_RELEASE = -7200, -2400  # timecents: 16 ms, and a quarter of a second
# Notes that differ by less than these steps share a wave.
_TIMECENT_STEP, _HELD_STEP = 100, 4 * CONTROL
_SHORT_ATTACK = 0.02  # seconds; no note is shorter, so such an attack can be a part of the wave
_NEVER = 2**40


class Voices(NamedTuple):
    """A row for each voice. Times are frames, and rates are nepers a frame."""

    note: Ints
    """The index of its note in the track."""
    wave: Ints
    """An index into the table of waves that all tracks share."""
    start: Ints
    hold_start: Ints
    """This and the next four count from `start`, and none is before the one above it."""
    decay_start: Ints
    sustain_start: Ints
    release_start: Ints
    end: Ints
    decay_rate: Floats
    release_rate: Floats
    gain: Floats
    """The level at the end of the attack, which a short note cuts off."""
    pan: Floats
    chorus: Floats


def plan_voices(
    font: SoundFont, rate: int, channel: Channel, waves: dict[Wave, int], draft: bool
) -> list[Voices]:
    """The voices of each preset of a track that is timed in frames. New waves join `waves`."""
    track = channel.track
    banks = DRUM_BANK if track.is_drum else channel.controller(BANK).at(track.start).astype(int)
    choices = banks * 128 + track.programs
    planned = []
    for choice in dict.fromkeys(choices.tolist()):
        if preset := find_preset(font, *divmod(choice, 128)):
            preset = preset.steady if draft else preset
            notes = np.flatnonzero(choices == choice)
            played, zones = preset.zones_for(track.pitch[notes], track.velocity[notes])
            if len(zones):
                voices = _voices(font, rate, channel, preset, notes[played], zones, waves, draft)
                planned.append(_with_short_tails(voices, rate) if draft else voices)
    return planned


def _voices(
    font: SoundFont,
    rate: int,
    channel: Channel,
    preset: Preset,
    notes: Ints,
    zones: Ints,
    waves: dict[Wave, int],
    draft: bool,
) -> Voices:
    track = channel.track
    settings = preset.modulated(zones, track.pitch[notes], track.velocity[notes])
    delay, attack, hold, decay = _envelope_frames(settings, gen.VOLUME_ENVELOPE, rate)
    struck = track.start[notes]
    delay, hold = (np.where(frames > rate / 500, frames, 0) for frames in (delay, hold))
    choked = _choke_times(struck, settings[gen.EXCLUSIVE_CLASS])
    held = np.maximum(np.minimum(track.end[notes], choked) - struck - delay, 0)
    release = settings[gen.VOLUME_ENVELOPE + gen.RELEASE].clip(_SHORTEST_RELEASE, 8000)
    release_rate = _ENVELOPE_DECIBELS * _NEPERS / _frames(release, rate)
    decay_rate = _ENVELOPE_DECIBELS * _NEPERS / decay

    sustain = settings[gen.VOLUME_ENVELOPE + gen.SUSTAIN].clip(0, 1000) / 1000
    is_slow = attack > _SHORT_ATTACK * rate
    hold_start = np.minimum(attack, held) * is_slow
    peak = np.where(is_slow, np.maximum(hold_start, 1) / attack, 1)
    floor = np.maximum(_HEARD_DECIBELS * _NEPERS + np.log(peak), 0.1)
    depth = np.minimum(sustain * _ENVELOPE_DECIBELS * _NEPERS, floor)
    decay_start = np.where(depth > 0, np.minimum(attack + hold, held), hold_start)
    fallen = np.minimum(depth, decay_rate * (held - decay_start))
    sustain_start = decay_start + fallen / decay_rate
    release_start = np.where(fallen < floor, held, sustain_start)
    # A voice whose release would ring into the one that chokes it fades out in that time.
    room = choked - struck - delay - release_start + _frames(_CHOKE_RELEASE, rate)
    release_rate = np.maximum(release_rate, _stepped(floor / room))
    end = release_start + (floor - fallen) / release_rate

    start = struck + delay.astype(np.int64)
    resonance = settings[gen.RESONANCE].clip(0, 960)
    # The specification lowers the level by half the height of the filter's peak.
    decibels = settings[gen.ATTENUATION].clip(0, 1440) / 10 + (resonance / 10 - 3.01) / 2
    held = np.ceil(held / _HELD_STEP) * _HELD_STEP
    bend, wheel = channel.pitch.at(start).T
    wheel_depths = [preset.wheel_depth(zones, n) for n in (gen.VIBRATO_TO_PITCH, gen.LFO_TO_PITCH)]
    resting = settings[[gen.VIBRATO_TO_PITCH, gen.LFO_TO_PITCH]]
    settings[[gen.VIBRATO_TO_PITCH, gen.LFO_TO_PITCH]] += wheel * wheel_depths
    settings[gen.FINE_TUNE] += bend

    gestures = [b""] * len(notes)
    times, values = channel.pitch
    first, last = (times.searchsorted(at, side="right") for at in (start, start + end))
    for voice in np.flatnonzero(last > first).tolist():
        cents, lift = values[first[voice] + 1 : last[voice] + 1].T
        since = (times[first[voice] : last[voice]] - start[voice]) // CONTROL * CONTROL
        depths = (resting[n, voice] + lift * wheel_depths[n][voice] for n in (0, 1))
        gestures[voice] = np.column_stack([since, cents - bend[voice], *depths]).tobytes()

    table = _wave_table(font, rate, settings, attack * ~is_slow, held, draft)
    return Voices(
        notes,
        _wave_indices(table, gestures, waves),
        start,
        hold_start.astype(np.int64),
        decay_start.astype(np.int64),
        sustain_start.astype(np.int64),
        release_start.astype(np.int64),
        end.astype(np.int64),
        decay_rate,
        release_rate,
        peak * np.exp(-_NEPERS * decibels),
        settings[gen.PAN].clip(-500, 500) / 500,
        settings[gen.CHORUS_SEND].clip(0, 1000) / 1000,
    )


def _with_short_tails(voices: Voices, rate: int) -> Voices:
    tail = np.minimum(_DRAFT_RELEASE_DECIBELS * _NEPERS / voices.release_rate, rate)
    return voices._replace(end=np.minimum(voices.end, voices.release_start + tail.astype(np.int64)))


def _stepped(values: Floats) -> Floats:
    """Positive `values` on the grid of `_TIMECENT_STEP`."""
    steps = 1200 / _TIMECENT_STEP
    return np.asarray(np.exp2(np.rint(np.log2(values) * steps) / steps))


def _frames(timecents: Floats | float, rate: int) -> Floats:
    stepped = np.rint(np.clip(timecents, -12_000, 8000) / _TIMECENT_STEP) * _TIMECENT_STEP
    return np.asarray(np.ceil(rate * np.exp2(stepped / 1200)))


def _envelope_frames(settings: Floats, first: int, rate: int) -> Floats:
    """Rows of delay, attack, hold and decay, the last two of which may follow the key."""
    timecents = settings[first : first + gen.SUSTAIN].copy()
    by_key = settings[first + gen.KEY_TO_HOLD : first + gen.KEY_TO_DECAY + 1]
    timecents[gen.HOLD :] += by_key * (60 - settings[gen.FIXED_KEY])
    return _frames(timecents, rate)


def _choke_times(struck: Ints, classes: Floats) -> Ints:
    """When each voice is cut off by a later one of its exclusive class, as an open hi-hat is."""
    times = np.full(len(struck), _NEVER)
    for number in set(classes[classes > 0].tolist()):
        starts = struck[classes == number]
        times[classes == number] = np.append(starts, _NEVER)[starts.searchsorted(starts, "right")]
    return times


def _wave_table(
    font: SoundFont, rate: int, settings: Floats, attack: Floats, held: Floats, draft: bool
) -> Floats:
    """For each voice, the numbers of an `Oscillator`, a `Tone`, two `Lfo`s and an `Envelope`."""
    cents = (settings[gen.FIXED_KEY] - settings[gen.ROOT_KEY]) * settings[gen.CENTS_PER_KEY]
    cents += 100 * settings[gen.COARSE_TUNE] + settings[gen.FINE_TUNE]
    sample_rate = font.tables["shdr"]["rate"][settings[gen.SAMPLE].astype(np.int64)]
    step = sample_rate / rate * np.exp2(cents.clip(-24_000, 24_000) / 1200)
    cutoff = settings[gen.CUTOFF]
    draft_cutoff = hertz(cutoff.clip(LOWEST_CUTOFF, 2 * OPEN_FILTER)) / rate * draft
    loop_mode = settings[gen.LOOP_MODE] % 4
    envelope = _envelope_frames(settings, gen.MODULATION_ENVELOPE, rate)
    sustain = 1 - settings[gen.MODULATION_ENVELOPE + gen.SUSTAIN].clip(0, 1000) / 1000
    delays = _frames(settings[[gen.VIBRATO_DELAY, gen.LFO_DELAY]], rate)
    frequencies = settings[[gen.VIBRATO_FREQUENCY, gen.LFO_FREQUENCY]].clip(-16_000, 4500)
    periods = rate / hertz(frequencies)
    depths = settings[[gen.VIBRATO_TO_PITCH, gen.LFO_TO_PITCH, gen.ENVELOPE_TO_PITCH]]
    return np.column_stack(
        [
            settings[gen.SAMPLE], np.maximum(settings[gen.START], 0), settings[gen.END],
            settings[gen.LOOP_START], settings[gen.LOOP_END], loop_mode,
            held * (loop_mode == LOOP_UNTIL_RELEASE), step, draft_cutoff,
            *np.rint(depths.clip(-12_000, 12_000)),
            np.where(draft, OPEN_FILTER, cutoff), settings[gen.RESONANCE].clip(0, 960) / 10,
            settings[gen.LFO_TO_CUTOFF], settings[gen.ENVELOPE_TO_CUTOFF],
            settings[gen.LFO_TO_VOLUME].clip(-240, 240) / 10, attack,
            delays[0], periods[0], delays[1], periods[1], *envelope, sustain,
        ]
    )  # fmt: skip


def _wave_indices(table: Floats, gestures: list[bytes], waves: dict[Wave, int]) -> Ints:
    rows = np.ascontiguousarray(table).view(f"V{table[0].nbytes}").ravel().tolist()
    keys = list(zip(rows, gestures, strict=True))
    indices = {key: waves.setdefault(_wave(*key), len(waves)) for key in dict.fromkeys(keys)}
    return np.array([indices[key] for key in keys])


def _wave(row: bytes, gesture: bytes) -> Wave:
    """A row of `_wave_table`, without the modulation that has no effect, so that more are equal."""
    values = np.frombuffer(row).tolist()
    vibrato, lfo, envelope = Lfo(*values[18:20]), Lfo(*values[20:22]), Envelope(*values[22:])
    *_, vibrato_depth, lfo_depth, envelope_depth = pitched = values[:12]
    _, _, lfo_to_cutoff, envelope_to_cutoff, tremolo, _ = shaped = values[12:18]
    oscillator = Oscillator._make(
        [
            *pitched,
            vibrato if vibrato_depth or gesture else Lfo(),
            lfo if lfo_depth or gesture else Lfo(),
            envelope if envelope_depth else Envelope(),
            gesture,
        ]
    )
    tone_lfo = lfo if lfo_to_cutoff or tremolo else Lfo()
    return oscillator, Tone._make(
        [*shaped, tone_lfo, envelope if envelope_to_cutoff else Envelope()]
    )
