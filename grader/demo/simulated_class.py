"""A made-up class, for trying a course out before any student has handed in."""

import json
import math
import shutil
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from random import Random
from typing import Any, NamedTuple

from grader.assignment.snapshot import Assignment, released
from grader.audit.mutants import mutants
from grader.course import clock
from grader.course.config import BLANK, Course, fill_blank
from grader.course.lock import lock
from grader.demo.essays import Essays
from grader.demo.removal import PREFIX, clear_simulated, is_simulated
from grader.demo.restyle import restyle
from grader.diagnosis.exercises import Exercise, exercises
from grader.diagnosis.known_answers import KnownAnswer, read_answers
from grader.errors import GraderError
from grader.files import TIMESTAMP_FILE, write_files
from grader.gradebook import releases
from grader.grading.notebook_run import Options
from grader.grading.pipeline import open_pipeline
from grader.grading.staff_notebook import staff_notebooks
from grader.notebook.document import Cell, Notebook
from grader.notebook.file_cells import answer_files, without_file_cells
from grader.notebook.syntax import words

Outputs = dict[tuple[str, str], tuple[dict[str, Any], ...]]
"""What a code cell shows, by the notebook's name and the cell's text."""


def simulate(course: Course, name: str, students: int, seed: int = 0) -> list[str]:
    """Put a class in submitted/, in the place of an earlier simulated one. Returns their ids."""
    _refuse_beside_real_work(course)
    assignment = released(course, name)
    if not assignment.solution:
        raise GraderError(
            f"source/ no longer has the solution to {name} as it was released.\n"
            f"Run `grader release {name}`."
        )
    known = read_answers(course, assignment)
    choices = {
        (one.notebook, one.grade_id): Choices(one, known, seed) for one in exercises(assignment)
    }
    essays = {
        one.key: Essays(assignment, one, seed) for one in assignment.graded_cells if one.manual
    }
    outputs = _run_solution(course, assignment)
    due = releases.due(course, name)
    ids = [f"{PREFIX}{number:04}" for number in range(1, students + 1)]
    with lock(course, name):
        clear_simulated(course, name)
        for student in (Student(one, Random(f"{seed} {one}").gauss()) for one in ids):
            folder = course.folder("submitted", name, student.id)
            shutil.copytree(course.folder("release", name), folder, copy_function=shutil.copyfile)
            for title in assignment.release:
                notebook = _filled_in(assignment, title, student, choices, essays, outputs)
                (folder / f"{title}.ipynb").write_text(_as_saved(notebook), encoding="utf-8")
                write_files(folder, answer_files([notebook]))
            if due:
                handed_in = due - timedelta(hours=Random(f"{student} {name}").uniform(-4, 72))
                (folder / TIMESTAMP_FILE).write_bytes(clock.as_timestamp(handed_in))
    return ids


class Student(NamedTuple):
    id: str
    ability: float
    """In standard deviations, and the same in every assignment."""


class Choices:
    """What a student may write in one answer cell, and how hard it is to get right."""

    def __init__(self, exercise: Exercise, known: Sequence[KnownAnswer], seed: int) -> None:
        own = [answer for answer in known if answer.exercise == exercise]
        random = Random(f"{seed} {exercise.notebook} {exercise.grade_id}")
        self.blank = exercise.given
        self.right = [exercise.solution, *(one.code for one in own if one.kind == "right")]
        self.wrong = [one.code for one in own if one.kind == "wrong"]
        # The mutant of a while loop may never end, and would make the class slow to grade.
        if not self.wrong and "while" not in words(exercise.solution):
            slips = mutants(exercise.solution, exercise.given)
            self.wrong = [one.code for one in random.sample(slips, min(4, len(slips)))]
        self.difficulty = random.gauss(-1.7, 0.7)

    def draw(self, ability: float, random: Random) -> str:
        if random.random() < 1 / (1 + math.exp(self.difficulty - 1.4 * ability)):
            return random.choice(self.right)
        if not self.wrong or random.random() < 0.15:
            return self.blank
        popularity = [1 / rank for rank in range(1, len(self.wrong) + 1)]
        return random.choices(self.wrong, popularity)[0]


def _refuse_beside_real_work(course: Course) -> None:
    for name in course.assignments():
        for student in fill_blank(course.folder("submitted", name, BLANK)):
            if not is_simulated(student):
                raise GraderError(
                    f"this course holds real work: {student} has handed in {name}.\n"
                    "Simulate in a copy of the course; `grader demo` makes one."
                )


def _run_solution(course: Course, assignment: Assignment) -> Outputs:
    with open_pipeline(course, assignment, jobs=1, sandbox="if available") as pipeline:
        solved = staff_notebooks(pipeline.score(assignment.answered({}), Options(draws=True)))
    return {
        (name, cell.source): cell.outputs
        for name, notebook in solved.items()
        for cell in notebook.cells
        if not cell.is_test
    }


def _filled_in(
    assignment: Assignment,
    name: str,
    student: Student,
    choices: dict[tuple[str, str], Choices],
    essays: dict[tuple[str, str], Essays],
    outputs: Outputs,
) -> Notebook:
    solution = assignment.solution[name].by_grade_id()
    random = Random(f"{student} {assignment.name} {name}")
    cells = []
    is_right = True
    for cell in assignment.release[name].cells:
        code = text = cell.source
        if cell.is_answer and cell.cell_type == "code":
            among = choices.get((name, cell.grade_id))
            code = among.draw(student.ability, random) if among else solution[cell.grade_id].source
            is_right = not among or code in among.right
            text = code if code == cell.source else restyle(code, random)
        elif cell.is_answer and (essay := essays.get((name, cell.grade_id))):
            text = essay.draw(student.ability, random) or cell.source
        # What the solution shows would be untrue of a wrong answer, and of the cells that try it.
        shown = outputs.get((name, code), ()) if is_right else ()
        cells.append(replace(cell, source=text, outputs=shown))
    label = Cell("code", f'simulated_student = "{student.id}"  # Made up by `grader simulate`.')
    return replace(assignment.release[name], cells=(*cells, label))


def _as_saved(notebook: Notebook) -> str:
    """The file that JupyterLab writes after running all cells."""
    data = without_file_cells(notebook).as_json()
    count = 0
    for cell in data["cells"]:
        cell["source"] = cell["source"].splitlines(keepends=True)
        if cell["cell_type"] == "code":
            cell["execution_count"] = count = count + 1
    return json.dumps(data, indent=1, sort_keys=True, ensure_ascii=False) + "\n"
