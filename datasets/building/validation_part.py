"""A split's validation part as a split of its own, written to the cache on first use. It holds no test answer."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from filelock import FileLock

from cafabench.datasets.building.designs import Design, is_among
from cafabench.datasets.building.materials import Materials
from cafabench.datasets.building.validation import Validation, by_resemblance, choose_validation
from cafabench.datasets.building.writing import Stored, canonical, term_weights, write_split
from cafabench.datasets.dates import last_day
from cafabench.datasets.manifest import FORMAT, Manifest
from cafabench.datasets.search.shards import ShardHeader, sequence_key
from cafabench.datasets.split import Split
from cafabench.runtime.cache import cache_folder, digest, file_digest
from cafabench.runtime.errors import InputError

UNCHANGED = ("ontology", "proteins", "evidence", "families", "terms")


def validation_part(split: Split) -> Split:
    if split.is_validation:
        raise InputError(f"{split.name} is a validation part already, and has none of its own.")
    code = [file_digest(Path(__file__).with_name(name)) for name in ("validation.py", "validation_part.py")]
    folder = cache_folder("splits", f"validation-{digest(split.manifest, code)[:16]}").absolute()
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                _write(split, Validation.of(split) if "validation" in split.manifest else _choose(split), folder)
    return Split.open(folder)


def _choose(split: Split) -> Validation:
    """A split of version 1 stores no validation part. Practice proteins become its targets, as they have hits."""
    materials = Materials(split.ontology, split.proteins)
    folds = [split.target_rows(fold) for fold in split.folds] if split.manifest["held_out"] else []
    design = Design(split.annotations().to_pandas(), split.table("truth").to_pandas(), folds=folds)
    candidates = by_resemblance(materials, design)
    candidates = candidates[np.isin(candidates, split.table("practice")["protein"].to_numpy())]
    nothing = np.zeros((len(split.proteins), len(split.ontology.aspects)), bool)
    return choose_validation(materials, design, candidates, nothing)


def _write(split: Split, validation: Validation, folder: Path) -> None:
    annotations = split.annotations().to_pandas()
    training = annotations[~is_among(annotations, validation.hidden)]
    if validation.truth.empty or training.empty:
        raise InputError(f"{split.name} has too few training proteins to spare some for validation.")
    targets = np.unique(validation.truth["protein"])
    practice = split.table("practice").to_pandas()
    frames = {
        "annotations": training,
        "database": annotations[["protein"]],  # the same as the split's, so that its frozen hits serve
        "targets": pd.DataFrame({"fold": 0, "protein": targets}),
        "practice": practice[practice["protein"].isin(training["protein"])],
        "truth": validation.truth,
        "known": validation.known,
    }
    if split.has_table("electronic"):
        frames["electronic"] = _earlier_electronic(split.annotations("electronic").to_pandas(), validation)
    tables = {name: canonical(rows) for name, rows in frames.items()}
    tables["weights"] = pa.table({"0": term_weights(training, split.ontology, len(split.proteins))})
    files = {name: Stored.of_table(table) for name, table in tables.items()}
    files |= {name: Stored.of_split(split, name) for name in UNCHANGED if split.has_table(name)}

    queries = set(map(sequence_key, filter(None, split.proteins["sequence"].take(targets).to_pylist())))
    hits = {program: Stored.of_split(split, f"hits-{program}") for program in split.manifest["searches"]}
    hits = {program: file for program, file in hits.items() if queries <= set(ShardHeader.of(file.data).queries)}
    files |= {f"hits-{program}": file for program, file in hits.items()}
    write_split(folder, _manifest(split, validation, list(hits)), files)


def _earlier_electronic(electronic: pd.DataFrame, validation: Validation) -> pd.DataFrame:
    """Electronic annotations are inferred from experimental ones, so those that may follow hidden ones are hidden."""
    if validation.t0:
        return electronic[electronic["date"].between(1, last_day(validation.t0))]
    return electronic[~electronic["protein"].isin(validation.hidden["protein"])]


def _manifest(split: Split, validation: Validation, searches: list[str]) -> Manifest:
    how = f"annotations made after {validation.t0}" if validation.t0 else "held-out annotations"
    manifest = Manifest(
        format=FORMAT,
        name=f"{split.name}:validation",
        description=f"The validation part of {split.name}: {how}, from its training data.",
        validation_of=split.checksum,
        t0=validation.t0 or split.manifest["t0"],
        protocol=split.protocol,
        credit=split.manifest.get("credit", []),
        ontology=split.manifest["ontology"],
        folds=1,
        held_out=False,
        evidence=split.manifest["evidence"],
        searches={program: split.manifest["searches"][program] for program in searches},
        inputs=[],
        files={},
        checksum="",
    )
    if validation.t0 and split.manifest["t0"]:
        manifest["t1"] = split.manifest["t0"]
    if split.default_search in searches:
        manifest["default_search"] = split.manifest["default_search"]
    elif 0 < len(searches) < len(split.manifest["searches"]):
        manifest["default_search"] = searches[0]
    return manifest
