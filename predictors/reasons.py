"""The rows of an explanation, as `bench explain` shows them."""

from typing import Any

from cafabench.datasets.arrays import Floats
from cafabench.datasets.task import Hits, Task

Reason = dict[str, Any]


def reason(evidence: str, source: str, detail: str, value: float) -> Reason:
    return {"evidence": evidence, "source": source, "detail": detail, "value": float(value)}


def carriers(task: Task, hits: Hits, term: int, values: Floats) -> list[Reason]:
    """The hits that carry a term, each with its value."""
    detail = "E {:.0e}, {:.0f} bits, {:.0%} identical".format
    return [
        reason(
            "hit",
            task.proteins[hits.protein[at]],
            detail(hits.evalue[at], hits.bitscore[at], hits.identity[at]),
            values[at],
        )
        for at in task.propagated[hits.protein][:, [term]].nonzero()[0]
    ]
