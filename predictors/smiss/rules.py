"""Association rules between terms: proteins that have these terms nearly always have that one."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Ints
from cafabench.datasets.errors import log
from cafabench.datasets.task import incidence

MAX_SETS = 200_000
"""Left sides stop growing at the size that has more candidates than this."""


@dataclass(frozen=True)
class Rules:
    left: csr_array  # rules by terms
    right: Ints

    def firing(self, terms: csr_array) -> csr_array:
        """Proteins by rules: whether the protein has the whole left side."""
        met = terms @ self.left.T
        met.data = (met.data == np.diff(self.left.indptr)[met.indices]).astype(np.float32)
        met.eliminate_zeros()
        return met

    def infer(self, terms: csr_array) -> csr_array:
        """Proteins by terms: the right sides of the rules that fire."""
        return (self.firing(terms) @ incidence(np.arange(len(self.right)), self.right, self.left.shape)).sign()


def mine(transactions: csr_array, support: float, confidence: float, longest: int) -> Rules:
    """The rules with a minimal left side of at most `longest` terms. Support and confidence are percentages.

    This is Apriori over free sets: a set that occurs as often as one of its subsets implies nothing new, and neither
    does any superset. That is what tames the subunits of a complex, which share dozens of terms.
    """
    least = max(1, int(np.ceil(support / 100 * transactions.shape[0] - 1e-9)))
    carriers = transactions.T.tocsr()
    frequent = np.flatnonzero(np.diff(carriers.indptr) >= least)
    carriers = carriers[frequent]
    items = carriers.T.tocsr()

    sets: list[tuple[int, ...]] = [(item,) for item in range(len(frequent))]
    holders = carriers  # sets by transactions
    implied_before: dict[tuple[int, ...], set[int]] = {(): set()}
    rules: list[tuple[tuple[int, ...], int]] = []
    for size in range(1, longest + 1):
        count = dict(zip(sets, np.diff(holders.indptr).tolist(), strict=True))
        together = holders @ items
        together.sort_indices()
        implied: dict[tuple[int, ...], set[int]] = {}
        candidates: list[tuple[int, int]] = []
        for at, left in enumerate(sets):
            span = slice(*together.indptr[at : at + 2])
            often = together.data[span] >= least
            implied[left] = set().union(*(implied_before[subset] for subset in combinations(left, size - 1)))
            for item, both in zip(
                together.indices[span][often].tolist(), together.data[span][often].tolist(), strict=True
            ):
                if 100 * both >= confidence * count[left] and item not in left and item not in implied[left]:
                    implied[left].add(item)
                    rules.append((left, item))
                grows = size < longest and item > left[-1] and len(candidates) <= MAX_SETS
                if grows and all(count.get(subset, 0) > both for subset in combinations((*left, item), size)):
                    candidates.append((at, item))
        if len(candidates) > MAX_SETS:
            log.warning("Rule mining stops at left sides of %d terms: there are over %d longer ones.", size, MAX_SETS)
        if not 0 < len(candidates) <= MAX_SETS:
            break
        parent, added = np.array(candidates).T
        sets, implied_before = [(*sets[at], item) for at, item in candidates], implied
        holders = holders[parent]
        holders.data = items[holders.indices, np.repeat(added, np.diff(holders.indptr))]
        holders.eliminate_zeros()

    rows = np.repeat(np.arange(len(rules)), [len(left) for left, _ in rules])
    columns = frequent[[item for left, _ in rules for item in left]]
    return Rules(incidence(rows, columns, (len(rules), transactions.shape[1])), frequent[[right for _, right in rules]])
