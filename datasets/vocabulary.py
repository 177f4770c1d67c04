"""Ids become integers here, once, however they were spelled."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cafabench.datasets.arrays import Ints, contiguous, to_arrow, to_numpy

_UNIPROT = r"^(?:(?:sp|tr)\||UniProtKB:|uniprotkb:)([^|]+).*$"
_MISSING = to_arrow(np.array([-1], np.int32))[0]


def accession(name: str) -> str:
    """`sp|P12345|NAME` and `UniProtKB:P12345` as `P12345`; any other id as written."""
    return re.sub(_UNIPROT, r"\1", name)


def accessions(names: pa.Array | pa.ChunkedArray) -> pa.Array:
    """`accession` for a column."""
    coded = contiguous(names).dictionary_encode()
    return pc.replace_substring_regex(coded.dictionary, _UNIPROT, r"\1").take(coded.indices)


def term_spelling(names: pa.Array) -> pa.Array:
    """`go:0005524` and `GO_0005524` as `GO:0005524`."""
    return pc.replace_substring(pc.utf8_upper(names), "_", ":", max_replacements=1)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Names and the positions they stand for. Several names may stand for one position."""

    names: pa.Array
    respell: Callable[[pa.Array], pa.Array] = accessions
    positions: Ints | None = None  # by default a name's own

    @classmethod
    def of(cls, names: Iterable[str]) -> "Vocabulary":
        return cls(pa.array(list(names), pa.string()))

    def find(self, column: pa.Array | pa.ChunkedArray | list[str]) -> Ints:
        """The position of each name, or -1."""
        names = pa.array(column, pa.string()) if isinstance(column, list) else contiguous(column)
        if pa.types.is_dictionary(names.type):
            return self.find(names.dictionary.cast(pa.string()))[to_numpy(names.indices)]
        found = pc.index_in(names, self.names)
        if found.null_count:
            found = pc.coalesce(found, pc.index_in(self.respell(names), self.names), _MISSING)
        at = to_numpy(found)
        return at if self.positions is None else np.append(self.positions, np.int32(-1))[at]
