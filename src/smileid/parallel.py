"""Spreading independent pieces of work over this machine's cores."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import numba

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_map(
    work: Callable[[Item], Result], items: Iterable[Item], workers: int | None = None, ahead: int = 0
) -> Iterator[Result]:
    """Yield `work(item)` in order, running only a few items `ahead` so that memory stays bounded.

    `workers` defaults to the cores that this process may use, or to `NUMBA_NUM_THREADS`.
    """
    if workers is None:
        workers = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
    if workers == 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(workers) as pool:
        running: deque[Future[Result]] = deque()
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > (ahead or 4 * workers):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
