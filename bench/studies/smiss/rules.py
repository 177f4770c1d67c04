"""The paper's Table 1: how well association rules infer terms, by their support and confidence."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.task import Task
from cafabench.predictors.smiss.methods import LONGEST_RULE
from cafabench.predictors.smiss.rules import Rules, confident_rules, left_sides
from cafabench.report.figures import figure, style
from cafabench.runtime.threads import in_order
from cafabench.studies.report import Record, Table

SUPPORTS = (0.02, 0.05, 0.1, 0.2, 0.5)
CONFIDENCES = (60, 70, 80, 90)
FOLDS = 5


class Quality(NamedTuple):
    rules: float
    precision: float
    recall: float

    @classmethod
    def of(cls, rules: Rules, transactions: csr_array) -> "Quality":
        """Infer each term of a protein from its other terms."""
        inferred = rules.infer(transactions)
        right = inferred.multiply(transactions).nnz
        return cls(len(rules.right), right / max(inferred.nnz, 1), right / max(transactions.nnz, 1))


def cross_validated(transactions: csr_array, support: float, confidences: Sequence[float], seed: int) -> list[Quality]:
    """For each confidence, the mean quality of rules mined on four fifths of the proteins and tried on the rest."""
    fold_of = np.random.RandomState(seed).permutation(transactions.shape[0]) % FOLDS

    def in_fold(fold: int) -> list[Quality]:
        sides = list(left_sides(transactions[fold_of != fold], support, LONGEST_RULE))
        mined = (confident_rules(sides, confidence, transactions.shape[1]) for confidence in confidences)
        return [Quality.of(rules, transactions[fold_of == fold]) for rules in mined]

    return [Quality(*means) for means in np.mean(list(in_order(in_fold, range(FOLDS))), axis=0).tolist()]


def table1(task: Task, folder: Path) -> Table:
    transactions = task.labels[task.training_rows]
    mined_on = transactions.shape[0] * (FOLDS - 1) / FOLDS
    # Where one protein is support enough, every set of its terms is a rule, and the work explodes.
    supports = [support for support in SUPPORTS if support / 100 * mined_on > 1] or [SUPPORTS[-1]]
    by_support = [cross_validated(transactions, support, CONFIDENCES, task.seed) for support in supports]
    by_confidence = dict(zip(CONFIDENCES, zip(*by_support, strict=True), strict=True))

    title = "Rules, from the highest support (left) to the lowest"
    with figure(folder / "table1", [title], "Recall", "Precision", height=3) as (panel,):
        for series, (confidence, qualities) in enumerate(by_confidence.items()):
            recall = [quality.recall for quality in qualities if quality.rules]
            precision = [quality.precision for quality in qualities if quality.rules]
            panel.plot(recall, precision, label=f"{confidence}% confidence", **style(series))

    records: list[Record] = [
        {
            "support %": f"{support:g}",
            "confidence %": confidence,
            "rules": round(quality.rules),
            "precision": quality.precision,
            "recall": quality.recall,
            "product": quality.precision * quality.recall,
        }
        for confidence, qualities in by_confidence.items()
        for support, quality in zip(supports, qualities, strict=True)
    ]
    caption = "Five-fold, on the training proteins. Each term of a held-out protein is inferred from its other terms."
    return Table("table1", "Table 1: association rules", caption, records, has_figure=True)
