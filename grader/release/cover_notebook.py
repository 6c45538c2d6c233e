"""The notebook for an assignment that consists of Python files alone.

nbgrader's exchange, its gradebook and its feedback all go by notebooks, so there must be one.
"""

import json
from pathlib import Path

from grader.assignment.python_files import PythonFiles
from grader.notebook.document import Cell, Notebook

KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}
RUN_TESTS = 'import sys\n\n!"{sys.executable}" -m pytest -q --tb=short'


def write_cover(path: Path, python: PythonFiles) -> None:
    files = ", ".join(f"`{name}`" for name in python.answers) or "the Python files"
    text = f"# {path.stem}\n\nWrite your answers in {files}, and hand in the whole folder."
    cells = [Cell("markdown", text)]
    if any(suite.public for suite in python.suites.values()):
        cells += [
            Cell("markdown", "To see how you are doing, run `pytest` there, or the cell below."),
            Cell("code", RUN_TESTS, metadata={"tags": ["skip-execution"]}),
        ]
    notebook = Notebook(tuple(cells), {"kernelspec": KERNEL})
    path.write_text(json.dumps(notebook.as_json(), indent=1), encoding="utf-8")
