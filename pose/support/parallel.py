"""Ordered parallel work that reads only a little ahead.

Training on Python 3.12 imports this module but must not call it: its functions need 3.14.
"""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial

from pose.support.errors import InputError


def usable_cores() -> int:
    return os.process_cpu_count() or 1


def attempt_each[Item, Outcome](
    work: Callable[[Item], Outcome],
    items: Iterable[Item],
    executor: Executor | None = None,
    ahead: int = 8,
) -> Iterator[Outcome | InputError]:
    """Each item's outcome in order, or what was wrong with it. By default on local threads."""
    pool = executor or ThreadPoolExecutor(min(usable_cores() + 1, ahead), "files")
    try:
        # The base class's `map`, because Dask's own takes no `buffersize`.
        yield from Executor.map(pool, partial(_attempt, work), items, buffersize=ahead)
    finally:
        if not executor:
            pool.shutdown(wait=False, cancel_futures=True)


def _attempt[Item, Outcome](work: Callable[[Item], Outcome], item: Item) -> Outcome | InputError:
    try:
        return work(item)
    except InputError as error:
        return error.with_traceback(None)
