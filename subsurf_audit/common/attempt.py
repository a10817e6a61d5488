"""The outcome of one step of gathering evidence, kept whether it is a value or an error."""

from collections.abc import Callable
from typing import Generic, TypeVar

from subsurf_contracts.errors import InputError

Value = TypeVar("Value", covariant=True)


class Attempt(Generic[Value]):
    """Does ``work`` at once. Calling the attempt then returns the work's value, or raises its error again.

    So one fault does not hide the next: a run goes on gathering, and each requirement meets the error when it looks at
    that piece of evidence. Only an unreadable input, which ends the run, is raised straight away.
    """

    def __init__(self, work: Callable[[], Value]) -> None:
        self.error: Exception | None = None
        try:
            self._value = work()
        except InputError:
            raise
        except Exception as error:
            self.error = error

    def __call__(self) -> Value:
        if self.error is not None:
            raise self.error
        return self._value

    @property
    def succeeded(self) -> bool:
        """Whether there is a value."""
        return self.error is None
