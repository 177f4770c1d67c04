"""Association rules between terms: proteins that have these terms nearly always have that one."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.sparse import csr_array

from cafabench.datasets.arrays import Ints
from cafabench.datasets.task import incidence
from cafabench.runtime.errors import log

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


@dataclass(frozen=True)
class LeftSide:
    """A set of terms, and the other terms that often occur with it."""

    terms: tuple[int, ...]
    count: int
    together: dict[int, int]  # how often each does


def left_sides(transactions: csr_array, support: float, longest: int) -> Iterator[LeftSide]:
    """The frequent free sets of at most `longest` terms, shortest first, by Apriori. Support is a percentage.

    A set that occurs as often as one of its subsets implies nothing new, and neither does any superset. Leaving those
    out is what tames the subunits of a complex, which share dozens of terms.
    """
    least = max(1, int(np.ceil(support / 100 * transactions.shape[0] - 1e-9)))
    items = transactions.multiply(transactions.sum(axis=0) >= least).tocsr()
    items.eliminate_zeros()
    frequent = np.unique(items.indices)
    sets: list[tuple[int, ...]] = [(item,) for item in frequent.tolist()]
    holders = items.T.tocsr()[frequent]  # sets by transactions
    for size in range(1, longest + 1):
        count = dict(zip(sets, np.diff(holders.indptr).tolist(), strict=True))
        often = holders @ items
        often.data[often.data < least] = 0
        often.eliminate_zeros()
        often.sort_indices()
        candidates: list[tuple[int, int]] = []
        for at, left in enumerate(sets):
            span = slice(*often.indptr[at : at + 2])
            pairs = zip(often.indices[span].tolist(), often.data[span].tolist(), strict=True)
            together = {item: both for item, both in pairs if item not in left}
            yield LeftSide(left, count[left], together)
            for item, both in together.items() if size < longest and len(candidates) <= MAX_SETS else ():
                if item > left[-1] and all(count.get(part, 0) > both for part in combinations((*left, item), size)):
                    candidates.append((at, item))
        if len(candidates) > MAX_SETS:
            log.warning("Rule mining stops at left sides of %d terms: there are over %d longer ones.", size, MAX_SETS)
        if not 0 < len(candidates) <= MAX_SETS:
            break
        parent, added = np.array(candidates).T
        sets, holders = [(*sets[at], item) for at, item in candidates], holders[parent]
        holders.data = items[holders.indices, np.repeat(added, np.diff(holders.indptr))]
        holders.eliminate_zeros()


def confident_rules(sides: Iterable[LeftSide], confidence: float, terms: int) -> Rules:
    """The rules that hold for a percentage of the proteins, and that no rule with a smaller left side implies."""
    implied: dict[tuple[int, ...], set[int]] = {(): set()}
    rules: list[tuple[tuple[int, ...], int]] = []
    for side in sides:
        before = set().union(*(implied[part] for part in combinations(side.terms, len(side.terms) - 1)))
        sure = {item for item, both in side.together.items() if 100 * both >= confidence * side.count}
        implied[side.terms] = before | sure
        rules += ((side.terms, item) for item in sorted(sure - before))
    rows = np.repeat(np.arange(len(rules)), [len(left) for left, _ in rules])
    columns = [item for left, _ in rules for item in left]
    return Rules(incidence(rows, columns, (len(rules), terms)), np.array([right for _, right in rules], int))


def mine(transactions: csr_array, support: float, confidence: float, longest: int) -> Rules:
    return confident_rules(left_sides(transactions, support, longest), confidence, transactions.shape[1])
