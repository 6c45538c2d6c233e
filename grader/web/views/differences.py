"""Near-identical answers that have different marks."""

from grader.gradebook import rubric_rows
from grader.gradebook.outline import read_outline
from grader.record.group_entries import read_united
from grader.record.transactions import transaction
from grader.web.marking.exhibit import is_code
from grader.web.marking.pile import alias
from grader.web.request import Request, Response
from grader.web.views.subject import pile_of, question_of


def show(request: Request) -> Response:
    question = question_of(request)
    pile, cell = pile_of(request, question, anew=True), question.cell
    with transaction(request.course) as connection:
        outline = read_outline(connection, request.name)
        scores = rubric_rows.cell_scores(connection, outline, cell.key)
        runs = []
        for run in {id(run): run for run in pile.twins.values()}.values():
            by_score: dict[float, list[str]] = {}
            for student in run:
                if (score := scores.get(student)) is not None:
                    by_score.setdefault(score, []).append(student)
            if len(by_score) > 1:
                firsts = [students[0] for students in by_score.values()]
                entries = read_united(request.course, connection, outline, firsts)
                runs.append(
                    [
                        (
                            score,
                            question.text(entries[own[0]]),
                            [alias(request.name, s) for s in own],
                        )
                        for score, own in sorted(by_score.items())
                    ]
                )
    as_code = is_code(request.assignment, cell)
    return request.page("marking/differences.html", cell=cell, runs=runs, is_code=as_code)
