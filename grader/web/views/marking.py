"""The marking screen, and what its script asks for."""

from collections import Counter
from functools import partial
from typing import Any

import msgspec

from grader.assignment.graded_cells import GradedCell
from grader.course.roster.identity import Person
from grader.errors import GraderError
from grader.gradebook import publications, rubric_rows
from grader.gradebook.outline import read_outline
from grader.gradebook.students import enrolled
from grader.record import published_guard
from grader.record.evidence.submitted_work import load_work
from grader.record.grades import grade_of
from grader.record.group_entries import read_united
from grader.record.marking.marking_sheet import Answered, Marking
from grader.record.marking.question import Conflict, Question
from grader.record.marking.rubric import Item, Rubric, model_answer
from grader.record.proof import own_result
from grader.record.result import Status
from grader.record.transactions import read_schedule, transaction
from grader.reports import markup
from grader.web.jobs import tasks
from grader.web.jobs.job_process import recent
from grader.web.layout import sentence
from grader.web.marking.exhibit import Exhibit, asked, is_code
from grader.web.marking.pile import Pile, alias
from grader.web.request import NotFound, Request, Response, as_json
from grader.web.views.subject import graded_cell, pile_of, question_of, student_of

MOST_COMMENTS = 100
OUTPUTS = "Make the outputs"
Data = dict[str, Any]


def start(request: Request) -> Response:
    """Go to the first question that waits for a person."""
    cells = sorted(request.assignment.graded_cells, key=lambda cell: not cell.manual)
    if not cells:
        raise NotFound(f"{request.name} has no cell with points.\nThere is nothing to mark.")
    with transaction(request.course) as connection:
        outline = read_outline(connection, request.name)
        scores = (rubric_rows.cell_scores(connection, outline, cell.key) for cell in cells)
        waiting = (cell for cell, own in zip(cells, scores, strict=True) if None in own.values())
        cell = next(waiting, cells[0])
    return Response(b"", status=302, headers={"Location": request.url(*address(request, cell))})


def address(request: Request, cell: GradedCell) -> tuple[str, ...]:
    return "a", request.name, "mark", *cell.key


def screen(request: Request) -> Response:
    assignment, cell = request.assignment, graded_cell(request)
    model, as_code = model_answer(assignment, cell), is_code(assignment, cell)
    return request.page(
        "marking/screen.html",
        cell=cell,
        cells=assignment.graded_cells,
        prompt=markup.markdown(asked(assignment, cell)),
        model=(markup.highlighted if as_code else markup.markdown)(model) if model else "",
        is_code=as_code,
    )


def answer(request: Request) -> Response:
    """The answer `id`, or the one that `go` leads to from there: next, previous or unmarked."""
    question, go = question_of(request), request.text("go")
    pile = pile_of(request, question, anew=request.flag("anew"))
    here = student_of(request, question) if request.flag("id") else ""
    if go == "unmarked":
        if found := _next_unmarked(request, question, pile, here):
            return as_json(found)
        if here:
            return as_json({"progress": _progress(request, question, pile)})
    if not here and not pile.students:
        return as_json({"progress": _progress(request, question, pile)})
    place = pile.students.index(here) if here in pile.students else 0
    step = {"next": 1, "previous": -1}.get(go, 0)
    if step or not here:
        here = pile.students[(place + step) % len(pile.students)]
    return as_json(_opened(request, question, pile, here))


def _next_unmarked(request: Request, question: Question, pile: Pile, after: str) -> Data | None:
    with transaction(request.course) as connection:
        outline = read_outline(connection, request.name)
        scores = rubric_rows.cell_scores(connection, outline, question.cell.key)
    unmarked = {student for student, score in scores.items() if score is None}
    for anew in (False, True):  # Work may have arrived since the pile was gathered.
        if anew and unmarked - {after}:
            pile.gather(question)
        while student := pile.take_next(request.text("tab"), request.user, after, unmarked):
            opened = _opened(request, question, pile, student)
            if not opened["obstacle"] and not opened["marking"]["is_marked"]:
                return opened
            unmarked.discard(student)
    return None


def _read(request: Request, question: Question, student: str) -> tuple[Answered, Status, bool]:
    """The answer, the status of the work, and whether its grade is published."""
    course, name = request.course, request.name
    with transaction(course) as connection:
        outline = read_outline(connection, name)
        entry = read_united(course, connection, outline, [student])[student]
        if question.cell.key not in entry.scores:
            raise NotFound("this work has not been graded.\nGrade the class first.")
        has_folder = course.folder("submitted", name, entry.sender).is_dir()
        schedule = read_schedule(course, connection, name)
        grade = grade_of(request.assignment, schedule, Person(student), entry, has_folder)
        given = publications.read_publications(connection, outline.id, student).get(student)
        is_published = given is not None and given.total is not None
        return question.answered(connection, outline, entry), grade.status, is_published


