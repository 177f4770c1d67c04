"""A split as plain files, for training a model elsewhere."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from cafabench.datasets.building.writing import refuse_existing
from cafabench.datasets.manifest import SUBSETS
from cafabench.datasets.ontology import GAF_ASPECTS
from cafabench.datasets.search.shards import ShardHeader, sequence_key
from cafabench.datasets.split import Split
from cafabench.datasets.task import Task
from cafabench.runtime.files import atomic


def export(split: Split, folder: Path) -> None:
    """Write `task/`, which a model may see, and `truth/`, which it may not; for each fold, if there are several."""
    refuse_existing(folder)
    with atomic(folder) as draft:
        for fold in split.folds:
            place = draft / f"fold-{fold}" if len(split.folds) > 1 else draft
            export_task(split.task(fold), place / "task")
            _export_truth(split, fold, place / "truth")
        about = [f"{split.name}, checksum {split.checksum}", *split.manifest.get("credit", [])]
        about += [f"{source['name']}: {source['credit']}" for source in split.manifest["evidence"] if source["credit"]]
        (draft / "CREDIT.txt").write_text("\n".join(about) + "\n", encoding="utf-8")


def export_task(task: Task, folder: Path, hits: bool = True) -> None:
    """Write all that a method may see.

    Always: `ontology.obo`, `train.fasta`, `targets.fasta`, the training annotations as `train.tsv` and `train.gaf`,
    and their term weights as `ia.tsv`. Where the task has them: `pairs.tsv`, `electronic.tsv` and, with `hits`,
    `hits-<search>.tsv` for each frozen search.
    """
    folder.mkdir(parents=True, exist_ok=True)
    proteins, terms = np.array(task.proteins, object), np.array(task.terms, object)
    (folder / "ontology.obo").write_text("\n".join(task.ontology.obo()) + "\n", encoding="utf-8")
    for name, rows in (("train", task.training_rows), ("targets", task.target_rows)):
        records = zip(proteins[rows], task.taxa[rows], task.sequences(rows), strict=True)
        text = "".join(f">{protein} OX={taxon}\n{sequence}\n" for protein, taxon, sequence in records)
        (folder / f"{name}.fasta").write_text(text, encoding="utf-8")
    for name, labels in (("train", task.labels), ("electronic", task.electronic)):
        row, column = labels.nonzero()
        if len(row):
            aspects = task.ontology.aspect_names[column]
            _write(folder / f"{name}.tsv", {"protein": proteins[row], "term": terms[column], "aspect": aspects})
    _write(folder / "ia.tsv", {"term": terms, "ia": task.weights}, header=False)
    _write_gaf(task, folder / "train.gaf")
    if task.networks:
        pairs = (
            pd.DataFrame({"a": proteins[a], "b": proteins[b], "source": network.name, "kind": network.kind})
            for network in task.networks
            for a, b in [network.pairs]
        )
        _write(folder / "pairs.tsv", pd.concat(pairs))
    for program in task.training.frozen_hits if hits else ():
        _write_hits(task, program, folder / f"hits-{program}.tsv")


def _write_hits(task: Task, program: str, path: Path) -> None:
    """Those of the targets, and of the practice proteins where they are frozen too."""
    frozen = set(ShardHeader.of(task.training.frozen_hits[program]).queries)
    rows = np.union1d(task.target_rows, task.practice_rows)
    rows = rows[[sequence_key(sequence) in frozen for sequence in task.sequences(rows)]]
    hits, proteins = task.hits(program, rows), np.array(task.proteins, object)
    columns = {"query": proteins[rows[hits.query]], "subject": proteins[hits.protein], "identity": hits.identity}
    _write(path, columns | {"evalue": hits.evalue, "bitscore": hits.bitscore}, digits=4)


def _write_gaf(task: Task, path: Path) -> None:
    """GAF 2.2. A split keeps no references, and an annotation without a code or date gets EXP and 1970-01-01."""
    rows = task.training_table.to_pandas()
    ids = np.array(task.proteins, object)[rows["protein"]]
    kinds = np.array([GAF_ASPECTS.get(aspect, (aspect, "")) for aspect in task.ontology.aspects], object)
    aspect, relation = kinds[task.ontology.aspect_of[rows["term"]]].T
    columns = {
        "database": "UniProtKB",
        "id": ids,
        "symbol": ids,
        "relation": relation,
        "term": np.array(task.terms, object)[rows["term"]],
        "reference": "GO_REF:0000000",
        "evidence": rows["evidence"].replace("", "EXP"),
        "with": "",
        "aspect": aspect,
        "name": "",
        "synonyms": "",
        "type": "protein",
        "taxon": "taxon:" + pd.Series(task.taxa[rows["protein"]]).astype(str),
        "date": rows["date"].replace(0, 19700101),
        "assigned by": "cafabench",
        "extension": "",
        "isoform": "",
    }
    text = pd.DataFrame(columns).to_csv(sep="\t", index=False, header=False)
    path.write_text(f"!gaf-version: 2.2\n{text}", encoding="utf-8")


def _export_truth(split: Split, fold: int, folder: Path) -> None:
    """These have no header, so that cafaeval reads them too."""
    folder.mkdir()
    terms = np.array(split.ontology.terms, object)
    _write(folder / "ia.tsv", {"term": terms, "ia": split.weights(fold)}, header=False)
    if split.terms_of_interest is not None:
        _write(folder / "terms.tsv", {"term": terms[split.terms_of_interest]}, header=False)
    for name in ("truth", "known"):
        rows = split.table(name).to_pandas()
        rows = rows[rows["protein"].isin(split.target_rows(fold))]
        if len(rows):
            rows["protein"] = split.proteins["protein"].take(pa.array(rows["protein"])).to_pylist()
            rows["term"] = terms[rows["term"]]
            if "subset" in rows:
                rows["subset"] = np.array(SUBSETS)[rows["subset"]]
            _write(folder / f"{name}.tsv", rows, header=False)


def _write(
    path: Path, columns: Mapping[str, object] | pd.DataFrame, header: bool = True, digits: int | None = None
) -> None:
    float_format = f"%.{digits}g" if digits else None
    pd.DataFrame(columns).to_csv(path, sep="\t", index=False, header=header, float_format=float_format)
