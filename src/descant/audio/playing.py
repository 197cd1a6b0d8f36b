"""A score at the synthesizer's own level, so that the sounds of its parts add up to the whole."""

from dataclasses import dataclass

import numpy as np

from descant import limits
from descant.audio.calibration import calibrated
from descant.audio.fonts import soundfont_for_playing
from descant.audio.samples import RATE, Samples, mix_into, silence
from descant.audio.synth import Player, SoundFont, open_soundfont
from descant.errors import DescantError
from descant.files import StrPath
from descant.score import Controls, Ints, Score, Tempos, Track, apply_pedal, articulate, cut

_EFFECTS_RING = RATE * 11 // 10
_LONGEST_DECAY = 20 * RATE
_CHOKE_REACH = 4 * RATE  # a hi-hat this long after a stretch still cuts off an open one in it
_INAUDIBLE = 2.5 / 2**15
_SHORTEST_NOTE, _SHORTEST_DRUM = 0.02, 0.5  # seconds


@dataclass(frozen=True)
class Synth:
    """A synthesizer, "builtin" or "fluidsynth", with its soundfont."""

    name: str
    font: SoundFont


def open_synth(name: str = "builtin", soundfont: StrPath | None = None) -> Synth:
    """The synthesizer `name` with `soundfont`, or with the best on this machine."""
    if name not in ("builtin", "fluidsynth"):
        raise DescantError(f'--synth is "{name}". Give builtin or fluidsynth.')
    if name == "fluidsynth":
        from descant.audio.fluidsynth import find_fluidsynth

        find_fluidsynth()
    return Synth(name, open_soundfont(soundfont_for_playing() if soundfont is None else soundfont))


def play(score: Score, *, soundfont: StrPath | None = None, synth: str = "builtin") -> Samples:
    """All of `score` from its time zero, with trailing silence and decay. It may exceed 1."""
    return play_with(open_synth(synth, soundfont), score)


def play_with(synth: Synth, score: Score) -> Samples:
    """`play`, on a synthesizer that is already open."""
    length = frame_count(score)
    return _struck_between(synth, score, 0, length + 1, at_least=length, task="Rendering")


def play_stretch(
    score: Score, start: int, end: int, *, soundfont: StrPath | None = None, synth: str = "builtin"
) -> Samples:
    """The notes that start from tick `start` up to tick `end`, each to the end of its decay.

    The sound begins at the time of `start`. Stretches laid at their times add up to `play`.
    """
    first, last = _frames(score, np.array([start, end]), RATE).tolist()
    return _struck_between(open_synth(synth, soundfont), score, first, last)


def excerpt(
    score: Score,
    start_seconds: float,
    seconds: float,
    *,
    soundfont: StrPath | None = None,
    synth: str = "builtin",
) -> Samples:
    """Exactly `seconds` of `score`, at the cost of those alone. It starts without reverb."""
    start, frames = round(start_seconds * RATE), round(seconds * RATE)
    opened = open_synth(synth, soundfont)
    tracks = [
        track.select((track.start < start + frames) & (track.end > start - _LONGEST_DECAY))
        for track in _balanced_tracks(score, opened)
    ]
    if opened.name == "fluidsynth":
        sound = _with_fluidsynth(opened, score, tracks, start, frames)
        return mix_into(silence(frames), sound[:frames])
    return Player(opened.font, tracks).stereo(start, frames)


def frame_count(score: Score) -> int:
    """How many frames `score` lasts without its decay."""
    if score.seconds > limits.AUDIO_SECONDS:
        raise DescantError(
            f"the piece lasts {score.seconds / 60:,.0f} minutes, and the limit for audio is "
            f"{limits.AUDIO_SECONDS // 60}. Convert a part with --span 0s-600s."
        )
    return round(score.seconds * RATE)


