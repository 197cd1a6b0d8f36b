"""The finished work of a running `prepare`, from which it resumes."""

import hashlib
import json
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator

from descant.corpus.items import FileTask, Item
from descant.corpus.prepared import JOURNAL
from descant.errors import DescantError
from descant.journal import Journal

_SAVE_SECONDS = 0.5

Runner = Callable[[Iterable[FileTask]], Iterable[list[Item]]]


class ItemJournal(Journal):
    """Items by a key that covers a file's name, its content and the options.

    So a file or an option that has changed since the last run is never taken from it.
    """

    JOB = "prepare"
    FILE_NAME = JOURNAL
    SCHEMA = """
        CREATE TABLE IF NOT EXISTS items (key, number, facts, runs, midi, array);
        CREATE UNIQUE INDEX IF NOT EXISTS places ON items (key, number);
    """
    KEPT_WHEN_DONE = False

    def complete(self, tasks: Iterable[FileTask], settings: str, run: Runner) -> list[bytes]:
        """Have `run` process those of `tasks` that are not done yet, and return the keys of all."""
        keys: list[bytes] = []
        running: deque[bytes] = deque()

        def undone() -> Iterator[FileTask]:
            for task in tasks:
                digest = hashlib.sha256(json.dumps([settings, task.name]).encode())
                digest.update(task.data)
                keys.append(key := digest.digest())
                if not self.database.execute("SELECT 1 FROM items WHERE key = ?", [key]).fetchone():
                    running.append(key)
                    yield task

        saved = time.monotonic()
        try:
            for items in run(undone()):
                key = running.popleft()
                rows = [
                    (key, number, json.dumps(item.facts), item.runs, item.midi, item.array)
                    for number, item in enumerate(items)
                ]
                self.database.executemany("REPLACE INTO items VALUES (?, ?, ?, ?, ?, ?)", rows)
                if time.monotonic() - saved > _SAVE_SECONDS:
                    self.database.commit()
                    saved = time.monotonic()
        except DescantError:
            self.database.commit()
            raise
        self.database.commit()
        return keys

    def summaries(self, key: bytes) -> list[Item]:
        """The items of one task, without their MIDI and arrays."""
        query = "SELECT facts, runs FROM items WHERE key = ? ORDER BY number"
        return [Item(json.loads(f), runs=runs) for f, runs in self.database.execute(query, [key])]

    def item(self, key: bytes, number: int) -> Item:
        """One whole item."""
        query = "SELECT facts, midi, array FROM items WHERE key = ? AND number = ?"
        facts, midi, array = self.database.execute(query, [key, number]).fetchone()
        return Item(json.loads(facts), midi, array=array)

    def has_work(self) -> bool:
        """Whether a piece has been cleaned."""
        query = "SELECT 1 FROM items WHERE length(midi)"
        return self.database.execute(query).fetchone() is not None
