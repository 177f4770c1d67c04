"""What predictions are scored against: the truth and all that goes with it, read from files, tables or a split."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pyarrow as pa

from cafabench.datasets.arrays import Floats, Ints, Mask, Triples, contiguous, to_numpy
from cafabench.datasets.ontology import Ontology, Spellings
from cafabench.datasets.readers.annotations import read_annotations
from cafabench.datasets.readers.matrices import Array, Ids, as_matrix
from cafabench.datasets.readers.obo import read_ontology
from cafabench.datasets.readers.predictions import Reading, match_predictions
from cafabench.datasets.readers.source import FilePath, TableSource
from cafabench.datasets.readers.terms import find_terms, read_term_list, read_weights
from cafabench.datasets.vocabulary import Vocabulary, accessions
from cafabench.metrics.protocols import Average, Norm, Propagation, Protocol, protocol_named
from cafabench.runtime.errors import InputError, log
from cafabench.scoring.sources import PredictionFiles, PredictionSource

if TYPE_CHECKING:
    from cafabench.datasets.split import Split

OntologySource: TypeAlias = FilePath | Ontology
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
        if split is not None:
            reference = _of_split(split, fold, rules)
        elif ontology is None or truth is None:
            raise InputError("Scoring needs an ontology and a truth, or else a split.")
        elif ia is not None and train is not None:
            raise InputError("Term weights come from `ia` or from `train`. Give one of them.")
        else:
            ontology = ontology if isinstance(ontology, Ontology) else read_ontology(ontology)
            reader = _Reader(ontology, ontology.vocabulary(rules.spellings), rows, columns)
            names, term = reader.pairs(truth, "the truth")
            benchmark = Vocabulary(names.dictionary)
            reference = cls(
                ontology,
                rules,
                benchmark,
                (to_numpy(names.indices), term),
                None if known is None else reader.known(known, benchmark),
                read_weights(ia, ontology) if ia is not None else None if train is None else reader.accretion(train),
                None if terms is None else read_term_list(terms, ontology, reader.vocabulary),
            )
        if rules.metric.weighted and reference.weights is None:
            raise InputError(f"Protocol {rules.name} ranks by a weighted score. Give `ia` or `train`.")
        return replace(reference, rows=rows or reference.rows, columns=columns or reference.columns)

    @cached_property
    def _terms(self) -> Vocabulary:
        return self.ontology.vocabulary(self.protocol.spellings)

    def read(self, source: PredictionSource, rows: Ids = None, columns: Ids = None, jobs: int | None = None) -> Reading:
        """One method's predictions for the benchmark's proteins, with an account of their rows."""
        source = source.paths[0] if isinstance(source, PredictionFiles) else source
        matrix = as_matrix(source, self.rows if rows is None else rows, self.columns if columns is None else columns)
        reading = match_predictions(matrix or source, self.ontology, self.proteins, self._terms, jobs=jobs)
        if matrix and self.protocol.max_terms is not None:  # a matrix has no order of lines, so its best come first
            return replace(reading, scores=list(map(_best_first, reading.scores)))
        return reading

    def predictions(self, source: Any, rows: Ids = None, columns: Ids = None, jobs: int | None = None) -> list[Triples]:
        return list(self.read(source, rows, columns, jobs).scores)


def _best_first(block: Triples) -> Triples:
    protein, term, score = block
    order = np.argsort(-score, kind="stable")
    return protein[order], term[order], score[order]


def _of_split(split: Split, fold: int | None, protocol: Protocol) -> Reference:
    from cafabench.datasets.split import SUBSETS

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
    )


@dataclass(frozen=True)
class _Reader:
    ontology: Ontology
    vocabulary: Vocabulary
    rows: Ids
    columns: Ids

    def pairs(self, source: Any, role: str) -> tuple[pa.DictionaryArray, Ints]:
        if matrix := as_matrix(source, self.rows, self.columns):
            row, column, _ = map(np.concatenate, zip(*matrix.blocks(role), strict=True))
            proteins, names = accessions(pa.array(matrix.rows)).take(row), pa.array(matrix.columns).take(column)
        else:
            read = read_annotations(source, self.ontology, name=role, whole_tables=True)
            for reason, count in read.left_out.items():
                log.info("%s: left out %s rows (%s).", source, f"{count:,}", reason)
            proteins, names = read.rows["protein"], read.rows["term"]
        terms = find_terms(names, self.ontology, self.vocabulary, source, role)
        if terms.min(initial=0) < 0:
            proteins, terms = proteins.filter(terms >= 0), terms[terms >= 0]
        return contiguous(proteins).dictionary_encode(), terms

    def known(self, source: Any, proteins: Vocabulary) -> tuple[Ints, Ints]:
        names, term = self.pairs(source, "the known terms")
        protein = proteins.find(names)
        if len(protein) and protein.max() < 0:
            log.warning(
                "No protein with known terms, such as %s, is in the truth, which has %s.", names[0], proteins.names[0]
            )
        return protein[protein >= 0], term[protein >= 0]

    def accretion(self, source: Any) -> Floats:
        from cafabench.datasets.networks import incidence

        names, term = self.pairs(source, "the training annotations")
        labels = incidence(to_numpy(names.indices), term, (len(names.dictionary), len(self.ontology)))
        return self.ontology.information_accretion(labels)
