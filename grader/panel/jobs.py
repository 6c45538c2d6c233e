"""Actions run in threads of their own, so that no request waits for a notebook."""

import logging
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from threading import Event, Thread

from grader.errors import GraderError
from grader.panel.catalogue import Key
from grader.panel.outcome import Outcome, message

KEEP_SECONDS = 3600


@dataclass
class Job:
    key: Key
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    started: float = field(default_factory=time.monotonic)
    stop: Event = field(default_factory=Event)
    doing: str = ""
    """What the panel says while it runs."""
    stop_label: str = ""
    """The text of its button, if it can be stopped."""
    failure: str = "That did not work"
    """The title above an error."""
    outcome: Outcome | None = None

    @property
    def seconds(self) -> int:
        return int(time.monotonic() - self.started)


class Jobs:
    def __init__(self) -> None:
        self.by_id: dict[str, Job] = {}

    def start(self, key: Key, work: Callable[[Job], Outcome]) -> Job:
        job = Job(key)
        kept = (one for one in self.by_id.values() if not one.outcome or one.seconds < KEEP_SECONDS)
        self.by_id = {one.id: one for one in (*kept, job)}
        Thread(target=_run, args=(job, work), daemon=True).start()
        return job

    def running(self, key: Key) -> list[Job]:
        return [
            job for job in self.by_id.values() if job.key == key and job.doing and not job.outcome
        ]


def _run(job: Job, work: Callable[[Job], Outcome]) -> None:
    try:
        job.outcome = work(job)
    except (GraderError, OSError) as error:
        job.outcome = Outcome(question=message(job.failure, str(error)))
    except Exception as error:
        logging.getLogger(__name__).exception("An action of the panel failed")
        text = (
            f"{type(error).__name__}: {error}\nTry again, and tell the staff if it happens again."
        )
        job.outcome = Outcome(question=message(job.failure, text))
