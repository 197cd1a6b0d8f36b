"""Tasks that run in worker processes: starting, watching and cancelling them."""

import json
import os
import subprocess
import sys
import threading
from contextlib import suppress
from typing import Any

from descant import limits
from descant.errors import DescantError
from descant.studio.actions import LONG
from descant.studio.folder import Folder

_GRACE_SECONDS = 2  # for a cancelled job to tidy up, before its process is ended
_KEPT = 8  # finished tasks, whose results a page may still ask for
_MOST_REMARKS = 50


class _Worker:
    def __init__(self, folder: Folder) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "descant.studio.worker"],  # -P: import nothing from there
            cwd=folder.root,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env={"OPENBLAS_NUM_THREADS": "1", **os.environ},
            start_new_session=True,  # Ctrl-C is for the server
        )
        assert self.process.stdin and self.process.stdout
        self.orders, self.answers = self.process.stdin, self.process.stdout
        self.lock = threading.Lock()

    def send(self, order: Any) -> None:
        with self.lock, suppress(OSError, ValueError):  # a worker's death shows in its answers
            print(json.dumps(order), file=self.orders, flush=True)

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self.orders.close()


class Task:
    """One action, and all that it has told so far."""

    def __init__(self, action: str, worker: _Worker) -> None:
        self.id, self.action, self.worker = os.urandom(8).hex(), action, worker
        self.told: dict[str, Any] = {"state": "running", "note": [], "warning": []}
        self.finished = threading.Event()
        self.cancelled = False

    def status(self, wait: float = 0) -> dict[str, Any]:
        """How it stands, once it has finished or `wait` seconds have passed."""
        self.finished.wait(wait)
        return {"id": self.id, "action": self.action} | self.told


class Tasks:
    """Keeps one worker warm, and starts more while it is busy."""

    def __init__(self, folder: Folder) -> None:
        self.folder, self.lock = folder, threading.Lock()
        self.tasks: dict[str, Task] = {}
        self.idle: _Worker | None = None
        self.closed = False

    def warm(self) -> None:
        """Have a worker ready for the next task."""
        with self.lock:
            if not self.idle and not self.closed:
                self.idle = _Worker(self.folder)

    def start(self, order: dict[str, Any]) -> Task:
        """Begin the action that `order` describes."""
        with self.lock:
            done = [task.id for task in self.tasks.values() if task.finished.is_set()]
            if len(self.tasks) - len(done) >= limits.RUNNING_TASKS:
                raise DescantError(
                    f"{limits.RUNNING_TASKS} jobs are running already. Wait for one, or cancel it."
                )
            for old in [each for each in done if self.tasks[each].action not in LONG][:-_KEPT]:
                del self.tasks[old]
            worker, self.idle = self.idle, None
            if not worker or worker.process.poll() is not None:
                worker = _Worker(self.folder)
            task = Task(order["action"], worker)
            self.tasks[task.id] = task
        if task.action in LONG:
            self.warm()
        threading.Thread(target=self._follow, args=(task, order), daemon=True).start()
        return task

    def _follow(self, task: Task, order: dict[str, Any]) -> None:
        worker = task.worker
        worker.send(order)
        ending = {"state": "failed", "error": "the job was stopped, perhaps for lack of memory."}
        reusable = False
        for line in worker.answers:
            if not line.endswith("\n"):
                break
            if "state" in (message := json.loads(line)):
                ending, reusable = message, task.action not in LONG
                break
            for kind in message.keys() & {"note", "warning"}:
                remarks = dict.fromkeys([*task.told[kind], message[kind]])
                message[kind] = list(remarks)[-_MOST_REMARKS:]
            task.told = task.told | message
        with self.lock:
            if kept := reusable and not (task.cancelled or self.idle or self.closed):
                self.idle = worker
            stopped = task.cancelled and ending["state"] != "done"
            task.told = task.told | ({"state": "cancelled"} if stopped else ending)
            task.finished.set()
        if not kept:
            worker.end()
            worker.answers.close()
            self.warm()

    def get(self, name: str) -> Task:
        """The task with this id."""
        if task := self.tasks.get(name):
            return task
        raise DescantError("that job is gone: the studio was started again. Run it once more.")

    def long(self) -> list[dict[str, Any]]:
        """The status of every long task, for a page that was reloaded."""
        return [task.status() for task in list(self.tasks.values()) if task.action in LONG]

    def cancel(self, task: Task) -> None:
        """Ask `task` to stop at its next report of progress, and end its process if it does not."""
        with self.lock:
            if task.finished.is_set():
                return
            task.cancelled = True
        task.worker.send("cancel")
        if not task.finished.wait(_GRACE_SECONDS):
            task.worker.process.kill()
            task.finished.wait(_GRACE_SECONDS)

    def close(self) -> None:
        """End every worker."""
        with self.lock:
            self.closed = True
            idle, self.idle = self.idle, None
        for task in list(self.tasks.values()):
            self.cancel(task)
        if idle:
            idle.end()
            idle.answers.close()