def refuse_strays(score: Score) -> None:
    """Raise if `score` would be mostly silence, as it is with one note long after the music."""
    times = score.to_seconds(np.concatenate([[0], score.all_notes()[:, 0], [score.end_tick]]))
    last = int(np.diff(times).argmax())
    if (pause := times[last + 1] - times[last]) > limits.AUDIO_PAUSE_SECONDS:
        raise DescantError(
            f"no note starts for {pause / 60:,.0f} minutes after {times[last]:.0f} s, and the "
            f"limit for audio is {limits.AUDIO_PAUSE_SECONDS // 60}. Remove the stray note, or "
            f"convert the music before it with --span 0s-{times[last] + 10:.0f}s."
        )


def sounding_tracks(score: Score, rate: int = RATE) -> list[Track]:
    """The tracks of `score` as they sound, timed in frames: pedalled, and no note too short."""

    def in_frames(ticks: Ints) -> Ints:
        return _frames(score, ticks, rate)

    tracks = []
    for track in apply_pedal(articulate(score)).tracks:
        start, end = in_frames(track.start), in_frames(track.end)
        events = {name: table.retimed(in_frames) for name, table in track.events.items()}
        timed = track.replace(start=start, end=end, **events)
        again = timed.next_strike()
        if track.is_drum:  # it rings, however it is written
            rung = np.maximum(timed.end, timed.start + round(_SHORTEST_DRUM * rate))
            tracks.append(timed.replace(end=np.minimum(rung, again)))
        else:
            least = np.minimum(timed.start + round(_SHORTEST_NOTE * rate), again)
            tracks.append(timed.replace(end=np.maximum(timed.end, least)))
    return tracks


def _balanced_tracks(score: Score, synth: Synth) -> list[Track]:
    tracks = sounding_tracks(score)
    if (seconds := sum(t.duration.sum() / RATE for t in tracks)) > limits.AUDIO_NOTE_SECONDS:
        raise DescantError(
            f"the notes last {seconds / 3600:,.0f} hours in all, and the limit for audio is "
            f"{limits.AUDIO_NOTE_SECONDS // 3600}. Look for notes or a pedal that are never let go."
        )
    return [calibrated(track, synth.font) for track in tracks] if score.calibrated else tracks


def _frames(score: Score, ticks: Ints, rate: int) -> Ints:
    return np.asarray(np.rint(score.to_seconds(ticks) * rate), np.int64)


def _struck_between(
    synth: Synth, score: Score, start: int, end: int, at_least: int = 0, task: str | None = None
) -> Samples:
    """The notes that start between two frames, from the first of those until all has died away."""
    reach = end + _CHOKE_REACH * (synth.name == "builtin")
    tracks = _balanced_tracks(score, synth)
    tracks = [track.select((track.start >= start) & (track.start < reach)) for track in tracks]
    released = max((int(t.end[t.start < end].max(initial=-1)) for t in tracks), default=-1)
    if released < 0:
        return silence(at_least)
    longest = released + _LONGEST_DECAY - start
    if synth.name == "fluidsynth":
        sound = _with_fluidsynth(synth, score, tracks, start, max(longest, at_least))
    else:
        player = Player(synth.font, tracks, [(track.start < end).astype(float) for track in tracks])
        frames = min(player.frames + _EFFECTS_RING - start, longest)
        sound = player.stereo(start, max(frames, at_least), task)
    heard = np.flatnonzero(np.abs(sound[at_least:]).ravel() > _INAUDIBLE)
    return sound[: at_least + (heard[-1] // 2 + 1 if len(heard) else 0)]


def _with_fluidsynth(
    synth: Synth, score: Score, tracks: list[Track], start: int, frames: int
) -> Samples:
    from descant.audio.fluidsynth import play_with_fluidsynth

    tracks = [  # calibration can ask for more volume than MIDI has
        track.replace(controls=Controls(tick, number, np.minimum(value, 127)))
        for track in tracks
        for tick, number, value in [track.controls.columns]
    ]
    sysex = score.sysex.retimed(lambda ticks: _frames(score, ticks, RATE))
    timed = Score(
        tuple(tracks), ticks_per_quarter=RATE // 2, tempos=Tempos.of((0, 120)), sysex=sysex
    )
    part = cut(timed, start, start + frames).replace(end_tick=frames)
    return play_with_fluidsynth(part, synth.font.path)
