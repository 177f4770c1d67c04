"""What predictions are scored against: the truth and all that goes with it, read from files, tables or a split."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from cafabench.datasets.arrays import Floats, Ints, Mask, Triples, contiguous, to_numpy
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.readers.annotations import read_annotations
from cafabench.datasets.readers.obo import read_ontology
from cafabench.datasets.readers.predictions import as_matrix, read_predictions
from cafabench.datasets.readers.terms import find_terms, read_term_list, read_weights
from cafabench.datasets.vocabulary import Vocabulary, accessions
from cafabench.metrics.protocols import Protocol, protocol_named
from cafabench.runtime.errors import InputError, log

Ids = Sequence[str] | None


@dataclass(frozen=True, eq=False)
class Reference:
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
        ontology: Any = None,
        truth: Any = None,
        *,
        split: Any = None,
        fold: int | None = None,
        protocol: str | Protocol = "cafa",
        **options: Any,
    ) -> Reference:
        inputs = {name: options.pop(name, None) for name in ("ia", "train", "known", "terms", "rows", "columns")}
        protocol = protocol_named(protocol, **options)
        if split is None:
            reference = cls._read(protocol, ontology, truth, **inputs)
        elif any(given is not None for given in (ontology, truth, *inputs.values())):
            raise InputError("A split brings its own ontology, truth, weights and known terms. Give it alone.")
        else:
            reference = cls._of_split(protocol, split, fold)
        if protocol.headline.startswith("w") and reference.weights is None:
            raise InputError(f"Protocol {protocol.name} ranks by a weighted score. Give `ia` or `train`.")
        return reference

    @classmethod
    def _read(
        cls,
        protocol: Protocol,
        ontology: Any,
        truth: Any,
        ia: Any,
        train: Any,
        known: Any,
        terms: Any,
        rows: Ids,
        columns: Ids,
    ) -> Reference:
        if ontology is None or truth is None:
            raise InputError("Scoring needs an ontology and a truth, or else a split.")
        if ia is not None and train is not None:
            raise InputError("Term weights come from `ia` or from `train`. Give one of them.")
        ontology = ontology if isinstance(ontology, Ontology) else read_ontology(ontology)
        reader = _Reader(ontology, ontology.vocabulary(protocol.spellings), rows, columns)
        names, term = reader.pairs(truth, "the truth")
        proteins = Vocabulary(names.dictionary)
        return cls(
            ontology,
            protocol,
            proteins,
            (to_numpy(names.indices), term),
            None if known is None else reader.known(known, proteins),
            read_weights(ia, ontology) if ia is not None else None if train is None else reader.accretion(train),
            None if terms is None else read_term_list(terms, ontology, reader.vocabulary),
            rows=rows,
            columns=columns,
        )

    @classmethod
    def _of_split(cls, protocol: Protocol, name: Any, fold: int | None) -> Reference:
        from cafabench.datasets.catalog import load_split
        from cafabench.datasets.split import SUBSETS

        split = load_split(name)
        if fold is None and len(split.folds) > 1:
            raise InputError(f"{split.name} has {len(split.folds)} folds. Say which `fold` to score.")
        fold = fold or 0
        ontology, targets = split.ontology, split.target_rows(fold)

        def of_targets(name: str) -> list[Ints]:
            table = split.table(name)
            protein, *rest = map(to_numpy, table.filter(np.isin(to_numpy(table["protein"]), targets)).columns)
            return [np.searchsorted(targets, protein), *rest]

        protein, term, subset = of_targets("truth")
        subsets = {SUBSETS[at]: np.zeros((len(targets), len(ontology.aspects)), bool) for at in np.unique(subset)}
        for label, mask in subsets.items():
            here = subset == SUBSETS.index(label)
            mask[protein[here], ontology.aspect_of[term[here]]] = True
        ids, known = contiguous(split.proteins["protein"].take(targets)), of_targets("known")
        return cls(
            ontology,
            protocol,
            Vocabulary(ids),
            (protein, term),
            (known[0], known[1]) if len(known[0]) else None,
            split.weights(fold),
            subsets=subsets,
            rows=ids.to_pylist(),
            columns=ontology.terms,
            split=split.name,
        )

    @cached_property
    def _terms(self) -> Vocabulary:
        return self.ontology.vocabulary(self.protocol.spellings)

    def predictions(self, source: Any, rows: Ids = None, columns: Ids = None, jobs: int | None = None) -> list[Triples]:
        matrix = as_matrix(source, self.rows if rows is None else rows, self.columns if columns is None else columns)
        blocks = read_predictions(matrix or source, self.ontology, self.proteins, self._terms, jobs=jobs)
        if matrix and self.protocol.max_terms is not None:  # a matrix has no order of lines, so its best come first
            orders = (np.argsort(-block[2].astype(float), kind="stable") for block in blocks)
            return [(p[at], t[at], s[at]) for (p, t, s), at in zip(blocks, orders, strict=True)]
        return blocks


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
        from cafabench.datasets.task import incidence

        names, term = self.pairs(source, "the training annotations")
        labels = incidence(to_numpy(names.indices), term, (len(names.dictionary), len(self.ontology)))
        return self.ontology.information_accretion(labels)
