"""What a fork may touch, and the step that holds it to that."""

import errno
import os
import platform
import signal
import site
import struct
import sys
from collections.abc import Iterable
from pathlib import Path

from grader.engine.sandbox import landlock, seccomp
from grader.errors import GraderError

PACKAGE = Path(__file__).resolve().parents[2]
# Never a whole prefix: nbgrader's default exchange is under /usr/local/share.
PREFIX_PARTS = ["bin", "include", "lib", "lib64", "libexec", "pyvenv.cfg"]
SHARED = [
    "dict",
    "fontconfig",
    "fonts",
    "git-core",
    "locale",
    "matplotlib",
    "nltk_data",
    "zoneinfo",
]
SYSTEM = """
    /dev/random /dev/urandom /dev/zero /etc/fonts /etc/ld.so.cache /etc/localtime
    /etc/matplotlibrc /etc/mime.types /etc/os-release /etc/ssl/certs /etc/ssl/openssl.cnf
    /etc/timezone /proc/cpuinfo /proc/meminfo /proc/stat /sys/devices/system/cpu
    /sys/fs/cgroup/cpu.max /sys/fs/cgroup/cpu/cpu.cfs_period_us /sys/fs/cgroup/cpu/cpu.cfs_quota_us
"""
NO_LANDLOCK = (
    "this kernel has no Landlock. Linux 5.13 and later have it, and so do late updates of RHEL 9. "
    "Under gVisor, use the runc runtime or a virtual machine. In a container, update the runtime, "
    "whose seccomp profile may hide it"
)
WITHOUT_LANDLOCK = {
    errno.EOPNOTSUPP: "Landlock is switched off. Add `landlock` to the kernel's `lsm=` parameter",
    errno.EPERM: "a seccomp profile forbids Landlock. Allow the three landlock_* calls in it",
}


def unavailable() -> str:
    """Why this machine has no sandbox, or nothing if it has one."""
    if sys.platform != "linux" or platform.machine() not in seccomp.MACHINES:
        return "the sandbox needs Linux on x86_64 or aarch64"
    return "" if landlock.version() else WITHOUT_LANDLOCK.get(landlock.probe()[1], NO_LANDLOCK)


def library_path(private: Iterable[str]) -> list[str]:
    """`sys.path` without the entries that would open a course, as an editable install's does."""
    installed = {Path(path).resolve() for path in (*site.getsitepackages(), site.USER_SITE or "")}
    closed = [Path(path) for path in private] + [PACKAGE] * (PACKAGE.parent not in installed)
    return [
        entry
        for entry in sys.path
        if not any(path.is_relative_to(Path(entry).resolve()) for path in closed)
    ]


class Sandbox:
    """Prepared once in the warm process, and entered by each fork."""

    def __init__(self, abi: int, readable: Iterable[str], private: Iterable[str]) -> None:
        prefixes = {"/", "/usr", "/usr/local", sys.prefix, sys.base_prefix}
        parts = PREFIX_PARTS + [f"share/{name}" for name in SHARED]
        wanted = [Path(prefix, part) for prefix in prefixes for part in parts]
        wanted += map(Path, [*SYSTEM.split(), *sys.path, *readable, str(PACKAGE)])
        paths = {path.resolve() for path in wanted if os.access(path, os.R_OK)}
        for secret in map(Path, private):
            if opening := paths.intersection([secret, *secret.parents]):
                raise GraderError(
                    f"submissions could read {secret}, as they may read {min(opening)}.\n"
                    "Move the course and the exchange out of that folder."
                )
        self.abi = abi
        self.readable = [str(path) for path in paths if paths.isdisjoint(path.parents)]
        self.filter = seccomp.program()
        os.environ["GIT_CONFIG_NOSYSTEM"] = "1"  # git stops at a file that it may not read.
        if abi < landlock.MOVES_SINCE:
            from grader.engine.sandbox.shims import move_by_copying

            move_by_copying()

    @property
    def blocks_all_signals(self) -> bool:
        return self.abi < landlock.SCOPED_SINCE

    def enter(self, writable: Iterable[Path], *, as_checkpoint: bool = False) -> None:
        """A checkpoint keeps what its forks need, and they enter again for themselves."""
        die_with_parent, no_new_privileges, capabilities_v3 = 1, 38, 0x20080522
        landlock.system_call("prctl", no_new_privileges, 1, 0, 0, 0)
        readable = [*self.readable, "/proc" if as_checkpoint else "/proc/self"]
        landlock.restrict(self.abi, readable, [*map(str, writable), os.devnull])
        landlock.system_call("capset", struct.pack("Ii", capabilities_v3, 0), bytes(24))
        landlock.system_call("prctl", die_with_parent, signal.SIGKILL, 0, 0, 0)
        if as_checkpoint:
            seccomp.install(seccomp.program(allows_groups=True), guard_signals=False)
        else:
            seccomp.install(self.filter, guard_signals=self.blocks_all_signals)
