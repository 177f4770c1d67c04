"""The scorer as an object: built once, then called on any number of predictions."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from cafabench.datasets.arrays import Triples
from cafabench.metrics.areas import areas
from cafabench.metrics.benchmark import Benchmark, benchmarks, by_part
from cafabench.metrics.curves import Curve, best
from cafabench.metrics.measures import Observed
from cafabench.metrics.protocols import Thresholds
from cafabench.metrics.rows import Rows
from cafabench.metrics.summary import summary
from cafabench.metrics.sweep import Sweep, sweep
from cafabench.metrics.table import ScoreRow
from cafabench.runtime.errors import InputError
from cafabench.scoring.reference import Ids, Reference

if TYPE_CHECKING:
    import pandas as pd


class Evaluator:
    """Scores predictions against one truth.

    Give an `ontology` (OBO) and a `truth`, or a `split` and its `fold`. Term weights come from `ia`, or are computed
    from the annotations in `train`. `known` terms, and terms outside the list `terms`, are not scored. Each may be a
    path or a table. The truth and predictions may also be sparse or dense matrices, whose `rows` are protein ids and
    whose `columns` are term ids. `protocol` names the rules; `step`, `average` and its other fields change them.
    """

    def __init__(self, ontology: Any = None, truth: Any = None, *, jobs: int | None = None, **options: Any) -> None:
        reference = ontology if isinstance(ontology, Reference) else Reference.of(ontology, truth, **options)
        self.reference, self.protocol, self.jobs = reference, reference.protocol, jobs
        self.benchmarks = benchmarks(
            reference.ontology,
            self.protocol,
            len(reference.proteins.names),
            reference.truth,
            reference.known,
            reference.weights,
            reference.terms,
            reference.subsets,
        )
        if not self.benchmarks:
            raise InputError("No protein has a true term left to score. Check the truth, known terms and term list.")

    def __call__(self, predictions: Any, rows: Ids = None, columns: Ids = None, auc: bool = True) -> pd.DataFrame:
        """One row of scores for each aspect and subset. `auc=False` skips AUC and AUPR, and half the time."""
        return _frame(self.scores(self.read(predictions, rows, columns), auc))

    def read(self, predictions: Any, rows: Ids = None, columns: Ids = None) -> Predictions:
        """Read predictions once, to pass to several of this evaluator's methods."""
        if isinstance(predictions, Predictions):
            return predictions
        return self.grouped(self.reference.predictions(predictions, rows, columns, self.jobs))

    def grouped(self, blocks: list[Triples]) -> Predictions:
        return Predictions(by_part(blocks, len(self.reference.proteins.names), self.reference.ontology, self.protocol))

    def sweeps(self, predictions: Any) -> Iterator[tuple[Benchmark, Rows, Sweep]]:
        parts = self.read(predictions)
        for benchmark in self.benchmarks:
            yield benchmark, parts[benchmark.part], sweep(benchmark, parts[benchmark.part], jobs=self.jobs)

    def measures(self, predictions: Any) -> Iterator[Observed]:
        parts = self.read(predictions)
        return (Observed.of(benchmark, parts[benchmark.part], self.jobs) for benchmark in self.benchmarks)

    def scores(self, predictions: Any, auc: bool = True) -> list[ScoreRow]:
        """What calling the evaluator gives, as plain values."""
        return [summary(*swept, auc, self.jobs, self.reference.split) for swept in self.sweeps(predictions)]

    def curves(self, predictions: Any) -> pd.DataFrame:
        """The measures at every threshold."""
        return _stacked(
            (benchmark, {"threshold": swept.thresholds, **_measures(benchmark, swept.sums)})
            for benchmark, _, swept in self.sweeps(predictions)
        )

    def per_protein(self, predictions: Any) -> pd.DataFrame:
        """Each protein's measures at the threshold of its aspect's Fmax. Without a prediction, precision is NaN."""

        def table(benchmark: Benchmark, predicted: Rows, swept: Sweep) -> dict[str, Any]:
            at = best(Curve.of(benchmark, swept.sums).averaged(self.protocol.average)[2])
            one = Thresholds(swept.thresholds, swept.cutoffs).take([at])
            sums = sweep(benchmark, predicted, one, per_protein=True, jobs=self.jobs).sums[:, 0]
            measures = _measures(benchmark, sums, alone=True)
            measures["precision"] = np.where(measures.pop("coverage") > 0, measures["precision"], np.nan)
            names = self.reference.proteins.names.take(benchmark.members).to_pylist()
            return {"protein": names, "threshold": swept.thresholds[at], **measures}

        return _stacked((swept[0], table(*swept)) for swept in self.sweeps(predictions))

    def per_term(self, predictions: Any) -> pd.DataFrame:
        """The AUC of each term that is true of some protein. Only terms with 10 positives enter the mean AUC."""

        def table(benchmark: Benchmark, predicted: Rows, swept: Sweep) -> dict[str, Any]:
            found = areas(benchmark, predicted, swept.true_scores, least=1, jobs=self.jobs)
            terms = np.flatnonzero(found.positives)
            named = self.reference.ontology.table.select(["term", "name"]).take(terms).to_pydict()
            return {
                **named,
                "positives": found.positives[terms].astype(int),
                "negatives": found.negatives[terms].astype(int),
                "auc": found.term_auc[terms],
            }

        return _stacked((swept[0], table(*swept)) for swept in self.sweeps(predictions))


class Predictions(list[Rows]):
    """Predictions as one evaluator has read them."""


def _measures(benchmark: Benchmark, sums: Any, alone: bool = False) -> dict[str, Any]:
    """Columns for sums over proteins, or for each protein `alone`."""
    plain, weighted = (
        Curve(sums[:, kind], 1, benchmark.truth_sizes[benchmark.members, kind])
        if alone
        else Curve.of(benchmark, sums, bool(kind))
        for kind in (0, 1)
    )
    names = "precision", "recall", "f"
    columns = dict(zip(names, plain.averaged(benchmark.protocol.average), strict=True))
    columns["coverage"] = plain.covered / plain.size
    if benchmark.weighted:
        columns |= {
            f"w{name}": values
            for name, values in zip(names, weighted.averaged(benchmark.protocol.average), strict=True)
        }
        columns |= {"ru": weighted.uncertainty, "mi": weighted.misinformation, "s": weighted.s}
    return columns


def _frame(rows: Any) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(rows)


def _stacked(tables: Iterator[tuple[Benchmark, dict[str, Any]]]) -> pd.DataFrame:
    import pandas as pd

    frames = (_frame({"aspect": benchmark.aspect, "subset": benchmark.subset, **table}) for benchmark, table in tables)
    return pd.concat(frames, ignore_index=True)
