"""Giving units of work to local cores or to a Dask cluster."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from cafabench.datasets.split import Split
from cafabench.runner.methods import Method
from cafabench.runner.units import Failure, Unit, execute, stop
from cafabench.runtime.cache import cache_folder
from cafabench.runtime.errors import InputError, Unavailable
from cafabench.runtime.progress import progress
from cafabench.runtime.threads import cores


@dataclass(frozen=True)
class Resources:
    jobs: int | None = None
    scheduler: str | None = None
    timeout: float | None = None
    results: Path | None = None  # where predictions and shared steps are kept, if not in the cache

    @property
    def folder(self) -> Path:
        return self.results or cache_folder()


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
    with client:
        yield client.get_executor(pure=False)


def run_units(
    todo: Sequence[tuple[Method, Unit]], split: Split, resources: Resources
) -> Iterator[tuple[Method, Unit, Failure | None]]:
    """Do the searches that the units need, then the units, and yield each as it ends."""
    if not todo:
        return
    with ExitStack() as stack:
        cluster = stack.enter_context(_cluster(resources.scheduler))
        lacking = _search(todo, split, cluster, resources.jobs)
        yield from ((one, unit, lacking[one.search]) for one, unit in todo if one.search in lacking)
        todo = [(one, unit) for one, unit in todo if one.search not in lacking]
        at_once = max(1, min(cores(resources.jobs), len(todo)))
        threads = 1 if cluster else cores(resources.jobs) // at_once
        pool = cluster or stack.enter_context(ThreadPoolExecutor(at_once))
        # The built-in methods are listed from the lightest, and the heaviest should start first.
        futures = {pool.submit(execute, unit, threads, resources.timeout): (one, unit) for one, unit in reversed(todo)}
        stack.callback(stop, [unit for _, unit in todo])
        stack.callback(lambda: [future.cancel() for future in futures])
        advance = stack.enter_context(progress("Running", len(futures)))
        for future in as_completed(futures):
            error = future.exception()
            yield *futures[future], Failure(f"its worker was lost: {error!r}") if error else future.result()
            advance(1)


def _search(
    todo: Sequence[tuple[Method, Unit]], split: Split, cluster: Executor | None, jobs: int | None
) -> dict[str | None, Failure]:
    lacking: dict[str | None, Failure] = {}
    if programs := [program for program in dict.fromkeys(one.search for one, _ in todo) if program]:
        task = split.task()
        for program in programs:
            try:
                task.search(program, split.target_rows(), cluster, jobs)
            except InputError as error:
                lacking[program] = Failure(str(error), isinstance(error, Unavailable))
    return lacking
