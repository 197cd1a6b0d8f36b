"""Descant learns from MIDI files and writes new music.

Each name below is imported on first use, so that a command pays only for what it runs.
"""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.3.0"

_HOMES = {
    "DescantError": "errors",
    "DescantWarning": "errors",
    "Score": "score",
    "Track": "score",
    "read": "formats",
    "write": "formats",
    "read_all": "corpus",
    "encoding": "encodings",
    "load": "models",
    "accompany": "jobs.accompany",
    "arrange": "jobs.arrange",
    "check": "jobs.check",
    "continue_": "jobs.continue_",
    "convert": "jobs.convert",
    "decode": "jobs.decode",
    "encode": "jobs.encode",
    "evaluate": "jobs.evaluate",
    "evolve": "jobs.evolve",
    "generate": "jobs.generate",
    "harmonize": "jobs.harmonize",
    "inspect": "jobs.inspect",
    "prepare": "jobs.prepare",
    "redo": "jobs.redo",
    "remix": "jobs.remix",
    "sing": "jobs.sing",
    "sounds": "jobs.sounds",
    "train": "jobs.train",
}

if TYPE_CHECKING:
    from descant import studio as studio
    from descant.corpus import read_all as read_all
    from descant.encodings import encoding as encoding
    from descant.errors import DescantError as DescantError
    from descant.errors import DescantWarning as DescantWarning
    from descant.formats import read as read
    from descant.formats import write as write
    from descant.jobs.accompany import accompany as accompany
    from descant.jobs.arrange import arrange as arrange
    from descant.jobs.check import check as check
    from descant.jobs.continue_ import continue_ as continue_
    from descant.jobs.convert import convert as convert
    from descant.jobs.decode import decode as decode
    from descant.jobs.encode import encode as encode
    from descant.jobs.evaluate import evaluate as evaluate
    from descant.jobs.evolve import evolve as evolve
    from descant.jobs.generate import generate as generate
    from descant.jobs.harmonize import harmonize as harmonize
    from descant.jobs.inspect import inspect as inspect
    from descant.jobs.prepare import prepare as prepare
    from descant.jobs.redo import redo as redo
    from descant.jobs.remix import remix as remix
    from descant.jobs.sing import sing as sing
    from descant.jobs.sounds import sounds as sounds
    from descant.jobs.train import train as train
    from descant.models import load as load
    from descant.score import Score as Score
    from descant.score import Track as Track
else:

    def __getattr__(name: str) -> Any:
        if name in _HOMES:
            return getattr(importlib.import_module(f"descant.{_HOMES[name]}"), name)
        if name in ("score", "studio"):
            return importlib.import_module(f"descant.{name}")
        raise AttributeError(f"module 'descant' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*_HOMES, "score", "studio"]
