"""Methods' predictions on a split, whole and unscored."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Mask
from cafabench.datasets.catalog import load_split
from cafabench.datasets.readers.account import Account
from cafabench.datasets.split import Split
from cafabench.predictors.output import Scores, from_blocks, without_repeats
from cafabench.runner.dispatch import Resources
from cafabench.runner.methods import Method, on_split
from cafabench.runner.running import run_methods
from cafabench.runner.specs import Specs, resolve_methods
from cafabench.runtime.errors import MethodFailed
from cafabench.scoring.reference import Reference, SplitSource


def predictions(
    *methods: Specs,
    split: SplitSource = "human",
    seed: int = 0,
    resume: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    timeout: float | None = None,
) -> dict[str, list[csr_array]]:
    """Run methods, or read prediction files, and return their scores as they gave them: not propagated.

    Args:
        methods: Names, decorated functions, plug-ins, commands or prediction files, as `run` takes them.
        split: A split, its name or its folder.
        seed: Seeds the methods.
        resume: Reuse what an earlier run of your own code has finished.
        jobs: Cores to use; by default all.
        scheduler: The address of a Dask cluster to run on.
        timeout: Seconds after which a method is stopped on a fold.

    Returns:
        For each method's label, a sparse matrix for each fold. Its rows are `split.target_rows(fold)`, and its columns
        are `split.ontology.terms`.

    Raises:
        MethodFailed: If any method failed.

    Examples:
        >>> (scores,) = predictions("prior[top=5]")["prior[top=5]"]
        >>> scores[[0]].nnz
        5
    """
    resources = Resources(jobs, scheduler, timeout, resume=resume)
    gathered = gather(resolve_methods(methods), load_split(split), seed, resources)
    return {label: predicted.folds for label, predicted in gathered.items()}


class Gathered(NamedTuple):
    """One method's predictions."""

    folds: list[csr_array]
    account: Account  # of the rows that were left out


def gather(methods: Sequence[Method], split: Split, seed: int, resources: Resources) -> dict[str, Gathered]:
    """By their labels on the split, and in their order."""
    chosen = on_split(methods, split)
    gathered = {method.label: _of_files(method, split, resources.jobs) for method in chosen if method.files}
    failed = {}
    for attempt in run_methods([method for method in chosen if method.predictor], split, [seed], resources):
        if not attempt.failure:
            units = {fold: attempt.stored[seed, fold] for fold in split.folds}
            gathered[attempt.method.label] = Gathered(
                [_spread(unit.scores(), split.has_sequence[split.target_rows(fold)]) for fold, unit in units.items()],
                sum((unit.account for unit in units.values()), Account()),
            )
        elif not attempt.skipped:
            failed[attempt.method.label] = attempt.failure.reason
    if failed:
        raise MethodFailed(failed)
    return {method.label: gathered[method.label] for method in chosen if method.label in gathered}


def _of_files(method: Method, split: Split, jobs: int | None) -> Gathered:
    matrices, account = [], Account()
    for fold, files in enumerate(method.files_by_fold(split)):
        reading = Reference.of(split=split, fold=fold).read(files, jobs=jobs)
        shape = len(split.target_rows(fold)), len(split.ontology)
        matrices.append(without_repeats(from_blocks(reading.scores, shape)))
        account += reading.account
    return Gathered(matrices, account)


def _spread(scores: Scores, asked: Mask) -> csr_array:
    """A row for every scored target, given the rows of those that the method was `asked` about."""
    matrix = without_repeats(scores)
    starts = matrix.indptr[np.concatenate([[0], np.cumsum(asked)])]
    return csr_array((matrix.data, matrix.indices, starts), (len(asked), matrix.shape[1]))
