"""The SQLite file in which a long job records finished work, so that it can resume."""

import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import ClassVar, Self

from descant import files
from descant.errors import DescantError


class Journal(ABC):
    """An open journal. Its lock lasts as long as the connection, and keeps a second run out."""

    JOB: ClassVar[str]
    FILE_NAME: ClassVar[str]
    SCHEMA: ClassVar[str]
    """SQL statements that create whichever tables are missing."""
    KEPT_WHEN_DONE: ClassVar[bool]
    """Whether a later run can build on a finished one."""

    def __init__(self, database: sqlite3.Connection, folder: Path | None) -> None:
        self.database, self.folder = database, folder
        database.executescript(
            f"""
            PRAGMA locking_mode = EXCLUSIVE;
            PRAGMA page_size = 16384;
            BEGIN EXCLUSIVE;
            {self.SCHEMA}
            COMMIT;
            """
        )

    @abstractmethod
    def has_work(self) -> bool:
        """Whether it holds anything worth resuming."""

    @classmethod
    @contextmanager
    def open(cls, folder: Path | None) -> Iterator[Self]:
        """The journal in `folder`, new or as the last run left it; without a folder, in memory.

        One that is of no further use is removed, and so are the empty folders made for it.
        """
        path, created = None, []
        if folder:
            path = folder / cls.FILE_NAME
            created = [each for each in (folder, *folder.parents) if not each.exists()]
            with files.blamed(folder):
                folder.mkdir(parents=True, exist_ok=True)
        keep, done = True, False
        try:
            with closing(sqlite3.connect(path or ":memory:", timeout=0)) as database:
                journal = cls(database, folder)
                try:
                    yield journal
                    done = True
                finally:
                    keep = (cls.KEPT_WHEN_DONE or not done) and journal.has_work()
        except sqlite3.Error as error:
            raise DescantError(cls._explain(error, folder, path)) from error
        finally:
            if path and not keep:
                path.unlink()
                Path(f"{path}-journal").unlink(missing_ok=True)  # SQLite's own, left by a kill
                with suppress(OSError):  # they hold the result
                    for each in created:
                        each.rmdir()

    @classmethod
    def _explain(cls, error: sqlite3.Error, folder: Path | None, path: Path | None) -> str:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            return f"another {cls.JOB} is writing {folder}. Wait for it, or choose another folder."
        if code.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
            return f"cannot write {path}: {error}. Make room, and repeat the command to go on."
        return f"cannot use {path}: {error}. Choose another folder, or delete it to start afresh."
