"""Matching a table's protein ids to a benchmark's: as written, through an id map, or in another usual form.

Another form is trusted only where it fills a gap. If the benchmark's P12345 has rows of its own, those of P12345-2 are
about another sequence, and are left out. That is known only at the end of the table, so such ids first get provisional
positions after the benchmark's, which `settle` then resolves.
"""

import re
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cafabench.datasets.arrays import Ints, distinct, text_array, to_arrow, to_numpy
from cafabench.datasets.readers.account import Account
from cafabench.datasets.vocabulary import Vocabulary, accession, accessions
from cafabench.runtime.errors import InputError

OUTSIDE = "protein outside the benchmark"
CAFA_TARGET = r"^[TM]\d{9,}$"

IdMap = tuple[Sequence[str], Sequence[str]]
"""An id map's two columns."""

_AFFIXES = {
    "with a description": r"\s.*$",
    "database prefix": r"^[A-Za-z][\w.-]*[:|]",
    "isoform": r"-\d+$",
    "version": r"\.\d+$",
}
_VERSIONED = re.compile(r"([A-Z]{2}_\d+|ENS[A-Z]*\d{11}|[A-Z]{3}\d{5,7})\.\d+")  # RefSeq, Ensembl and GenBank


def _stems(names: pa.Array) -> pa.Array:
    """What all the usual forms of an id have in common."""
    bare = pc.replace_substring_regex(accessions(names), r"^(?:\S*[:|])?(\S+?)(?:[-.]\d+)*(?:\s.*)?$", r"\1")
    return pc.utf8_upper(bare)


def _shortened(name: str) -> Iterator[tuple[str, str]]:
    """An id without each of its affixes, and without all up to that one, with the name of the form."""
    shortest = name
    for form, affix in _AFFIXES.items():
        if (short := re.sub(affix, "", name)) != name:
            yield form, short
        if (shorter := re.sub(affix, "", shortest)) != shortest:
            yield form, (shortest := shorter)


@dataclass(frozen=True, eq=False)
class Proteins:
    """A benchmark's proteins, and the other ids that stand for them."""

    ids: Vocabulary
    mapped: IdMap | None = None
    entry_names: pa.Array | None = None  # each protein's, such as P53_HUMAN, or ""
    other_forms: bool = True

    def __len__(self) -> int:
        return len(self.ids.names)

    def find_all(self, names: pa.Array | pa.ChunkedArray, table: str) -> Ints:
        """The position of each id of a whole table, or -1."""
        matching = Matching(self, table)
        positions = matching.find(names)
        if matching.is_settled:
            return positions
        final, account = matching.settle(np.bincount(positions[positions >= 0], minlength=matching.size))
        (Account(len(positions)) + account).report(table)
        return np.append(final, np.int32(-1))[positions]

    @cached_property
    def aliases(self) -> dict[str, set[int]]:
        """The proteins of each id in the id map. Either of its columns may be the one with the benchmark's ids."""
        aliases: dict[str, set[int]] = {}
        for names, proteins in (self.mapped, self.mapped[::-1]) if self.mapped else ():
            positions = self.ids.find(list(proteins))
            if self.entry_names is not None:  # CAFA's own maps give these
                positions = np.where(positions < 0, Vocabulary(self.entry_names).find(list(proteins)), positions)
            for name, position in zip(names, positions.tolist(), strict=True):
                aliases.setdefault(accession(name), set()).update([position] if position >= 0 else [])
        return aliases

    @cached_property
    def stems(self) -> Vocabulary:
        """An id whose stem is not among these cannot be another form of a protein, and needs no closer look."""
        names = [self.ids.names] if self.entry_names is None else [self.ids.names, self.entry_names]
        return Vocabulary(pc.unique(_stems(pa.concat_arrays(names))), lambda stems: stems)

    @cached_property
    def are_cafa_targets(self) -> bool:
        return bool(to_numpy(pc.match_substring_regex(self.ids.names, CAFA_TARGET)).any())

    @cached_property
    def _spellings(self) -> tuple[dict[str, set[int]], dict[str, set[tuple[str, int]]]]:
        """In capitals: the proteins by their ids, and by their other forms."""
        own, other = defaultdict(set), defaultdict(set)
        for position, name in enumerate(self.ids.names.to_pylist()):
            own[name.upper()].add(position)
            for form, short in _shortened(name):
                other[short.upper()].add((form, position))
        for position, name in enumerate([] if self.entry_names is None else self.entry_names.to_pylist()):
            other[name.upper()].add(("entry name", position))
        return dict(own), dict(other)

    def in_other_form(self, name: str) -> tuple[str, set[int]]:
        """The form in which an unknown id is that of some proteins, and those proteins.

        Only one side may lose an affix, since NKX2-1 is no isoform of NKX2-5. Two versions of an accession are one.
        """
        own, other = self._spellings
        name = accession(name)
        for form, spelling in (("letter case", name), *_shortened(name)):
            if positions := own.get(accession(spelling).upper()):
                return form, positions
        versioned = _VERSIONED.fullmatch(name)
        forms = other.get((versioned[1] if versioned else name).upper(), set())
        return min(forms)[0] if forms else "", {position for _, position in forms}


