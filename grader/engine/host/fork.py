"""Ask the warm process, or a checkpoint, for a fork."""

import pickle
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from grader.engine.host.meter import EXIT_SECONDS
from grader.engine.host.supervisor import MachineFault

_REQUESTS = threading.Lock()


@dataclass(frozen=True)
class Fork:
    pid: int
    channel: socket.socket
    leash: socket.socket
    """When this is closed, the fork's parent kills it."""

    def ends_cleanly(self) -> bool:
        """Have a checkpoint end its fork, and wait for its word that all processes are gone."""
        with suppress(OSError):
            self.leash.shutdown(socket.SHUT_WR)
            self.leash.settimeout(EXIT_SECONDS)
            return bool(self.leash.recv(1))
        return False


@contextmanager
def forked(parent: socket.socket, request: bytes, task: object) -> Iterator[Fork]:
    channel, their_channel = socket.socketpair()
    leash, their_leash = socket.socketpair()
    with channel, leash:
        with their_channel, their_leash, _REQUESTS:
            socket.send_fds(parent, [request], [their_channel.fileno(), their_leash.fileno()])
        channel.sendall(pickle.dumps(task))
        if not (pid := int.from_bytes(leash.recv(4))):
            raise MachineFault("the process that runs notebooks has ended, or cannot fork")
        yield Fork(pid, channel, leash)
