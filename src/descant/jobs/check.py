"""The voice-leading faults of a four-part score."""

from descant.errors import DescantError
from descant.files import StrPath
from descant.jobs.outputs import as_score
from descant.score import Score, find_tracks
from descant.theory.voice_leading import Fault, find_faults


def check(
    choir: Score | StrPath,
    *,
    track: str | None = None,
    piece: int | str | None = None,
    seed: int | None = None,
) -> list[Fault]:
    """List the faults of `choir` in order of time, each with its bar, beat and voices.

    `track` picks the choir from a larger score, and `piece` from a file of several.
    """
    score = as_score(choir, piece, seed)
    if track is not None:
        wanted = find_tracks(score, track)
        # The others are emptied and stay, so that a fault's track numbers are the score's own.
        tracks = (t if i in wanted else t.select(slice(0)) for i, t in enumerate(score.tracks))
        score = score.replace(tracks=tuple(tracks))
    try:
        return find_faults(score)
    except DescantError as error:
        name = "the score" if isinstance(choir, Score) else choir
        hint = " --track picks them from more." if len(score.tracks) > 4 else ""
        raise DescantError(f"cannot check {name}: {error}{hint}") from error
