"""From methods to stored predictions: which units a run has, which it may reuse, and running the rest."""

import itertools
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from cafabench.datasets.split import Split
from cafabench.runner.dispatch import Resources, run_units
from cafabench.runner.methods import Method
from cafabench.runner.sending import pack
from cafabench.runner.units import Failure, Stored, Unit
from cafabench.runtime.cache import cache_folder, digest
from cafabench.runtime.errors import log, mention_traceback
from cafabench.runtime.steps import run_folder


@dataclass
class Attempt:
    """How one method fared. Unless it failed, `stored` has its predictions for each seed and fold."""

    method: Method
    stored: dict[tuple[int, int], Stored] = field(default_factory=dict)
    failure: Failure | None = None

    @property
    def skipped(self) -> bool:
        """It came with `--all`, and cannot run here."""
        return self.failure is not None and self.failure.unavailable and self.method.optional

    @property
    def seconds(self) -> float:
        return round(sum(stored.seconds for stored in self.stored.values()), 2)


def run_methods(
    methods: Sequence[Method], split: Split, seeds: Sequence[int], resources: Resources
) -> Iterator[Attempt]:
    """Yield each method as it ends. Read its predictions at once: some last only as long as this iterator."""
    forget(methods, split, seeds, resources)
    task = cache(split.task)
    attempts: dict[str, Attempt] = {}
    todo: list[tuple[Method, Unit]] = []
    with run_folder(resources.folder / "runs") as folder:
        for method in methods:
            assert method.predictor
            attempt = attempts[method.label] = Attempt(method)
            if method.optional and (need := method.predictor.needs) and not need.met(task()):
                attempt.failure = Failure(f"it needs {need.what}.", unavailable=True)
                continue
            for unit in _units(method, split, seeds, resources, folder):
                if (method.reusable or resources.resume) and (stored := Stored.at(unit.kept, reused=True)):
                    attempt.stored[unit.seed, unit.fold] = stored
                else:
                    todo.append((method, unit))
        task.cache_clear()

        busy = {method.label for method, _ in todo}
        yield from (attempt for label, attempt in attempts.items() if label not in busy)
        for method, unit, failure in run_units(todo, split, resources):
            attempt = attempts[method.label]
            if not failure and (stored := Stored.at(unit.entry)):
                attempt.stored[unit.seed, unit.fold] = stored
                if len(attempt.stored) == len(seeds) * len(split.folds):
                    log.info("Ran %s in %.1f s.", method.label, attempt.seconds)
                    yield attempt
            elif not attempt.failure:
                attempt.failure = failure or _NOT_SHARED
                mention_traceback(method.label, attempt.failure.traceback)
                yield attempt


def forget(methods: Sequence[Method], split: Split, seeds: Sequence[int], resources: Resources) -> None:
    """Drop what earlier runs of users' code left, so that resuming this run cannot pick up an older one's results."""
    for method in methods:
        if method.predictor and not (method.reusable or resources.resume):
            for path in _kept(method, split, seeds, resources).values():
                path.unlink(missing_ok=True)


_NOT_SHARED = Failure("its predictions did not arrive; BENCH_CACHE must be on a disk that workers share")


def _kept(method: Method, split: Split, seeds: Sequence[int], resources: Resources) -> dict[tuple[int, int], Path]:
    """Where the predictions for each seed and fold are kept between runs."""
    key = method.key(split)
    return {
        (seed, fold): resources.folder / "predictions" / digest(key, seed, fold)
        for seed, fold in itertools.product(seeds, split.folds)
    }


def _units(method: Method, split: Split, seeds: Sequence[int], resources: Resources, run: Path) -> list[Unit]:
    assert method.predictor
    code = method.plugin or pack(method.predictor)
    inputs = method.inputs()
    environment = {
        "BENCH_CACHE": str(cache_folder().absolute()),
        "BENCH_RESULTS": str(resources.folder),
        "BENCH_SEARCH_VERSION": method.search_version(split),
        "PYTHONHASHSEED": "0",  # so that sets keep their order from run to run
    }
    if not method.built_in:
        environment["BENCH_RUN"] = str(run)
    return [
        Unit(
            name=method.predictor.name,
            code=code,
            parameters=method.chosen,
            inputs=inputs,
            split=split.folder,
            fold=fold,
            seed=seed,
            entry=run / digest(method.label, seed, fold),
            kept=kept,
            environment=environment,
            directory=Path.cwd(),
            import_path=tuple(sys.path),
        )
        for (seed, fold), kept in _kept(method, split, seeds, resources).items()
    ]
