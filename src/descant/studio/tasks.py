"""Tasks that run in worker processes: starting, watching and cancelling them."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from typing import Any

from descant import limits
from descant.errors import DescantError
from descant.studio import unfinished
from descant.studio.actions import LONG
from descant.studio.folder import Folder

_GRACE_SECONDS = 2  # for a cancelled job to tidy up, before its process is ended
_KEPT = 8  # finished tasks, whose results a page may still ask for
_MOST_REMARKS = 50


class _Worker:
    def __init__(self, folder: Folder) -> None:
        self.scratch = os.path.join(tempfile.gettempdir(), f"descant-{os.urandom(8).hex()}")
        self.process = subprocess.Popen(
            # -P: import nothing from the user's folder
            [sys.executable, "-P", "-m", "descant.studio.worker", self.scratch],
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
        shutil.rmtree(self.scratch, ignore_errors=True)
        with suppress(OSError):
            self.orders.close()
        self.answers.close()


class Task:
    """One action, and all that it has told so far."""

    def __init__(self, job: str, action: str, worker: _Worker) -> None:
        self.id, self.action, self.worker = job, action, worker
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

    def start(self, order: dict[str, Any], job: str | None = None) -> Task:
        """Begin the action that `order` describes, or go on with it as the unfinished `job`."""
        with self.lock:
            if job is not None and self._is_running(job):
                return self.tasks[job]
            done = [task.id for task in self.tasks.values() if task.finished.is_set()]
            if len(self.tasks) - len(done) >= limits.RUNNING_TASKS:
                raise DescantError(
                    f"{limits.RUNNING_TASKS} jobs are running already. Wait for one, or cancel it."
                )
            for old in [each for each in done if self.tasks[each].action not in LONG][:-_KEPT]:
                del self.tasks[old]
            if job is None:
                job = os.urandom(8).hex()
                if order["action"] in LONG:
                    unfinished.keep(self.folder, job, order)
            worker, self.idle = self.idle, None
            if not worker or worker.process.poll() is not None:
                worker = _Worker(self.folder)
            task = Task(job, order["action"], worker)
            self.tasks[task.id] = task
        if task.action in LONG:
            self.warm()
        threading.Thread(target=self._follow, args=(task, order), daemon=True).start()
        return task

    def _follow(self, task: Task, order: dict[str, Any]) -> None:
        worker = task.worker
        worker.send(order | {"job": task.id})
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
            if task.cancelled and ending["state"] != "done":
                ending = {"state": "cancelled"}
            if not kept:
                worker.end()
            if task.action in LONG and not self._may_resume(task, ending["state"]):
                unfinished.discard(self.folder, task.id)
            task.told = task.told | ending
            task.finished.set()
        self.warm()

    def _may_resume(self, task: Task, state: str) -> bool:
        """Whether the server's end stopped `task`, or it failed with work done."""
        if state == "cancelled":
            return self.closed
        return state == "failed" and unfinished.has_work(self.folder, task.id)

    def _is_running(self, job: str) -> bool:
        return job in self.tasks and not self.tasks[job].finished.is_set()

    def stopped(self) -> list[dict[str, Any]]:
        """The long jobs that can be resumed."""
        return [row for row in unfinished.listed(self.folder) if not self._is_running(row["id"])]

    def discard(self, job: str) -> None:
        """Give up a job that `stopped` lists."""
        with self.lock:
            if self._is_running(job):
                raise DescantError("that job is running. Cancel it instead.")
            unfinished.discard(self.folder, job)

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
