"""The warm process. It imports the libraries once, and forks whenever it is asked to.

Each request brings two sockets: the fork's channel, and a "leash". When the grading command closes
the leash, or dies, the fork's process group is killed, so nothing is left running.
"""

import gc
import os
import pickle
import selectors
import signal
import socket
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from grader.engine.job import CHECKPOINT, Setup
from grader.engine.sandbox import shims
from grader.engine.sandbox.confinement import Sandbox, library_path
from grader.engine.worker import child
from grader.engine.worker.checkpoint import end_session
from grader.engine.worker.warm_state import WarmState
from grader.engine.worker.workdir import ORIGINALS, remove_tree
from grader.errors import GraderError
from grader.files import copy_files


def prepare(stream: BinaryIO, scratch: Path) -> WarmState:
    setup: Setup = pickle.load(stream)
    originals = scratch / ORIGINALS
    originals.mkdir()
    copy_files(originals, setup.files)
    setup = replace(setup, files=dict.fromkeys(setup.files, b""))  # Memory makes forking slow.
    sys.path[:] = library_path(setup.private)
    sandbox = None
    if setup.landlock:
        readable = [*setup.readable, str(originals), os.environ["MPLCONFIGDIR"]]
        sandbox = Sandbox(setup.landlock, readable, [*setup.private, str(scratch)])
        shims.avoid_shared_memory_folder()
    return WarmState(setup, originals, sandbox)


def versions() -> dict[str, str]:
    modules = {name: module for name, module in sys.modules.items() if "." not in name}
    found = {name: vars(module).get("__version__") for name, module in modules.items() if module}
    return {"Python": sys.version.split()[0]} | {k: v for k, v in found.items() if type(v) is str}


def serve(warm: WarmState, control: socket.socket) -> None:
    selector = selectors.PollSelector()
    selector.register(control, selectors.EVENT_READ)
    leashes: dict[int, int] = {}
    checkpoints: set[int] = set()
    ended: list[int] = []

    def end(leash: int) -> None:
        ended.append(leashes.pop(leash))
        for kill in (os.kill, os.killpg):  # It may not have made its group yet.
            with suppress(OSError):
                kill(ended[-1], signal.SIGKILL)
        if leash in checkpoints:
            checkpoints.remove(leash)
            end_session(ended[-1])
        selector.unregister(leash)
        os.close(leash)

    try:
        while True:
            for key, _ in selector.select():
                if key.fd in leashes:
                    end(key.fd)
                    continue
                request, descriptors, _, _ = socket.recv_fds(control, 1, 2)
                if not request:
                    return
                channel, leash = descriptors
                try:
                    pid = fork(warm, channel, [leash, *leashes, control.fileno()])
                except OSError:  # A submission may have taken the last process. Others go on.
                    os.close(leash)
                    continue
                finally:
                    os.close(channel)
                leashes[leash] = pid
                checkpoints.update([leash] * (request == CHECKPOINT))
                selector.register(leash, selectors.EVENT_READ)
                with suppress(OSError):
                    os.write(leash, pid.to_bytes(4))
            # A fork is reaped only now, so that its number cannot pass to another process before.
            ended[:] = [pid for pid in ended if not os.waitpid(pid, os.WNOHANG)[0]]
    finally:
        for leash in list(leashes):
            end(leash)
        for pid in ended:
            os.waitpid(pid, 0)


def fork(warm: WarmState, channel: int, foreign: list[int]) -> int:
    if pid := os.fork():
        return pid
    try:
        for descriptor in foreign:
            os.close(descriptor)
        os.set_inheritable(channel, False)
        os.dup2(1, 2)  # Standard error is a file that all forks would share.
        gc.set_threshold(10_000)  # A run is too short to gain by frequent collections.
        gc.enable()
        child.main(warm, channel)
    finally:
        os._exit(0)


def main() -> None:
    gc.disable()
    control, scratch = socket.socket(fileno=int(sys.argv[1])), Path.cwd()
    try:
        try:
            with control.makefile("rb") as stream:
                warm = prepare(stream, scratch)
        except GraderError as error:
            control.sendall(pickle.dumps(error))
            return
        gc.freeze()  # A collection in a fork would copy every page that it visits.
        control.sendall(pickle.dumps((versions(), warm.missing)))
        serve(warm, control)
    except (ConnectionError, EOFError):
        pass
    finally:
        remove_tree(scratch)


if __name__ == "__main__":
    try:
        main()
    except Exception as fault:
        os.write(2, f"{type(fault).__name__}: {fault}".encode())
    os._exit(0)  # Unloading the libraries in good order would take half a second.
