import json
import shutil

import numpy as np
import pandas as pd
import pytest
import world

from cafabench import Evaluator, InputError, load_split, score
from cafabench.datasets.audit import audit
from cafabench.datasets.building import writing
from cafabench.datasets.building.evidence import Evidence
from cafabench.datasets.building.user_split import Recipe, Selection
from cafabench.datasets.export import export_task
from cafabench.datasets.manifest import SUBSETS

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
    task = recipe(identity=0.4, search="pyhmmer", share=0.2).build(tmp_path / "clusters").task()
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
    monkeypatch.setattr(writing, "checksum", lambda manifest: 1 / 0)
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


@pytest.mark.parametrize(
    ("design", "option"),
    [("random", "--identity=0.3"), ("cluster", "--later-ontology=go.obo"), ("temporal", "--folds=2")],
)
def test_an_option_that_does_not_apply_is_refused(bench, files, design, option):
    inputs = [f"--ontology={files}/go.obo", f"--sequences={files}/proteins.fasta", f"--annotations={files}/before.tsv"]
    if design == "temporal":
        inputs += [f"--later={files}/after.tsv", "--t0=2020"]
    assert (
        f"{option.split('=')[0]} does not apply" in bench("split", "build", design, "s", *inputs, option, code=2).stderr
    )


def test_dates_are_checked_against_t0_and_electronic_rows_kept_apart(tmp_path):
    (tmp_path / "go.obo").write_text(world.obo({"GO:1": [], "GO:2": ["GO:1"], "GO:3": ["GO:1"], BINDING: ["GO:1"]}))
    (tmp_path / "a.fasta").write_text("".join(f">{protein}\nMKV\n" for protein in "ABCDE"))
    before = [("A", "GO:2", "IDA", 20120131), ("B", "GO:3", "IDA", 20120201), ("C", "GO:3", "IEA", 20110101)]
    before += [("D", "GO:2", "IEA", 20130101), ("E", BINDING, "IPI", 20100101)]
    after = [("B", "GO:3", "IDA", 20120201), ("C", "GO:2", "IDA", 20111231), ("D", "GO:2", "IDA", 20120115)]
    split = Recipe(
        tmp_path / "go.obo",
        [tmp_path / "a.fasta"],
        [world.gaf(tmp_path / "before.gaf", before)],
        later=[world.gaf(tmp_path / "after.gaf", after)],
        t0="2012-01",
    ).build(tmp_path / "split")
    assert named(split, "annotations") == {("A", "GO:2", "IDA", 20120131)}
    assert named(split, "electronic") == {("C", "GO:3", "IEA", 20110101)}
    assert split.task().targets == ["B", "C", "D"] and split.task().electronic.nnz == 1
    audited = audit(split)
    assert (audited["training_rows_dated_after_t0"], audited["targets_with_a_term_dated_before_t0"]) == (2, 1)
    assert {"only protein binding": 1} in [account["left_out"] for account in split.manifest["inputs"]]


def test_a_held_out_target_loses_its_electronic_annotations_too(files, tmp_path):
    rows = pd.read_csv(files / "before.tsv", sep="\t", header=None).to_numpy()
    gaf = world.gaf(tmp_path / "a.gaf", [(*row, code, 20200101) for row in rows for code in ("IDA", "IBA")])
    task = Recipe(files / "go.obo", [files / "proteins.fasta"], [gaf], search="pyhmmer").build(tmp_path / "s").task()
    assert task.electronic[task.target_rows].nnz == 0 and (task.electronic != task.labels).nnz == 0


def test_a_gaf_with_other_ids_is_matched_by_its_synonyms(tmp_path):
    (tmp_path / "go.obo").write_text(world.obo({"GO:1": [], "GO:2": ["GO:1"], "GO:3": ["GO:1"]}))
    (tmp_path / "a.fasta").write_text(">YAL001C\nMKV\n>YAL002W\nMKL\n")
    rows = [("S1", "GO:2", "IDA", 20200101, "YAL001C|TSV115"), ("S2", "GO:3", "IDA", 20200101, "FUN15|YAL002W|YAL001C")]
    recipe = Recipe(tmp_path / "go.obo", [tmp_path / "a.fasta"], [world.gaf(tmp_path / "a.gaf", rows)], share=0.5)
    assert {row[:2] for row in named(recipe.build(tmp_path / "s"), "annotations")} == {
        ("YAL001C", "GO:2"),
        ("YAL002W", "GO:3"),
    }


def test_the_audit_names_a_term_that_only_the_targets_have(files, tmp_path):
    (tmp_path / "go.obo").write_text(
        (files / "go.obo").read_text() + "\n" + world.obo({"GO:1999999": ["GO:1000001"]})[20:]
    )
    screen = "".join(f"P{family:02}09\tGO:1999999\n" for family in range(15))
    (tmp_path / "after.tsv").write_text((files / "after.tsv").read_text() + screen)
    recipe = Recipe(
        tmp_path / "go.obo", [files / "proteins.fasta"], [files / "before.tsv"], later=[tmp_path / "after.tsv"]
    )
    (dominant,) = audit(recipe.build(tmp_path / "s"))["dominant_terms"]
    assert (dominant["term"], dominant["share_of_targets"], dominant["share_of_training"]) == ("GO:1999999", 0.5, 0)


def test_families_are_those_that_the_world_was_made_with(toy):
    targets = toy.target_rows()
    pairs = set(zip(toy.families[targets], (protein[:3] for protein in toy.task().targets), strict=True))
    assert len(pairs) == len({family for family, _ in pairs}) == len({made for _, made in pairs}) == 15


def test_an_export_has_the_weights_the_hits_and_a_gaf(toy, tmp_path):
    task = toy.task()
    export_task(task, tmp_path)
    assert pd.read_csv(tmp_path / "ia.tsv", sep="\t", header=None)[1].tolist() == pytest.approx(toy.weights())
    written = pd.read_csv(tmp_path / "hits-blastp.tsv", sep="\t")
    hits = task.hits("blastp")
    expected = zip(
        np.array(task.targets)[hits.query], np.array(task.proteins)[hits.protein], hits.bitscore, strict=True
    )
    assert set(expected) == set(
        map(tuple, written[written["query"].isin(task.targets)][["query", "subject", "bitscore"]].to_numpy())
    )
    with (tmp_path / "train.gaf").open() as gaf:
        assert {(fields[1], fields[4]) for line in gaf if len(fields := line.split("\t")) == 17} == set(
            map(tuple, task.annotations.to_numpy())
        )


def test_a_split_of_the_first_release_opens_whole(files):
    split = load_split(world.ROOT / "tests/released/toy")
    before = pd.read_csv(files / "before.tsv", sep="\t", header=None)
    task = split.task()
    assert set(map(tuple, task.annotations.to_numpy())) == set(map(tuple, before.to_numpy()))
    assert (split.manifest["format"], split.protocol, split.families, task.electronic.nnz) == (1, "cafa", None, 0)
    assert len(task.targets) == 45 and [network.name for network in task.networks] == ["pairs"]
    hits = task.hits("psiblast")
    assert len(set(hits.query)) == 45
    assert [task.targets[query][:3] for query in hits.query] == [task.proteins[row][:3] for row in hits.protein]
