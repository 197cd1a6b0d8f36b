"""What lies in the folder: listing it, opening its songs, and taking in dropped files."""

import json
import zipfile
from collections import Counter
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

import descant
from descant import files, formats, limits, models
from descant.errors import DescantError
from descant.studio import projects
from descant.studio.folder import Folder, safe_name, title_of
from descant.text import listing, printable

MODELS, DROPPED, EVOLVED, EXPORTS = "models", "dropped", "evolved", "exports"
REPORT = "evolution.json"
ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".bz2", ".xz")
EXTRAS = (".csv", ".sf2", ".sf3")  # what an option may name, beside songs and models
# Most files with the other extensions that Descant reads hold no music.
_SONGS = tuple(suffix for suffix in formats.READERS if suffix not in (".json", ".pkl", ".xml"))


def contents(folder: Folder) -> dict[str, Any]:
    """The projects (latest first), songs, models, folders of songs and other usable files."""
    found: dict[str, list[Any]] = {
        name: [] for name in ("projects", "songs", "models", "files", "maps", "exports")
    }
    collections: Counter[str] = Counter()
    for kind in models.KINDS:
        if card := model_card(models.PRETRAINED / f"{kind}.descant"):
            found["models"].append({"name": kind} | card)
    for path in folder.walk(projects.PLACE):
        name, suffix = folder.name(path), path.suffix.lower()
        if name.startswith(f"{EXPORTS}/") and name.count("/") == 1:
            found["exports"].append(path)
        if suffix == projects.SUFFIX:
            found["projects"].append(path)
        elif suffix == ".descant" and (card := model_card(path)):
            found["models"].append({"name": name} | card)
        elif path.name == REPORT:
            found["maps"].append({"name": name})
        elif name.startswith(f"{EVOLVED}/") and path.parent.name == "songs":
            continue  # hundreds of candidates, which their map shows
        elif suffix in _SONGS:
            found["songs"].append({"name": name})
            collections.update(map(str, PurePosixPath(name).parents[:-1]))
        elif suffix in ARCHIVES and name.startswith(f"{DROPPED}/"):
            collections.update(map(str, PurePosixPath(name).parents[:-1]))
        elif suffix in EXTRAS:
            found["files"].append({"name": name})
    binned = (folder.root / projects.BIN).glob(f"*{projects.SUFFIX}")
    found["bin"] = [path for path in binned if path.is_file()]
    for shelf in ("projects", "exports", "bin"):
        found[shelf] = _latest_first(folder, found[shelf])
    found["collections"] = [{"name": name, "songs": n} for name, n in sorted(collections.items())]
    listed = {name: rows[: limits.LISTED_FILES] for name, rows in found.items()}
    about = {"folder": str(folder.root), "song_count": len(found["songs"])}
    return listed | about | {"sounds": descant.sounds()}


def _latest_first(folder: Folder, paths: list[Path]) -> list[dict[str, Any]]:
    """A row for each file that is still there: another request or program may have moved one."""
    rows: list[dict[str, Any]] = []
    for path in paths:
        with suppress(OSError):
            changed = path.stat().st_mtime
            rows.append({"name": folder.name(path), "title": title_of(path), "changed": changed})
    return sorted(rows, key=lambda row: -row["changed"])


def model_card(path: Path) -> dict[str, Any] | None:
    """The kind and styles of a model file, read without its weights, if it is one."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open("model.json") as file:
            card = json.loads(file.read(limits.UPLOAD_BYTES))
        styles = sorted(map(str, card["settings"].get("styles", ())))
        return {"kind": card["kind"], "styles": styles} if card["kind"] in models.KINDS else None
    except Exception:  # a damaged file must not keep the others from being listed
        return None


def opened(data: bytes, name: str, piece: int | None) -> dict[str, Any]:
    """The song in a file's content, its `recipe`, or the titles of its `pieces` to choose from."""
    if name.lower().endswith(projects.SUFFIX):
        return projects.parse(data, name) | {"name": title_of(name)}
    if recipe := _recipe(data, name):
        return {"recipe": recipe}
    pieces = formats.parse(data, name)
    if piece is None and len(pieces) > 1:
        return {"pieces": [printable(each.score.title) for each in pieces]}
    if not 1 <= (number := 1 if piece is None else piece) <= len(pieces):
        raise DescantError(f"{name} has no piece {number}: it holds {len(pieces)}.")
    score = pieces[number - 1].score
    title = score.title if len(pieces) > 1 else ""
    return projects.content(score) | {"name": printable(title or Path(name).stem)}


def _recipe(data: bytes, name: str) -> dict[str, Any] | None:
    """The recipe in a .json file, which may hold chorales instead."""
    try:
        found = json.loads(data) if name.lower().endswith(".json") else None
    except (ValueError, RecursionError):
        return None
    shape = {"model": str, "options": dict, "seed": int}
    fits = isinstance(found, dict) and all(isinstance(found.get(k), v) for k, v in shape.items())
    return found if fits else None


def take_in(folder: Folder, data: bytes, name: str, batch: str) -> str:
    """Keep a dropped file: a model among the models, and anything else in the folder of its batch.

    The subfolders in `name` are kept, since a critic learns its styles from them.
    """
    given = PurePosixPath(name)
    suffix = given.suffix.lower()
    known = (*formats.READERS, *ARCHIVES, *EXTRAS, ".descant")
    if suffix not in known:
        raise DescantError(f"the studio has no use for {name}. Drop a {listing(known, 'or')} file.")
    inside = "/".join(map(safe_name, [DROPPED, batch, *given.parts[:-1]]))
    path = folder.fresh(MODELS if suffix == ".descant" else inside, given.stem, suffix)
    with files.atomic(path) as scratch:
        scratch.write_bytes(data)
        if suffix == ".descant" and not model_card(scratch):
            raise DescantError(f"{name} is not a Descant model. Drop a trained model.")
    return folder.name(path)
