"""Remembers what pure functions returned, so that a notebook's next run repeats only the work that has changed."""

import hashlib
import pickle
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import wraps
from itertools import count
from threading import Lock
from types import FunctionType, SimpleNamespace
from typing import Any, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

MOST_BYTES = 1 << 27
"""For all the answers together. The one that has gone unused for longest is dropped first."""

_answers: OrderedDict[bytes, bytes] = OrderedDict()
_size = 0
_serials: WeakKeyDictionary[object, int] = WeakKeyDictionary()
_next_serial = count()
_lock = Lock()


def remembered(work: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """``work``, which must depend on its arguments alone, answering from memory when they are the same again.

    Arguments are the same when all their content is, byte for byte. The exceptions are functions, and frozen
    dataclasses with ``eq=False`` such as labels and grids, which must be the very same objects. No argument is kept
    alive, each caller gets its own copy of the answer, and an error is never remembered.
    """

    @wraps(work)
    def recall(*positional: Arguments.args, **named: Arguments.kwargs) -> Result:
        key = _Fingerprint().of((work, positional, named))
        with _lock:
            if (stored := _answers.get(key)) is not None:
                _answers.move_to_end(key)
        if stored is not None:
            known: Result = pickle.loads(stored)
            return known
        answer = work(*positional, **named)
        _store(key, pickle.dumps(answer))
        return answer

    return recall


def _store(key: bytes, answer: bytes) -> None:
    global _size
    with _lock:
        if key in _answers or len(answer) > MOST_BYTES // 8:
            return
        _answers[key] = answer
        _size += len(answer)
        while _size > MOST_BYTES:
            _size -= len(_answers.popitem(last=False)[1])


class _Fingerprint(pickle.Pickler):
    """The SHA-256 of a pickle, which is never held whole."""

    def __init__(self) -> None:
        self._digest = hashlib.sha256()
        super().__init__(SimpleNamespace(write=self._write), protocol=5)
        self.fast = True  # or two equal objects would pickle differently from one object that occurs twice

    def of(self, value: object) -> bytes:
        self.dump(value)
        return self._digest.digest()

    def persistent_id(self, value: Any) -> Any:
        if is_dataclass(value) and not isinstance(value, type):
            kind: Any = type(value)
            if kind.__dataclass_params__.eq or not kind.__dataclass_params__.frozen:
                return kind, [getattr(value, each.name) for each in fields(value)]  # without its cached properties
        elif not isinstance(value, FunctionType):
            return None
        with _lock:
            return _serials.setdefault(value, next(_next_serial))

    def _write(self, content: Any) -> None:
        self._digest.update(content.raw() if isinstance(content, pickle.PickleBuffer) else content)
