import ast
import gc
import threading

from grader.notebook.names import parse


def test_a_library_that_parses_in_another_thread_does_not_disturb_us():
    """A collection in mid-parse is where Python 3.11 lets another thread in."""

    def let_another_thread_parse(phase, _):
        if phase == "start" and threading.current_thread() is threading.main_thread():
            other = threading.Thread(target=ast.parse, args=["x"])
            other.start()
            other.join()

    gc.callbacks.append(let_another_thread_parse)
    try:
        tree = parse("x = [1, 2]\n" * 2000)
    finally:
        gc.callbacks.remove(let_another_thread_parse)
    assert len(tree.body) == 2000
    assert gc.isenabled()
