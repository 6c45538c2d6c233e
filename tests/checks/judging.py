"""Run checks as a notebook does, and judge one run against another."""

import itertools
import linecache
from textwrap import dedent

from hypothesis import HealthCheck, settings

from grader import expect
from grader.checks.compare.dispatch import compare
from grader.checks.runner import Check, run_check, take_over

seeded = settings(
    derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
_cell_numbers = itertools.count()


def run_body(body, rules=True, seed=0):
    return run_check(Check("A check", 1, "", (), (), body), rules=rules, seed=seed)


def observe(value, rule="equal", *, rules=False, **options):
    done = run_body(lambda: getattr(expect(value), rule)(**options), rules)
    if done.error:
        raise done.error
    return done.observations[0]


def judge(got, reference, rule="equal", **options):
    """The mismatch between two live values, or None."""
    return compare(
        observe(got, rule, **options).value, observe(reference, rule, rules=True, **options)
    )


def run_cells(*cells, rules=False):
    """Each check that the cells define, with its run."""
    runs, namespace = [], {"__name__": "__main__"}
    take_over(lambda check: runs.append((check, run_check(check, rules=rules, seed=0))))
    for text in map(dedent, cells):
        filename = f"<cell {next(_cell_numbers)}>"
        linecache.cache[filename] = (len(text), None, text.splitlines(keepends=True), filename)
        exec(compile(text, filename, "exec"), namespace)
    return runs


def check_cell(body, options="", before=""):
    lines = "\n".join(f"    {line}" for line in dedent(body).strip("\n").splitlines())
    header = f"from grader import check, expect\n{dedent(before)}\n"
    return f'{header}@check("A check", {options})\ndef _():\n{lines}\n'


def judge_cells(answer, solution, test):
    """The first mismatch of an answer in the test cell's only check, or None."""
    [(_, reference)] = run_cells(solution, test, rules=True)
    if reference.error:
        raise reference.error
    [(_, done)] = run_cells(answer, test)
    pairs = zip(done.observations, reference.observations, strict=True)
    return next(filter(None, (compare(got.value, wanted) for got, wanted in pairs)), None)
