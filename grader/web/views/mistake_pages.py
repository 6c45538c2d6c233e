"""Mark code by mistake: one page for each test cell, with its groups of equal wrong behaviour."""

from grader.diagnosis.exercises import Exercise, exercises
from grader.diagnosis.known_answers import add_wrong_answer
from grader.diagnosis.mistakes import stored_mistakes
from grader.errors import GraderError
from grader.record.evidence.submitted_work import load_work
from grader.record.marking.by_mistake import mistake_groups, rule, worded
from grader.record.rulings import Ruling
from grader.record.transactions import editing
from grader.reports.pages import counted
from grader.web.marking.pile import alias
from grader.web.request import NotFound, Request, Response
from grader.web.views.subject import graded_cell

PAGE = 20


def show(request: Request) -> Response:
    groups = mistake_groups(request.course, request.name)
    tests = [cell for cell in request.assignment.graded_cells if not cell.manual]
    if not tests:
        raise NotFound(f"{request.name} has no tests.\nMark its answers by question.")
    worst = max(
        tests, key=lambda test: len(groups[test.key][0].scores) if test.key in groups else 0
    )
    cell = graded_cell(request) if "cell" in request.parts else worst
    skip = int(request.text("skip")[:9]) if request.text("skip").isdecimal() else 0
    own, known = groups.get(cell.key, []), stored_mistakes(request.course, request.name)
    return request.page(
        "marking/mistakes.html",
        cell=cell,
        tests=[(test, sum(len(g.scores) for g in groups.get(test.key, ()))) for test in tests],
        groups=[(g, known.diagnose([g.sample]).get(cell.key, "")) for g in own[skip : skip + PAGE]],
        more=skip + PAGE if own[skip + PAGE :] else 0,
        can_be_kept=len(_exercises(request, cell.key)) == 1,
        alias=alias,
        worded=worded,
    )


def save(request: Request) -> Response:
    cell, mistake = graded_cell(request), request.text("mistake")
    groups = mistake_groups(request.course, request.name).get(cell.key, [])
    if not (group := next((each for each in groups if each.mistake == mistake), None)):
        raise GraderError("nobody makes this mistake any more.\nReload the page.")
    sentence, score = " ".join(request.text("sentence").split()), request.number("score")
    if score is not None and 0 <= score < (automatic := group.sample.earned or 0):
        raise GraderError(
            f"the tests gave this {counted(automatic, 'point')}, and credit never lowers a score.\n"
            "To take points off, mark the answers one by one."
        )
    if request.flag("keep") and not sentence:
        raise GraderError("a known answer needs its sentence.\nSay what the mistake is.")
    ruling = Ruling(sentence, score, cell.points, request.user)
    moved = rule(request.course, request.name, cell, mistake, request.text("seen"), ruling)
    if request.flag("keep"):
        _keep(request, cell.key, group.author, sentence)
    said = f"Saved for {counted(len(group.scores), 'student')}, and for later arrivals."
    return request.done(said + f" {counted(moved, 'score')} changed." * bool(moved))


def _exercises(request: Request, key: tuple[str, str]) -> list[Exercise]:
    found = exercises(request.assignment)
    return [each for each in found if each.notebook == key[0] and key[1] in each.tests]


def _keep(request: Request, key: tuple[str, str], student: str, sentence: str) -> None:
    course, assignment, found = request.course, request.assignment, _exercises(request, key)
    if len(found) != 1:
        raise GraderError("this test scores several answer cells.\nAdd the known answer by hand.")
    cells = load_work(course, assignment, student).notebooks[key[0]].by_grade_id()
    with editing(course, request.name, request.user) as edit:  # Markers take turns at the file.
        if add_wrong_answer(
            course, assignment, found[0], cells[found[0].grade_id].source, sentence
        ):
            edit.log("known wrong answer", None, sentence, cell=edit.cell_name(key))
