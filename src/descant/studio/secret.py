"""The token that keeps the machine's other users out of the studio, and how a browser gets it."""

import html
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

import platformdirs

from descant import files

_TOKEN_BYTES = 24
_OTHERS = 0o077  # the permission bits of the group and of everyone else


def private_folder() -> Path:
    """Where the token is kept. It is not the studio's folder, which people share and sync."""
    return Path(platformdirs.user_state_dir("descant")) / "studio"


def token() -> str:
    """This user's token. It is made at the first start, and again if others could have read it."""
    path = private_folder() / "token"
    with suppress(OSError, ValueError):
        exposed = os.name == "posix" and path.stat().st_mode & _OTHERS
        if not exposed and len(known := bytes.fromhex(path.read_text())) == _TOKEN_BYTES:
            return known.hex()
    _write_privately(path, fresh := secrets.token_hex(_TOKEN_BYTES))
    return fresh


def redirect_page(address: str, port: int) -> str:
    """The address of a private file that leads on to `address`.

    A browser is started on this file, because every user can read its command line.
    """
    path, target = private_folder() / f"open-{port}.html", html.escape(address)
    _write_privately(
        path,
        f'<!doctype html><title>Descant</title><meta http-equiv="refresh" content="0;url={target}">'
        f'<a href="{target}">Open the studio</a>\n',
    )
    return path.as_uri()


def _write_privately(path: Path, text: str) -> None:
    with files.blamed(path):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        descriptor, scratch = tempfile.mkstemp(dir=path.parent)  # readable by its owner alone
        with open(descriptor, "w") as file:
            file.write(text)
        os.replace(scratch, path)
