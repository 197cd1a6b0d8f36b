"""Sound for a mixing desk: each track's stretch on its own, and a mix with the faders applied."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from descant import audio, progress
from descant.audio.calibration import calibrated
from descant.audio.mixing import master_stems
from descant.audio.playing import open_synth, sounding_tracks
from descant.errors import DescantError
from descant.formats import sound
from descant.formats.options import WriteOptions
from descant.score import Score, Track, apply_pedal, articulate

_RING_SECONDS = 60  # bounds the cost of a stuck note or pedal


def stretch_stems(score: Score, start: int, end: int) -> list[audio.Samples]:
    """For each track, `audio.play_stretch`, with notes let go a minute after `start` at most."""
    last = max(int(score.to_ticks(score.to_seconds(start) + _RING_SECONDS)), start + 1)
    stems = []
    for track in apply_pedal(articulate(score)).tracks:
        released = np.where(track.start < last, np.minimum(track.end, last), track.end)
        part = score.replace(tracks=(track.replace(end=released),))
        stems.append(audio.play_stretch(part, start, min(end, last)))
    return stems


def calibrated_by(excerpt: Score, samples: Sequence[Track]) -> Score:
    """`excerpt` with the volumes that calibration gives tracks whose notes are like `samples`.

    Calibrating a stretch by its own few notes would make the level jump from one to the next.
    """
    font = open_synth().font
    tracks = []
    for track, sample in zip(excerpt.tracks, samples, strict=False):
        (whole,) = sounding_tracks(excerpt.replace(tracks=[track.with_notes(*sample.notes.T)]))
        controls = calibrated(whole.replace(controls=track.controls), font).controls
        tracks.append(track.replace(controls=controls))
    return excerpt.replace(tracks=tracks, calibrated=False)


def write_mix(
    score: Score, gains: Sequence[float], path: Path, options: WriteOptions
) -> list[Path]:
    """Write audio as `write` does, with each track times its gain. Tracks at 0 are left out."""
    heard = [(track, gain) for track, gain in zip(score.tracks, gains, strict=True) if gain > 0]
    if not heard:
        raise DescantError("every track is muted. Turn one on, or export without the mixer.")

    def sounds() -> Iterator[audio.Samples]:
        parts = (
            np.float32(gain)
            * audio.play(
                score.replace(tracks=(track,)), soundfont=options.soundfont, synth=options.synth
            )
            for track, gain in progress.tracked(heard, "Rendering tracks", len(heard))
        )
        yield from master_stems(parts, score)

    names = [track.label for track, _ in heard] if options.stems else []
    return sound.write_sounds(sounds(), [path, *sound.stem_paths(path, names)], loop=score.loop)
