"""The songs that an evolution has judged so far, from which it resumes."""

import json
from dataclasses import asdict
from typing import Any

from descant.errors import DescantError
from descant.jobs.evolution.records import Song
from descant.journal import Journal
from descant.text import listing


class SongJournal(Journal):
    """Songs by their numbers, and the settings that they were made under."""

    JOB = "evolve"
    FILE_NAME = ".evolve.sqlite"
    SCHEMA = """
        CREATE TABLE IF NOT EXISTS settings (name PRIMARY KEY, value);
        CREATE TABLE IF NOT EXISTS songs (number INTEGER PRIMARY KEY, facts, midi);
    """
    KEPT_WHEN_DONE = True

    def has_work(self) -> bool:
        """Whether a song has been judged."""
        return len(self) > 0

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
                "Give -o another folder."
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
        """Commit `song`."""
        facts = asdict(song)
        midi = facts.pop("midi")
        with self.database:
            row = (song.number, json.dumps(facts), midi)
            self.database.execute("INSERT INTO songs VALUES (?, ?, ?)", row)
