"""The question that each row and finding of an audit is filed under."""

from grader.assignment.graded_cells import FENCED, HEADING, Key
from grader.assignment.snapshot import Assignment


def question_titles(assignment: Assignment) -> dict[Key, str]:
    """For graded cells and for code answers.

    An answer goes with its tests, unless they belong to a later answer under another heading.
    """
    headings: dict[Key, str] = {}
    for name, notebook in assignment.release.items():
        heading = ""
        for cell in notebook.cells:
            if cell.cell_type == "markdown" and not cell.is_answer:
                heading = [heading, *HEADING.findall(FENCED.sub("", cell.source))][-1]
            headings[name, cell.grade_id] = heading
    titles = {cell.key: cell.title or cell.grade_id for cell in assignment.graded_cells}
    for test in assignment.graded_cells:
        answers = [(test.notebook, grade_id) for grade_id in test.answer_ids]
        for key in answers:
            is_apart = headings[key] != headings[answers[-1]]
            titles.setdefault(key, (headings[key] or key[1]) if is_apart else titles[test.key])
    several = len(assignment.release) > 1
    return {key: f"{key[0]}: " * several + title for key, title in titles.items()}
