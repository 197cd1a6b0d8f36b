"""Which soundfont is in use, and fetching a better one."""

import hashlib
import os
from pathlib import Path
from typing import Any

from descant import files, progress
from descant.audio import fonts
from descant.errors import DescantError

ADDRESS = "https://ftp.osuosl.org/pub/musescore/soundfont/MuseScore_General/MuseScore_General.sf3"
SHA256 = "5b85b6c2c61d10b2b91cddd41efcce7b25cd31c8271d511c73afafbef20b6fa3"
BYTES = 39_900_972
_TIMEOUT_SECONDS = 30
_BLOCK_BYTES = 2**18


def sounds(*, get: bool = False) -> dict[str, Any]:
    """The `soundfont` that audio is played with, and its `source`.

    With `get`, first fetch MuseScore General (40 MB, MIT licence) into the user's data folder,
    unless it is there already.
    """
    fetched = fonts.fetched_soundfont()
    if get and not _is_whole(fetched):
        _fetch(fetched)
        progress.note(f"fetched {fetched}")
    path = fonts.default_soundfont()
    if os.environ.get(fonts.SOUNDFONT_VARIABLE):
        source = fonts.SOUNDFONT_VARIABLE
    elif path == fonts.small_soundfont():
        source = "built in"
        progress.note(fonts.BETTER_FONT)
    else:
        source = "fetched" if path == fetched else "installed"
    return {"soundfont": str(path), "source": source}


def _is_whole(path: Path) -> bool:
    try:
        with open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == SHA256
    except OSError:
        return False


def _fetch(path: Path) -> None:
    import requests

    way_out = f"Try again, or download {ADDRESS} yourself and save it as {path}."
    digest, done = hashlib.sha256(), 0
    with files.atomic(path) as scratch, open(scratch, "wb") as file:
        try:
            with requests.get(ADDRESS, stream=True, timeout=_TIMEOUT_SECONDS) as response:
                response.raise_for_status()
                for block in response.iter_content(_BLOCK_BYTES):
                    digest.update(block)
                    if (done := done + len(block)) > BYTES:
                        break
                    file.write(block)
                    progress.report("Fetching MuseScore General", done, BYTES)
        except requests.RequestException as error:
            if isinstance(error, requests.HTTPError):
                cause = f"the server answered {error.response.status_code}"
            else:
                cause = "the download broke off" if done else "the connection failed"
            raise DescantError(f"cannot fetch the soundfont: {cause}. {way_out}") from error
        if digest.hexdigest() != SHA256:
            cause = "cut short" if done < BYTES else "not the file that was expected"
            raise DescantError(f"the download was {cause}, and is not kept. {way_out}")
