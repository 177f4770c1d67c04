import json
import shutil

import numpy as np
import pandas as pd
import pytest
import world

from cafabench import Evaluator, InputError, load_split, score
from cafabench.datasets.audit import audit
from cafabench.datasets.building import freezing
from cafabench.datasets.building.user_split import Evidence, Recipe, Selection
from cafabench.datasets.recipes import human
from cafabench.datasets.split import SUBSETS

BINDING = "GO:0005515"


def named(split, table):
    rows = split.table(table).to_pandas()
    rows["protein"], rows["term"] = (
        np.array(split.task().proteins)[rows.protein],
        np.array(split.ontology.terms)[rows.term],
    )
    return set(map(tuple, rows.to_numpy()))


def test_the_temporal_rules(tmp_path):
    parents = {"F": [], "F1": ["F"], "F2": ["F1"], "bind": ["F"], BINDING: ["bind"], "P": [], "P1": ["P"]}
    for name, terms in (("t0", parents), ("t1", parents | {"Fnew": ["F2"], "Pnew": ["P"]})):
        (tmp_path / f"{name}.obo").write_text(
            world.obo(terms, lambda term: "biological_process" if term[0] == "P" else "molecular_function")
        )
    before = {"limited": "P1", "partial": "F1", "same": "F2", "binder": BINDING, "guessed": "F1 IEA"}
    after = {
        "new": "Fnew",
        "limited": "F1",
        "partial": "F2",
        "same": "F1",
        "binder": "F1",
        "guessed": "F1",
        "bare": BINDING,
        "rooted": "Pnew",
    }
    for name, rows in (("before", before), ("after", after)):
        world.tsv(tmp_path / f"{name}.tsv", [(protein, *f"{text} IDA".split()[:2]) for protein, text in rows.items()])
    (tmp_path / "a.fasta").write_text("".join(f">{protein}\nMKV\n" for protein in after))
    recipe = Recipe(
        tmp_path / "t0.obo",
        [tmp_path / "a.fasta"],
        [tmp_path / "before.tsv"],
        later=[tmp_path / "after.tsv"],
        later_ontology=tmp_path / "t1.obo",
    )
    split = recipe.build(tmp_path / "split")
    assert named(split, "truth") == {
        ("new", "F2", 0),
        ("binder", "F1", 0),
        ("guessed", "F1", 0),
        ("limited", "F1", 1),
        ("partial", "F2", 2),
    }
    assert named(split, "known") == {("partial", "F1"), ("binder", BINDING)}
    assert {row[:2] for row in named(split, "annotations")} == {("limited", "P1"), ("partial", "F1"), ("same", "F2")}
    assert [(one.subset, one.size) for one in Evaluator(split=split).benchmarks] == [
        ("all", 5),
        *zip(SUBSETS, (3, 1, 1), strict=True),
    ]


@pytest.fixture
def recipe(files):
    return lambda **choices: Recipe(files / "go.obo", [files / "proteins.fasta"], [files / "before.tsv"], **choices)


def test_folds_hide_their_targets_and_building_twice_gives_the_same_files(recipe, tmp_path):
    first, again, other = (
        recipe(folds=3, share=0.2, seed=seed).build(tmp_path / name / "cv")
        for name, seed in zip("abc", (0, 0, 1), strict=True)
    )
    assert first.manifest == again.manifest and first.checksum != other.checksum
    for fold in first.folds:
        task = first.task(fold)
        assert len(task.targets) == 30 and not set(task.targets) & set(task.annotations.protein)
        assert first.weights(fold) == pytest.approx(task.weights)
    assert first.task(0).targets != first.task(1).targets


def test_clusters_stay_whole(recipe, tmp_path):
    task = recipe(identity=0.4, cluster_search="pyhmmer", share=0.2).build(tmp_path / "clusters").task()
    families = {protein[:3] for protein in task.targets}
    assert len(families) == 3 and not families & {protein[:3] for protein in task.annotations.protein}


def test_taxa_are_chosen_apart_for_training_and_truth(recipe, files, tmp_path):
    task = (
        recipe(
            later=[files / "after.tsv"], training=Selection.parse("all", "10090"), truth=Selection.parse("IDA", "9606")
        )
        .build(tmp_path / "s")
        .task()
    )
    assert (set(task.taxa[task.training_rows]), set(task.taxa[task.target_rows])) == ({10090}, {9606})


def test_evidence_is_dated_mapped_and_accounted_for(recipe, files, tmp_path):
    pairs = world.tsv(
        tmp_path / "links.tsv", [("x", "P0001"), ("P0001", "x"), ("x", "x"), ("twice", "P0002"), ("nobody", "P0002")]
    )
    id_map = world.tsv(tmp_path / "map.tsv", [("x", "P0000"), ("twice", "P0003"), ("twice", "P0004")])
    settings = [
        {"name": "old", "date": "2019-12"},
        {"name": "new", "date": "2020"},
        {"name": "trusted", "admit": "from genomes"},
    ]
    choices = {"later": [files / "after.tsv"], "t0": "2020-06-01", "id_map": id_map}
    split = recipe(evidence=[Evidence(str(pairs), "physical", one) for one in settings], **choices).build(
        tmp_path / "s"
    )
    assert [(network.name, network.matrix.nnz) for network in split.task().networks] == [("old", 2), ("trusted", 2)]
    report = {one["input"]: one["left_out"] for one in split.manifest["inputs"]}
    assert report["old"] == {"repeat": 1, "self pair": 1, "unknown protein": 2} and report["new"] == {
        "dated after 2020-06-01": 5
    }
    assert audit(split)["later_or_undated_inputs"] == {"trusted": "from genomes"}
    with pytest.raises(InputError, match="links has no date"):
        recipe(evidence=[Evidence(str(pairs), "physical")], **choices).build(tmp_path / "t")


