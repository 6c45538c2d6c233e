"""The notebooks that staff see in the Formgrader: all tests, with this run's outputs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from grader.checks.verdict import Verdict
from grader.engine.job import Limits
from grader.engine.transcript import UNDRAWN, CellEvent, Checked, Displayed, Printed, Raised
from grader.grading.disclosure import reason_for
from grader.grading.score import Scored
from grader.notebook.document import Notebook

LACKS_OUTPUTS = "grader_lacks_outputs"
"""In a notebook's metadata."""
LEFT_OUT = "No score depends on this cell's output. To see it, run `grader outputs {}`.\n"


def staff_notebooks(scored: Scored) -> dict[str, Notebook]:
    run, plan = scored.run, scored.run.plan
    verdicts = {score.key: score.verdicts for score in scored.scores}
    outputs, lacking = {}, set[str]()
    for number, each in plan.cells.items():
        events = run.transcript.cells[number]
        made = list(_outputs(events, run.job.limits))
        is_left_out = not (events or run.job.draws or run.transcript.abandoned)
        if is_left_out or any(
            isinstance(e, Displayed) and UNDRAWN in e.data.values() for e in events
        ):
            lacking.add(each.notebook)
            made.append(_printed(LEFT_OUT.format(plan.assignment.name)))
        has_checks = any(isinstance(event, Checked) for event in events)
        if each.key in verdicts and each.cell.is_test and (has_checks or is_left_out):
            made.append(verdicts_output(verdicts[each.key]))
        outputs[each.notebook, each.index] = tuple(made)
    return {
        name: replace(
            notebook,
            metadata={**notebook.metadata, LACKS_OUTPUTS: name in lacking},
            cells=tuple(
                replace(
                    cell,
                    source=plan.assignment.text(name, cell),
                    outputs=outputs.get((name, index), ()),
                )
                for index, cell in enumerate(notebook.cells)
            ),
        )
        for name, notebook in plan.work.notebooks.items()
    }


def verdicts_output(verdicts: Sequence[Verdict]) -> dict[str, Any]:
    return _printed("".join(f"{verdict.text()}\n" for verdict in verdicts))


def _printed(text: str) -> dict[str, Any]:
    return {"output_type": "stream", "name": "stdout", "text": text}


def _outputs(events: Sequence[CellEvent], limits: Limits) -> Iterator[dict[str, Any]]:
    for event in events:
        match event:
            case Printed(_, stream, text):
                yield {"output_type": "stream", "name": stream, "text": text}
            case Displayed(_, data, is_result):
                result = {"output_type": "execute_result", "execution_count": None}
                kind = result if is_result else {"output_type": "display_data"}
                yield {**kind, "data": data, "metadata": {}}
            case Raised(_, failure):
                is_error = failure.cause == "error"
                text = failure.text if is_error else str(reason_for(failure, limits))
                name, value = failure.kind or failure.cause, text.partition("\n")[0]
                if failure.line:
                    text += f"\nat the student's line {failure.line}"
                yield {"output_type": "error", "ename": name, "evalue": value, "traceback": [text]}
