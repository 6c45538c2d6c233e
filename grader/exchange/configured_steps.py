"""Run a step of whichever exchange nbgrader is configured with."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from typing import Any

from traitlets.config import Config

from grader.errors import GraderError


def make_step(config: Config, action: str, selection: dict[str, str], **settings: Any) -> Any:
    """`selection` has values for nbgrader's CourseDirectory, and `settings` for the step."""
    from nbgrader.auth import Authenticator
    from nbgrader.coursedir import CourseDirectory
    from nbgrader.exchange import ExchangeFactory

    return getattr(ExchangeFactory(config=config), action)(
        coursedir=CourseDirectory(config=config, **selection),
        authenticator=Authenticator(config=config),
        config=config,
        **settings,
    )


@contextmanager
def watching(step: Any, failure: int = logging.ERROR) -> Iterator[None]:
    """Raise a GraderError if the step fails, or logs at the level `failure` or above.

    ngshare reports its failures only in the log, and returns as usual.
    """
    from nbgrader.exchange import ExchangeError

    complaints = BufferingHandler(sys.maxsize)
    complaints.setLevel(failure)
    own_log, step.log = step.log, logging.Logger(__name__)
    step.log.addHandler(complaints)
    try:
        yield
    except ExchangeError as error:
        raise GraderError(str(error)) from None
    finally:
        step.log = own_log
    if complaints.buffer:
        raise GraderError(" ".join(record.getMessage() for record in complaints.buffer[:2]))
