"""The notebooks that staff see in the Formgrader: all tests, with this run's outputs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from grader.engine.job import Limits
from grader.engine.transcript import CellEvent, Checked, Displayed, Printed, Raised
from grader.grading.disclosure import reason_for
from grader.grading.score import Scored
from grader.notebook.document import Notebook


def staff_notebooks(scored: Scored) -> dict[str, Notebook]:
    run, plan = scored.run, scored.run.plan
    verdicts = {score.key: score.verdicts for score in scored.scores}
    outputs = {}
    for number, each in plan.cells.items():
        events = run.transcript.cells[number]
        made = list(_outputs(events, run.job.limits))
        if any(isinstance(event, Checked) for event in events):
            text = "".join(f"{verdict.text()}\n" for verdict in verdicts.get(each.key, ()))
            made.append({"output_type": "stream", "name": "stdout", "text": text})
        outputs[each.notebook, each.index] = tuple(made)
    return {
        name: replace(
            notebook,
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
