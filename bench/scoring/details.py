"""The tables behind the scores: at each threshold, for each protein and for each term."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from cafabench.datasets.arrays import Floats
from cafabench.datasets.ontology import Ontology
from cafabench.metrics.areas import areas
from cafabench.metrics.benchmark import Benchmark
from cafabench.metrics.curves import PLAIN, WEIGHTED, Curve, best
from cafabench.metrics.measures import Observed
from cafabench.metrics.protocols import Thresholds
from cafabench.metrics.sweep import sweep

Columns = Mapping[str, object]


def by_threshold(observed: Observed) -> Columns:
    return {"threshold": observed.swept.thresholds, **_columns(observed.benchmark, observed.plain, observed.weighted)}


def by_protein(observed: Observed, names: pa.Array) -> Columns:
    """At the threshold of Fmax. `names` are the ids of the evaluator's proteins."""
    benchmark, swept = observed.benchmark, observed.swept
    _, _, f = observed.plain.averaged(benchmark.protocol.average)
    threshold = Thresholds(swept.thresholds, swept.cutoffs).take([best(f)])
    sums = sweep(benchmark, observed.predicted, threshold, per_protein=True, jobs=observed.jobs).sums[:, 0]
    truth_sizes = benchmark.truth_sizes[benchmark.members]
    columns = _columns(benchmark, *(Curve(sums[:, kind], 1, truth_sizes[:, kind]) for kind in (PLAIN, WEIGHTED)))
    columns["precision"] = np.where(columns.pop("coverage") > 0, columns["precision"], np.nan)
    return {"protein": names.take(benchmark.members).to_pylist(), "threshold": threshold.reported[0], **columns}


def by_term(observed: Observed, ontology: Ontology) -> Columns:
    """For the terms that are true of some protein."""
    counted = areas(observed.benchmark, observed.predicted, observed.swept.true_scores, least=1, jobs=observed.jobs)
    terms = np.flatnonzero(counted.positives)
    return {
        **ontology.table.select(["term", "name"]).take(terms).to_pydict(),
        "positives": counted.positives[terms],
        "negatives": counted.negatives[terms],
        "auc": counted.term_auc[terms],
    }


def _columns(benchmark: Benchmark, plain: Curve, weighted: Curve) -> dict[str, Floats]:
    average = benchmark.protocol.average
    columns = dict(zip(("precision", "recall", "f"), plain.averaged(average), strict=True))
    columns["coverage"] = plain.covered / plain.size
    if benchmark.weighted:
        columns |= dict(zip(("wprecision", "wrecall", "wf"), weighted.averaged(average), strict=True))
        columns |= {"ru": weighted.uncertainty, "mi": weighted.misinformation, "s": weighted.s}
    return columns
