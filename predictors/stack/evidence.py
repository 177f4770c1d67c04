"""Each kind of evidence about a task's targets. No target's own annotations count towards its own terms."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.sparse import csr_array, vstack

from cafabench.datasets.arrays import Floats, Mask
from cafabench.datasets.task import INTERACTIONS, Hits, Task
from cafabench.metrics.propagation import propagate
from cafabench.predictors.smiss import mis, net, seq
from cafabench.predictors.transfer import from_rows, heaviest, highest, nearest, vote, without_self

HITS = 100


@dataclass(frozen=True)
class Feature:
    kind: str
    name: str
    values: csr_array | Floats  # targets by terms, or targets by aspects
    nominates: float = np.inf  # a term with this value is a candidate
    trust: Floats | None = None  # targets by aspects: its weight in the profile, if it is part of that


def saturating(amount: Floats, half: float, full: float = 1) -> Floats:
    """The trust in an amount of evidence."""
    return full * amount / (amount + half)


def votes(
    task: Task,
    kind: str,
    name: str,
    neighbours: csr_array,
    nominates: float = np.inf,
    trust: Callable[[Floats], Floats] | None = None,
) -> Iterator[Feature]:
    neighbours = without_self(task, neighbours)
    amount = neighbours @ task.annotated
    yield Feature(kind, name, vote(task, neighbours), nominates, trust(amount) if trust else None)
    yield Feature(kind, f"amount of {name}", amount)


def usable_hits(task: Task, search: str) -> Hits:
    hits = task.hits(search)
    hits = hits.where(np.arange(len(hits.query)) - np.searchsorted(hits.query, hits.query) < HITS)
    return hits.where(hits.protein != task.target_rows[hits.query])


def homology(task: Task, hits: Hits) -> Iterator[Feature]:
    lengths = task.lengths[task.target_rows]
    same = task.taxa[hits.protein] == task.taxa[task.target_rows[hits.query]]
    # A hit with few terms resembles a newly annotated protein more than a famous one does.
    plainness = 1 / np.sqrt(np.diff(task.labels.indptr)[hits.protein])
    yield from votes(
        task, "homology", "bit score votes", hits.matrix(hits.bitscore), 0.06, partial(saturating, half=100)
    )
    yield from votes(task, "homology", "close votes", hits.matrix((hits.bitscore * hits.identity) ** 2), 0.1)
    yield from votes(task, "homology", "same-species votes", hits.where(same).matrix(hits.bitscore[same]), 0.2)
    yield Feature("homology", "votes of little-studied hits", vote(task, hits.matrix(hits.bitscore * plainness**3)))
    yield Feature("homology", "best identity", highest(task, hits, hits.identity))
    yield Feature("homology", "best bits per residue", highest(task, hits, hits.bitscore / lengths[hits.query]))
    yield Feature("homology", "hits that carry it", hits.matrix(np.ones(len(hits.query))) @ task.propagated)
    yield Feature("homology", "number of hits", hits.matrix(np.ones(len(hits.query))) @ task.annotated)
    best = np.zeros((len(lengths), task.annotated.shape[1]))
    np.maximum.at(best, hits.query, (hits.bitscore / lengths[hits.query])[:, None] * task.annotated[hits.protein])
    yield Feature("homology", "bits per residue of the best hit", best)
    yield Feature("homology", "length", lengths[:, None] + np.zeros_like(best))


def smiss(task: Task, hits: Hits) -> Iterator[Feature]:
    yield Feature("smiss", "MIS", propagate(task.ontology, mis.from_hits(task, hits)))
    rows, scale = task.training_rows, np.sqrt(task.lengths[task.training_rows])
    alike = from_rows(seq.shared_fragments(task, 5, lambda shared: heaviest(rows, shared * scale, 60)), len(task.taxa))
    yield from votes(task, "smiss", "fragment votes", alike.power(3))


def net_score(task: Task, search: str, practising: bool) -> Feature:
    """NET counts term pairs over the whole network, so practice proteins are held out of it, a third at a time."""
    parts = (
        [task.holding_out(rows) for rows in np.array_split(task.target_rows, 3) if len(rows)] if practising else [task]
    )
    scores = (
        propagate(task.ontology, net.from_hits(part, usable_hits(part, search), "interactions")) for part in parts
    )
    return Feature("smiss", "NET", vstack(list(scores), "csr"))


def networks(task: Task, hits: Hits, visible: Mask) -> Iterator[Feature]:
    """`visible` says which targets' own partners may be used."""
    groups = {
        "partners": (INTERACTIONS, partial(saturating, half=0.3)),
        "other links": (("genetic", "expression", "functional"), partial(saturating, half=1, full=0.5)),
    }
    for name, (kinds, trust) in groups.items():
        if (joined := task.links(*kinds).astype(float)).nnz:
            # A hub says little about any one partner, and agreement between sources says much.
            weighted = joined.power(2).multiply(1 / np.sqrt(1 + joined.sum(axis=0))).tocsr()
            own = weighted[task.target_rows].multiply(visible[:, None]).tocsr()
            yield from votes(task, "networks", f"votes of {name}", own, 0.15, trust)
            if name == "partners":
                close = nearest(hits.matrix((hits.bitscore * hits.identity) ** 2), 5)
                shares = weighted.multiply(1 / (1e-9 + weighted.sum(axis=1))[:, None]).tocsr()
                yield Feature(
                    "networks", "votes of hits' partners", vote(task, without_self(task, nearest(close @ shares, 60)))
                )


def known_terms(task: Task, visible: Mask) -> Iterator[Feature]:
    """For each aspect, the votes of the proteins most like the target in the other aspects."""
    found, amounts = csr_array((len(visible), len(task.terms))), np.zeros((len(visible), task.annotated.shape[1]))
    rarity = np.where(task.frequency < 0.05, -np.log(np.maximum(task.frequency, 1e-9)), 1)
    for aspect in range(amounts.shape[1]):
        ours = task.ontology.aspect_of == aspect
        profile = (task.labels * 2 + task.propagated.multiply(task.frequency < 0.01)).multiply(rarity * ~ours).tocsr()
        profile.eliminate_zeros()
        profile = profile.multiply(1 / np.sqrt(1e-9 + profile.power(2).sum(axis=1))[:, None]).tocsr()
        others = profile.multiply(task.annotated[:, [aspect]]).T.tocsr()
        own = profile[task.target_rows].multiply(visible[:, None]).tocsr()
        own.eliminate_zeros()
        others.eliminate_zeros()
        alike = vstack([nearest(own[start : start + 512] @ others, 50) for start in range(0, len(visible), 512)], "csr")
        alike = without_self(task, alike).power(3)
        found, amounts[:, aspect] = found + vote(task, alike).multiply(ours), alike.sum(axis=1)
    yield Feature("known", "votes by known terms", found.tocsr(), 0.1, saturating(amounts, half=1, full=0.4))
    yield Feature("known", "likeness in known terms", amounts)
