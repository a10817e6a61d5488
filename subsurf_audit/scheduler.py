"""The one way to run tasks in parallel: on this machine's threads, or on a Dask cluster."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from typing import Any, TypeVar

from subsurf_contracts.errors import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")

_CONNECT_SECONDS = 10
_TASKS_PER_THREAD = 4
_client: ContextVar[Any] = ContextVar("client", default=None)


@contextmanager
def use_scheduler(address: str | None) -> Iterator[None]:
    """Read products on a Dask cluster, inside a ``with`` block.

    The cluster is Dask's default inside the block too. Its workers need this package, and the files at the same paths.

    Parameters
    ----------
    address : str or None
        The address of the cluster's scheduler. With ``None``, nothing changes.

    Raises
    ------
    InputError
        If Dask is not installed, or the scheduler cannot be reached or has no worker.

    Examples
    --------
    >>> import subsurf_audit as audit
    >>> with audit.use_scheduler("tcp://127.0.0.1:8786"):  # doctest: +SKIP
    ...     results = audit.run("study.toml")
    """
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError("A scheduler needs Dask. Install it with: pip install 'subsurf-audit[dask]'") from error
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach the Dask scheduler at {address}: {error}. Check the address.") from error
    token = _client.set(client)
    try:
        with client:
            try:
                client.wait_for_workers(1, timeout=_CONNECT_SECONDS)
            except TimeoutError as error:
                raise InputError(
                    f"The Dask scheduler at {address} has no workers. Start one with dask worker."
                ) from error
            yield
    finally:
        _client.reset(token)


def task_count() -> int:
    """How many tasks keep the cluster busy; 1 without a cluster."""
    client = _client.get()
    return 1 if client is None else _TASKS_PER_THREAD * max(1, sum(client.nthreads().values()))


def map_tasks(
    work: Callable[[Task], Result], tasks: Iterable[Task], *, threads: bool = False, cluster: bool = True
) -> Iterator[Result]:
    """``map``, in order, with few tasks in flight at once so that their results need little memory.

    Parameters
    ----------
    work : callable
        What is done to each task.
    tasks : iterable
        Its arguments.
    threads : bool, default False
        Without a cluster, use a thread for each core. After an error, those that are running are waited for.
    cluster : bool, default True
        Use the cluster of :func:`use_scheduler`, if there is one. ``work`` and the tasks must then be picklable.

    Yields
    ------
    object
        The result of each task.
    """
    if cluster and (client := _client.get()):
        yield from _in_order(partial(client.submit, work, pure=False), tasks, task_count())
    elif threads:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        pool = ThreadPoolExecutor(cores)
        try:
            yield from _in_order(lambda task: pool.submit(work, task), tasks, _TASKS_PER_THREAD * cores)
        finally:
            pool.shutdown(cancel_futures=True)
    else:
        yield from map(work, tasks)


def _in_order(submit: Callable[[Task], Any], tasks: Iterable[Task], most_in_flight: int) -> Iterator[Any]:
    running: deque[Any] = deque()
    for task in tasks:
        running.append(submit(task))
        if len(running) >= most_in_flight:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
