"""Finding the terms in a table's cells, which may list several, each perhaps with its name or its score."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cafabench.datasets.arrays import Floats, Ints, coded, contiguous, distinct, text_array, to_arrow, to_numpy
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.readers.columns import SCORE, TERM, Column
from cafabench.datasets.readers.layout import RowError
from cafabench.datasets.readers.lines import NUMBER, is_missing
from cafabench.datasets.vocabulary import Vocabulary

_ONE_ID = r"^\w+[:_]\w+$"
_LOOSE_SCORE = re.compile(rf"(?<![\w.])[01]?\.\d+(?![\w.-])|(?:^|[\t|]){NUMBER}(?:$|[\t|])")


@dataclass(frozen=True, eq=False)
class Listed:
    """The terms of some cells, one to a row."""

    row: Ints | None  # of the cell that each comes from; None if every cell is one term
    terms: pa.Array  # as written
    positions: Ints  # in the ontology, or -1
    scores: Floats | None = None  # those written beside the terms


@dataclass(frozen=True, eq=False)
class TermCells:
    """Reads cells by the way that an ontology's ids look."""

    ontology: Ontology
    vocabulary: Vocabulary  # of its terms

    @cached_property
    def _stems(self) -> list[str]:
        """The ids without their numbers: `GO:` alone, for GO."""
        return list(pc.unique(pc.ascii_rtrim(contiguous(self.ontology.table["term"]), "0123456789")).to_pylist())

    @cached_property
    def _term(self) -> str:
        prefixes = "|".join(stem[:-1] for stem in self._stems if re.fullmatch(r"\w+:", stem))
        return rf"\b(?i:{prefixes or 'GO'})[:_.]\d+"

    @cached_property
    def _has_other_ids(self) -> bool:
        return not all(re.fullmatch(r"\w+:", stem) for stem in self._stems)

    @cached_property
    def pattern(self) -> str:
        """Matches a cell of terms, and not a description that mentions one. Both Python and Arrow can run it."""
        return rf"^\W*(?:[CFP]:)?{self._term}|[\[(]{self._term}[\])]"

    @cached_property
    def column(self) -> Column:
        """The role of a column of these terms."""
        search = re.compile(self.pattern).search
        return replace(
            TERM, recognises=lambda cell: search(cell) or (self._has_other_ids and cell in self.ontology.index)
        )

    def is_one_term(self, cell: str) -> bool:
        return bool(re.fullmatch(self._term, cell)) or (self._has_other_ids and cell in self.ontology.index)

    def listed(self, cells: pa.Array | pa.ChunkedArray) -> Listed:
        cells = contiguous(cells)
        positions = self.vocabulary.find(cells)
        if (unknown := positions < 0).any():
            strangers, _ = distinct(cells.filter(to_arrow(unknown)).cast(pa.string()))
            if not to_numpy(pc.match_substring_regex(strangers, _ONE_ID)).all():
                return self._unpacked(cells)
        return Listed(None, cells, positions)

    def _unpacked(self, cells: pa.Array) -> Listed:
        texts, indices = distinct(cells)
        # A score follows its term, and only punctuation follows the score: `[GO:1]; 4 iron binding [GO:2]` has none.
        pairs = re.compile(rf"""({self._term})(?:[\s|:=,;("']+({NUMBER})(?=[^\w.]*(?:$|{self._term})))?""")
        negated = pc.match_substring_regex(texts, rf"(?:^|[\t;,|] ?)NOT[\s|]+(?:\w+[\s|]+)?{self._term}")
        if (rows := to_numpy(negated)[indices]).any():
            raise RowError(int(rows.argmax()), "a term here is negated. Put NOT in a column headed `qualifier`.")
        contents = [self._contents(text, pairs) for text in texts.to_pylist()]
        counts = np.array(list(map(len, contents)), np.int64)
        row = np.repeat(np.arange(len(indices)), counts[indices])
        first_of_cell = (np.cumsum(counts) - counts)[indices]
        first_of_row = np.cumsum(counts[indices]) - counts[indices]
        entry = np.arange(len(row)) + (first_of_cell - first_of_row)[row]

        terms = text_array(term for content in contents for term, _ in content)
        positions = self.vocabulary.find(terms)[entry]
        written = [score for content in contents for _, score in content]
        if not any(written):
            loose = np.array([bool(self._has_loose_score(text)) for text in texts.to_pylist()])[indices]
            if loose.any():
                raise RowError(int(loose.argmax()), "this row has a number that follows no term. Write term|score.")
            return Listed(row, coded(terms, entry), positions)
        scores = np.array([score.replace(",", ".") or "nan" for score in written], float)[entry]
        if (checked := SCORE.within_bounds(scores)) is None:
            wrong = SCORE.first_out_of_bounds(scores)
            unscored = (
                f"{terms[entry[wrong]]} has no score, as other terms do. Give each term one, or name the columns."
            )
            raise RowError(int(row[wrong]), unscored if np.isnan(scores[wrong]) else SCORE.out_of_bounds(scores[wrong]))
        return Listed(row, coded(terms, entry), positions, checked)

    def _contents(self, cell: str, pairs: re.Pattern[str]) -> list[tuple[str, str]]:
        """A cell's terms, each with its score or "". What is no term stays as it is, to be counted as unknown."""
        if self._has_other_ids and cell in self.ontology.index:
            return [(cell, "")]
        if terms := pairs.findall(cell):
            return terms
        pieces = re.split(r"[\t|,;]" if self._has_other_ids else "\t", cell)
        return [(piece.strip(), "") for piece in pieces if not is_missing(piece.strip())]

    def _has_loose_score(self, cell: str) -> bool:
        """Whether a cell of terms holds a score that would be lost. Names in `name [GO:1]` may hold any number."""
        return "[" not in cell and bool(_LOOSE_SCORE.search(cell) and re.search(self._term, cell))
