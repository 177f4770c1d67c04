"""Association rules between terms: proteins that have these terms nearly always have that one.

Left sides are found by Apriori, one size at a time, and only *free* sets are kept: those that are rarer than each of
their subsets. Any other set implies nothing new, and neither does a superset of it. Leaving those out is what tames
the subunits of a complex, which share dozens of terms.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from cafabench.datasets.arrays import Ints
from cafabench.datasets.entries import row_of_entries
from cafabench.datasets.networks import incidence
from cafabench.runtime.errors import log

MAX_SETS = 200_000
"""Left sides stop growing at the size that has more candidates than this."""

_HOLDERS = 200_000  # counted at a time, which bounds the memory


class Rules(NamedTuple):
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
        right_sides = incidence(np.arange(len(self.right)), self.right, self.left.shape)
        blocks = (terms[start : start + 1000] for start in range(0, max(terms.shape[0], 1), 1000))
        return vstack([(self.firing(block) @ right_sides).sign() for block in blocks], "csr")


@dataclass(frozen=True)
class LeftSides:
    """The frequent free sets of one size, in lexicographic order. Every array has a row for each set."""

    terms: Ints  # its terms, ascending
    subsets: Ints  # for each of its terms: the set without that term, as a row of the size below
    count: Ints  # how many transactions hold it
    together: csr_array  # how many of those hold each other term, if that is frequent too


def mine(transactions: csr_array, support: float, confidence: float, longest: int) -> Rules:
    """The rules with at most `longest` terms on the left. Support and confidence are percentages."""
    return confident_rules(left_sides(transactions, support, longest), confidence, transactions.shape[1])


def left_sides(transactions: csr_array, support: float, longest: int) -> Iterator[LeftSides]:
    """The frequent free sets of one term, of two, and so on up to `longest`."""
    least = max(1, int(np.ceil(support / 100 * transactions.shape[0] - 1e-9)))
    items = transactions.multiply(transactions.sum(axis=0) >= least).tocsr()
    items.eliminate_zeros()
    items.sort_indices()
    terms = np.unique(items.indices)[:, None]
    subsets = np.zeros_like(terms)  # the empty set
    holders = items.T.tocsr()[terms[:, 0]]  # sets by transactions
    for size in range(1, longest + 1):
        if not len(terms):
            return
        sides = LeftSides(terms, subsets, np.diff(holders.indptr), _frequent_companions(terms, holders, items, least))
        yield sides
        if size == longest:
            return
        terms, subsets = _free_supersets(sides)
        if len(terms) > MAX_SETS:
            log.warning("Rule mining stops at left sides of %d terms: there are over %d longer ones.", size, MAX_SETS)
            return
        holders = _holders_of_supersets(terms, subsets, holders, items)


def _frequent_companions(terms: Ints, holders: csr_array, items: csr_array, least: int) -> csr_array:
    """Sets by terms: how often the two occur together, if at least `least` times and the term is not in the set."""
    blocks = []
    for rows in np.array_split(np.arange(len(terms)), 1 + holders.nnz // _HOLDERS):
        together = holders[rows] @ items
        together.data[together.data < least] = 0
        together.eliminate_zeros()
        in_set = (terms[rows][row_of_entries(together)] == together.indices[:, None]).any(axis=1)
        together.data[in_set] = 0
        together.eliminate_zeros()
        blocks.append(together.sorted_indices())
    return vstack(blocks, "csr")


def _free_supersets(sides: LeftSides) -> tuple[Ints, Ints]:
    """The `terms` and `subsets` of the next size: each set with one later term added, where the result is free."""
    base, added, count = row_of_entries(sides.together), sides.together.indices, sides.together.data
    is_candidate = (added > sides.terms[base, -1]) & (count < sides.count[base])
    base, added, count = base[is_candidate], added[is_candidate], count[is_candidate]

    # A set is known by its last term and the subset without it, and the sets are sorted by this key.
    width = np.int64(sides.together.shape[1])
    keys = sides.subsets[:, -1] * width + sides.terms[:, -1]
    wanted = sides.subsets[base] * width + added[:, None]
    others = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
    is_free = ((keys[others] == wanted) & (count[:, None] < sides.count[others])).all(axis=1)
    return np.column_stack([sides.terms[base], added])[is_free], np.column_stack([others, base])[is_free]


def _holders_of_supersets(terms: Ints, subsets: Ints, holders: csr_array, items: csr_array) -> csr_array:
    """The transactions that hold each new set: those of its rarest subset that also have the remaining term."""
    rarest = np.arange(len(terms)), np.diff(holders.indptr)[subsets].argmin(axis=1)
    holders = holders[subsets[rarest]]
    if holders.nnz:
        holders.data = items[holders.indices, np.repeat(terms[rarest], np.diff(holders.indptr))]
        holders.eliminate_zeros()
    return holders


def confident_rules(sizes: Iterable[LeftSides], confidence: float, terms: int) -> Rules:
    """The rules that hold for a percentage of the proteins, and that no rule with a smaller left side implies."""
    implied = csr_array((1, terms), dtype=bool)  # by each set of the size below or its subsets: at first, the empty set
    left, right = [csr_array((0, terms), dtype=np.float32)], [np.zeros(0, int)]
    for sides in sizes:
        confident = sides.together.astype(bool)
        confident.data = (
            100.0 * sides.together.data.astype(float) >= confidence * sides.count[row_of_entries(confident)]
        )
        implied_already = sum((implied[subset] for subset in sides.subsets.T), csr_array(confident.shape, dtype=bool))
        side, term = (confident > implied_already).sorted_indices().nonzero()
        rule = np.repeat(np.arange(len(side)), sides.terms.shape[1])
        left.append(incidence(rule, sides.terms[side].ravel(), (len(side), terms)))
        right.append(term)
        implied = implied_already + confident
    return Rules(vstack(left, "csr"), np.concatenate(right))
