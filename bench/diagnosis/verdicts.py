"""Each predicted or true pair of a protein and a term, judged right, wrong or missed as the scorer judges it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from cafabench.datasets.ontology import Ontology
from cafabench.datasets.split import Split
from cafabench.metrics.curves import PLAIN, best
from cafabench.metrics.measures import Observed
from cafabench.metrics.propagation import propagate_rows
from cafabench.metrics.protocols import Protocol
from cafabench.metrics.rows import Rows
from cafabench.runtime.errors import InputError
from cafabench.scoring.evaluator import Evaluator
from cafabench.scoring.sources import PredictionFiles

VERDICTS = ("right", "wrong", "missed")


def judge(
    predictions: Sequence[csr_array | PredictionFiles],
    split: Split,
    protocol: Protocol,
    subset: str | None,
    jobs: int | None,
) -> pd.DataFrame:
    """The pairs of every fold and aspect, at the threshold of that aspect's Fmax.

    The columns are `fold`, `aspect`, `threshold`, `protein` and `term` (positions in the split), `verdict`, the
    propagated `score`, the term's weight in `bits`, and whether no child of the term has the same verdict (`specific`).
    """
    tables = []
    for fold, scores in enumerate(predictions):
        evaluator = Evaluator(split=split, fold=fold, protocol=protocol, jobs=jobs)
        subsets = list(dict.fromkeys(benchmark.subset for benchmark in evaluator.benchmarks))
        if subset and subset not in subsets:
            raise InputError(f"{split.name} has no subset {subset}. It has {', '.join(subsets)}.")
        targets = split.target_rows(fold)
        read = evaluator.read(scores, rows=split.proteins["protein"].take(targets).to_pylist())
        for observed in evaluator.measures(read):
            if observed.benchmark.subset == (subset or subsets[0]):
                pairs = _judge_benchmark(observed, split.ontology)
                bits = split.weights(fold)[pairs["term"]]
                tables.append(pairs.assign(fold=fold, protein=targets[pairs["protein"]], bits=bits))
    return pd.concat(tables, ignore_index=True).astype({"verdict": pd.CategoricalDtype(VERDICTS)})


def _judge_benchmark(observed: Observed, ontology: Ontology) -> pd.DataFrame:
    benchmark = observed.benchmark
    assert isinstance(observed.predicted, Rows)  # only a dense array is read as anything else

    def matrix(rows: Rows) -> csr_array:
        entries = slice(rows.start[0], rows.start[-1])
        arrays = rows.scores[entries], rows.terms[entries].astype(np.int32), rows.start - rows.start[0]
        return csr_array(arrays, (len(rows.start) - 1, len(ontology)))

    def scored(pairs: csr_array) -> csr_array:
        """Those of the benchmark's proteins and terms."""
        return (
            csr_array(pairs.multiply(benchmark.included[:, [PLAIN]]).multiply(benchmark.term_weights[:, PLAIN] > 0)) > 0
        )

    _, _, f = observed.plain.averaged(benchmark.protocol.average)
    level = best(f)
    scores = matrix(propagate_rows(benchmark.graph, observed.predicted))
    # Between matrices of booleans, `a > b` holds the pairs that are in a and not in b.
    claimed = scored(scores >= observed.swept.cutoffs[level]) > (matrix(benchmark.known) > 0)
    true = scored(matrix(benchmark.truth))
    tables = []
    for verdict, pairs in zip(VERDICTS, (claimed.multiply(true), claimed > true, true > claimed), strict=True):
        protein, term = pairs.nonzero()
        if len(protein):
            children = (pairs @ ontology.parents)[protein, term]
            columns = {"protein": protein, "term": term, "score": scores[protein, term], "specific": children == 0}
            tables.append(pd.DataFrame(columns).assign(verdict=verdict))
    return pd.concat(tables).assign(aspect=benchmark.aspect, threshold=observed.swept.thresholds[level])
