"""The shards of a prepared folder, as a data set for PyTorch's `DataLoader` or any other loop."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from numpy.typing import NDArray

from descant import files
from descant.corpus import prepared
from descant.corpus.lists import SPLITS, canonical_name
from descant.errors import DescantError, require, warn
from descant.files import StrPath
from descant.options import Help, checked
from descant.text import listing

if TYPE_CHECKING:
    from descant.encodings.base import Encoding

_Length = Annotated[int | None, Help("The length of a window.", 1)]
_TIME_AXES = ("tokens", "windows", "bars", "steps")


class Dataset:
    """The arrays of one split, memory-mapped: whole pieces, or windows of one `length`.

    `length` counts along the encoding's first axis of time. A piece's windows follow one another,
    and its last is moved back to end with the piece, so nothing is padded. Ids come as int64.
    """

    def __init__(self, folder: StrPath, split: str = "train", *, length: int | None = None) -> None:
        self.folder = Path(folder).expanduser().absolute()
        if not self.folder.is_dir():
            raise DescantError(f"there is no folder {folder}. Give one that prepare wrote.")
        prepared.refuse_unfinished(self.folder)
        index = os.path.join(folder, prepared.INDEX)
        header = prepared.read_index(self.folder / prepared.INDEX, index)
        if not header["encoding"]:
            raise DescantError(
                f"{folder} has no shards. Write it with `descant prepare --as NAME`."
            )
        if canonical_name(str(split)) not in SPLITS:
            raise DescantError(f'there is no split "{split}". Give {listing(SPLITS, "or")}.')
        split, self.length = canonical_name(split), checked("length", _Length, length)
        self.description: dict[str, Any] = header["encoding"]
        self.pieces: list[dict[str, Any]] = [p for p in header["pieces"] if p["split"] == split]
        """Each piece's row of `dataset.json`."""
        self._shards: dict[str, NDArray[Any]] = {}
        self._sizes = {p["shard"]: p["offset"] + math.prod(p["shape"]) for p in self.pieces}
        try:
            encoding = self.encoding
            for piece in self.pieces:
                shape, room = piece["shape"], self._sizes[piece["shard"]] - piece["offset"]
                if not encoding.fits(shape) or math.prod(shape) > room:
                    raise ValueError(f"at {piece['score']}")
        except (DescantError, *files.DAMAGE) as error:
            raise DescantError(f"{index} is damaged ({error}). {prepared.REMEDY}") from error
        for name in self._sizes:  # now, and not in the middle of an epoch
            self._shard(name)
        counts = np.ones(len(self.pieces), np.int64)
        if self.length:
            self._axis = next(n for n, axis in enumerate(encoding.axes) if axis in _TIME_AXES)
            sizes = np.array([piece["shape"][self._axis] for piece in self.pieces], np.int64)
            counts = -(-sizes // self.length) * (sizes >= self.length)
            if short := int((counts == 0).sum()):
                warn(f"{short:,} of the {len(sizes):,} pieces are shorter than {length}: left out.")
        self._firsts = np.append(0, counts.cumsum())

    @property
    def encoding(self) -> "Encoding":
        """The encoding, with the options that wrote the shards."""
        from descant.encodings import restore

        return restore(self.description)

    def __len__(self) -> int:
        return int(self._firsts[-1])

    def __getitem__(self, index: int) -> NDArray[Any]:
        index = range(len(self))[index]
        number = int(self._firsts.searchsorted(index, side="right")) - 1
        piece = self.pieces[number]
        flat = self._shard(piece["shard"])[piece["offset"] :]
        array = flat[: math.prod(piece["shape"])].reshape(piece["shape"])
        if self.length:
            window = index - int(self._firsts[number])
            start = min(window * self.length, array.shape[self._axis] - self.length)
            array = array[(slice(None),) * self._axis + (slice(start, start + self.length),)]
        return np.array(array, np.int64 if array.dtype.kind == "i" else None)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_shards": {}}  # a worker maps the files again, and copies nothing

    def _shard(self, name: str) -> NDArray[Any]:
        if name not in self._shards:
            if len(self._shards) >= 128:  # each map holds a file open
                self._shards.clear()
            try:
                shard = np.lib.format.open_memmap(self.folder / name, mode="r")
                if shard.shape != (self._sizes[name],) or shard.dtype.kind not in "iu":
                    raise ValueError(f"it is not the shard that {prepared.INDEX} describes")
            except files.DAMAGE as error:
                raise DescantError(
                    f"{self.folder / name} is missing or damaged ({error}). Run prepare again."
                ) from error
            self._shards[name] = shard
        return self._shards[name]

    @staticmethod
    def collate(arrays: Sequence[NDArray[Any]], *, pad: int = 0) -> tuple[Any, Any]:
        """A `collate_fn` for arrays of different shapes.

        It gives a tensor that is filled up with `pad`, and a mask of its shape that is True on the
        data. Id 0 is a real token, so only the mask tells padding from music.
        """
        torch = require("torch", "train", "making tensors")
        shape = (len(arrays), *np.max([array.shape for array in arrays], axis=0))
        batch, mask = np.full(shape, pad, arrays[0].dtype), np.zeros(shape, bool)
        for number, array in enumerate(arrays):
            place: Any = (number, *map(slice, array.shape))
            batch[place], mask[place] = array, True
        return torch.from_numpy(batch), torch.from_numpy(mask)
