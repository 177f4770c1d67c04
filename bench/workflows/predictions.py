"""Methods' predictions on a split, whole and unscored."""

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Mask
from cafabench.datasets.catalog import load_split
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
    split = load_split(split)
    chosen = on_split(resolve_methods(methods), split)
    matrices = {method.label: read_files(method, split, jobs) for method in chosen if method.files}
    failed = {}
    to_run = [method for method in chosen if method.predictor]
    for attempt in run_methods(to_run, split, [seed], Resources(jobs, scheduler, timeout, resume=resume)):
        if not attempt.failure:
            matrices[attempt.method.label] = [
                _spread(attempt.stored[seed, fold].scores(), split.has_sequence[split.target_rows(fold)])
                for fold in split.folds
            ]
        elif not attempt.skipped:
            failed[attempt.method.label] = attempt.failure.reason
    if failed:
        raise MethodFailed(failed)
    return {method.label: matrices[method.label] for method in chosen if method.label in matrices}


def read_files(method: Method, split: Split, jobs: int | None) -> list[csr_array]:
    """The predictions of a method that is a file, for each fold."""
    matrices = []
    for fold, files in enumerate(method.files_by_fold(split)):
        reading = Reference.of(split=split, fold=fold).read(files, jobs=jobs)
        shape = len(split.target_rows(fold)), len(split.ontology)
        matrices.append(without_repeats(from_blocks(reading.scores, shape)))
    return matrices


def _spread(scores: Scores, asked: Mask) -> csr_array:
    """A row for every scored target, given the rows of those that the method was `asked` about."""
    matrix = without_repeats(scores)
    starts = matrix.indptr[np.concatenate([[0], np.cumsum(asked)])]
    return csr_array((matrix.data, matrix.indices, starts), (len(asked), matrix.shape[1]))
