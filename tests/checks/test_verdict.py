"""Deciding a check, and wording the verdict."""

from dataclasses import replace

import msgspec
import pytest

from grader.checks.failure_messages import Reason, Why
from grader.checks.verdict import Mismatch, Verdict, VerdictKind, decide, share

CHECK = Verdict("Halves", hint="Divide.")
SIGN = Mismatch(Reason(Why.SIGN, label="half"), "got: -1", "abc")


@pytest.mark.parametrize(
    ("stopped_by", "forbidden", "mismatches", "why"),
    [
        (None, "", [None, None], None),
        (None, "", [None], Why.COUNT),
        (None, "", [None, SIGN], Why.SIGN),
        (None, "statistics", [None, None], Why.FORBIDDEN),
        (Why.STUB, "", [None], Why.STUB),
        (Why.STUB, "", [SIGN], Why.SIGN),
        (Why.TAMPERED, "", [SIGN], Why.TAMPERED),
        (Why.OTHER_ERROR, "", [None, None], Why.OTHER_ERROR),
    ],
)
def test_the_most_telling_reason_is_given(stopped_by, forbidden, mismatches, why):
    ran = CHECK.failed(Reason(stopped_by)) if stopped_by else CHECK
    verdict = decide(
        ran, forbidden=forbidden, mismatches=mismatches, observed=len(mismatches), expected=2
    )
    assert (verdict.reason and verdict.reason.kind, verdict.passed) == (why, why is None)


def test_a_stored_verdict_holds_no_wording_and_takes_the_present_one(monkeypatch):
    stored = msgspec.json.encode(CHECK.failed(Reason(Why.TIMEOUT, (30,))))
    assert b"seconds" not in stored
    monkeypatch.setattr(Why.TIMEOUT, "sentence", "Too slow for {:g} s.")
    verdict = msgspec.json.decode(stored, type=Verdict)
    assert verdict.text() == "✗ Halves\n  Too slow for 30 s.\n  Hint: Divide."


def test_literal_text_is_shown_as_it_is():
    assert str(Reason(Why.TEXT, ("Use {braces} and {0}.",))) == "Use {braces} and {0}."


def test_a_weight_can_change_without_another_run():
    failed = Verdict("Other", VerdictKind.ERROR)
    assert share(4, [CHECK, failed]) == 2
    assert share(4, [replace(CHECK, weight=3), failed]) == 3
