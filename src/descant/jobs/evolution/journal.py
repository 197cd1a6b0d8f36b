"""The songs that an evolution has judged so far, from which it resumes."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from descant import files
from descant.errors import DescantError
from descant.jobs.evolution.records import Song
from descant.text import listing

NAME = ".evolve.sqlite"


class Journal:
    """Songs by their numbers, and the settings that they were made under."""

    def __init__(self, database: sqlite3.Connection, folder: Path | None) -> None:
        self.database, self.folder = database, folder
        # The lock lasts as long as the connection, and keeps a second run out of the folder.
        database.executescript(
            """
            PRAGMA locking_mode = EXCLUSIVE;
            BEGIN EXCLUSIVE;
            CREATE TABLE IF NOT EXISTS settings (name PRIMARY KEY, value);
            CREATE TABLE IF NOT EXISTS songs (number INTEGER PRIMARY KEY, facts, midi);
            COMMIT;
            """
        )

    def __len__(self) -> int:
        return int(self.database.execute("SELECT count(*) FROM songs").fetchone()[0])

    @property
    def settings(self) -> dict[str, Any]:
        """Those of the songs so far; none before the first."""
        rows = self.database.execute("SELECT * FROM settings") if len(self) else ()
        return {name: json.loads(value) for name, value in rows}

    def begin(self, settings: dict[str, Any]) -> None:
        """Go on under `settings`, which must be those of the songs so far."""
        if other := [name for name, value in self.settings.items() if settings.get(name) != value]:
            raise DescantError(
                f"{self.folder} holds an evolution that differs in {listing(other)}. "
                "Give -o another folder, or delete this one."
            )
        with self.database:
            rows = [(name, json.dumps(value)) for name, value in settings.items()]
            self.database.executemany("REPLACE INTO settings VALUES (?, ?)", rows)

    def get(self, number: int) -> Song | None:
        """The song of that number, if it has been judged."""
        query = "SELECT facts, midi FROM songs WHERE number = ?"
        row = self.database.execute(query, [number]).fetchone()
        return Song(**json.loads(row[0]), midi=row[1]) if row else None

    def add(self, song: Song) -> None:
        """Keep `song` for good."""
        facts = asdict(song)
        midi = facts.pop("midi")
        with self.database:
            row = (song.number, json.dumps(facts), midi)
            self.database.execute("INSERT INTO songs VALUES (?, ?, ?)", row)


@contextmanager
def opened(folder: Path | None) -> Iterator[Journal]:
    """The journal in `folder`, or one in memory. One that stays empty is removed."""
    path, made, empty = folder and folder / NAME, folder and not folder.exists(), False
    if folder:
        with files.blamed(folder):
            folder.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(path or ":memory:", timeout=0)) as database:
            journal = Journal(database, folder)
            try:
                yield journal
            finally:
                empty = not len(journal)
    except sqlite3.Error as error:
        if "locked" in str(error):
            raise DescantError(
                f"another evolve is writing {folder}. Wait for it, or choose another folder."
            ) from error
        if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            raise DescantError(
                f"cannot write {path}: {error}. Make room, and repeat the command to go on."
            ) from error
        raise DescantError(f"cannot use {path}: {error}. Choose another folder.") from error
    finally:
        if path and empty:
            path.unlink()
            if made:
                path.parent.rmdir()
