"""Writing predictions as a Kaggle or CAFA submission."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from cafabench.annotation.competitions import MAX_TERMS, competition_named
from cafabench.annotation.ranking import by_score
from cafabench.datasets.ontology import Ontology
from cafabench.metrics.propagation import propagate

_PROTEINS_AT_ONCE = 250


def submission(
    batches: Iterable[tuple[Sequence[str], csr_array]],
    ontology: Ontology,
    competition: str = "kaggle",
    *,
    author: str = "cafabench",
    keywords: str = "other functional information",
    top: int = 500,
) -> Iterator[str]:
    """The text of a submission, piece by piece, from batches of protein ids and their proteins-by-terms scores.

    Each protein keeps its `top` best terms in each aspect, within the competition's limit. Every ancestor of a term is
    listed too, with at least its score, so the file can be averaged with others row by row.
    """
    rules = competition_named(competition)
    top = min(top, MAX_TERMS // len(ontology.aspects))
    steps = 10**rules.decimals
    written_scores = pa.array([f"{step / steps:.{rules.decimals}f}\n" for step in range(steps + 1)])
    if rules.framed:
        yield f"AUTHOR {'_'.join(author.split()) or 'cafabench'}\nMODEL 1\nKEYWORDS {keywords}.\n"
    for proteins, scores in batches:
        for start in range(0, len(proteins), _PROTEINS_AT_ONCE):
            part = slice(start, start + _PROTEINS_AT_ONCE)
            best = by_score(ontology, propagate(ontology, scores[part]), top)
            step = np.rint(best.score * steps).astype(int)
            allowed = step > 0  # neither competition takes a score of 0
            fields = (
                pa.array(proteins[part], pa.string()).take(best.protein[allowed]),
                ontology.table["term"].take(best.term[allowed]),
                written_scores.take(step[allowed]),
            )
            yield "".join(pc.binary_join_element_wise(*fields, "\t").to_pylist())
    if rules.framed:
        yield "END\n"
