"""A score at the synthesizer's own level, so that the sounds of its parts add up to the whole."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from descant import limits, progress
from descant.audio.samples import RATE, Samples, mix_into, peaks, silence
from descant.audio.synths import Synth, open_synth
from descant.errors import DescantError
from descant.files import StrPath
from descant.score import Ints, Meters, Score, Tempos, Track, apply_pedal, articulate, cut, retime

_STRETCH = 40 * RATE  # long pieces are played in stretches, side by side and in little memory
_DECAYS = (4 * RATE, 20 * RATE)  # the second is for sounds that still ring after the first
_INAUDIBLE = 2.5 / 2**15
_SHORTEST_NOTE, _SHORTEST_DRUM = RATE // 50, RATE // 2
_HI_HATS, _OPEN_HI_HAT = (42, 44, 46), 46


def play(score: Score, *, soundfont: StrPath | None = None, synth: str = "builtin") -> Samples:
    """All of `score` from its time zero, with trailing silence and decay. It may exceed 1."""
    return play_with(open_synth(synth, soundfont), score)


def play_stretch(
    score: Score, start: int, end: int, *, soundfont: StrPath | None = None, synth: str = "builtin"
) -> Samples:
    """The notes that start from tick `start` up to tick `end`, each to the end of its decay.

    The sound begins at the time of `start`. Stretches laid at their times add up to `play`.
    """
    first, last = _frames(score, np.array([start, end])).tolist()
    return _stretch(open_synth(synth, soundfont), _in_frames(score), first, last)


def excerpt(
    score: Score,
    start_seconds: float,
    seconds: float,
    *,
    soundfont: StrPath | None = None,
    synth: str = "builtin",
) -> Samples:
    """Exactly `seconds` of `score`, at the cost of those alone. Held notes are struck anew."""
    start, frames = round(start_seconds * RATE), round(seconds * RATE)
    part = cut(_in_frames(score), start, start + frames).replace(end_tick=frames)
    return mix_into(silence(frames), open_synth(synth, soundfont)(part)[:frames])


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


def play_with(synth: Synth, score: Score) -> Samples:
    """`play`, on a synthesizer that is already open."""
    length = frame_count(score)
    sound = silence(length + _DECAYS[-1] + RATE)  # pages that stay zero take no memory
    timed = _in_frames(score)
    starts = range(0, length + 1, _STRETCH)
    pool = ThreadPoolExecutor(synth.workers)
    try:
        parts = pool.map(lambda start: _stretch(synth, timed, start, start + _STRETCH), starts)
        for start in progress.tracked(starts, "Rendering", len(starts)):
            part = next(parts)
            sound = mix_into(sound, part, start)
            length = max(length, start + len(part))
    finally:
        pool.shutdown(cancel_futures=True)
    return sound[:length]


def _stretch(synth: Synth, timed: Score, start: int, end: int) -> Samples:
    struck = [_struck(track, start, end) for track in timed.tracks]
    tracks = [track for track in struck if len(track)]
    if not tracks:
        return silence(0)
    released = max(int(track.end.max()) for track in tracks)
    for decay in _DECAYS:
        part = cut(timed.replace(tracks=tracks), start, released + decay)
        sound = synth(part.replace(end_tick=released + decay - start))
        if np.abs(sound[-RATE // 20 :]).max() <= 4 * _INAUDIBLE:
            break
    heard = np.flatnonzero(peaks(sound, RATE // 100) > _INAUDIBLE)
    return sound[: (heard.max(initial=-1) + 1) * (RATE // 100)]


def _struck(track: Track, start: int, end: int) -> Track:
    """The notes of a stretch. An open hi-hat is choked by the next stretch's first, unheard."""
    own = track.select((track.start >= start) & (track.start < end))
    if not track.is_drum or _OPEN_HI_HAT not in own.pitch[own.start >= end - _DECAYS[0]]:
        return own
    soon = (track.start >= end) & (track.start < end + _DECAYS[0])
    choke = track.notes[soon & np.isin(track.pitch, _HI_HATS)][:1]
    choke[:, 3] = 1
    return own.with_notes(*np.concatenate([own.notes, choke]).T)


def _frames(score: Score, ticks: Ints) -> Ints:
    # Events fall on odd frames, never on the edge of one of the synthesizer's blocks of 64, where
    # rounding would decide in which block they sound.
    frames = np.rint(score.to_seconds(ticks) * RATE).astype(np.int64)
    return np.asarray(np.maximum((frames - 1) | 1, 0))


def _in_frames(score: Score) -> Score:
    """`score` as it sounds, with a tick for each frame."""
    timed = retime(
        apply_pedal(articulate(Score(score.tracks, sysex=score.sysex))),
        lambda ticks: _frames(score, ticks),
        ticks_per_quarter=RATE // 2,
        tempos=Tempos.of((0, 120)),
        meters=Meters.of((0, 4, 4)),
    )
    return timed.replace(tracks=[_heard(track) for track in timed.tracks])


def _heard(track: Track) -> Track:
    """Lengthen notes that would end before they are heard. A drum rings, however it is written."""
    if track.is_drum:
        rung = np.maximum(track.end, track.start + _SHORTEST_DRUM)
        return track.replace(end=np.minimum(rung, track.next_strike()))
    least = np.minimum(track.start + _SHORTEST_NOTE, track.next_strike())
    return track.replace(end=np.maximum(track.end, least))
