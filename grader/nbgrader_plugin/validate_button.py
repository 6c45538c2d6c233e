"""The Validate buttons and `nbgrader validate`, answered by the run that `grader check` makes."""

import html
import os
from pathlib import Path
from typing import Any, cast

from nbgrader.validator import Validator

from grader.errors import GraderError
from grader.notebook.parse import Unreadable, read_notebook
from grader.record.result import CellScore

Findings = dict[str, list[dict[str, str]]]

stock_validate = Validator.validate


def validate(validator: Any, filename: str) -> Findings:
    """In the form of nbgrader's Validator, where nothing at all means success."""
    from grader.student.notebook_check import check_notebook

    try:
        language = read_notebook(Path(filename).read_bytes()).language
        # The hub's other courses may teach R or Julia, and Windows cannot run our engine.
        if language != "python" or not hasattr(os, "fork"):
            return cast(Findings, stock_validate(validator, filename))
        scores, _ = check_notebook(Path(filename))
    except (GraderError, Unreadable) as error:
        return {"failed": [failure(Path(filename).name, str(error))]}
    if validator.invert:
        kind = "passed"
        cells = [{"source": one.title} for one in scores if not one.manual and not complaint(one)]
    else:
        kind = "failed"
        cells = [
            failure(one.title or one.grade_id, text) for one in scores if (text := complaint(one))
        ]
    return {kind: cells} if cells else {}


def complaint(score: CellScore) -> str:
    failed = [verdict for verdict in score.verdicts if not verdict.passed]
    if score.blank and (failed or (score.manual and score.answer_ids)):
        return "You have not answered this yet."
    return "\n".join(verdict.text(detail=False) for verdict in failed)


def failure(title: str, text: str) -> dict[str, str]:
    return {"source": title, "error": html.escape(text), "raw_error": text}
