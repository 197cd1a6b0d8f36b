"""Long jobs that have not ended: each has a folder with its order, and what it resumes from."""

import json
import re
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from descant import files
from descant.errors import DescantError
from descant.studio.folder import Folder

PLACE, _ORDER = ".unfinished", "order.json"
_GONE = "that job can no longer be resumed. Start it afresh."


def place(folder: Folder, job: str) -> Path:
    """The folder of the job with this id."""
    if not re.fullmatch(r"[0-9a-f]{16}", job):
        raise DescantError(_GONE)
    return folder.path(PLACE) / job


def keep(folder: Folder, job: str, order: dict[str, Any]) -> None:
    """Note that `job` has begun."""
    files.write_bytes(folder.path(place(folder, job) / _ORDER), json.dumps(order).encode())


def order_of(folder: Folder, job: str) -> dict[str, Any]:
    """What `keep` noted."""
    try:
        order = json.loads(files.read_bytes(folder.path(place(folder, job) / _ORDER)))
        return {**order, "action": str(order["action"])}
    except (DescantError, *files.DAMAGE) as error:
        raise DescantError(_GONE) from error


def listed(folder: Folder) -> list[dict[str, Any]]:
    """The `id`, `action`, `model` and time of `start` of each job, the earliest first."""
    rows = []
    for path in (folder.root / PLACE).glob(f"*/{_ORDER}"):
        with suppress(DescantError, OSError):
            order = order_of(folder, path.parent.name)
            about = {name: str(order.get(name, "")) for name in ("action", "model")}
            rows.append({"id": path.parent.name, "start": path.stat().st_mtime} | about)
    return sorted(rows, key=lambda row: row["start"])


def has_work(folder: Folder, job: str) -> bool:
    """Whether resuming `job` would save any time."""
    return any(place(folder, job).glob("*/*"))


def discard(folder: Folder, job: str) -> None:
    """Remove all of `job`."""
    shutil.rmtree(path := place(folder, job), ignore_errors=True)
    with suppress(OSError):  # other jobs are there
        path.parent.rmdir()
