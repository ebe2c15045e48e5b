"""Ordered parallel work that reads only a little ahead."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from pose.errors import InputError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_ahead(
    executor: Executor, work: Callable[[Item], Outcome], items: Iterable[Item], ahead: int
) -> Iterator[Outcome]:
    """Like `Executor.map`, but with at most `ahead` items in hand, so that memory stays flat."""
    pending: deque[Future[Outcome]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(work, item))
            del item
            if len(pending) >= ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def attempt_each(
    work: Callable[[Item], Outcome],
    items: Iterable[Item],
    executor: Executor | None = None,
    ahead: int = 8,
) -> Iterator[Outcome | InputError]:
    """Each item's outcome in order, or what was wrong with it. By default on local threads."""
    pool = executor or ThreadPoolExecutor(min(usable_cores() + 1, ahead), "files")
    try:
        yield from map_ahead(pool, partial(_attempt, work), items, ahead)
    finally:
        if not executor:
            pool.shutdown(wait=False, cancel_futures=True)


def _attempt(work: Callable[[Item], Outcome], item: Item) -> Outcome | InputError:
    try:
        return work(item)
    except InputError as error:
        return error.with_traceback(None)
