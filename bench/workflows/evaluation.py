"""From methods to their results. Scores are computed only if the cache lacks them for those very predictions."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from cafabench.datasets.readers.account import Account
from cafabench.leaderboard.assessment import Assessor, over_seeds
from cafabench.leaderboard.records import Assessment, Outcome, Provenance, Result
from cafabench.runner.dispatch import Resources
from cafabench.runner.methods import Method, on_split
from cafabench.runner.running import Attempt, run_methods
from cafabench.runtime.errors import InputError


def evaluate(
    methods: Sequence[Method],
    assessor: Assessor,
    seeds: Sequence[int],
    resources: Resources,
    on_predictions: Callable[[Attempt], None] | None = None,
) -> Outcome:
    """Run methods on the assessor's split, once for each seed, and give each one result.

    `on_predictions` is called for each method that ran or was reused, while its predictions can be read.
    """
    if not methods:
        raise InputError("Name some methods or files, or give --all.")
    methods = on_split(methods, assessor.split)
    outcome = Outcome(assessor.split, assessor.protocol)
    # Files come first, so that a bad one stops the run before it has taken long.
    results = {method.label: _of_files(method, assessor, resources) for method in methods if method.files}
    for attempt in run_methods([method for method in methods if method.predictor], assessor.split, seeds, resources):
        label = attempt.method.label
        if attempt.failure:
            (outcome.skipped if attempt.skipped else outcome.failed)[label] = attempt.failure.reason
            continue
        if on_predictions:
            on_predictions(attempt)
        try:
            results[label] = _of_attempt(attempt, assessor, seeds, resources)
        except InputError as error:  # the scorer refuses these predictions, which is no reason to lose the others
            outcome.failed[label] = str(error)
    outcome.results.extend(results[method.label] for method in methods if method.label in results)
    return outcome


def _of_files(method: Method, assessor: Assessor, resources: Resources) -> Result:
    files = method.files_by_fold(assessor.split)
    # A pipe can be read only once, so it has no checksum.
    on_disk = all(path.is_file() for fold in files for path in fold.paths)
    checksums = tuple(fold.checksum() for fold in files) if on_disk else ()
    assessment = assessor.assess(files.__getitem__, (resources.folder / "scores", checksums) if on_disk else None)
    return Result(method.label, assessment, replace(_provenance(method), sha256=checksums))


def _of_attempt(attempt: Attempt, assessor: Assessor, seeds: Sequence[int], resources: Resources) -> Result:
    def assess(seed: int) -> Assessment:
        folds = [attempt.stored[seed, fold] for fold in assessor.split.folds]
        cache = resources.folder / "scores", [stored.checksum for stored in folds]
        assessment = assessor.assess(lambda fold: folds[fold].scores(), cache)
        return assessment.after(sum((stored.account for stored in folds), Account()))

    units = attempt.stored.values()
    provenance = replace(
        _provenance(attempt.method),
        seeds=tuple(seeds),
        seconds=attempt.seconds,
        memory_mb=max(stored.memory_mb for stored in units),
        reused=any(stored.reused for stored in units),
    )
    return Result(attempt.method.label, over_seeds(list(map(assess, seeds))), provenance)


def _provenance(method: Method) -> Provenance:
    return Provenance(
        file=method.origin or None,
        named=method.alias is not None,
        name=method.label_on_any_split,
        summary=method.summary,
        parameters=method.parameters,
        trained_on=method.trained_on,
        trained_until=method.trained_until,
        notes=method.notes,
    )
