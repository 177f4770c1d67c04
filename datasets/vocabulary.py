"""Ids become integers here, once, however they were spelled."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cafabench.datasets.arrays import Ints, contiguous, distinct, text_array, to_arrow, to_numpy
from cafabench.datasets.numbered import NumberedIds

_MANY = 50_000  # names, for which it pays to index the numbered ids
_UNIPROT = r"^(?:(?:sp|tr)\||UniProtKB:|uniprotkb:)([^|]+).*$"


def accession(name: str) -> str:
    """`sp|P12345|NAME` and `UniProtKB:P12345` as `P12345`; any other id as written."""
    return re.sub(_UNIPROT, r"\1", name)


def accessions(names: pa.Array | pa.ChunkedArray) -> pa.Array:
    """`accession` for a column."""
    spellings, indices = distinct(names)
    return pc.replace_substring_regex(spellings, _UNIPROT, r"\1").take(to_arrow(indices))


def term_spelling(names: pa.Array) -> pa.Array:
    """`go:0005524`, `GO_0005524` and R's `GO.0005524` as `GO:0005524`."""
    return pc.replace_substring_regex(pc.utf8_upper(names), "[_.]", ":", max_replacements=1)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Names and the positions they stand for. Several names may stand for one position."""

    names: pa.Array
    respell: Callable[[pa.Array], pa.Array] = accessions  # is tried on names that are not found as written
    positions: Ints | None = None  # by default a name's own

    @classmethod
    def of(cls, names: Iterable[str]) -> "Vocabulary":
        return cls(text_array(names))

    def find(self, column: pa.Array | pa.ChunkedArray | list[str]) -> Ints:
        """The position of each name, or -1."""
        names = text_array(column) if isinstance(column, list) else contiguous(column)
        if len(names) < _MANY or not self._numbered or (places := self._numbered.find(names)) is None:
            places = self._by_text(names)
        elif (unknown := places < 0).any():
            places[unknown] = self._by_text(names.filter(to_arrow(unknown)))
        return places if self.positions is None else np.append(self.positions, np.int32(-1)).take(places)

    @cached_property
    def _numbered(self) -> NumberedIds | None:
        return NumberedIds.among(self.names) if self.respell is term_spelling else None

    def _by_text(self, names: pa.Array) -> Ints:
        spellings, indices = distinct(names)
        spellings = spellings.cast(pa.string())
        places = self._places(spellings)
        if (unknown := places < 0).any():
            places[unknown] = self._places(self.respell(spellings.filter(to_arrow(unknown))))
        return places.take(indices)

    def _places(self, wanted: pa.Array) -> Ints:
        """Where each is in `names`. A block of a file has few distinct names, so it is these that are hashed."""
        wanted, indices = distinct(wanted)
        matches = pc.index_in(self.names, wanted)
        places = np.full(len(wanted), -1, np.int32)
        # Backwards, so that the first of two equal names counts.
        places[to_numpy(matches.drop_null())[::-1]] = np.flatnonzero(to_numpy(matches.is_valid()))[::-1]
        return places[indices]
