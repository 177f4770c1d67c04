"""The rows of an explanation, as `bench explain` shows them."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from cafabench.datasets.arrays import Floats
    from cafabench.datasets.search.hits import Hits
    from cafabench.datasets.task import Task


class Reason(NamedTuple):
    """One piece of evidence behind a score. A method's `explain` function returns a list of these.

    Attributes:
        evidence: The kind of evidence, such as `hit`, `rule` or `partner`.
        source: Where it comes from, often a protein's id.
        detail: A few words for the reader.
        value: What it counts for, in the method's own units. The largest in magnitude are shown first.

    >>> Reason("hit", "P04637", "92% identical", 0.92).source
    'P04637'
    """

    evidence: str
    source: str
    detail: str
    value: float


def carriers(task: Task, hits: Hits, term: int, values: Floats) -> list[Reason]:
    """The hits that carry a term, directly or through a descendant. `values` has a number for each hit."""
    carrying = task.propagated[hits.protein][:, [term]].nonzero()[0]
    return [
        Reason(
            "hit",
            task.proteins[hits.protein[hit]],
            f"E {hits.evalue[hit]:.0e}, {hits.bitscore[hit]:.0f} bits, {hits.identity[hit]:.0%} identical",
            float(values[hit]),
        )
        for hit in carrying
    ]
