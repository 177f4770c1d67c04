"""The scorer as a function, for one or many sets of predictions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

from cafabench.runtime.errors import InputError
from cafabench.scoring.reference import Reference
from cafabench.scoring.sources import named

if TYPE_CHECKING:
    import pandas as pd

    from cafabench.scoring.evaluator import Evaluator, Predictions


def read_each(
    reference: Reference, sources: Mapping[str, Any], jobs: int | None = None, **labels: Any
) -> Iterator[tuple[str, Evaluator, Predictions]]:
    """Read each source in turn. The first is parsed while the compiled code loads, which takes about as long."""
    if not sources:
        raise InputError("There are no predictions to score.")
    with ThreadPoolExecutor(1) as pool:
        first = pool.submit(reference.read, next(iter(sources.values())), jobs=jobs, **labels)
        from cafabench.scoring.evaluator import Evaluator

        evaluator = Evaluator(reference, jobs=jobs)
    for at, (name, source) in enumerate(sources.items()):
        yield name, evaluator, evaluator.read(source, **labels) if at else evaluator.grouped(first.result())


def score(
    predictions: Any, ontology: Any = None, truth: Any = None, jobs: int | None = None, **options: Any
) -> pd.DataFrame:
    """Score a file, folder, table or matrix, or several in a list or a dict. The options are `Evaluator`'s."""
    import pandas as pd

    labels = {axis: options.pop(axis, None) for axis in ("rows", "columns") if options.get("split")}
    each = read_each(Reference.of(ontology, truth, **options), named(predictions), jobs, **labels)
    return pd.DataFrame({"method": name, **row} for name, evaluator, read in each for row in evaluator.scores(read))
