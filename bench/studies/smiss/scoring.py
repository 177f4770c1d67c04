"""Scoring as the SMISS paper does: all aspects as one, on targets of which nothing was known."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Floats, Ints
from cafabench.datasets.networks import incidence
from cafabench.datasets.split import SUBSETS, Split
from cafabench.datasets.task import Task
from cafabench.metrics.bootstrap import interval, resampled
from cafabench.metrics.curves import Curve
from cafabench.runtime.errors import InputError
from cafabench.scoring.evaluator import Evaluator

RESAMPLES = 2000


def _no_knowledge_rows(split: Split) -> Ints:
    """The first fold's targets that had no experimental annotation at t0. The paper's protocol scores no others."""
    truth = split.table("truth").filter(pc.field("subset") == SUBSETS.index("no-knowledge"))
    rows = np.intersect1d(truth["protein"].to_numpy(), split.target_rows(0))
    if not len(rows):
        raise InputError(f"{split.name} has no no-knowledge targets, and the SMISS paper scores no others.")
    return rows


def no_knowledge_task(split: Split, seed: int) -> Task:
    task = split.task(0, seed)
    return task.with_targets(np.intersect1d(task.target_rows, _no_knowledge_rows(split)))


class Verdict(NamedTuple):
    """How one method did. All but `macro_fmax` come from counts summed over proteins, as in the paper."""

    fmax: float
    macro_fmax: float  # from the means of proteins' own precision and recall, as in CAFA
    precision: Floats  # at each threshold
    recall: Floats
    best: int  # the threshold of Fmax
    deviations: Floats  # of Fmax from its mean, in each resample. All methods meet the same resamples.

    @property
    def interval(self) -> str:
        low, high = interval(self.fmax + self.deviations)
        return f"{low:.3f}-{high:.3f}"

    def interval_of_lead(self, other: "Verdict") -> str:
        low, high = interval(self.fmax - other.fmax + self.deviations - other.deviations)
        return f"{low:+.3f} to {high:+.3f}"


@dataclass(frozen=True)
class Judge:
    """Scores the no-knowledge targets against one truth."""

    evaluator: Evaluator

    @classmethod
    def of(cls, split: Split, truth: pa.Table) -> "Judge":
        rows = _no_knowledge_rows(split)
        shape = len(split.proteins), len(split.ontology)
        labels = incidence(truth["protein"].to_numpy(), truth["term"].to_numpy(), shape)[rows]
        ids = split.proteins["protein"].take(rows).to_pylist()
        evaluator = Evaluator(split.ontology, labels, rows=ids, columns=split.ontology.terms, protocol="smiss")
        return cls(evaluator)

    @property
    def size(self) -> int:
        return self.evaluator.benchmarks[0].size

    def __call__(self, task: Task, scores: csr_array) -> Verdict:
        ((benchmark, predicted, swept),) = self.evaluator.sweeps(self.evaluator.read(scores, rows=task.targets))
        curve = Curve.of(benchmark, swept.sums)
        samples = resampled(benchmark, predicted, ["fmax"], RESAMPLES)["fmax"]
        return Verdict(
            fmax=float(curve.micro_f.max()),
            macro_fmax=float(curve.f.max()),
            precision=np.where(curve.covered > 0, curve.micro_precision, np.nan),
            recall=curve.micro_recall,
            best=int(curve.micro_f.argmax()),
            deviations=samples - samples.mean(),
        )
