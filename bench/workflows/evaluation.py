"""From methods to their results. Predictions and scores are each computed only if the cache lacks them."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import cache
from typing import Any

from cafabench.datasets.split import Split
from cafabench.leaderboard.assessor import Assessor
from cafabench.leaderboard.results import Outcome, Result
from cafabench.metrics.protocols import Protocol
from cafabench.runner.dispatch import Resources, run_units
from cafabench.runner.methods import Method
from cafabench.runner.units import Failure, Unit
from cafabench.runtime import fingerprint, store
from cafabench.runtime.cache import digest, file_digest
from cafabench.runtime.errors import InputError, log


def evaluate_methods(
    methods: Sequence[Method],
    split: Split,
    protocol: Protocol,
    seed: int,
    resources: Resources,
    resamples: int,
    metrics: Sequence[str] = (),
) -> Outcome:
    """With `resamples`, each result has all that a leaderboard shows, unless only some `metrics` are asked for."""
    if not methods:
        raise InputError("Name some methods or files, or give --all.")
    outcome, task = Outcome(split, protocol, seed, resamples), cache(split.task)
    for one in methods:
        if one.optional and one.predictor and one.predictor.needs and not one.predictor.needs.met(task()):
            outcome.skipped[one.label] = f"it needs {one.predictor.needs.what}."
    methods = [one for one in methods if one.label not in outcome.skipped]
    stratified = bool(resamples and not metrics)
    metrics = metrics or list(dict.fromkeys([protocol.headline, "fmax", "wfmax", "smin"]))
    assessor = Assessor(split, protocol, seed, resamples, metrics, stratified, resources.jobs)

    def assessed(one: Method, inputs: list[str], cost: dict[str, Any], predictions: Any) -> Result:
        key = digest(
            inputs, split.checksum, asdict(protocol), seed, resamples, metrics, stratified, fingerprint.environment()
        )
        return Result(
            one, cost=cost, **store.remembered(resources.folder / "scores" / key, lambda: assessor.assess(predictions))
        )

    # Files come first, so that a bad one stops the run before it has taken long.
    results = {}
    for one in (one for one in methods if one.file):
        if len(split.folds) > 1 and "{fold}" not in str(one.file):
            raise InputError(
                f"{split.name} has {len(split.folds)} folds. Name one file for each, as in theirs-{{fold}}.tsv."
            )
        checksums = [file_digest(one.file_for(fold)) for fold in split.folds]
        results[one.label] = assessed(one, checksums, {"sha256": checksums}, one.file_for)

    units = {
        one.label: [Unit.of(one, split, fold, seed, resources.folder) for fold in split.folds]
        for one in methods
        if one.predictor
    }
    done = {unit.entry: about for folds in units.values() for unit in folds if (about := unit.provenance())}

    def finish(one: Method) -> None:
        if all(unit.entry in done for unit in units[one.label]):
            about = [done[unit.entry] for unit in units[one.label]]
            cost = {
                "seconds": round(sum(a["seconds"] for a in about), 2),
                "memory_mb": max(a["memory_mb"] for a in about),
            }
            results[one.label] = assessed(
                one, [a["id"] for a in about], cost, lambda fold: _scores(units[one.label][fold])
            )

    todo = [(one, unit) for one in methods for unit in units.get(one.label, []) if unit.entry not in done]
    for one, unit, failure in run_units(todo, split, resources):
        if not failure and (about := unit.provenance(just_run=True)):
            done[unit.entry] = about
            finish(one)
            if one.label in results:
                log.info("Ran %s in %.1f s.", one.label, results[one.label].cost["seconds"])
        else:
            failure = failure or Failure(
                "its predictions did not arrive; BENCH_CACHE must be on a disk that workers share"
            )
            (outcome.skipped if failure.unavailable and one.optional else outcome.failed)[one.label] = failure.reason
    for one in methods:
        if one.label not in results:
            finish(one)
    outcome.results.extend(results[one.label] for one in methods if one.label in results)
    return outcome


def _scores(unit: Unit) -> Any:
    if not (entry := store.load(unit.entry)):
        raise InputError(f"The stored predictions of {unit.name} vanished during the run. Run again.")
    return entry["scores"]