def _opened(request: Request, question: Question, pile: Pile, student: str) -> Data:
    answered, status, is_published = _read(request, question, student)
    cell, entry, obstacle, exhibit = question.cell, answered.entry, "", None
    if status is Status.NOT_GRADED:
        obstacle = "This work has changed since it was graded. It can be marked once it is graded."
    elif request.course.folder("submitted", request.name, entry.sender).is_dir():
        exhibit = _exhibit(request, question, entry.sender)
    result, text = own_result(entry), question.text(entry)
    html = request.html(
        "marking/answer.html",
        cell=cell,
        text=text,
        score=next((each for each in result.scores if each.key == cell.key), None)
        if result
        else None,
        exhibit=exhibit,
        is_code=is_code(request.assignment, cell),
    )
    return _state(answered) | {
        "id": alias(request.name, student),
        "html": html,
        "who": _who(request, answered) if request.flag("names") else None,
        "obstacle": obstacle,
        "is_published": is_published,
        "also_open": pile.sit(request.text("tab"), request.user, student),
        "progress": _progress(request, question, pile, student),
    }


def _exhibit(request: Request, question: Question, student: str) -> Exhibit:
    work = load_work(request.course, request.assignment, student)
    return Exhibit(request.course, request.assignment, student, work, question.cell.notebook)


def _who(request: Request, answered: Answered) -> Data:
    entry, names = answered.entry, {each.id: each.name for each in enrolled(request.course)}
    members = entry.group.members if entry.group else [entry.student]
    label = ", ".join(names.get(member) or member for member in members)
    return {"label": label, "page": request.url("a", request.name, "students", entry.student)}


def _state(answered: Answered) -> Data:
    row, marking = answered.row, answered.marking
    return {
        "version": answered.version,
        "marking": msgspec.to_builtins(marking),
        "earlier": msgspec.to_builtins(answered.earlier),
        "earlier_score": row.manual if answered.earlier else None,
        "automatic": row.automatic,
        "extra": 0 if row.is_outdated else row.extra_credit or 0,
        "author": row.mark.author if row.mark and marking.is_marked and not row.is_foreign else "",
        "rubric": _rubric(answered.rubric),
    }


def _rubric(rubric: Rubric) -> Data:
    items = [msgspec.to_builtins(i) | {"html": markup.inline(i.text)} for i in rubric.items]
    return {"from_full": rubric.from_full, "items": items}


def _progress(request: Request, question: Question, pile: Pile, student: str = "") -> Data:
    with transaction(request.course) as connection:
        outline = read_outline(connection, request.name)
        scores = rubric_rows.cell_scores(connection, outline, question.cell.key)
    twins = (scores.get(twin) for twin in pile.twins.get(student, ()) if twin != student)
    return {
        "place": pile.students.index(student) + 1 if student in pile.students else None,
        "count": len(pile.students),
        "left": sum(scores.get(each, 0) is None for each in pile.students),
        "markers": pile.markers(request.text("tab")),
        "twins": sorted(Counter(score for score in twins if score is not None).items()),
    }


def pulse(request: Request) -> Response:
    """What colleagues may have changed. It also renews the tab's hold on its answer."""
    question = question_of(request)
    pile = pile_of(request, question)
    student = pile.aliases.get(request.text("id"), "")
    if student:
        pile.sit(request.text("tab"), request.user, student)
    with transaction(request.course) as connection:
        outline = read_outline(connection, request.name)
        rubric, sheets = question.rubric(connection, outline), question.sheets(connection, outline)
        comments = question.used_comments(connection, outline)[:MOST_COMMENTS]
    uses = Counter(item for who in pile.students if who in sheets for item in sheets[who].items)
    progress = _progress(request, question, pile, student)
    data = {"rubric": _rubric(rubric), "uses": uses, "comments": comments, "progress": progress}
    return as_json(data)


def notebook(request: Request) -> Response:
    question = question_of(request)
    exhibit = _exhibit(request, question, student_of(request, question))
    here = (*question.cell.answer_ids, question.cell.grade_id)[0]
    return as_json({"html": request.html("marking/notebook.html", exhibit=exhibit, here=here)})


def make_outputs(request: Request) -> Response:
    """In the order of the pile, from the open answer on."""
    question = question_of(request)
    students, here = pile_of(request, question).students, student_of(request, question)
    for job in recent(request.site):
        if (job.state, job.title, job.assignment) == ("running", OUTPUTS, request.name):
            return request.done(location=request.url("jobs", job.id))
    place = students.index(here) if here in students else 0
    return request.start(
        OUTPUTS, partial(tasks.outputs, students=students[place:] + students[:place])
    )


def _decoded(request: Request, key: str, kind: Any) -> Any:
    try:
        return msgspec.json.decode(request.fields.get(key, ["null"])[0], type=kind)
    except msgspec.DecodeError as error:
        raise GraderError(f"the {key} cannot be read: {error}.\nReload the page.") from error


def save(request: Request) -> Response:
    question = question_of(request)
    student, wanted = student_of(request, question), _decoded(request, "marking", Marking)
    try:
        # The screen says of each answer whether its grade is published, before any key is pressed.
        with published_guard.guarding(False):
            saved = question.save(student, request.text("version"), wanted, request.user)
    except Conflict as conflict:
        return as_json({"error": sentence(conflict)}, 409)
    progress = _progress(request, question, pile_of(request, question), student)
    return as_json(_state(saved) | {"progress": progress})


def change_rubric(request: Request) -> Response:
    question = question_of(request)
    if "from_full" in request.fields:
        return as_json({"moved": question.start_from(request.flag("from_full"), request.user)})
    seen, item = _decoded(request, "seen", Item | None), _decoded(request, "item", Item)
    return as_json({"moved": question.put_item(seen, item, request.user)})


def reword(request: Request) -> Response:
    question_of(request).reword(request.text("old"), request.text("new"), request.user)
    return request.done()
