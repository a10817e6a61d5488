"""Progress on long work. Library code reports it here; only the command line shows it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from time import monotonic
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from rich.progress import Progress

Item = TypeVar("Item")

_QUIET_SECONDS = 0.5
_LOG_EVERY_SECONDS = 15.0
_shown: ContextVar[bool] = ContextVar("shown", default=False)


@contextmanager
def showing() -> Iterator[None]:
    """Show progress on standard error while the block runs."""
    token = _shown.set(True)
    try:
        yield
    finally:
        _shown.reset(token)


def track(items: Iterable[Item], description: str, *, total: int) -> Iterator[Item]:
    """Yield ``items``. Work that proves long gets a bar on a terminal, and an occasional line in a log."""
    if not _shown.get():
        yield from items
        return
    bar, since = None, monotonic()
    try:
        for done, item in enumerate(items, 1):
            yield item
            if bar is None and monotonic() - since > _QUIET_SECONDS:
                bar = _start(description, total)
            if bar is not None:
                bar.update(bar.task_ids[0], completed=done)
                if not bar.console.is_terminal and monotonic() - since > _LOG_EVERY_SECONDS:
                    bar.console.print(f"{description}: {done:,} of {total:,}", markup=False, highlight=False)
                    since = monotonic()
    finally:
        if bar is not None and bar.console.is_terminal:
            bar.stop()


def _start(description: str, total: int) -> "Progress":
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task(escape(description), total=total)
    if bar.console.is_terminal:
        bar.start()
    return bar
