"""The finished work of a running `prepare`, from which it resumes."""

import hashlib
import json
import sqlite3
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from descant.corpus.items import Item, Task
from descant.corpus.prepared import JOURNAL
from descant.errors import DescantError

_SAVE_SECONDS = 0.5

Runner = Callable[[Iterable[Task]], Iterable[list[Item]]]


class Journal:
    """Items by a key that covers a file's name, its content and the options.

    So a file or an option that has changed since the last run is never taken from it.
    """

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        # The lock lasts as long as the connection, and keeps a second run out of the folder.
        database.executescript(
            """
            PRAGMA locking_mode = EXCLUSIVE;
            PRAGMA page_size = 16384;
            BEGIN EXCLUSIVE;
            CREATE TABLE IF NOT EXISTS items (key, number, facts, runs, midi, array);
            CREATE UNIQUE INDEX IF NOT EXISTS places ON items (key, number);
            CREATE TABLE IF NOT EXISTS written (path);
            COMMIT;
            """
        )

    def complete(self, tasks: Iterable[Task], settings: str, run: Runner) -> list[bytes]:
        """Have `run` do those of `tasks` that are not done yet, and return the keys of all."""
        keys: list[bytes] = []
        running: deque[bytes] = deque()

        def undone() -> Iterator[Task]:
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

    def outlines(self, key: bytes) -> list[Item]:
        """The items of one task, without their MIDI and arrays."""
        query = "SELECT facts, runs FROM items WHERE key = ? ORDER BY number"
        return [Item(json.loads(f), runs=runs) for f, runs in self.database.execute(query, [key])]

    def item(self, key: bytes, number: int) -> Item:
        """One whole item."""
        query = "SELECT facts, midi, array FROM items WHERE key = ? AND number = ?"
        facts, midi, array = self.database.execute(query, [key, number]).fetchone()
        return Item(json.loads(facts), midi, array=array)

    def holds_work(self) -> bool:
        """Whether a piece has been cleaned, or a file written."""
        query = "SELECT 1 FROM items WHERE length(midi) UNION ALL SELECT 1 FROM written"
        return self.database.execute(query).fetchone() is not None

    def claim(self, paths: Iterable[str]) -> set[str]:
        """Note that `paths` are prepare's own, and return all that were ever noted."""
        with self.database:
            self.database.executemany("INSERT INTO written VALUES (?)", ([p] for p in paths))
        return {path for (path,) in self.database.execute("SELECT path FROM written")}


@contextmanager
def opened(folder: Path) -> Iterator[Journal]:
    """The journal of `folder`, new or as the last run left it. It goes once the block succeeds.

    It goes after an error too, unless it holds work worth resuming.
    """
    path, made = folder / JOURNAL, [each for each in (folder, *folder.parents) if not each.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    needed = True
    try:
        with closing(sqlite3.connect(path, timeout=0)) as database:
            journal = Journal(database)
            try:
                yield journal
                needed = False
            except (DescantError, KeyboardInterrupt):
                needed = journal.holds_work()
                raise
    except sqlite3.Error as error:
        if "locked" in str(error):
            raise DescantError(
                f"another prepare is writing {folder}. Wait for it, or choose another folder."
            ) from error
        raise DescantError(
            f"cannot use {path}: {error}. Make room on the disk, or delete it to start afresh."
        ) from error
    finally:
        if not needed:
            path.unlink()
            with suppress(OSError):  # unless they hold the result
                for each in made:
                    each.rmdir()
