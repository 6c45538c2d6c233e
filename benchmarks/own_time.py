"""Print the seconds that a submission's own code takes in a process that has already run it once.

Figures are rendered, as a kernel renders them.
"""

import io
import json
import os
import statistics
import sys
import time
from contextlib import suppress
from pathlib import Path

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MPLBACKEND="agg")


def run(notebook: Path) -> float:
    cells = ["".join(cell["source"]) for cell in json.loads(notebook.read_text())["cells"]]
    namespace: dict[str, object] = {}
    started = time.perf_counter()
    for source in cells:
        with suppress(Exception):
            exec(source, namespace)
        if (pyplot := sys.modules.get("matplotlib.pyplot")) and pyplot.get_fignums():
            pyplot.savefig(io.BytesIO(), bbox_inches="tight")
            pyplot.close("all")
    return time.perf_counter() - started


if __name__ == "__main__":
    notebooks = [Path(name) for name in sys.argv[1:]]
    run(notebooks[0])
    print(statistics.mean(map(run, notebooks)))
