"""The scorer as a function, for one or many sets of predictions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from cafabench.datasets.ontology import Spellings
from cafabench.datasets.readers.matrices import Ids
from cafabench.datasets.readers.obo import OntologySource
from cafabench.metrics.protocols import Average, Norm, Propagation, Protocol
from cafabench.runtime.errors import InputError
from cafabench.scoring.reference import (
    AnnotationSource,
    IdMapSource,
    ListSource,
    Reference,
    SplitSource,
    WeightSource,
)
from cafabench.scoring.sources import ManyPredictions, PredictionSource, prediction_sets

if TYPE_CHECKING:
    import pandas as pd

    from cafabench.scoring.evaluator import Evaluator
    from cafabench.scoring.grouping import Predictions


def read_each(
    reference: Reference, sources: Mapping[str, PredictionSource], jobs: int | None = None
) -> Iterator[tuple[str, Evaluator, Predictions]]:
    """Read each source in turn. The first is parsed while the compiled code loads, which takes about as long."""
    if not sources:
        raise InputError("There are no predictions to score.")
    (first_name, first_source), *others = sources.items()
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(reference.read, first_source, jobs=jobs)
        from cafabench.scoring.evaluator import Evaluator

        evaluator = Evaluator(reference, jobs=jobs)
    yield first_name, evaluator, evaluator.grouped(first.result())
    for name, source in others:
        yield name, evaluator, evaluator.read(source)


def score(
    predictions: ManyPredictions,
    ontology: OntologySource | None = None,
    truth: AnnotationSource | None = None,
    jobs: int | None = None,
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
) -> pd.DataFrame:
    """Score one or several methods' predictions against a truth, or on a split.

    A table may be a DataFrame or a path, which may name its format or columns, as in `"a.tsv[score=ppv]"`. To score
    many times against one truth, build an `Evaluator` once.

    Args:
        predictions: A file, folder, zip archive, DataFrame or matrix; a list of them; or a dict from each method's name
            to its predictions, or to the list of files that hold them.
        ontology: An OBO file, or an ontology that `read_ontology` gave.
        truth: The true terms of each protein.
        jobs: The number of cores to use. The default is all.
        ia: Each term's weight, which the weighted metrics need.
        train: Annotations from which to compute the weights, in place of `ia`.
        known: Annotations that are not to be scored, since they were known.
        terms: A list of the terms to score.
        proteins: A list of the proteins to score.
        id_map: Pairs of another id and the truth's, or a dict of them.
        rows: The protein id of each row of a matrix.
        columns: The term id of each column of a matrix.
        split: A split's name or folder, in place of `ontology`, `truth`, `ia`, `train`, `known` and `terms`.
        fold: Which of the split's folds to score.
        protocol: The name of the scoring rules. The default is the split's, else `cafa`.
        step: The step between thresholds, or `exact`. It and all below change one rule, as `Evaluator` describes.
        average: `macro` or `micro`.
        propagation: `max` or `fill`.
        roots: Whether root terms count.
        max_terms: The most terms to read for a protein and aspect.
        norm: `cafa`, `pred` or `gt`.
        headline: The metric that ranks methods.
        spellings: `live`, `alternative` or `replaced`.
        pooled: Whether the aspects count as one.
        cafaeval: Whether cafaeval's thresholds apply.

    Returns:
        A row for each `method`, `aspect` and `subset`, with `n` proteins and a column for each metric, such as `fmax`
        and `smin`. `rows_left_out` counts the rows of predictions that were not scored, and `left_out` says why.

    Raises:
        InputError: If an input cannot be used. The message names the file, the line and the remedy.

    Examples:
        >>> import pandas as pd
        >>> ontology = cafabench.load_split("human").ontology
        >>> truth = pd.DataFrame({"protein": ["P1"], "term": ["GO:0005634"]})
        >>> mine = pd.DataFrame({"protein": ["P1", "P9"], "term": "GO:0005634", "score": 0.9})
        >>> score({"mine": mine}, ontology, truth)[["method", "aspect", "fmax", "rows_left_out"]]
          method aspect  fmax  rows_left_out
        0   mine     CC   1.0              1
    """
    import pandas as pd

    reference = Reference.of(
        ontology, truth, ia=ia, train=train, known=known, terms=terms, proteins=proteins, id_map=id_map, rows=rows,
        columns=columns, split=split, fold=fold, protocol=protocol, step=step, average=average, propagation=propagation,
        roots=roots, max_terms=max_terms, norm=norm, headline=headline, spellings=spellings, pooled=pooled,
        cafaeval=cafaeval,
    )  # fmt: skip
    each = read_each(reference, prediction_sets(predictions), jobs)
    return pd.DataFrame({"method": name, **row} for name, evaluator, read in each for row in evaluator.scores(read))
