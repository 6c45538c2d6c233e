from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.engine import transcript as t

quick = settings(derandomize=True, deadline=None, max_examples=300, database=None)
numbers = st.integers(0, 2**31)
failures = st.builds(t.Failure, st.just("error"), st.text(), st.text(), numbers, numbers)
events = st.one_of(
    st.builds(t.Began, st.tuples(numbers, numbers, numbers), st.booleans()),
    st.builds(t.Printed, numbers, st.just("stdout"), st.text()),
    st.builds(t.Displayed, numbers, st.dictionaries(st.text(), st.text()), st.booleans()),
    st.builds(t.Raised, numbers, failures),
    st.builds(t.Finished, numbers, st.none() | st.floats(allow_nan=False)),
    st.builds(t.Captured, numbers, st.text(), st.binary()),
)


@quick
@given(st.lists(events), st.integers(1, 40))
def test_events_survive_any_splitting(sent, size):
    data, reader = b"".join(map(t.encode, sent)), t.Reader()
    pieces = (data[start : start + size] for start in range(0, len(data), size))
    assert [event for piece in pieces for event in reader.feed(piece)] == sent


@quick
@given(st.lists(events, min_size=1), st.lists(st.tuples(numbers, st.binary(max_size=4))))
def test_damaged_bytes_give_events_or_are_called_garbled(sent, damage):
    data = bytearray(b"".join(map(t.encode, sent)))
    for place, junk in damage:
        start = place % (len(data) or 1)
        data[start : start + 1] = junk
    with suppress(t.Garbled):
        assert all(isinstance(event, t.Event) for event in t.Reader().feed(bytes(data)))


@quick
@given(st.binary())
def test_any_content_gives_events_or_is_called_garbled(content):
    with suppress(t.Garbled):
        found = t.Reader().feed(len(content).to_bytes(t.HEADER) + content)
        assert all(isinstance(event, t.Event) for event in found)


@pytest.mark.parametrize(
    "content",
    [
        b"\x92\xa4Done" + b"\x91" * 200_000 + b"\xc0",
        b"\xdd\xff\xff\xff\xff\xa7Checked",
        b"\x94\xa9Displayed\x01\xdf\xff\xff\xff\xff",
    ],
    ids=["deep", "long array", "long map"],
)
def test_absurd_structures_are_refused(content):
    with pytest.raises(t.Garbled):
        list(t.Reader().feed(len(content).to_bytes(t.HEADER) + content))


def test_an_oversized_event_is_refused_before_it_arrives():
    with pytest.raises(t.Garbled):
        list(t.Reader().feed(b"\xff\xff\xff\xff"))