@dataclass(frozen=True)
class _Candidate:
    """An id that may stand for a benchmark protein."""

    name: str
    form: str
    proteins: set[int]


@dataclass
class Matching:
    """The matching of one table's ids. `find` may run on several threads."""

    proteins: Proteins
    name: str  # the table's
    _candidates: list[_Candidate] = field(default_factory=list)
    _positions: dict[str, int] = field(default_factory=dict)
    _cafa_target: str | None = None  # one that the table has, and that nothing translates
    _lock: threading.Lock = field(default_factory=threading.Lock)

    @property
    def size(self) -> int:
        """The number of positions, with the provisional ones."""
        return len(self.proteins) + len(self._candidates)

    @property
    def is_settled(self) -> bool:
        return not (self._candidates or self._cafa_target)

    def find(self, column: pa.Array | pa.ChunkedArray | list[str]) -> Ints:
        """The position of each id, or -1."""
        names, indices = distinct(text_array(column) if isinstance(column, list) else column)
        proteins = self.proteins
        positions = proteins.ids.find(names)
        unknown = np.flatnonzero(positions < 0)
        if len(unknown) and (proteins.other_forms or proteins.mapped):
            strangers = names.take(to_arrow(unknown))
            if not proteins.mapped:
                targets = strangers.filter(pc.match_substring_regex(strangers, CAFA_TARGET))
                if len(targets) and not proteins.are_cafa_targets:
                    self._cafa_target = targets[0].as_py()
                similar = proteins.stems.find(_stems(strangers)) >= 0
                unknown, strangers = unknown[similar], strangers.filter(to_arrow(similar))
            with self._lock:
                positions[unknown] = list(map(self._position, strangers.to_pylist()))
        return positions.take(indices)

    def _position(self, name: str) -> int:
        if name not in self._positions:
            if (mapped := self.proteins.aliases.get(accession(name))) is not None:
                form, matched = "id map", mapped
            else:
                form, matched = self.proteins.in_other_form(name) if self.proteins.other_forms else ("", set())
            if form == "id map" and len(matched) == 1:
                self._positions[name] = min(matched)
            elif matched:
                self._positions[name] = self.size
                self._candidates.append(_Candidate(name, form, matched))
            else:
                self._positions[name] = -1
        return self._positions[name]

    def settle(self, rows: Ints) -> tuple[Ints, Account]:
        """From the number of rows at each position: where each position finally goes, or -1, and the account of it."""
        count = len(self.proteins)
        final = np.append(np.arange(count, dtype=np.int32), np.full(len(self._candidates), -1, np.int32))
        left_out: Counter[str] = Counter()
        respelled: Counter[str] = Counter()
        claims: dict[int, str] = {}
        present = (
            (position, candidate) for position, candidate in enumerate(self._candidates, count) if rows[position]
        )
        for position, candidate in sorted(present, key=lambda numbered: numbered[1].name):
            protein = min(candidate.proteins)
            if candidate.form == "id map":
                left_out["id that the id map gives several proteins"] += rows[position]
            elif all(rows[protein] for protein in candidate.proteins):
                left_out[f"another form of an id that has rows of its own ({candidate.form})"] += rows[position]
            elif len(candidate.proteins) > 1:
                both = " or ".join(map(self._id, sorted(candidate.proteins)[:2]))
                raise self._ambiguous(f"{candidate.name} could be the benchmark's {both}", candidate.form)
            elif (rival := claims.setdefault(protein, candidate.name)) != candidate.name:
                both = f"{rival} and {candidate.name}"
                raise self._ambiguous(f"both {both} could be the benchmark's {self._id(protein)}", candidate.form)
            else:
                final[position] = protein
                respelled[candidate.form] += rows[position]
        if self._cafa_target and np.count_nonzero(rows[:count]) + len(claims) < count:
            raise InputError(
                f"{self.name} has CAFA target ids, such as {self._cafa_target}, where the benchmark has ids such as "
                f"{self._id(0)}. Give the round's mapping file as the id map, or write the benchmark's ids."
            )
        return final, Account(0, left_out, respelled)

    def _id(self, protein: int) -> str:
        return str(self.proteins.ids.names[protein].as_py())

    def _ambiguous(self, cause: str, form: str) -> InputError:
        return InputError(
            f"{self.name}: {cause}, written in another form ({form}). "
            "Write the benchmark's ids, or say which stands for which in an id map."
        )
