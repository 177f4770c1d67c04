"""Threads for work that releases the GIL: parsing, compiled loops and search programs."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def cores(jobs: int | None = None) -> int:
    """How many threads to use: `jobs`, else this process's share (`BENCH_JOBS`), else all that it may use."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return jobs or int(os.environ.get("BENCH_JOBS") or 0) or allowed or 1


def thread_limits(threads: int) -> dict[str, str]:
    """The environment that holds a process, and its libraries, to this many threads."""
    names = "BENCH_JOBS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS"
    return dict.fromkeys(names, str(threads))


def in_order(function: Callable[[Item], Result], items: Iterable[Item], jobs: int | None = None) -> Iterator[Result]:
    """Like `map`, on threads, and never far ahead of the consumer, so a stream stays a stream."""
    threads = cores(jobs)
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[Result]] = deque()
        for item in items:
            running.append(pool.submit(function, item))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
