"""What predictions are scored against: the truth and all that goes with it, read from files, tables or a split."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

import numpy as np
import pyarrow as pa

from cafabench.datasets.arrays import Floats, Ints, Mask, Triples, contiguous, distinct, to_arrow, to_numpy
from cafabench.datasets.ontology import Ontology, Spellings
from cafabench.datasets.readers.account import Account
from cafabench.datasets.readers.annotations import read_annotations
from cafabench.datasets.readers.ids import read_id_map, read_protein_list
from cafabench.datasets.readers.matching import IdMap, Proteins
from cafabench.datasets.readers.matrices import Array, Ids, as_matrix
from cafabench.datasets.readers.obo import OntologySource, as_ontology
from cafabench.datasets.readers.predictions import Reading, match_predictions
from cafabench.datasets.readers.source import FilePath, TableSource, is_file, name_of
from cafabench.datasets.readers.terms import find_terms, read_term_list, read_weights
from cafabench.datasets.vocabulary import Vocabulary
from cafabench.metrics.protocols import Average, Norm, Propagation, Protocol, protocol_named
from cafabench.runtime.errors import InputError, log
from cafabench.scoring.sources import PredictionSource, one_method

if TYPE_CHECKING:
    from cafabench.datasets.split import Split

AnnotationSource: TypeAlias = "TableSource | Array"
WeightSource: TypeAlias = "TableSource | Mapping[str, float]"
ListSource: TypeAlias = "TableSource | Iterable[str]"
IdMapSource: TypeAlias = "TableSource | Mapping[str, str]"
SplitSource: TypeAlias = "FilePath | Split"


@dataclass(frozen=True, eq=False)
class Reference:
    """The truth, as positions in `proteins` and `ontology`, with the rules and weights that score against it."""

    ontology: Ontology
    protocol: Protocol
    proteins: Vocabulary
    truth: tuple[Ints, Ints]
    known: tuple[Ints, Ints] | None = None
    weights: Floats | None = None
    terms: Mask | None = None
    subsets: Mapping[str, Mask] = field(default_factory=dict)  # each is proteins by aspects
    rows: Ids = None  # what the rows and columns of a matrix of predictions stand for, unless told
    columns: Ids = None
    split: str | None = None
    id_map: IdMap | None = None
    entry_names: pa.Array | None = None  # of the proteins, such as P53_HUMAN

    @classmethod
    def of(
        cls,
        ontology: OntologySource | None = None,
        truth: AnnotationSource | None = None,
        *,
        ia: WeightSource | None = None,
        train: AnnotationSource | None = None,
        known: AnnotationSource | None = None,
        terms: ListSource | None = None,
        proteins: ListSource | None = None,
        id_map: IdMapSource | None = None,
        rows: Ids = None,
        columns: Ids = None,
        split: SplitSource | None = None,
        fold: int | None = None,
        protocol: str | Protocol | None = None,
        step: float | str | None = None,
        average: Average | None = None,
        propagation: Propagation | None = None,
        roots: bool | None = None,
        max_terms: int | None = None,
        norm: Norm | None = None,
        headline: str | None = None,
        spellings: Spellings | None = None,
        pooled: bool | None = None,
        cafaeval: bool | None = None,
    ) -> Reference:
        """Read a reference. `cafabench.score` describes the arguments."""
        if split is not None:
            from cafabench.datasets.catalog import load_split

            if any(given is not None for given in (ontology, truth, ia, train, known, terms)):
                raise InputError("A split brings its own ontology, truth, weights and known terms. Give it alone.")
            split = load_split(split)
        elif fold is not None:
            raise InputError("Only a split has folds. Give `split`, or leave out `fold`.")
        rules = protocol_named(
            protocol, None if split is None else split.protocol, step=step, average=average, propagation=propagation,
            roots=roots, max_terms=max_terms, norm=norm, headline=headline, spellings=spellings, pooled=pooled,
            cafaeval=cafaeval,
        )  # fmt: skip
        rows, columns = (None if ids is None else list(ids) for ids in (rows, columns))
        mapped = None if id_map is None else read_id_map(id_map)
        if split is not None:
            reference = _of_split(split, fold, rules, mapped)
        elif ontology is None or truth is None:
            raise InputError("Scoring needs an ontology and a truth, or else a split.")
        elif ia is not None and train is not None:
            raise InputError("Term weights come from `ia` or from `train`. Give one of them.")
        else:
            ontology = as_ontology(ontology)
            reader = _Reader(ontology, ontology.vocabulary(rules.spellings), rows, columns)
            names, term = reader.pairs(truth, "the truth")
            ids, protein = distinct(names)
            reference = cls(ontology, rules, Vocabulary(ids), (protein, term), id_map=mapped)
            reference = replace(
                reference,
                known=None if known is None else reader.known(known, reference._matched_proteins),
                weights=read_weights(ia, ontology) if ia is not None else reader.accretion(train),
                terms=None if terms is None else read_term_list(terms, ontology, reader.vocabulary),
            )
        if rules.metric.weighted and reference.weights is None:
            raise InputError(f"Protocol {rules.name} ranks by a weighted score. Give `ia` or `train`.")
        reference = replace(reference, rows=rows or reference.rows, columns=columns or reference.columns)
        return reference if proteins is None else reference._limited_to(proteins)

    def read(
        self,
        source: PredictionSource,
        rows: Ids = None,
        columns: Ids = None,
        jobs: int | None = None,
        batch: bool = False,
    ) -> Reading:
        """One method's predictions for the benchmark's proteins, with an account of their rows.

        A `batch` is one of many, so it is neither reported on nor refused for what only the whole can show.
        """
        if is_file(source):
            source = one_method(source)
        name = name_of(source, "the predictions")
        matrix = as_matrix(source, self.rows if rows is None else rows, self.columns if columns is None else columns)
        reading = match_predictions(
            matrix or source, self.ontology, self._matched_proteins, self._terms, name, jobs, batch
        )
        if not batch:
            self.protocol.require_passing(reading.highest, name)
            reading.account.report(name)
        if matrix and self.protocol.max_terms is not None:  # a matrix has no order of lines, so its best come first
            return replace(reading, scores=list(map(_best_first, reading.scores)))
        return reading

    @cached_property
    def _terms(self) -> Vocabulary:
        return self.ontology.vocabulary(self.protocol.spellings)

    @cached_property
    def _matched_proteins(self) -> Proteins:
        """cafaeval matches ids only as they are written, so under its own name we do too."""
        as_written = self.protocol.name.partition("[")[0] == "cafaeval"
        return Proteins(self.proteins, self.id_map, self.entry_names, other_forms=not as_written)

    def _limited_to(self, listed: ListSource) -> Reference:
        """The benchmark of only some proteins."""
        name = name_of(listed, "the protein list")
        ids = read_protein_list(listed)
        positions = self._matched_proteins.find_all(ids, name)
        kept = np.unique(positions[positions >= 0])
        if not len(kept):
            sides = f"it has {ids[0] if len(ids) else 'none'}, the truth has {self.proteins.names[0]}"
            raise InputError(f"No protein of {name} is in the truth: {sides}. Check the list, or give an id map.")
        renumbered = np.full(len(self.proteins.names), -1, np.int32)
        renumbered[kept] = np.arange(len(kept))

        def of_kept(protein: Ints, term: Ints) -> tuple[Ints, Ints]:
            inside = renumbered[protein] >= 0
            return renumbered[protein[inside]], term[inside]

        return replace(
            self,
            proteins=Vocabulary(self.proteins.names.take(to_arrow(kept))),
            truth=of_kept(*self.truth),
            known=self.known and of_kept(*self.known),
            subsets={label: mask[kept] for label, mask in self.subsets.items()},
            entry_names=None if self.entry_names is None else self.entry_names.take(to_arrow(kept)),
        )


def _best_first(block: Triples) -> Triples:
    protein, term, score = block
    order = np.argsort(-score, kind="stable")
    return protein[order], term[order], score[order]


def _of_split(split: Split, fold: int | None, protocol: Protocol, id_map: IdMap | None) -> Reference:
    from cafabench.datasets.manifest import SUBSETS

    if fold is None and len(split.folds) > 1:
        raise InputError(f"{split.name} has {len(split.folds)} folds. Say which `fold` to score.")
    fold = fold or 0
    ontology = split.ontology
    targets = split.target_rows(fold)

    def of_targets(name: str) -> list[Ints]:
        table = split.table(name)
        protein, *rest = map(to_numpy, table.filter(np.isin(to_numpy(table["protein"]), targets)).columns)
        return [np.searchsorted(targets, protein), *rest]

    protein, term, subset = of_targets("truth")
    subsets = {}
    for number in np.unique(subset):
        here = subset == number
        subsets[SUBSETS[number]] = np.zeros((len(targets), len(ontology.aspects)), bool)
        subsets[SUBSETS[number]][protein[here], ontology.aspect_of[term[here]]] = True
    ids = contiguous(split.proteins["protein"].take(targets))
    known_protein, known_term = of_targets("known")[:2]
    return Reference(
        ontology,
        protocol,
        Vocabulary(ids),
        (protein, term),
        (known_protein, known_term) if len(known_term) else None,
        split.weights(fold),
        split.terms_of_interest,
        subsets,
        rows=ids.filter(split.has_sequence[targets]).to_pylist(),
        columns=ontology.terms,
        split=split.name,
        id_map=id_map,
        entry_names=contiguous(split.proteins["name"].take(targets)),
    )


@dataclass(frozen=True)
class _Reader:
    """Reads the annotations of a reference, which may be matrices with these rows and columns."""

    ontology: Ontology
    vocabulary: Vocabulary
    rows: Ids
    columns: Ids

    def pairs(self, source: AnnotationSource, role: str) -> tuple[pa.Array | pa.ChunkedArray, Ints]:
        """Protein ids and their terms."""
        name = name_of(source, role)
        if matrix := as_matrix(source, self.rows, self.columns):
            proteins, terms = matrix.as_annotations(name)
            account = Account()
        else:
            read = read_annotations(source, self.ontology, name=role, whole_tables=True)
            proteins, terms = read.rows["protein"], read.rows["term"]
            account = Account(read.left_out.total(), read.left_out)
        positions = find_terms(terms, self.ontology, self.vocabulary, name, account)
        if positions.min(initial=0) < 0:
            return proteins.filter(to_arrow(positions >= 0)), positions[positions >= 0]
        return proteins, positions

    def known(self, source: AnnotationSource, proteins: Proteins) -> tuple[Ints, Ints]:
        names, term = self.pairs(source, "the known terms")
        protein = proteins.find_all(names, name_of(source, "the known terms"))
        if len(protein) and protein.max() < 0:
            example = proteins.ids.names[0]
            log.warning("No protein with known terms, such as %s, is in the truth, which has %s.", names[0], example)
        return protein[protein >= 0], term[protein >= 0]

    def accretion(self, source: AnnotationSource | None) -> Floats | None:
        """The weights that training annotations give."""
        if source is None:
            return None
        from cafabench.datasets.networks import incidence

        names, term = self.pairs(source, "the training annotations")
        ids, protein = distinct(names)
        return self.ontology.information_accretion(incidence(protein, term, (len(ids), len(self.ontology))))
