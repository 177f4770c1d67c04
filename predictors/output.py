"""What a method returns, checked and made a targets-by-terms matrix."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.readers.predictions import as_matrix, read_predictions
from cafabench.datasets.task import Task
from cafabench.datasets.vocabulary import Vocabulary
from cafabench.runtime.errors import InputError


def as_scores(task: Task, returned: Any) -> csr_array:
    """A pair that was given twice stays twice, for the scorer to keep the higher."""
    shape = len(task.target_rows), len(task.terms)
    matrix = as_matrix(returned, task.targets, task.terms)
    if matrix is None and not hasattr(returned, "columns"):
        raise InputError(
            f"The method returned {type(returned).__name__}, not a DataFrame or a targets-by-terms matrix."
        )
    if matrix and not hasattr(returned, "columns"):
        blocks = list(matrix.blocks("the method's result"))
    else:
        ids = Vocabulary.of(task.targets), task.ontology.vocabulary()
        blocks = read_predictions(matrix or returned, task.ontology, *ids, "the method's result")
    if not blocks:
        return csr_array(shape)
    row, term, score = (
        np.concatenate(column) if len(blocks) > 1 else column[0] for column in zip(*blocks, strict=True)
    )
    order = slice(None) if (row[1:] >= row[:-1]).all() else np.argsort(row, kind="stable")
    start = np.searchsorted(row[order], np.arange(shape[0] + 1, dtype=row.dtype)).astype(
        np.int32 if len(row) < 2**31 else np.int64
    )
    return csr_array((score[order].astype(float, copy=False), term[order].astype(np.int32, copy=False), start), shape)
