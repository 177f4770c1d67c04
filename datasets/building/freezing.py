"""From a design to a frozen split, with its validation part, families and hits."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from cafabench.datasets.arrays import Ints, Mask
from cafabench.datasets.building.clustering import find_families
from cafabench.datasets.building.designs import PAIR, Design
from cafabench.datasets.building.materials import Materials
from cafabench.datasets.building.validation import Validation, by_resemblance, choose_validation, practice_rows
from cafabench.datasets.building.writing import QUICK, Stored, canonical, refuse_existing, term_weights, write_split
from cafabench.datasets.manifest import FORMAT, About, Manifest, SearchRecord, ValidationRecord
from cafabench.datasets.search.database import Database
from cafabench.datasets.search.programs import program_named
from cafabench.datasets.search.shards import ShardHeader, sequence_key
from cafabench.datasets.split import Split
from cafabench.runtime.errors import InputError


@dataclass(frozen=True)
class Draft:
    """All that a split's own inputs decide."""

    materials: Materials
    design: Design
    about: About
    validation: Validation | None = None  # unless it is to be chosen from the training data
    clusters: Ints | None = None  # each protein's, if the design holds out whole ones


def freeze(
    folder: Path,
    draft: Draft,
    *,
    searches: Sequence[str] = (),
    ready_hits: Sequence[Path] = (),
    families: str | pa.Table | None = None,
    reserved: Mask | None = None,
    compression: int = QUICK,
) -> Split:
    """Write a split.

    Args:
        folder: A new folder.
        draft: What goes into it.
        searches: Programs whose hits are found now and frozen.
        ready_hits: Files of hits. Those against this split's database are frozen as they are.
        families: The program that finds the targets' families, or their table.
        reserved: By protein and aspect, what the validation part must not score.
        compression: The level of zstd.
    """
    refuse_existing(folder)
    materials, design = draft.materials, draft.design
    if design.truth.empty or design.training.empty:
        raise InputError("The split would have no targets, or nothing to train on. Check the files, taxa and codes.")
    if reserved is None:
        reserved = np.zeros((len(materials.proteins), len(materials.ontology.aspects)), bool)
    candidates = by_resemblance(materials, design)
    validation = choose_validation(materials, design, candidates, reserved, draft.validation, draft.clusters)
    practice = practice_rows(candidates, validation)

    tables = _tables(materials, design, practice) | validation.tables()
    if isinstance(families, str):
        families = find_families(materials, np.union1d(design.targets, validation.truth["protein"]), families)
    if families is not None:
        tables["families"] = families
    files = {name: Stored.of_table(table, compression) for name, table in tables.items()}
    hits = _frozen_hits(materials, design, practice, searches, ready_hits)
    files |= {f"hits-{program}": Stored.of_hits(data) for program, data in hits.items()}
    records: dict[str, SearchRecord] = {program: ShardHeader.of(hits[program]).search for program in sorted(hits)}
    manifest: Manifest = {
        "format": FORMAT,
        "name": folder.name,
        "t0": materials.t0,
        **draft.about,
        "ontology": materials.ontology.version,
        "folds": max(1, len(design.folds)),
        "held_out": bool(design.folds),
        "validation": ValidationRecord(design="temporal" if validation.t0 else "held out", t0=validation.t0),
        "evidence": materials.sources,
        "searches": records,
        "inputs": materials.report,
        "files": {},
        "checksum": "",
    }
    return write_split(folder, manifest, files)


def _frozen_hits(
    materials: Materials, design: Design, practice: Ints, searches: Sequence[str], ready_hits: Sequence[Path]
) -> dict[str, bytes]:
    database = Database.of(materials.sequences(design.training["protein"].unique()))
    hits = {}
    for data in (path.read_bytes() for path in ready_hits):
        search = ShardHeader.of(data).search
        if search["database"] == database.key:
            hits[search["program"]] = data
    for program in map(program_named, searches):
        rows = np.union1d(design.targets, practice) if program.is_quick else design.targets
        queries = sorted(set(materials.sequences(rows[materials.has_sequence[rows]])), key=sequence_key)
        hits[program.name] = database.search(program, queries).to_bytes()
    return hits


def _tables(materials: Materials, design: Design, practice: Ints) -> dict[str, pa.Table]:
    folds = design.folds or [design.targets]
    pairs = [pd.DataFrame({"source": source, "a": a, "b": b}) for source, (a, b) in enumerate(materials.pairs)]
    frames = {
        "annotations": _first_dated(design.training),
        "targets": pd.concat(pd.DataFrame({"fold": fold, "protein": rows}) for fold, rows in enumerate(folds)),
        "practice": pd.DataFrame({"protein": practice}),
        "evidence": pd.concat(pairs) if pairs else pd.DataFrame({"source": [], "a": [], "b": []}),
        "truth": design.truth[[*PAIR, "subset"]],
        "known": design.known[PAIR],
    }
    if design.electronic is not None and len(design.electronic):
        frames["electronic"] = _first_dated(design.electronic)
    if design.all_code_truth is not None:
        frames["all-code-truth"] = design.all_code_truth[PAIR]
    if design.terms_of_interest is not None:
        frames["terms"] = pd.DataFrame({"term": design.terms_of_interest})

    weights = {}
    for fold, hidden in enumerate(design.folds or [np.empty(0)]):
        weights[str(fold)] = design.weights
        if design.weights is None:
            visible = design.training[~design.training["protein"].isin(hidden)]
            weights[str(fold)] = term_weights(visible, materials.ontology, len(materials.proteins))
    return {
        "ontology": materials.ontology.table,
        "proteins": materials.proteins.set_column(2, "taxon", pa.array(materials.taxa, pa.int32())),
        "weights": pa.table(weights),
        **{name: canonical(rows) for name, rows in frames.items()},
    }


def _first_dated(annotations: pd.DataFrame) -> pd.DataFrame:
    """Of annotations that differ only in their date, the first."""
    return annotations.sort_values("date").drop_duplicates([*PAIR, "evidence"])[[*PAIR, "evidence", "date"]]
