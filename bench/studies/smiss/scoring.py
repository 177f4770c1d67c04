"""Scoring as the SMISS paper does: all aspects as one, on targets of which nothing was known."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats
from cafabench.datasets.manifest import SUBSETS
from cafabench.datasets.split import Split
from cafabench.datasets.task import Task
from cafabench.metrics.bootstrap import Resampling, estimates
from cafabench.metrics.curves import best
from cafabench.metrics.inference import Estimate
from cafabench.runtime.errors import InputError
from cafabench.scoring.evaluator import Evaluator
from cafabench.scoring.reference import Reference

FOLD = 0
RESAMPLES = 2000


def no_knowledge_task(split: Split, seed: int) -> Task:
    """The task with only those targets that the paper's protocol scores."""
    task = split.task(FOLD, seed)
    truth = split.table("truth").filter(pc.field("subset") == SUBSETS.index("no-knowledge"))
    rows = np.intersect1d(task.target_rows, truth["protein"].to_numpy())
    if not len(rows):
        raise InputError(f"{split.name} has no no-knowledge targets, and the SMISS paper scores no others.")
    return task.with_targets(rows)


class Verdict(NamedTuple):
    """How one method did. All but `macro_fmax` come from counts summed over proteins, as in the paper."""

    estimate: Estimate  # of Fmax. All methods meet the same resamples.
    macro_fmax: float  # from the means of proteins' own precision and recall, as in CAFA
    precision: Floats  # at each threshold; NaN where nothing is predicted
    recall: Floats
    best: int  # the threshold of Fmax

    @property
    def fmax(self) -> float:
        return float(self.estimate.value)


@dataclass(frozen=True)
class Judge:
    """Scores the no-knowledge targets against one truth."""

    evaluator: Evaluator
    resampling: Resampling

    @classmethod
    def of(cls, split: Split, truth: pa.Table) -> "Judge":
        """`truth` stands in for the split's own. Its targets, subsets and known terms stay."""
        targets = split.target_rows(FOLD)
        truth = truth.filter(np.isin(truth["protein"].to_numpy(), targets))
        pairs = np.searchsorted(targets, truth["protein"].to_numpy()), truth["term"].to_numpy()
        reference = replace(Reference.of(split=split, fold=FOLD, protocol="smiss"), truth=pairs)
        return cls(Evaluator(reference), Resampling.of_split(split, RESAMPLES).for_proteins(targets))

    @property
    def size(self) -> int:
        return self.evaluator.benchmarks[0].size

    def __call__(self, task: Task, scores: csr_array) -> Verdict:
        (observed,) = self.evaluator.measures(self.evaluator.read(scores, rows=task.targets))
        curve = observed.plain
        return Verdict(
            estimate=estimates(observed, ["fmax"], self.resampling)["fmax"],
            macro_fmax=float(observed.fmax(curve, "macro")),
            precision=np.where(curve.covered > 0, curve.micro_precision, np.nan),
            recall=curve.micro_recall,
            best=best(curve.micro_f),
        )
