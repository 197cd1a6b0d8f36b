"""Finding the tracks and spans that `--track` and `--span` name."""

import re
from collections.abc import Sequence

import numpy as np

from descant.errors import DescantError
from descant.score.score import Score
from descant.text import listing, printable

_TUNE = {"lead", "melody"}  # two names for one track
_NUMBER = r"[0-9]{1,9}"
_TIME = r"[0-9]{1,9}(?:[.,][0-9]+)?"
_TO = r"\s*(?:-|–|—|\.\.|to)\s*"


def find_tracks(score: Score, wanted: str | int | Sequence[str | int]) -> list[int]:
    """The indexes (from 0) of tracks given by number (from 1), name or instrument.

    Several may be separated by commas. A whole name wins over a word of a name, and that over a
    word of an instrument. Every track that matches equally well is returned. A number that no
    track has is taken as a name.
    """
    if isinstance(wanted, str):
        whole = any(track.label.casefold() == _typed(wanted).casefold() for track in score.tracks)
        wanted = [wanted] if whole else wanted.split(",")
    names = [wanted] if isinstance(wanted, int) else wanted
    return list(dict.fromkeys(i for name in names for i in _matches(score, _typed(name))))


def find_track(score: Score, wanted: str | int) -> int:
    """The index (from 0) of the one track that `wanted` names."""
    found = find_tracks(score, wanted)
    if len(found) > 1:
        choices = listing(_listed(score, index) for index in found)
        raise DescantError(f'"{wanted}" fits tracks {choices}. Give --track one of these numbers.')
    return found[0]


def _typed(name: str | int) -> str:
    return printable(str(name)).strip()


def _listed(score: Score, index: int) -> str:
    """A track's number and name, and its instrument if the name could pass for a number."""
    track = score.tracks[index]
    name = track.label if track.label[0].isalpha() else f'"{track.label}" ({track.instrument})'
    return f"{index + 1} {name}"


def _matches(score: Score, name: str) -> list[int]:
    if re.fullmatch(_NUMBER, name) and 1 <= int(name) <= len(score.tracks):
        return [int(name) - 1]
    word = rf"(?<!\w){re.escape(name.removesuffix('s'))}s?(?![^\W\d])"
    tests = [(rf"^{re.escape(name)}$", "label"), (word, "label"), (word, "instrument")]
    for pattern, part in tests[: 1 if name.isdecimal() else None] if name else ():
        texts = [getattr(track, part) for track in score.tracks]
        if found := [i for i, text in enumerate(texts) if re.search(pattern, text, re.IGNORECASE)]:
            return found
    if same := [i for i, t in enumerate(score.tracks) if {t.label.lower(), name.lower()} == _TUNE]:
        return same
    tracks = listing(_listed(score, index) for index in range(len(score.tracks)))
    raise DescantError(
        f'there is no track "{name}". The tracks are {tracks or "none"}. '
        "Give --track one of these names or numbers."
    )


def find_span(score: Score, span: str | int) -> tuple[int, int]:
    """The start and end ticks of bars ("5-8", "5"), seconds ("12s-20s") or a section ("bridge").

    A section that returns means its first time; "chorus 2" is the second.
    """
    text = _typed(span).casefold()
    if found := re.fullmatch(rf"({_TIME})\s*s?{_TO}({_TIME})\s*s", text):
        first, last = (float(time.replace(",", ".")) for time in found.groups())
        start, end = score.to_ticks([min(t, score.seconds) for t in (first, last)]).tolist()
        if start < end:
            return start, end
    elif found := re.fullmatch(rf"({_NUMBER})(?:{_TO}({_NUMBER}))?", text):
        first_bar, last_bar = int(found[1]), int(found[2] or found[1])
        if score.first_bar <= first_bar <= last_bar <= score.bars:
            return score.bar_start(first_bar), score.bar_start(last_bar + 1)
    elif text in (sections := _sections(score)):
        return sections[text]
    names = listing(dict.fromkeys(_typed(name) for name in score.markers.text))
    raise DescantError(
        f'there is no span "{span}". Give --span bars within {score.first_bar}-{score.bars}, or '
        f"seconds within 0s-{score.seconds:.0f}s" + (f", or a section: {names}." if names else ".")
    )


def _sections(score: Score) -> dict[str, tuple[int, int]]:
    spans: dict[str, list[tuple[int, int]]] = {}
    markers = score.markers.between(0, score.end_tick)
    ends = np.append(markers.tick, score.end_tick)[markers.row_at(markers.tick) + 1]
    for (tick, name), end in zip(markers, ends.tolist(), strict=True):
        spans.setdefault(_typed(name).casefold(), []).append((tick, end))
    counted = {f"{name} {n}": span for name in spans for n, span in enumerate(spans[name], 1)}
    return counted | {name: times[0] for name, times in spans.items()}
