"""Predictions as they were read, arranged for the engine: by aspect, then by protein."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cafabench.datasets.readers.account import Account
from cafabench.datasets.readers.matrices import DenseScores
from cafabench.datasets.readers.predictions import Reading
from cafabench.metrics.benchmark import parts_of
from cafabench.metrics.rows import Predicted, cut_to_limit, group, group_dense
from cafabench.scoring.reference import Reference


@dataclass(frozen=True)
class Predictions:
    """One method's predictions, as an evaluator has read them."""

    parts: Sequence[Predicted]
    account: Account  # of the rows that were left out

    @classmethod
    def of(cls, reading: Reading, reference: Reference) -> Predictions:
        """Group a reading's scores, and cut them to the protocol's limit on terms. This uses the reading up."""
        scores, ontology, limit = reading.scores, reference.ontology, reference.protocol.max_terms
        layout = len(reference.proteins.names), *parts_of(ontology, reference.protocol)
        if isinstance(scores, DenseScores) and limit is None and not _repeats_a_protein(scores):
            return cls(group_dense(scores, *layout), reading.account)
        parts = group(scores if isinstance(scores, list) else list(scores), *layout)
        if limit is None:
            return cls(parts, reading.account)
        cut = sum(cut_to_limit(rows, min(limit, len(ontology)), len(ontology)) for rows in parts)
        return cls(parts, reading.account + Account(left_out={beyond_limit(limit): cut}))

    def __getitem__(self, part: int) -> Predicted:
        """The predictions for a benchmark's `part`."""
        return self.parts[part]


def beyond_limit(limit: int | None) -> str:
    """The reason that an account gives for the rows that a limit on terms cut."""
    return f"beyond the limit of {limit} terms for a protein and aspect"


def _repeats_a_protein(scores: DenseScores) -> bool:
    return bool(np.bincount(scores.proteins[scores.proteins >= 0]).max(initial=0) > 1)
