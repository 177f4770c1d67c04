"""Work that methods share: computed by whichever asks first, then read by all."""

import inspect
import os
import shutil
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

from filelock import FileLock

from cafabench.runtime import store
from cafabench.runtime.cache import cache_folder, digest
from cafabench.runtime.dependencies import inputs_digest, is_reusable
from cafabench.runtime.fingerprint import constants, value_digest
from cafabench.runtime.places import is_built_in
from cafabench.runtime.seeding import seeded

Result = TypeVar("Result")


class Keyed(Protocol):
    """What a step needs of its task."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    @property
    def key(self) -> str: ...

    @property
    def seed(self) -> int: ...

    @property
    def training(self) -> Any: ...


def results_folder(kind: str) -> Path:
    """Where computed results are kept. A run that must start afresh moves them with `BENCH_RESULTS`."""
    return Path(os.environ.get("BENCH_RESULTS") or cache_folder(), kind)


@contextmanager
def run_folder(runs: Path) -> Iterator[Path]:
    """A folder under `runs` for what lasts only one run. Those that killed runs left behind are removed."""
    folder = runs.absolute() / f"cafabench-{uuid.uuid4().hex}"
    runs.mkdir(parents=True, exist_ok=True)
    for other in runs.glob(f"cafabench-{'[0-9a-f]' * 32}/lock"):
        with suppress(OSError), FileLock(other, timeout=0):
            shutil.rmtree(other.parent)
    # The folder gets its name only once its lock is held, so no other run takes it for abandoned.
    draft = folder.with_name(f".partial-{uuid.uuid4().hex}")
    draft.mkdir()
    try:
        with FileLock(draft / "lock"):
            yield draft.rename(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def one_run() -> Iterator[None]:
    """Within this, calls in this process share users' steps, as the methods of one `bench run` do."""
    if "BENCH_RUN" in os.environ:
        yield
        return
    with run_folder(results_folder("runs")) as folder:
        os.environ["BENCH_RUN"] = str(folder)
        try:
            yield
        finally:
            del os.environ["BENCH_RUN"]


def shared_step(function: Callable[..., Result], task: Keyed, parameters: Mapping[str, object]) -> Result:
    """`function(task, **parameters)`, which does not depend on who asks first.

    Our own steps, and those with `@depends_on`, are kept in the cache. Any other is kept until the run ends.
    """
    call = inspect.signature(function).bind(task, **parameters)
    call.apply_defaults()
    arguments = dict(list(call.arguments.items())[1:])
    values = {name: value_digest(value) for name, value in arguments.items()}
    inputs = inputs_digest(function, arguments)
    # A method may have set a global that the step reads.
    code = value_digest(function), None if is_built_in(function) else constants(function)
    searcher = os.environ.get("BENCH_SEARCH_VERSION", "") if "search" in arguments else ""
    key = digest(task.key, task.seed, code, values, inputs, searcher)
    run = os.environ.get("BENCH_RUN")

    def compute() -> Result:
        with seeded(task.seed):
            # A user's method may have written into its task's matrices; a copy builds them anew.
            return function(replace(task, training=replace(task.training)) if run else task, **parameters)

    if is_reusable(function):
        path = results_folder("steps") / key
    elif run:
        path = Path(run, "steps", key)
    else:
        return compute()
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        if (entry := store.load(path)) is None:
            store.save(path, {"value": compute()})
            entry = store.load(path)  # so the first caller gets what later ones do
            if inputs_digest(function, arguments) != inputs:  # it may have read either version
                path.unlink()
    return entry["value"]
