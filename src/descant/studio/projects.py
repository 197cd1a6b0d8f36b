"""Project files: a song and its mixer, saved only over the revision that the writer last saw."""

import hashlib
import json
import threading
from pathlib import Path
from typing import Any

from descant import files, limits
from descant.errors import DescantError
from descant.jobs.authorship import Authorship
from descant.score import Score
from descant.score.document import from_document, to_document
from descant.studio.folder import Folder, escaped_title, title_of

FORMAT, FORMAT_VERSION = "descant-project", 1
SUFFIX, PLACE, BIN = ".descant-project", "projects", "projects/.bin"
MOST_VOLUME = 2.0
_NEUTRAL: dict[str, Any] = {"mute": False, "solo": False, "volume": 1.0}


class ConflictError(DescantError):
    """The project was changed, renamed or removed by someone else."""


def editable(score: Score) -> Score:
    """`score`, if the page can hold it."""
    if score.note_count > limits.STUDIO_NOTES or len(score.tracks) > limits.STUDIO_TRACKS:
        raise DescantError(
            f"the song has {score.note_count:,} notes in {len(score.tracks)} tracks, and the "
            f"studio takes {limits.STUDIO_NOTES:,} in {limits.STUDIO_TRACKS}. Open a part of it."
        )
    score.barlines_to(score.end_tick)  # refuses too many bars
    return score


def content(score: Score, mixer: Any = None) -> dict[str, Any]:
    """The song and a checked mixer strip for each track, as the file and the page hold them."""
    try:
        given = [_NEUTRAL | each for each in mixer or ()] + [_NEUTRAL] * len(score.tracks)
        strips = [
            {
                "mute": each["mute"] is True,
                "solo": each["solo"] is True,
                "volume": min(MOST_VOLUME, max(0.0, float(each["volume"]))),
            }
            for each in given[: len(score.tracks)]
        ]
    except (OverflowError, TypeError, ValueError) as error:
        raise DescantError(f"the mixer is damaged ({error}).") from error
    return {"mixer": strips, "song": to_document(editable(score))}


def _checked(song: Any, mixer: Any) -> dict[str, Any]:
    """The `content` of a project's own song, which also says who wrote its tracks."""
    held = content(from_document(song), mixer)
    return held | {"song": Authorship.of(song).added_to(held["song"])}


def parse(data: bytes, name: str) -> dict[str, Any]:
    """The `content` of a project file."""
    way_out = "Open an earlier copy, or the song that it was made from."
    try:
        project = json.loads(data)
        if project["format"] != FORMAT:
            raise ValueError("its format is another")
        if project["format_version"] > FORMAT_VERSION:
            way_out = "Update Descant."
            raise DescantError(f"it has format version {project['format_version']}.")
        return _checked(project["song"], project.get("mixer"))
    except (LookupError, RecursionError, TypeError, ValueError) as error:
        raise DescantError(f"cannot read {name}: it is no project file. {way_out}") from error
    except DescantError as error:
        raise DescantError(f"cannot read {name}: {error} {way_out}") from error


def _revision(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _about(name: str) -> dict[str, str]:
    return {"project": name, "name": title_of(name)}


class Projects:
    """The project files of a folder. A revision is a hash, so it outlives the server."""

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.lock = threading.Lock()

    def open(self, name: str) -> dict[str, Any]:
        """The content and revision of a project."""
        data = files.read_bytes(self.folder.existing(name))
        return parse(data, name) | _about(name) | {"revision": _revision(data)}

    def save(
        self, song: Any, mixer: Any, title: str, name: str | None, revision: str | None
    ) -> dict[str, str]:
        """Write the project `name` if it is still at `revision`, or a new one called `title`."""
        project = {"format": FORMAT, "format_version": FORMAT_VERSION} | _checked(song, mixer)
        data = json.dumps(project, separators=(",", ":")).encode() + b"\n"
        with self.lock:
            path = self._place(name, title)
            if name is not None and revision is not None and not path.exists():
                raise ConflictError("was renamed or removed in another tab or program")
            # Equal content is a save sent again because its answer was lost.
            if path.exists() and _revision(files.read_bytes(path)) not in (
                revision,
                _revision(data),
            ):
                raise ConflictError("was changed in another tab or program")
            files.write_bytes(path, data)
        return _about(self.folder.name(path)) | {"revision": _revision(data)}

    def rename(self, name: str, title: str) -> dict[str, str]:
        """Name a project after `title`."""
        if escaped_title(title) == Path(name).stem:
            return _about(name)
        return self._move(name, Path(name).parent.as_posix(), title)

    def discard(self, name: str) -> dict[str, str]:
        """Put a project in the bin."""
        return self._move(name, BIN, title_of(name))

    def restore(self, name: str) -> dict[str, str]:
        """Take a project out of the bin."""
        return self._move(name, PLACE, title_of(name))

    def _move(self, name: str, place: str, title: str) -> dict[str, str]:
        with self.lock:
            self.folder.existing(name)
            target = self.folder.unused(place, escaped_title(title), SUFFIX)
            files.move(self._place(name, ""), target)
        return _about(self.folder.name(target))

    def _place(self, name: str | None, title: str) -> Path:
        if name is None:
            return self.folder.unused(PLACE, escaped_title(title), SUFFIX)
        if (path := self.folder.path(name)).suffix.lower() != SUFFIX:
            raise DescantError(f"{name} is not a project, and the studio never writes over a song.")
        return path
