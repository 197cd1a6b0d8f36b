"""The marks by which game engines and samplers loop a whole audio file.

WAV has a `smpl` chunk. OGG and FLAC have the comments LOOPSTART and LOOPLENGTH, in frames.
libsndfile writes only comments that it knows, so two of those keep the place and are then replaced
by bytes of the same length.
"""

import os
import struct
from pathlib import Path

from descant.audio import RATE

_HEADER_BYTES = 2**16  # the comments lie within these
_OGG_PAGE, _OGG_CHECKSUM, _OGG_SEGMENTS = b"OggS", slice(22, 26), 26
_OGG_POLYNOMIAL = 0x104C11DB7
_MIDDLE_C = 60


def _comments(frames: int) -> dict[str, str]:
    """Each comment of a loop, by the name of the one that keeps its place."""
    return {"title": "LOOPSTART=0", "artist": f"LOOPLENGTH={frames}"}


def placeholders(frames: int) -> dict[str, str]:
    """The comments to give an OGG or FLAC file of `frames` that `mark_loop` is to mark."""
    return {name: "#" * (len(text) - len(name) - 1) for name, text in _comments(frames).items()}


def mark_loop(path: Path, suffix: str, frames: int) -> None:
    """Mark the file at `path`, in the format of `suffix`, as a loop of all its `frames`."""
    with open(path, "r+b") as file:
        if suffix == ".wav":
            sampler = (0, 0, round(1e9 / RATE), _MIDDLE_C, 0, 0, 0, 1, 0)
            loop = (0, 0, 0, frames - 1, 0, 0)  # forward and endless; its last frame is played
            file.seek(0, os.SEEK_END)
            file.write(struct.pack("<4s16I", b"smpl", 60, *sampler, *loop))
            size = file.tell() - 8
            file.seek(4)
            file.write(struct.pack("<I", size))
            return
        header = bytearray(file.read(_HEADER_BYTES))
        for name, filler in placeholders(frames).items():
            at = header.lower().index(f"{name}={filler}".encode())
            comment = _comments(frames)[name].encode()
            header[at : at + len(comment)] = comment
        if suffix == ".ogg":
            _sign_page(header, header.rindex(_OGG_PAGE, 0, at))
        file.seek(0)
        file.write(header)


def _sign_page(data: bytearray, start: int) -> None:
    """Renew the checksum of the Ogg page at `start`."""
    body = start + _OGG_SEGMENTS + 1 + data[start + _OGG_SEGMENTS]
    page = memoryview(data)[start : body + sum(data[start + _OGG_SEGMENTS + 1 : body])]
    page[_OGG_CHECKSUM] = bytes(4)
    remainder = 0
    for byte in page:
        remainder ^= byte << 24
        for _ in range(8):
            remainder = remainder << 1 ^ (_OGG_POLYNOMIAL if remainder >> 31 else 0)
    page[_OGG_CHECKSUM] = struct.pack("<I", remainder)
