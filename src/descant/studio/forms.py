"""The page's forms, made from the library's own declarations of its options."""

from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

import descant
from descant import formats, limits, models
from descant.arranging.catalog import style_names, style_outline
from descant.arranging.moods import moods
from descant.errors import DescantError, require
from descant.formats.options import WriteOptions
from descant.jobs.arrange_options import ArrangeOptions
from descant.jobs.continue_ import DEFAULT_BARS
from descant.jobs.evolve_options import Options as EvolveOptions
from descant.jobs.sing_options import SingOptions
from descant.models.chorale.options import HarmonizeOptions
from descant.options import (
    Additions,
    Bars,
    Help,
    Jobs,
    KeyName,
    Option,
    Seed,
    TakeOptions,
    Tempo,
    option,
    options_of,
)
from descant.score import Key, instrument_name
from descant.score.key import MODES, name_of
from descant.studio.folder import Folder

Takes = Annotated[int, Help("How many takes to choose from.", 1, limits.TAKES)]

FitTempo = Annotated[bool, Help("Give the whole song a tempo that suits the style and mood.")]

FILE_OPTIONS = {
    "pairings": ".csv",
    "soundfont": ".sf2 .sf3",
    "from_": "model",
    "model": "model",
    "critic": "model",
    "like": "song",
}
"""Options that name a file, with what the page offers for each. It must be inside the folder."""
WITHHELD = ("checkpoints", "keep", "plot", "bpe", "practice")
"""Options that write files of their own, or read ones that the page cannot offer."""
_OWN_CONTROLS = {
    "generate": ("model",),
    "arrange": ("span",),
    "redo": ("track", "span", "model"),
    "continue": ("model",),
    "accompany": ("span", "model"),
    "harmonize": ("track", "span"),
    "sing": ("track",),
}
_FIRST_DRUM = 35
_EXTRAS = {
    "notation": ("verovio", "drawing staves"),
    "train": ("torch", "training a neural model"),
    "vocals": ("parselmouth", "singing"),
}


def form(action: str, kind: str = "") -> list[Option]:
    """The options of `action`, with a model of `kind` where it takes one."""
    declared = _forms().get(action, {})
    if kind not in declared:
        raise DescantError(f"a {kind} model cannot {action}. Choose another model.")
    return [each for each in declared[kind] if each.name not in WITHHELD]


def controls(action: str) -> set[str]:
    """The options for which the page has a control when it asks for `action`."""
    declared = {each.name for rows in _forms().get(action, {}).values() for each in rows}
    return (declared - set(WITHHELD)) | set(_OWN_CONTROLS.get(action, ()))


def _forms() -> dict[str, dict[str, list[Option]]]:
    takes = [option("count", Takes, 3), option("seed", Seed)]
    controls = options_of(TakeOptions)
    continuing = {"transformer": controls} | _by_kind("ContinueOptions")
    own = ("notes", "meter", "tempo")  # the open song gives these
    harmonizing = [each for each in options_of(HarmonizeOptions) if each.name not in own]
    arranging = [each for each in options_of(ArrangeOptions) if each.name != "track"]
    band = [each for each in arranging if each.name in ("style", "like", "mood", "energy")]
    return {
        "start": {"": [*arranging, option("seed", Seed)]},
        "example": {"": [each for each in band if each.name in ("style", "mood")]},
        "arrange": {"": [*band, option("fit_tempo", FitTempo, False), *takes]},
        "generate": {kind: rows + takes for kind, rows in _by_kind("Options").items()},
        "redo": {"transformer": controls + takes},
        "accompany": {"transformer": [option("add", Additions), *controls, *takes]},
        "continue": {
            kind: [option("bars", Bars, DEFAULT_BARS), *rows, *takes]
            for kind, rows in continuing.items()
        },
        "harmonize": {"chorale": harmonizing + takes},
        "sing": {"": options_of(SingOptions)},
        "remix": {"": [option("key", KeyName), option("tempo", Tempo), *takes]},
        "train": _by_kind("TrainOptions"),
        "evolve": {
            "": [
                *options_of(EvolveOptions),
                option("model", Annotated[str | None, Help("The model that writes fresh songs.")]),
                option("critic", Annotated[str | None, Help("A critic of your own.")]),
                option("seed", Seed),
                option("jobs", Jobs),
            ]
        },
        "page": {"": [each for each in options_of(WriteOptions) if each.name in ("view", "paper")]},
        "export": {"": options_of(WriteOptions)},
    }


def _by_kind(name: str) -> dict[str, list[Option]]:
    return {kind: options_of(each) for kind, each in models.declarations(name).items()}


def accepted(folder: Folder, action: str, kind: str, given: dict[str, Any]) -> dict[str, Any]:
    """What was filled in, checked. Only what the form offers gets through."""
    offered = {each.name: each for each in form(action, kind)}
    if unknown := [name for name in given if name not in offered]:
        raise DescantError(f"the studio has no option {unknown[0]} for this. Reload the page.")
    options = {name: offered[name].checked(v) for name, v in given.items() if v is not None}
    for name in options.keys() & FILE_OPTIONS.keys():
        if FILE_OPTIONS[name] != "model" or options[name] not in models.KINDS:
            options[name] = str(folder.existing(options[name]))
    if _names_a_file(style := options.get("style", "")):
        options["style"] = str(folder.existing(style))
    return options


def _names_a_file(style: str) -> bool:
    """Whether the library would read `style` as a path."""
    path = Path(style)
    return style not in style_names() and bool(path.suffix or path.parts[1:] or path.is_file())


def catalog() -> dict[str, Any]:
    """All that the page needs to know of the library."""
    from pretty_midi.constants import DRUM_MAP

    forms = {
        action: {kind: list(map(_field, form(action, kind))) for kind in kinds}
        for action, kinds in _forms().items()
    }
    trained = _by_kind("TrainOptions")
    return {
        "version": descant.__version__,
        "forms": forms,
        "formats": {suffix: heeded for suffix, (_, heeded) in formats.WRITERS.items()},
        "instruments": [instrument_name(program) for program in range(128)],
        "styles": [{"name": name, "about": style_outline(name).about} for name in style_names()],
        "moods": [{"name": name, "about": mood.about} for name, mood in moods().items()],
        "tonics": [name_of(Key.on(tonic).sharps) for tonic in range(12)],
        "modes": list(dict.fromkeys(Key(mode=mode).mode for mode in ("major", "minor", *MODES))),
        "drums": dict(enumerate(DRUM_MAP, _FIRST_DRUM)),
        "missing": {extra: why for extra in _EXTRAS if (why := _missing(extra))},
        "neural": [kind for kind in trained if any(o.name == "minutes" for o in trained[kind])],
        "upload_bytes": limits.UPLOAD_BYTES,
        "most_tracks": limits.STUDIO_TRACKS,
    }


def _field(each: Option) -> dict[str, Any]:
    about = {"name": each.name, "type": each.type.__name__, "default": each.default}
    return about | asdict(each.help) | {"file": FILE_OPTIONS.get(each.name)}


def _missing(extra: str) -> str | None:
    """How to install `extra`, if it is missing. A module that is there is not imported."""
    module, purpose = _EXTRAS[extra]
    try:
        if not find_spec(module):
            require(module, extra, purpose)
    except DescantError as error:
        return str(error)
    return None
