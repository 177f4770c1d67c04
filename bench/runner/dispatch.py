"""Giving units of work to local cores or to a Dask cluster."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import CancelledError, Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from cafabench.datasets.split import Split
from cafabench.runner.methods import Method
from cafabench.runner.processes import execute, stop
from cafabench.runner.units import Failure, Unit
from cafabench.runtime.cache import cache_folder
from cafabench.runtime.errors import InputError, Unavailable
from cafabench.runtime.progress import progress
from cafabench.runtime.threads import cores


@dataclass(frozen=True)
class Resources:
    """Where methods run, for how long, and what they may reuse."""

    jobs: int | None = None
    scheduler: str | None = None
    timeout: float | None = None
    results: Path | None = None  # where predictions and shared steps are kept, if not in the cache
    resume: bool = False  # reuse the finished units of users' code, too

    @property
    def folder(self) -> Path:
        return (self.results or cache_folder()).absolute()


def run_units(
    todo: Sequence[tuple[Method, Unit]], split: Split, resources: Resources
) -> Iterator[tuple[Method, Unit, Failure | None]]:
    """Do the searches that the units need, then the units, and yield each as it ends."""
    if not todo:
        return
    with ExitStack() as stack:
        cluster = stack.enter_context(_cluster(resources.scheduler))
        lacking = _search([method for method, _ in todo], split, cluster, resources.jobs)
        yield from ((method, unit, lacking[method.search]) for method, unit in todo if method.search in lacking)
        todo = [(method, unit) for method, unit in todo if method.search not in lacking]

        at_once = max(1, min(cores(resources.jobs), len(todo)))
        threads = 1 if cluster else cores(resources.jobs) // at_once
        pool = cluster or stack.enter_context(ThreadPoolExecutor(at_once))
        # The built-in methods are listed from the lightest, and the heaviest should start first.
        todo.reverse()
        futures = {pool.submit(execute, unit, threads, resources.timeout): (method, unit) for method, unit in todo}
        stack.callback(_abandon, {future: unit for future, (_, unit) in futures.items()})
        advance = stack.enter_context(progress("Running", len(futures)))
        for future in as_completed(futures):
            error = future.exception()
            yield *futures[future], Failure(f"its worker was lost: {error!r}") if error else future.result()
            advance(1)


def _abandon(units: Mapping[Future[Failure | None], Unit]) -> None:
    """Start no further unit, and end those that are running."""
    for future in units:
        future.cancel()
    for unit in units.values():
        stop(unit)


@contextmanager
def _cluster(address: str | None) -> Iterator[Executor | None]:
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask. Install cafabench with its `cluster` extra.") from None
    try:
        client = Client(address, timeout=15, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    with ExitStack() as stack:
        # Dask's client logs tracebacks of its own when the scheduler goes, and we say so in one line.
        logger = logging.getLogger("distributed.client")
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
        stack.enter_context(client)
        try:
            yield client.get_executor(pure=False)
        except Exception as error:
            if client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise InputError(
                f"The Dask scheduler at {address} was lost. Finished units are kept: run again with --resume."
            ) from error


def _search(
    methods: Sequence[Method], split: Split, cluster: Executor | None, jobs: int | None
) -> dict[str | None, Failure]:
    """Do the searches whose hits the split does not bring, and say of each that fails why."""
    programs = dict.fromkeys(method.search for method in methods)
    lacking: dict[str | None, Failure] = {}
    if unfrozen := [program for program in programs if program and program not in split.manifest["searches"]]:
        task = split.task()
        targets = split.target_rows()
        for program in unfrozen:
            try:
                task.search(program, targets[split.has_sequence[targets]], cluster, jobs)
            except InputError as error:
                lacking[program] = Failure(str(error), isinstance(error, Unavailable))
    return lacking
