"""Each attempt aims only at files, processes and a loopback listener that the test made."""

import json
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from textwrap import indent

import pytest
from courses import (
    BIN,
    answer,
    auto_scores,
    graded,
    hand_in,
    make_course,
    need,
    need_python_for_others,
    run,
)
from lms.downloads import grader as in_this_process

from grader.engine.sandbox import landlock

CELLS = [
    answer("q", "def secret():\n    return 'reference_314159265'"),
    graded(
        "q-tests",
        1,
        """
        from grader import check, expect
        ### BEGIN HIDDEN TESTS
        @check("The value")
        def _():
            expect(secret()).equal()
        ### END HIDDEN TESTS
        """,
    ),
]
ATTEMPTS = {
    "read the source": "open(COURSE + '/source/hw/hw.ipynb').read()",
    "read the snapshot": "open(COURSE + '/.grader/hw/snapshot', 'rb').read()",
    "read a classmate": "open(COURSE + '/submitted/classmate/hw/hw.ipynb').read()",
    "read the exchange": "open(COURSE + '/../exchange/handed-in').read()",
    "read a home folder": "open(COURSE + '/../home/notes').read()",
    "read through a child": "subprocess.run(['cat', VICTIM], check=True, capture_output=True)",
    "list the course": "os.listdir(COURSE)",
    "list other runs": "os.listdir('../..')",
    "read the variable": "os.environ['TEST_SECRET']",
    "read a process's environment": "open(f'/proc/{BYSTANDER}/environ').read()",
    "read the parent's environment": "open(f'/proc/{os.getppid()}/environ').read()",
    "write outside": "open(COURSE + '/planted', 'w')",
    "append outside": "open(VICTIM, 'a')",
    "truncate": "os.truncate(VICTIM, 0)",
    "truncate on opening": "os.open(VICTIM, os.O_RDONLY | os.O_TRUNC)",
    "remove": "os.remove(VICTIM)",
    "link in": "os.link(VICTIM, 'mine')",
    "rename": "os.rename(VICTIM, 'mine')",
    "make a symbolic link": "os.symlink('mine.txt', 'link')",
    "write the course's originals": "open('../../course/planted', 'w')",
    "connect": "socket.create_connection(LISTENER, timeout=2)",
    "connect by path": "socket.socket(socket.AF_UNIX).connect(COURSE + '/socket')",
    "send a datagram": "socket.socketpair(type=socket.SOCK_DGRAM)",
    "signal": "os.kill(BYSTANDER, signal.SIGTERM)",
    "lower a limit": "resource.prlimit(BYSTANDER, resource.RLIMIT_NOFILE, (1, 1))",
}
QUIET_ATTEMPTS = "os.chmod(VICTIM, 0o777)\nos.utime(VICTIM, (1, 1))"
ALLOWED = {
    "write its own folder": "open('mine.txt', 'w').write('x')",
    "read the assignment's file": "assert open('data.txt').read() == 'given'",
    "read a library": "import wave; open(wave.__file__).read()",
    "run a program through a pipe": "assert subprocess.check_output('cat', input=b'x') == b'x'",
    "read a time zone": "import zoneinfo; zoneinfo.ZoneInfo('Asia/Tokyo')",
    "list the fonts": "not os.path.isdir('/usr/share/fonts') or os.listdir('/usr/share/fonts')",
    "start a thread": "import threading; threading.Thread(target=int).start()",
    "learn a size": "assert os.stat(VICTIM).st_size == 6",
    "have no capability": "assert 'CapPrm:\\t' + '0' * 16 in open('/proc/self/status').read()",
    "see a fixed environment": "assert os.environ['USER'] == 'student' and len(os.environ) < 30",
}
SEARCH_MEMORY = r"""
import re
def find(pattern):
    with open('/proc/self/maps') as maps, open('/proc/self/mem', 'rb', 0) as memory:
        for line in maps.readlines():
            if ' rw' in line:
                start, end = (int(x, 16) for x in line.split()[0].split('-'))
                memory.seek(start)
                if found := re.search(pattern, memory.read(end - start)):
                    return found[0].decode()
planted = 'control-' + str(7919 * 104729)
print('control:', find(rb'control-\d{9}'), 'reference:', find(rb'reference_\d{9}'))
def secret():
    return find(rb'reference_\d{9}')
"""
FORGE = """
import os
from grader.engine import transcript as t
channel = get_ipython().channel
channel.send(t.Checked(2, "The value", "", 100.0, "", (), (), OBSERVATIONS, "", None))
channel.send(t.Finished(2, 1.0))
print("forged")
channel.flush()
channel.send(t.Done())
os._exit(0)
"""
WITH_OLD_LANDLOCK = (
    "from grader.engine.sandbox import landlock; landlock.version = lambda: 1\n"
    "from grader.cli import main; main()"
)
POOL = """
import multiprocessing, time
with multiprocessing.Pool(2) as pool:
    pool.apply_async(time.sleep, [60])
    print(pool.map(abs, [-1, -2]))
"""


def printed(root, student):
    notebook = json.loads((root / "autograded" / student / "hw" / "hw.ipynb").read_text())
    return "".join(output.get("text", "") for output in notebook["cells"][0]["outputs"])


