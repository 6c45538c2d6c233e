"""A seccomp filter for what Landlock leaves open: sockets, file metadata and other processes."""

import ctypes
import errno
import os
import platform
import struct

from grader.engine.sandbox.landlock import system_call

# The audit code of each machine, and its column in the tables below.
MACHINES = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}
NEWEST_REVIEWED = 450

# fmt: off
DENIED = {
    "socket": (41, 198), "connect": (42, 203), "bind": (49, 200), "truncate": (76, 45),
    "ptrace": (101, 117), "process_vm_readv": (310, 270), "process_vm_writev": (311, 271),
    "shmget": (29, 194), "shmat": (30, 196), "shmctl": (31, 195), "semget": (64, 190),
    "semop": (65, 193), "semtimedop": (220, 192), "semctl": (66, 191), "msgget": (68, 186),
    "msgsnd": (69, 189), "msgrcv": (70, 188), "msgctl": (71, 187), "mq_open": (240, 180),
    "mq_unlink": (241, 181), "add_key": (248, 217), "request_key": (249, 218),
    "keyctl": (250, 219), "bpf": (321, 280), "unshare": (272, 97), "setns": (308, 268),
    "sched_setscheduler": (144, 119), "sched_setparam": (142, 118), "sched_setattr": (314, 274),
    "setpriority": (141, 140), "ioprio_set": (251, 30), "perf_event_open": (298, 241),
    "userfaultfd": (323, 282), "inotify_add_watch": (254, 27), "fanotify_init": (300, 262),
    "syslog": (103, 116), "migrate_pages": (256, 238), "move_pages": (279, 239),
    "pidfd_getfd": (438, 438), "tkill": (200, 130), "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240),
}
# Libraries fall back on older calls, whose arguments a filter can see and whose use is counted.
ABSENT = {
    "clone3": (435, 435), "openat2": (437, 437), "io_uring_setup": (425, 425),
    "memfd_create": (319, 279), "memfd_secret": (447, 447), "pidfd_send_signal": (424, 424),
    "fallocate": (285, 47),
}
# These report success and do nothing, so that shutil.copy and its like keep working. No process
# can leave the process group, which is how all of them are found and ended.
IGNORED = {
    "setsid": (112, 157), "setpgid": (109, 154), "chmod": (90, None), "fchmod": (91, 52),
    "fchmodat": (268, 53), "chown": (92, None), "fchown": (93, 55), "lchown": (94, None),
    "fchownat": (260, 54), "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7),
    "removexattr": (197, 14), "lremovexattr": (198, 15), "fremovexattr": (199, 16),
    "utime": (132, None), "utimes": (235, None), "futimesat": (261, None),
}
# fmt: on
OPEN, OPENAT, UTIMENSAT, IOCTL, FCNTL = (2, None), (257, 56), (280, 88), (16, 29), (72, 25)
SOCKETPAIR, CLONE, PRLIMIT, SET_AFFINITY = (53, 199), (56, 220), (302, 261), (203, 122)
KILL, TGKILL, PRCTL = (62, 129), (234, 131), (157, 167)

# TCGETS, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX
HARMLESS_IOCTLS = [0x5401, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451]
SIGNALLING_FCNTLS = [8, 15, 1024]  # F_SETOWN, F_SETOWN_EX, F_SETLEASE
SET_DUMPABLE = 4  # It would hide the open files of a process from the meter.
NEW_USER_OR_SIBLING = 0x10000000 | 0x8000  # CLONE_NEWUSER, CLONE_PARENT

LOAD, AND, IF_EQUAL, IF_ABOVE, RETURN = 0x20, 0x54, 0x15, 0x25, 0x06
ALLOW, FAIL = 0x7FFF0000, 0x00050000
DENY, LACK, IGNORE = FAIL | errno.EPERM, FAIL | errno.ENOSYS, FAIL
Numbers = tuple[int, int | None]


def _op(code: int, value: int, if_true: int = 0, if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, if_true, if_false, value & 0xFFFFFFFF)


def _when(argument: int, values: list[int], then: int, otherwise: int, mask: int = -1) -> bytes:
    """Decide by whether the lower half of an argument, masked, is one of `values`."""
    tests = [_op(IF_EQUAL, value, len(values) - index) for index, value in enumerate(values)]
    load = _op(LOAD, 16 + 8 * argument) + _op(AND, mask)
    return load + b"".join(tests) + _op(RETURN, otherwise) + _op(RETURN, then)


def _assemble(rules: dict[Numbers, bytes]) -> bytes:
    column = MACHINES[platform.machine()][1]
    return b"".join(
        _op(IF_EQUAL, number, 0, len(body) // 8) + body
        for numbers, body in rules.items()
        if (number := numbers[column]) is not None
    )


def program(*, allows_groups: bool = False) -> bytes:
    """The part of the filter that is the same for every fork.

    Only a checkpoint `allows_groups`: each of its forks makes one, and is then held to it.
    """
    truncating = os.O_ACCMODE | os.O_TRUNC  # Old Landlock lets a reader truncate.
    rules: dict[Numbers, bytes] = {
        **dict.fromkeys(DENIED.values(), _op(RETURN, DENY)),
        **dict.fromkeys(ABSENT.values(), _op(RETURN, LACK)),
        **dict.fromkeys(IGNORED.values(), _op(RETURN, IGNORE)),
        OPEN: _when(1, [os.O_TRUNC, truncating], DENY, ALLOW, truncating),
        OPENAT: _when(2, [os.O_TRUNC, truncating], DENY, ALLOW, truncating),
        # Path.touch creates the file only after "set the time to now" has failed on its name.
        UTIMENSAT: _op(LOAD, 24) + _op(IF_EQUAL, 0, 0, 1) + _op(RETURN, IGNORE)
        + _when(2, [0], DENY, IGNORE),
        IOCTL: _when(1, HARMLESS_IOCTLS, ALLOW, FAIL | errno.ENOTTY),
        FCNTL: _when(1, SIGNALLING_FCNTLS, DENY, ALLOW),
        # One of a pair of datagram sockets could still send to any address.
        SOCKETPAIR: _when(1, [1], ALLOW, DENY, 0xF),
        CLONE: _when(0, [0], ALLOW, DENY, NEW_USER_OR_SIBLING),
        PRCTL: _when(0, [SET_DUMPABLE], IGNORE, ALLOW),
        PRLIMIT: _when(0, [0], ALLOW, DENY),
        SET_AFFINITY: _when(0, [0], ALLOW, DENY),
    }  # fmt: skip
    if allows_groups:
        del rules[IGNORED["setpgid"]]
    machine = _op(LOAD, 4) + _op(IF_EQUAL, MACHINES[platform.machine()][0], 1) + _op(RETURN, LACK)
    known = _op(LOAD, 0) + _op(IF_ABOVE, NEWEST_REVIEWED, 0, 1) + _op(RETURN, LACK)
    return machine + known + _assemble(rules)


def install(common: bytes, *, guard_signals: bool) -> None:
    if guard_signals:
        own = _when(0, [0, os.getpid(), -os.getpid()], ALLOW, DENY)
        common += _assemble({KILL: own, TGKILL: own})
    code = ctypes.create_string_buffer(common + _op(RETURN, ALLOW))
    set_seccomp, filter_mode = 22, 2
    description = struct.pack("HP", len(code) // 8, ctypes.addressof(code))
    system_call("prctl", set_seccomp, filter_mode, description, 0, 0)
