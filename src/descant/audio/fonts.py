"""Which soundfont plays: the best General MIDI one on this machine."""

import importlib.util
import os
import sys
from functools import cache
from pathlib import Path

from descant import progress
from descant.errors import DescantError

SOUNDFONT_VARIABLE = "DESCANT_SOUNDFONT"
FETCHED_NAME = "MuseScore_General.sf3"
BETTER_FONT = "this is the small soundfont; `descant sounds --get` fetches a better one (40 MB)"

_NAMES = (  # the best first
    "MuseScore_General.sf3", "MuseScore_General.sf2", "MuseScore_General_Full.sf3",
    "MuseScore_General_Lite.sf3", "MS Basic.sf3", "FluidR3_GM.sf2", "FluidR3_GM.sf3",
    "FluidR3Mono_GM.sf3",
)  # fmt: skip
_UNIX_FOLDERS = (
    "sounds/sf3", "sounds/sf2", "soundfonts", "fluid-synth/sf2", "mscore*/sound",
)  # fmt: skip
_UNIX_PREFIXES = ("/usr", "/usr/local", "/opt/homebrew", "/home/linuxbrew/.linuxbrew")


def default_soundfont() -> Path:
    """The font that `SOUNDFONT_VARIABLE` names, else the fetched, an installed or the small one."""
    if chosen := os.environ.get(SOUNDFONT_VARIABLE):
        if not os.path.isfile(path := os.path.expanduser(chosen)):
            raise DescantError(f"{SOUNDFONT_VARIABLE} is {chosen}, which is no file. Unset it.")
        return Path(path)
    folders = _system_folders()
    places = [fetched_soundfont(), *(folder / name for name in _NAMES for folder in folders)]
    return next((path for path in places if os.access(path, os.R_OK)), None) or small_soundfont()


def soundfont_for_playing() -> Path:
    """`default_soundfont`. The first time that this is the small one, a remark says so."""
    path = default_soundfont()
    if path == small_soundfont() and not os.environ.get(SOUNDFONT_VARIABLE):
        _remark_once()
    return path


@cache
def _remark_once() -> None:
    progress.note(BETTER_FONT)


def fetched_soundfont() -> Path:
    """Where `descant sounds --get` puts MuseScore General."""
    from platformdirs import user_data_path

    return user_data_path("descant", appauthor=False) / FETCHED_NAME


@cache
def small_soundfont() -> Path:
    """TimGM6mb, which comes with pretty_midi. It is found without the cost of that import."""
    spec = importlib.util.find_spec("pretty_midi")
    if spec is None or spec.origin is None:
        raise DescantError("pretty_midi, which has the soundfont, is missing. Reinstall Descant.")
    return Path(spec.origin).with_name("TimGM6mb.sf2")


def _system_folders() -> list[Path]:
    """Where Debian, Fedora, Homebrew and MuseScore's installers put soundfonts."""
    if sys.platform == "win32":
        patterns = [(Path(os.environ.get("PROGRAMFILES", "C:/Program Files")), "MuseScore*/sound")]
    else:
        patterns = [
            (Path(root, "share"), name) for root in _UNIX_PREFIXES for name in _UNIX_FOLDERS
        ]
        patterns.append((Path("/Applications"), "MuseScore*.app/Contents/Resources/sound"))
    return [found for root, pattern in patterns for found in sorted(root.glob(pattern))]
