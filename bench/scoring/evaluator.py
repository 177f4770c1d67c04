"""The scorer as an object: built once, then called on any number of predictions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING

from cafabench.datasets.arrays import Ints
from cafabench.datasets.ontology import Spellings
from cafabench.datasets.readers.matrices import Array, Ids
from cafabench.datasets.readers.obo import OntologySource
from cafabench.datasets.readers.predictions import Reading
from cafabench.metrics.benchmark import benchmarks
from cafabench.metrics.measures import Observed
from cafabench.metrics.protocols import Average, Norm, Propagation, Protocol
from cafabench.metrics.summary import score_row
from cafabench.metrics.table import ScoreRow
from cafabench.runtime.errors import InputError, log
from cafabench.scoring import details
from cafabench.scoring.batches import Batches
from cafabench.scoring.grouping import Predictions, beyond_limit
from cafabench.scoring.reference import (
    AnnotationSource,
    IdMapSource,
    ListSource,
    Reference,
    SplitSource,
    WeightSource,
)
from cafabench.scoring.sources import PredictionSource

if TYPE_CHECKING:
    import pandas as pd


class Evaluator:
    """Scores any number of predictions against one truth, which it reads and propagates once.

    Give an `ontology` and a `truth`, or else a `split`. Tables may be paths or DataFrames. Annotations and predictions
    may also be proteins-by-terms matrices: NumPy arrays, sparse matrices or torch tensors.

    Args:
        ontology: An OBO file, or an ontology that `read_ontology` gave.
        truth: The true terms of each protein.
        ia: Each term's weight, which the weighted metrics need.
        train: Annotations from which to compute the weights, in place of `ia`.
        known: Annotations that were known. They and their ancestors are not scored.
        terms: The only terms to score, after propagation.
        proteins: The only proteins to score.
        id_map: Other ids of the proteins, each with the id that it stands for.
        rows: The protein ids of a matrix's rows. A split's are its targets.
        columns: The term ids of a matrix's columns. A split's are its terms.
        split: A split's name or folder. It brings the ontology, truth, weights, known terms and subsets.
        fold: The fold, if the split has several.
        protocol: The scoring rules. The default is the split's, else `cafa`. The next ten arguments change one each.
        step: The step between thresholds, or `exact` for every distinct score.
        average: Whether `fmax` and `wfmax` average over proteins (`macro`) or sum their counts (`micro`).
        propagation: Whether a term takes its descendants' highest score (`max`), or only if it has none (`fill`).
        roots: Whether root terms are scored.
        max_terms: The limit on the terms that are read for each protein and aspect.
        norm: What is averaged over the proteins with a prediction alone: precision (`cafa`), all (`pred`), none (`gt`).
        headline: The metric that ranks methods.
        spellings: Which ids stand for a term: its own (`live`), `alternative` ones too, or `replaced` ones too.
        pooled: Whether all aspects are scored as one.
        cafaeval: Whether to follow cafaeval's thresholds, and its rules for which proteins count.
        jobs: The number of cores to use. The default is all.

    Examples:
        >>> import numpy as np
        >>> ontology = cafabench.load_split("human").ontology
        >>> labels, nucleus_and_cytosol = np.array([[1, 0], [0, 1]]), ["GO:0005634", "GO:0005829"]
        >>> evaluate = Evaluator(ontology, labels, rows=["P1", "P2"], columns=nucleus_and_cytosol)
        >>> evaluate(np.array([[0.9, 0.2], [0.1, 0.7]]))[["aspect", "n", "fmax", "threshold"]]
          aspect  n  fmax  threshold
        0     CC  2   1.0       0.21
    """

    def __init__(
        self,
        ontology: OntologySource | Reference | None = None,
        truth: AnnotationSource | None = None,
        *,
        ia: WeightSource | None = None,
        train: AnnotationSource | None = None,
        known: AnnotationSource | None = None,
        terms: ListSource | None = None,
        proteins: ListSource | None = None,
        id_map: IdMapSource | None = None,
        rows: Ids = None,
        columns: Ids = None,
        split: SplitSource | None = None,
        fold: int | None = None,
        protocol: str | Protocol | None = None,
        step: float | str | None = None,
        average: Average | None = None,
        propagation: Propagation | None = None,
        roots: bool | None = None,
        max_terms: int | None = None,
        norm: Norm | None = None,
        headline: str | None = None,
        spellings: Spellings | None = None,
        pooled: bool | None = None,
        cafaeval: bool | None = None,
        jobs: int | None = None,
    ) -> None:
        if isinstance(ontology, Reference):
            reference = ontology
        else:
            reference = Reference.of(
                ontology, truth, ia=ia, train=train, known=known, terms=terms, proteins=proteins, id_map=id_map,
                rows=rows, columns=columns, split=split, fold=fold, protocol=protocol, step=step, average=average,
                propagation=propagation, roots=roots, max_terms=max_terms, norm=norm, headline=headline,
                spellings=spellings, pooled=pooled, cafaeval=cafaeval,
            )  # fmt: skip
        self.reference = reference
        self.protocol = reference.protocol
        self.jobs = jobs
        self.benchmarks = benchmarks(
            reference.ontology,
            reference.protocol,
            len(reference.proteins.names),
            reference.truth,
            reference.known,
            reference.weights,
            reference.terms,
            reference.subsets,
        )
        if not self.benchmarks:
            raise InputError("No protein has a true term left to score. Check the truth, known terms and term list.")
        self._batches: Batches | None = None

    def __call__(
        self, predictions: PredictionSource | Predictions, rows: Ids = None, columns: Ids = None, auc: bool = True
    ) -> pd.DataFrame:
        """Score one method's predictions.

        Args:
            predictions: A file or table of protein, term and score; or a matrix, in which 0 is no prediction.
            rows: A matrix's protein ids, if not the evaluator's.
            columns: A matrix's term ids, if not the evaluator's.
            auc: False skips AUC and AUPR, and so takes about half the time.

        Returns:
            A row for each `aspect` and `subset`: `n` proteins; a column for each of `cafabench.metrics.METRICS`; the
            `threshold`, `precision` and `recall` at Fmax; `rows_left_out` of the predictions, with the reasons in
            `left_out`; and the `protocol` and `split`.
        """
        return _frame(self.scores(self.read(predictions, rows, columns), auc))

    def update(self, scores: Array, rows: Ids | Ints = None, columns: Ids = None, auc: bool = False) -> None:
        """Add the scores of a batch of proteins. `compute` then scores all batches together.

        The batch is not kept, so memory does not grow with the scores seen, unless with `auc` or the step `exact`.

        Args:
            scores: Proteins by terms: an array, a sparse matrix or a torch tensor. No protein may come twice.
            rows: The batch's protein ids, or their positions in the evaluator's `rows`. The default is the next ones.
            columns: The batch's term ids, if not the evaluator's.
            auc: Whether `compute` is to give AUC and AUPR. It must be the same for every batch.
        """
        batches = self._batches or Batches(self.reference, self.benchmarks, auc, self.jobs)
        if batches.auc != auc:
            raise InputError("Give every batch the same `auc`.")
        batches.add(scores, rows, columns)
        self._batches = batches

    def compute(self) -> pd.DataFrame:
        """Score the batches that `update` was given, and start afresh. A protein in no batch has no predictions.

        Returns:
            What calling the evaluator on all the batches at once returns.
        """
        if (batches := self._batches) is None:
            raise InputError("There are no batches to score. Give them to `update` first.")
        self.reset()
        return _frame(
            score_row(observed, batches.auc, self.reference.split, batches.account) for observed in batches.measures()
        )

    def reset(self) -> None:
        """Forget the batches that `update` was given."""
        self._batches = None

    def curves(self, predictions: PredictionSource | Predictions) -> pd.DataFrame:
        """The measures at every threshold.

        Returns:
            For each `aspect`, `subset` and `threshold`: `precision`, `recall`, `f` and `coverage`; and with weights,
            `wprecision`, `wrecall`, `wf`, `ru`, `mi` and `s`.
        """
        return self._table(predictions, details.by_threshold)

    def per_protein(self, predictions: PredictionSource | Predictions) -> pd.DataFrame:
        """Each protein's measures, at the threshold of Fmax.

        Returns:
            For each `aspect`, `subset` and `protein`, the columns of `curves` but `coverage`. Without a prediction,
            `precision` is NaN.
        """
        return self._table(predictions, lambda observed: details.by_protein(observed, self.reference.proteins.names))

    def per_term(self, predictions: PredictionSource | Predictions) -> pd.DataFrame:
        """The AUC of each term that is true of some protein. Only those with ten positives enter the mean AUC.

        Returns:
            For each `aspect`, `subset` and `term`: its `name`, `positives`, `negatives` and `auc`.
        """
        return self._table(predictions, lambda observed: details.by_term(observed, self.reference.ontology))

    def read(self, predictions: PredictionSource | Predictions, rows: Ids = None, columns: Ids = None) -> Predictions:
        """Read predictions once, to pass to several of this evaluator's methods. A dense array is not copied."""
        if isinstance(predictions, Predictions):
            return predictions
        return self.grouped(self.reference.read(predictions, rows, columns, self.jobs))

    def grouped(self, reading: Reading) -> Predictions:
        """What `read` gives, from what the reference has read."""
        predictions = Predictions.of(reading, self.reference)
        reason = beyond_limit(self.protocol.max_terms)
        if cut := predictions.account.left_out.get(reason):
            log.warning("Left out %s of %s rows, %s.", f"{cut:,}", f"{predictions.account.rows:,}", reason)
        return predictions

    def measures(self, predictions: PredictionSource | Predictions) -> Iterator[Observed]:
        """For each benchmark, what its metrics are computed from."""
        read = self.read(predictions)
        return (Observed.of(benchmark, read[benchmark.part], self.jobs) for benchmark in self.benchmarks)

    def scores(self, predictions: PredictionSource | Predictions, auc: bool = True) -> list[ScoreRow]:
        """What calling the evaluator gives, as plain values."""
        read = self.read(predictions)
        return [score_row(observed, auc, self.reference.split, read.account) for observed in self.measures(read)]

    def _table(
        self, predictions: PredictionSource | Predictions, columns_of: Callable[[Observed], details.Columns]
    ) -> pd.DataFrame:
        import pandas as pd

        frames = (
            pd.DataFrame(
                {"aspect": observed.benchmark.aspect, "subset": observed.benchmark.subset, **columns_of(observed)}
            )
            for observed in self.measures(predictions)
        )
        return pd.concat(frames, ignore_index=True)


def _frame(rows: Iterable[Mapping[str, object]]) -> pd.DataFrame:
    import pandas as pd

    return pd.DataFrame(rows)
