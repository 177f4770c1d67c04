"""Which organism a sequence comes from."""

from collections import Counter

import numpy as np

from cafabench.annotation.homologues import is_close
from cafabench.datasets.arrays import Ints
from cafabench.datasets.search.hits import Hits
from cafabench.datasets.task import Task
from cafabench.datasets.taxon_constraints import EUKARYOTA
from cafabench.datasets.taxonomy import lineage, species_name
from cafabench.runtime.errors import InputError, log

UNKNOWN = 0
BACTERIA = 2
ARCHAEA = 2157
DOMAINS = {BACTERIA: "Bacteria", ARCHAEA: "Archaea", EUKARYOTA: "Eukaryota", 10239: "Viruses"}

_FEWEST_VOTES = 10
_MAJORITY = 2 / 3


def domains(taxa: Ints) -> Ints:
    """Each taxon's domain, or UNKNOWN."""
    distinct, inverse = np.unique(taxa, return_inverse=True)
    of_distinct = [
        next((clade for clade in lineage(taxon) if clade in DOMAINS), UNKNOWN) for taxon in distinct.tolist()
    ]
    return np.array(of_distinct, int)[inverse]


def organism_name(taxon: int) -> str:
    return DOMAINS.get(taxon) or species_name(taxon)


def trained_domains(task: Task) -> set[int]:
    return set(domains(task.taxa[task.training_rows]).tolist()) - {UNKNOWN}


def refuse_foreign(task: Task, taxa: Ints, split_name: str) -> None:
    """Refuse a target from a domain that the training data lacks. All that it could get is another domain's biology."""
    trained = trained_domains(task)
    of_targets = domains(taxa)
    foreign = np.flatnonzero(~np.isin(of_targets, [*trained, UNKNOWN]))
    if trained and len(foreign):
        first = foreign[0]
        raise InputError(
            f"{task.targets[first]} is from {organism_name(taxa[first])}, but {split_name} has no training protein "
            f"from {DOMAINS[of_targets[first]]}. Use a split that has some, such as the default, lafa."
        )


def inferred_domains(task: Task, hits: Hits) -> Ints:
    """The domain of each target, judged by its best hit of known domain and by the other targets, or UNKNOWN.

    A close hit settles it. A distant hit is believed unless a clear majority of the targets contradicts it, and that
    majority also stands in for a missing hit. Where the training data lacks bacteria or eukaryotes, every hit leads to
    the same domain, so only close ones count.
    """
    hits = hits.where(domains(task.taxa)[hits.protein] != UNKNOWN)
    best = hits.where(np.diff(hits.query, prepend=-1) > 0)
    own = np.full(hits.shape[0], UNKNOWN)
    settled = np.zeros(hits.shape[0], bool)
    settled[best.query] = is_close(task, best)
    own[best.query] = domains(task.taxa[best.protein])
    if not {BACTERIA, EUKARYOTA} <= trained_domains(task):
        own[~settled] = UNKNOWN

    votes = Counter(own[best.query].tolist())
    commonest, count = max(votes.items(), key=lambda vote: vote[1], default=(UNKNOWN, 0))
    if votes.total() < _FEWEST_VOTES or count < _MAJORITY * votes.total():
        return own
    return np.select([settled, np.isin(own, [commonest, UNKNOWN])], [own, commonest], UNKNOWN)


def report_inference(inferred: Ints) -> None:
    counts = Counter(inferred.tolist())
    outcome = ", ".join(f"{count:,} {DOMAINS.get(domain, 'unclear')}" for domain, count in counts.most_common())
    log.info(
        "%s of the sequences had no taxon that we know, so the domain was inferred from the hits: %s. %s",
        f"{len(inferred):,}",
        outcome,
        "An unclear one gets only terms that every domain may have; --taxon settles it."
        if counts[UNKNOWN]
        else "--taxon rules out more.",
    )
