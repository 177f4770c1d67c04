"""A split as plain files, for training a model elsewhere."""

from pathlib import Path

import numpy as np
import pandas as pd

from cafabench.datasets.building.freezing import refuse_existing
from cafabench.datasets.split import SUBSETS, Split
from cafabench.runtime.files import atomic


def export(split: Split, folder: Path) -> None:
    """Write `task/`, which a model may see, and `truth/`, which it may not; for each fold, if there are several."""
    refuse_existing(folder)
    with atomic(folder) as draft:
        for fold in split.folds:
            _export_fold(split, fold, draft / f"fold-{fold}" if len(split.folds) > 1 else draft)
        about = [f"{split.name}, checksum {split.checksum}", *split.manifest.get("credit", [])]
        about += [f"{source['name']}: {source['credit']}" for source in split.manifest["evidence"] if source["credit"]]
        (draft / "CREDIT.txt").write_text("\n".join(about) + "\n", encoding="utf-8")


def _export_fold(split: Split, fold: int, folder: Path) -> None:
    task = split.task(fold)
    proteins, terms = np.array(task.proteins, object), np.array(task.terms, object)
    aspects = task.ontology.aspect_names
    for part in ("task", "truth"):
        (folder / part).mkdir(parents=True)

    def table(name: str, header: bool = True, **columns: object) -> None:
        pd.DataFrame(columns).to_csv(folder / f"{name}.tsv", sep="\t", index=False, header=header)

    (folder / "task/ontology.obo").write_text("\n".join(task.ontology.obo()) + "\n", encoding="utf-8")
    for name, rows in (("train", task.training_rows), ("targets", task.target_rows)):
        records = zip(proteins[rows], task.taxa[rows], task.sequences(rows), strict=True)
        text = "".join(f">{protein} OX={taxon}\n{sequence}\n" for protein, taxon, sequence in records)
        (folder / f"task/{name}.fasta").write_text(text, encoding="utf-8")
    row, column = task.labels.nonzero()
    table("task/train", protein=proteins[row], term=terms[column], aspect=aspects[column])
    if task.networks:
        a, b = (proteins[np.concatenate([network.pairs[side] for network in task.networks])] for side in (0, 1))
        sizes = [len(network.pairs[0]) for network in task.networks]
        source, kind = (
            np.repeat([getattr(network, name) for network in task.networks], sizes) for name in ("name", "kind")
        )
        table("task/pairs", a=a, b=b, source=source, kind=kind)

    # These have no header, so that cafaeval reads them too.
    table("truth/ia", False, term=terms, ia=split.weights(fold))
    for name in ("truth", "known"):
        rows = split.table(name).to_pandas()
        if len(rows := rows[rows["protein"].isin(task.target_rows)]):
            subset = {"subset": np.array(SUBSETS)[rows["subset"]]} if "subset" in rows else {}
            table(f"truth/{name}", False, protein=proteins[rows["protein"]], term=terms[rows["term"]], **subset)
