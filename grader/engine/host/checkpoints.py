"""The checkpoints that are waiting for a job, and the folders that their jobs run in."""

import shutil
import socket
import sys
import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import msgspec

from grader.engine.job import CodeCell, Job
from grader.engine.transcript import Transcript
from grader.engine.worker.workdir import remove_tree


class Checkpoint:
    """The host's end of a process that has run the set-up cells in `folder`.

    Its jobs run in that same folder, one after the other, so the paths that the set-up has stored
    stay true. Each finds the files as the set-up left them.
    """

    def __init__(
        self,
        setup: Job,
        transcript: Transcript,
        folder: Path,
        template: Path,
        control: socket.socket,
        resources: ExitStack,
    ) -> None:
        self.setup, self.transcript, self.folder = setup, transcript, folder
        self.template, self.control, self.close = template, control, resources.close
        self.is_sound = True
        for path in list(folder.iterdir()):
            path.rename(template / path.name)

    def takes(self, files: Collection[str]) -> bool:
        """False if the set-up could have met one of a student's files, had it been there."""
        return not any((self.template / "work" / n.partition("/")[0]).exists() for n in files)

    def start_of(self, job: Job) -> Transcript:
        """What the set-up cells reported, under the numbers that they have in the job."""
        transcript = Transcript(flags=list(self.transcript.flags))
        numbers = (number for number, cell in enumerate(job.notebooks[0], 1) if cell.is_setup)
        for own, number in enumerate(numbers, 1):
            events = self.transcript.cells[own]
            transcript.cells[number] = [msgspec.structs.replace(e, cell=number) for e in events]
        return transcript

    @contextmanager
    def filled(self) -> Iterator[Path]:
        try:
            shutil.copytree(self.template, self.folder, dirs_exist_ok=True)
            yield self.folder
            for path in list(self.folder.iterdir()):
                remove_tree(path)
            self.is_sound &= not any(self.folder.iterdir())
        except BaseException:
            self.is_sound = False
            raise


class Checkpoints:
    def __init__(self, most: int, make: Callable[[Job], Checkpoint | None]) -> None:
        self.most, self.make, self.lock = most, make, threading.Lock()
        self.idle: list[Checkpoint] = []
        self.refused: list[Job] = []
        """Set-ups that failed, or after which a fork would be unsafe."""

    @contextmanager
    def lend(self, job: Job) -> Iterator[Checkpoint | None]:
        """None if the job has to start at the top."""
        cells = tuple(
            CodeCell(cell.source) for first in job.notebooks[:1] for cell in first if cell.is_setup
        )
        setup = Job((cells,), {}, job.limits, job.seed)
        is_possible = cells and sys.platform == "linux" and setup.names_tmp == job.names_tmp
        checkpoint = self._take(setup) if is_possible and setup not in self.refused else None
        try:
            yield checkpoint if checkpoint and checkpoint.takes(job.files) else None
        finally:
            if checkpoint and checkpoint.is_sound:
                with self.lock:
                    self.idle.append(checkpoint)
                self.trim(self.most)
            elif checkpoint:
                checkpoint.close()

    def _take(self, setup: Job) -> Checkpoint | None:
        with self.lock:
            if found := next((each for each in self.idle if each.setup == setup), None):
                self.idle.remove(found)
                return found
        if not (made := self.make(setup)):
            self.refused.append(setup)
        return made

    def trim(self, most: int = 0) -> None:
        """Close those that have waited longest."""
        with self.lock:
            surplus = [self.idle.pop(0) for _ in range(len(self.idle) - most)]
        for checkpoint in surplus:
            checkpoint.close()

    def close(self) -> None:
        self.most = 0
        self.trim()
