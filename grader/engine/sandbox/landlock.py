"""Landlock: which files a process may open, and whom it may signal. See landlock(7)."""

import ctypes
import os
import stat
import struct
import sys
from collections.abc import Iterable

CREATE_RULESET, ADD_RULE, RESTRICT_SELF = 444, 445, 446
EXECUTE, WRITE_FILE, READ_FILE, READ_DIR, MAKE_SYM, TRUNCATE = 1, 2, 4, 8, 1 << 12, 1 << 14
MAKE_DEVICE = 1 << 6 | 1 << 11
FILE_RIGHTS = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE
MOVES_SINCE = 2
"""Before this version, no file can be moved or linked from one folder to another."""
SCOPED_SINCE = 6
"""From this version on, signals and abstract sockets stay inside the sandbox."""


def system_call(name: str, *arguments: int | bytes | None) -> int:
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = getattr(LIBC, name)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{name}: {os.strerror(ctypes.get_errno())}")
    return result


if sys.platform == "linux":
    LIBC = ctypes.CDLL(None, use_errno=True)


def version() -> int:
    """The highest version of Landlock that works here, or 0 for none."""
    return probe()[0]


def probe() -> tuple[int, int]:
    """The version, and the error number that kept it from being higher.

    What a kernel reports is not enough: RHEL 9 reports version 6 and refuses its signal scope.
    """
    abi = code = 0
    try:
        abi = system_call("syscall", CREATE_RULESET, None, 0, 1) if sys.platform == "linux" else 0
    except OSError as error:
        code = error.errno or 0
    for trial in range(min(abi, SCOPED_SINCE), 0, -1):
        try:
            os.close(_create_ruleset(trial))
        except OSError as error:
            code = error.errno or 0
        else:
            return trial, code
    return 0, code


def _handled(abi: int) -> int:
    return (1 << min(12 + abi, 15)) - 1  # Versions 2 and 3 each added a right.


def _create_ruleset(abi: int) -> int:
    attributes = struct.pack("QQQ", _handled(abi), 0, 3 if abi >= SCOPED_SINCE else 0)
    return system_call("syscall", CREATE_RULESET, attributes, len(attributes), 0)


def restrict(abi: int, readable: Iterable[str], writable: Iterable[str]) -> None:
    handled, ruleset = _handled(abi), _create_ruleset(abi)
    for path in readable:
        _allow(ruleset, path, EXECUTE | READ_FILE | READ_DIR)
    for path in writable:
        # Without links, whoever measures or removes the folder cannot be led out of it.
        _allow(ruleset, path, handled & ~(MAKE_SYM | MAKE_DEVICE))
    system_call("syscall", RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _allow(ruleset: int, path: str, rights: int) -> None:
    descriptor = os.open(path, os.O_PATH)
    if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
        rights &= FILE_RIGHTS
    system_call("syscall", ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, descriptor), 0)
    os.close(descriptor)
