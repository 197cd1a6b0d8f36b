"""Rendered sound that is kept for the next note like it."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Any

from numpy.typing import NDArray

Sound = NDArray[Any]


class PrefixCache:
    """Sounds that are made only as far as they are needed. The least recently used go first."""

    def __init__(self, most_bytes: int) -> None:
        self._room = most_bytes
        self._entries: OrderedDict[Hashable, tuple[int, Sound]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: Hashable, frames: int, make: Callable[[int], Sound]) -> Sound:
        """The sound of `key`, as `make` gives it for `frames` or more.

        One that proves too short is made again at twice the length at least, which bounds the
        work that is repeated.
        """
        with self._lock:
            made, sound = self._entries.get(key, (0, None))
            if sound is not None and made >= frames:
                self._entries.move_to_end(key)
                return sound
        frames = max(frames, 2 * made)
        sound = make(frames)
        with self._lock:
            if key in self._entries:
                self._room += self._entries.pop(key)[1].nbytes
            self._entries[key] = frames, sound
            self._room -= sound.nbytes
            while self._room < 0:
                self._room += self._entries.popitem(last=False)[1][1].nbytes
        return sound

    def retire(self, key: Hashable, *, keep: bool) -> None:
        """Let go of the sound of `key`, or with `keep` make it the next to go."""
        with self._lock:
            if key in self._entries and keep:
                self._entries.move_to_end(key, last=False)
            elif key in self._entries:
                self._room += self._entries.pop(key)[1].nbytes
