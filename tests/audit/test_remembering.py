import gc
import weakref
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from subsurf_audit.common import remembering
from subsurf_audit.common.remembering import remembered

ARRAYS = arrays(st.sampled_from(["i1", "u1", "i2"]), array_shapes(max_side=2), elements=st.integers(0, 1))


@dataclass(frozen=True, eq=False)
class ByIdentity:
    name: str


def counted(work):
    calls = []
    return remembered(lambda *given: calls.append(1) or work(*given)), calls


@given(ARRAYS, ARRAYS)
def test_arrays_are_the_same_only_with_the_same_values_shape_and_type(first, second):
    describe, calls = counted(lambda array: (array.tolist(), array.dtype.str))
    for array in (first, second, first.T, first.copy()):
        assert describe(array) == (array.tolist(), array.dtype.str)
    assert len(calls) < 4


def test_an_answer_that_a_caller_changes_stays_as_it_was_for_the_next():
    zeros, calls = counted(np.zeros)
    zeros(2)[0] = 1
    zeros(2)[1] = 1
    assert (zeros(2).tolist(), len(calls)) == ([0, 0], 1)


def test_an_object_known_by_identity_is_not_kept_alive_or_taken_for_a_later_one():
    name_of, first = remembered(lambda each: each.name), ByIdentity("first")
    assert name_of(first) == "first"
    alive = weakref.ref(first)
    del first
    gc.collect()
    assert alive() is None
    assert [name_of(ByIdentity(name)) for name in "abc"] == list("abc")


def test_an_error_is_raised_afresh_each_time():
    divide, calls = counted(lambda by: 1 / by)
    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            divide(0)
    assert len(calls) == 2


def test_the_answer_that_has_gone_unused_for_longest_is_dropped(monkeypatch):
    monkeypatch.setattr(remembering, "MOST_BYTES", 10_000)
    filled, calls = counted(lambda value: bytes([value]) * 1000)
    for value in range(20):
        filled(0), filled(value)
    assert len(calls) == 20
    filled(1)
    assert len(calls) == 21