@pytest.mark.parametrize("name", ["truth.parquet", "hits-blastp.parquet", "manifest.json"])
def test_a_changed_file_is_refused_by_name(toy, tmp_path, name):
    path = shutil.copytree(toy.folder, tmp_path / "copy") / name
    for content in (
        path.read_bytes()[:-9],
        path.read_bytes().replace(b"PAR1", b"PAR2").replace(b'"held_out": false', b'"held_out": true'),
    ):
        path.write_bytes(content)
        with pytest.raises(InputError, match=name):
            load_split(tmp_path / "copy")


def test_an_interrupted_build_leaves_nothing_and_none_overwrites(recipe, toy, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="exists already"):
        recipe().build(toy.folder)
    monkeypatch.setattr(freezing, "checksum", lambda manifest: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        recipe().build(tmp_path / "split")
    assert not list(tmp_path.iterdir())


def test_an_exported_split_scores_the_same(toy, bench, tmp_path):
    bench("split", "export", toy.folder, "out")
    task, truth = tmp_path / "out/task", tmp_path / "out/truth"
    assert "description" not in (task / "targets.fasta").read_text()
    assert pd.read_csv(task / "train.tsv", sep="\t")[["protein", "term"]].equals(toy.task().annotations)
    guess = pd.DataFrame({"protein": toy.task().targets}).merge(
        pd.DataFrame({"term": toy.ontology.terms[::3]}), how="cross"
    )
    guess["score"] = np.random.default_rng(0).random(len(guess))
    exported = score(guess, task / "ontology.obo", truth / "truth.tsv", ia=truth / "ia.tsv")
    frozen = score(guess, split=toy).query("subset == 'all'").reset_index(drop=True)
    pd.testing.assert_frame_equal(exported.drop(columns="split"), frozen.drop(columns="split"))


def test_building_showing_and_running_from_the_command_line(bench, files):
    inputs = [
        "--ontology",
        files / "go.obo",
        "--sequences",
        files / "proteins.fasta",
        "--annotations",
        files / "before.tsv",
    ]
    built = bench(
        "split",
        "build",
        "random",
        "mine",
        *inputs,
        "--folds",
        2,
        "--evidence",
        f"{files / 'pairs.tsv'}[kind=genetic]",
        "--freeze",
        "pyhmmer",
    )
    assert "pairs: kept" in built.stderr
    found = json.loads(bench("split", "show", "mine", "--json").stdout)["audit"]
    assert (found["targets"], found["targets_annotated_in_training"]) == (15, 0)
    assert "Leakage audit" in bench("split", "show", "mine").stdout
    assert "--later" in bench("split", "build", "temporal", "other", *inputs, code=2).stderr


@pytest.mark.parametrize("edition", [5, 6])
def test_kaggle_folders(bench, files, tmp_path, edition):
    train, rows = tmp_path / "kaggle/Train", pd.read_csv(files / "before.tsv", sep="\t", names=["EntryID", "term"])
    world.tsv(
        train / "train_taxonomy.tsv",
        [("EntryID", "taxonomyID")] * (edition == 5) + [(name, 77) for name in rows.EntryID.unique()],
    )
    rows.assign(aspect="BPO" if edition == 5 else "P").to_csv(train / "train_terms.tsv", sep="\t", index=False)
    (train / "train_sequences.fasta").write_text(
        (files / "proteins.fasta").read_text().replace(">", ">sp|").replace(" a ", "|NAME a ")
    )
    shutil.copy(files / "go.obo", train / "go-basic.obo")
    world.tsv(train.parent / ("IA.txt" if edition == 5 else "IA.tsv"), [("GO:1000002", 2.5)])
    bench("split", "import", "kaggle", "imported")
    split = load_split(tmp_path / "imported")
    assert (
        set(split.task().taxa[split.target_rows()]) == {77}
        and len(split.target_rows()) == 15
        and split.weights().sum() == 2.5
    )


def test_human_is_what_its_recipe_builds(shared, tmp_path):
    built, bundled = human.build(tmp_path / "human", shared / "open"), load_split("human")
    assert {name: file["content"] for name, file in built.manifest["files"].items()} == {
        name: file["content"] for name, file in bundled.manifest["files"].items() if not name.startswith("hits")
    }


@pytest.mark.parametrize(
    ("name", "no_knowledge", "sources"),
    [("human", [248, 238, 295], 7), ("cafa3", [454, 848, 639], 2), ("yeast", [70, 120, 279], 16)],
)
def test_named_splits(request, name, no_knowledge, sources):
    name == "human" or request.getfixturevalue("shared")
    split = load_split(name)
    found = audit(split)
    assert list(found["sizes"]["no-knowledge"].values()) == no_knowledge and len(split.task().networks) == sources
    assert found["targets_annotated_in_a_scored_aspect"] == 0
    assert split.checksum == json.loads((world.ROOT / "leaderboard" / name / "expected.json").read_text())["split"]
