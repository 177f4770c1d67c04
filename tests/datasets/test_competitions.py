"""Folders in the layouts of Kaggle's CAFA5 and CAFA6, and of LAFA."""

import shutil

import numpy as np
import pandas as pd
import pytest
import world

from cafabench import InputError, load_split
from cafabench.datasets.building.competitions import competition

BINDING = "GO:0005515"
PARENTS = {"GO:0003674": [], "GO:1": ["GO:0003674"], "GO:2": ["GO:1"], "GO:3": ["GO:0003674"], BINDING: ["GO:0003674"]}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
    return folder


def terms(text):
    return "EntryID\tterm\taspect\n" + "".join(f"{row.strip().replace(' ', chr(9))}\tF\n" for row in text.split(","))


def fasta(*headers):
    return "".join(f">{header}\nMKVLAAGIW\n" for header in headers)


def truth(split):
    rows = split.table("truth").to_pandas()
    proteins, names = np.array(split.proteins["protein"].to_pylist()), np.array(split.ontology.terms)
    return set(zip(proteins[rows.protein], names[rows.term], rows.subset, strict=True))


@pytest.mark.parametrize(("weights", "protocol"), [("IA.txt", "kaggle"), ("IA.tsv", "cafa6")])
def test_a_kaggle_folder_brings_its_taxa_weights_and_protocol(bench, files, tmp_path, weights, protocol):
    train = tmp_path / "kaggle/Train"
    rows = pd.read_csv(files / "before.tsv", sep="\t", names=["EntryID", "term"])
    header = [("EntryID", "taxonomyID")] if protocol == "kaggle" else []
    world.tsv(train / "train_taxonomy.tsv", header + [(name, 77) for name in rows.EntryID.unique()])
    rows.assign(aspect="BPO" if protocol == "kaggle" else "P").to_csv(train / "train_terms.tsv", sep="\t", index=False)
    sequences = (files / "proteins.fasta").read_text().replace(">", ">sp|").replace(" a ", "|NAME a ")
    (train / "train_sequences.fasta").write_text(sequences)
    shutil.copy(files / "go.obo", train / "go-basic.obo")
    world.tsv(train.parent / weights, [("GO:1000002", 2.5)])
    bench("split", "import", "kaggle", "imported")
    split = load_split(tmp_path / "imported")
    assert set(split.task().taxa[split.target_rows()]) == {77} and len(split.target_rows()) == 15
    assert (split.weights().sum(), split.protocol) == (2.5, protocol)


def test_kaggles_targets_come_from_the_test_superset_alone(tmp_path):
    files = {
        "IA.tsv": "GO:2\t2\n",
        "Train/go-basic.obo": world.obo(PARENTS),
        "Train/train_sequences.fasta": fasta("sp|P1|A_HUMAN a OX=9606", "sp|P3|C_HUMAN c OX=9606"),
        "Train/train_terms.tsv": terms("P1 GO:2, P3 GO:3"),
        "Test/testsuperset.fasta": fasta("Q1 10090", "Q2 9606"),
        "later.tsv": terms(f"Q1 GO:2, Q2 {BINDING}, P3 GO:2"),
    }
    split = competition(write(tmp_path / "in", files), [tmp_path / "in/later.tsv"]).build(tmp_path / "split")
    assert truth(split) == {("Q1", "GO:2", 0)} and split.task().taxa[split.target_rows()].tolist() == [10090]
    left_out = [account["left_out"] for account in split.manifest["inputs"] if account["left_out"]]
    assert left_out == [{"not in testsuperset.fasta": 1}, {"only protein binding": 1}]


def test_lafas_folders_for_two_dates(tmp_path):
    dates = {
        "Sep_2025": (PARENTS, f"same GO:2, deeper GO:1, binder {BINDING}, unasked GO:1, binds GO:3"),
        "Mar_2026": (
            {term: above for term, above in PARENTS.items() if term != "GO:3"} | {"GO:4": ["GO:2"]},
            f"same GO:1, deeper GO:2, binder GO:1, unasked GO:2, new GO:4, bare {BINDING}, binds GO:1, binds {BINDING}",
        ),
    }
    for date, (parents, annotations) in dates.items():
        files = {
            "go-basic.obo": world.obo(parents),
            "train_terms.tsv": terms(annotations),
            "train_sequences.fasta": fasta("same", "deeper", "binder", "unasked", "binds"),
            "test_sequences.fasta": fasta("same", "deeper", "binder", "new", "bare", "binds"),
            "IA.tsv": f"GO:1\t{len(annotations)}\n",
        }
        write(tmp_path / date, files)
    split = competition(tmp_path / "Sep_2025", [tmp_path / "Mar_2026"]).build(tmp_path / "split")
    assert truth(split) == {
        ("new", "GO:2", 0),
        ("deeper", "GO:2", 2),
        ("binder", "GO:1", 2),  # its protein binding counts as knowledge
        ("binds", "GO:1", 2),
        ("binds", BINDING, 2),
    }
    assert "binder" in set(split.task().annotations.protein)
    assert set(np.array(split.ontology.terms)[~split.terms_of_interest]) == {"GO:3"}
    assert (split.protocol, split.manifest["t0"], split.weights().sum()) == (
        "lafa",
        "2025-09",
        len(dates["Sep_2025"][1]),
    )
    with pytest.raises(InputError, match="Swap them"):
        competition(tmp_path / "Mar_2026", [tmp_path / "Sep_2025"])
    with pytest.raises(InputError, match="--later"):
        competition(tmp_path / "Sep_2025", [])