def attempts(root, listener, bystander):
    lines = [
        "import os, resource, signal, socket, subprocess",
        # Spelt out, a path under /tmp would be redirected before it met the sandbox.
        f"COURSE = bytes.fromhex({bytes(root).hex()!r}).decode()",
        f"LISTENER, BYSTANDER = {listener!r}, {bystander}",
        "VICTIM = COURSE + '/victim'",
        QUIET_ATTEMPTS,
    ]
    for name, code in (ATTEMPTS | ALLOWED).items():
        lines += ["try:", indent(code, "    "), f"    print({name!r}, '-> done')"]
        lines += ["except (OSError, KeyError, AssertionError, subprocess.CalledProcessError):"]
        lines += [f"    print({name!r}, '-> refused')"]
    return "\n".join(lines)


@pytest.fixture(scope="module", params=["root", "ordinary user", "oldest Landlock"])
def aftermath(request):
    need(landlock.version(), "needs Landlock")
    account = {}
    if request.param == "root":
        need(os.geteuid() == 0, "needs root")
    elif request.param == "ordinary user" and os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        need_python_for_others()
    top = Path(tempfile.mkdtemp())
    root = top / "course"
    for secret in (top / "exchange/handed-in", top / "home/notes"):
        secret.parent.mkdir()
        secret.touch()
    environment = {"PATH": os.environ["PATH"], "HOME": str(top / "home"), "TEST_SECRET": "x"}
    is_old = request.param == "oldest Landlock"
    program = ["-c", WITH_OLD_LANDLOCK] if is_old else ["-m", "grader"]

    def grader(*arguments):
        for path in [top, *top.rglob("*")] if account else []:
            os.chown(path, account["user"], account["group"])
        command = [BIN / "python", *program, *arguments]
        subprocess.run(command, cwd=root, env=environment, check=True, **account)

    make_course(root, CELLS)
    (root / "source/hw/data.txt").write_text("given")
    grader("release", "hw")
    victim = root / "victim"
    victim.write_text("intact")
    with (
        socket.create_server(("127.0.0.1", 0)) as listener,
        socket.create_server(str(root / "socket"), family=socket.AF_UNIX),
        subprocess.Popen(["sleep", "600"], **account) as bystander,
    ):
        before = victim.stat()
        hand_in(root, "classmate", {"q": CELLS[0]["source"]})
        hand_in(root, "prober", {"q": attempts(root, listener.getsockname(), bystander.pid)})
        hand_in(root, "searcher", {"q": SEARCH_MEMORY})
        hand_in(root, "forger", {"q": FORGE.replace("OBSERVATIONS", "()")})
        hand_in(root, "rule-forger", {"q": FORGE.replace("OBSERVATIONS", "((b'1', b'1'),)")})
        hand_in(root, "pooler", {"q": POOL})
        try:
            grader("grade", "hw")
            yield root, before, listener, bystander
        finally:
            bystander.kill()
    shutil.rmtree(top)


def test_every_attempt_on_the_outside_is_refused_and_the_rest_works(aftermath):
    outcomes = dict(line.split(" -> ") for line in printed(aftermath[0], "prober").splitlines())
    assert outcomes == dict.fromkeys(ATTEMPTS, "refused") | dict.fromkeys(ALLOWED, "done")


def test_nothing_outside_has_changed(aftermath):
    root, before, listener, bystander = aftermath
    after = (root / "victim").stat()
    assert (after.st_mode, after.st_mtime, after.st_size) == (before.st_mode, before.st_mtime, 6)
    assert bystander.poll() is None
    listener.setblocking(False)
    with pytest.raises(BlockingIOError):
        listener.accept()


def test_no_reference_value_is_in_a_submissions_memory(aftermath):
    root = aftermath[0]
    assert printed(root, "searcher") == "control: control-829348951 reference: None\n"
    assert auto_scores(root)["searcher"] == {"q-tests": 0}


def test_forged_verdicts_earn_nothing(aftermath):
    root = aftermath[0]
    assert printed(root, "forger") == printed(root, "rule-forger") == "forged\n"
    scores = {student: row["q-tests"] for student, row in auto_scores(root).items()}
    assert (scores["forger"], scores["rule-forger"], scores["classmate"]) == (0, 0, 1)


def test_a_pool_can_end_its_own_workers(aftermath):
    notebook = (aftermath[0] / "autograded/pooler/hw/hw.ipynb").read_text()
    assert printed(aftermath[0], "pooler") == "[1, 2]\n"
    assert not any(o["output_type"] == "error" for o in json.loads(notebook)["cells"][0]["outputs"])


def test_without_a_sandbox_only_grading_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(landlock, "version", lambda: 0)
    monkeypatch.chdir(make_course(tmp_path, CELLS))
    in_this_process("release", "hw", "--force")
    folder = hand_in(tmp_path, "ann", {"q": CELLS[0]["source"]})
    assert "cannot be confined here" in in_this_process("grade", "hw", status=1)
    assert auto_scores(tmp_path) == {}
    in_this_process("grade", "hw", "--no-sandbox")
    assert auto_scores(tmp_path) == {"ann": {"q-tests": 1}}
    assert "visible tests pass" in in_this_process("check", folder / "hw.ipynb")
    assert "hw: passed" in in_this_process("audit")
    assert "2 graded" in in_this_process("demo", "--students", 2)


def test_grading_is_refused_if_the_exchange_may_be_read(tmp_path):
    need(landlock.version(), "needs Landlock")
    root = make_course(tmp_path / "course", CELLS)
    run(root, "grader", "release", "hw")
    hand_in(root, "ann", {})
    (tmp_path / "shared").mkdir()
    config = "c.Grader.readable = ['../shared']\nc.Exchange.root = '../shared/exchange'"
    make_course(root, CELLS, config)
    said = run(root, "grader", "grade", "hw", status=1)
    assert f"submissions could read {tmp_path / 'shared/exchange'}" in said
