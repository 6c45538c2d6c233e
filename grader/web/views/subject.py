"""The question, the pile and the student that a request is about."""

from grader.assignment.graded_cells import GradedCell
from grader.record.marking.question import Question
from grader.web.marking.pile import Pile
from grader.web.request import NotFound, Request


def graded_cell(request: Request) -> GradedCell:
    key = request.parts["notebook"], request.parts["cell"]
    if cell := next((c for c in request.assignment.graded_cells if c.key == key), None):
        return cell
    raise NotFound(f"{request.name} has no question {key[1]!r}.\nStart from the assignment's page.")


def question_of(request: Request) -> Question:
    return Question(request.course, request.assignment, graded_cell(request))


def pile_of(request: Request, question: Question, *, anew: bool = False) -> Pile:
    pile = request.site.piles.setdefault((request.name, question.cell.key), Pile())
    if anew or not pile.students:
        pile.gather(question)
    return pile


def student_of(request: Request, question: Question) -> str:
    for anew in (False, True):
        if student := pile_of(request, question, anew=anew).aliases.get(request.text("id")):
            return student
    raise NotFound("this answer is not there any more.\nReload the page.")
