"""Tuning, seeds, several splits, saved predictions, and methods that are programs."""

import json
import shlex
import sys
import tempfile
from dataclasses import replace

import numpy as np
import pandas as pd
import plugins
import pytest

import cafabench
from cafabench import InputError, MethodFailed, hold_out, methods, predictions, program
from cafabench.predictors.output import as_scores, checked_scores
from cafabench.predictors.registry import installed, predictor_of
from cafabench.runner.methods import on_split
from cafabench.runner.specs import resolve_methods
from cafabench.workflows.tuning import with_grid_notes

NOISY = """\
from cafabench.methods import blast_knn
def noisy(task, noise):
    return (1 - noise) * blast_knn(task).toarray() + noise * np.random.rand(len(task.targets), len(task.terms))"""

LAFA = """\
import argparse, collections, gzip, os, sys
parser = argparse.ArgumentParser()
for name in ("query_file", "train_sequences", "annot_file", "graph", "output_file", "scale"):
    parser.add_argument("--" + name, required=True)
given = parser.parse_args()
with open("seen.txt", "w") as seen:
    print(sys.argv, dict(os.environ), os.listdir(os.path.dirname(given.graph)), file=seen)
assert "[Term]" in open(given.graph).read() and open(given.train_sequences).read(1) == ">"
rows = [line.split("\\t") for line in open(given.annot_file) if line[0] != "!"]
counts = collections.Counter(term for _, term in {(row[1], row[4]) for row in rows})
with gzip.open(given.output_file, "wt") as output:
    for line in open(given.query_file):
        for term, count in counts.items() if line[0] == ">" else ():
            print(line[1:].split()[0], term, count * float(given.scale), sep="\\t", file=output)
"""


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_tuning_chooses_on_validation_and_tests_only_the_winner(bench, toy, tmp_path):
    # One setting knows the test's answers and is useless elsewhere, so only a choice on the test would take it.
    truth = toy.table("truth").to_pandas()
    answers = np.zeros((len(toy.proteins), len(toy.ontology)))
    answers[truth.protein, truth.term] = 1
    np.save("answers.npy", answers)
    body = (
        "open('calls.log', 'a').write(f'{alpha}:{len(task.training_table)} ')\n"
        f"if alpha == 0: return np.load('answers.npy')[task.target_rows] * (task.key == {toy.task().key!r})\n"
    )
    plugins.write(tmp_path / "my.py", mine=body + plugins.dense())
    done = bench("run", "my.py[alpha=0,1,name=Ours]", "--tune", "--split", toy.folder)
    test, validation = (len(split.task().training_table) for split in (toy, toy.validation()))
    assert sorted((tmp_path / "calls.log").read_text().split()) == sorted(
        [f"0.0:{validation}", f"1.0:{validation}", f"1.0:{test}"]
    )
    assert "Ours[alpha=1] was chosen among 2 settings on toy:validation" in done.stdout
    assert "tuning on the test" not in done.stdout
    with pytest.raises(InputError, match="List some"):
        cafabench.run("prior", split=toy, tune=True)


def test_a_plain_grid_on_a_test_says_so(bench, toy):
    assert "tuning on the test" in bench("run", "prior[top=5,10]", "--split", toy.folder, "--resamples", 10).stdout
    grid = resolve_methods(["prior[top=5,10]", "blast"])
    assert [bool(method.notes) for method in with_grid_notes(grid, toy)] == [True, True, False]
    assert with_grid_notes(grid, toy.validation()) == grid


def test_seeds_and_splits_give_one_row_each_and_saved_files_score_the_same(bench, toy, tmp_path):
    plugins.write(tmp_path / "my.py", NOISY, mine="return noisy(task, alpha).astype('float32')")
    splits = f"{toy.folder},{toy.folder}:validation"
    done = bench("run", "my.py", "--seed", "3", "--seed", "4,3", "--split", splits, "--save", "saved", "--json")
    rows = pd.DataFrame(json.loads(done.stdout))
    assert not rows.duplicated(["split", "aspect", "subset"]).any() and (rows.fmax_sd > 0).any()
    for split in (toy, toy.validation()):
        files = [tmp_path / f"saved/mine-{split.name}-seed{seed}.tsv.gz" for seed in (3, 4)]
        each = cafabench.score(files, split=split).groupby(["aspect", "subset"], sort=False)
        ours = rows[rows.split == split.name]
        assert ours.fmax.tolist() == pytest.approx(each.fmax.mean().tolist(), abs=1e-12)
        assert ours.fmax_sd.tolist() == pytest.approx(each.fmax.std().tolist(), abs=1e-12)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seed": [0, 1], "save": "one.tsv"}, r"several seeds. Put \{seed\}"),
        ({"save": "my.py"}, "one of this command's inputs"),
        ({"seed": -1}, "whole number"),
        ({"seed": []}, "whole number"),
        ({"split": []}, "at least one split"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_runs(toy, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        cafabench.run(plugins.write(tmp_path / "my.py", mine="pass"), **{"split": toy} | options)
    assert plugins.ran(tmp_path) == []


def test_predictions_are_the_same_from_a_method_and_from_its_files(toy, tmp_path):
    expected = methods.blast_knn(toy.task()).toarray()
    for name in ("a.parquet", "b.csv.gz"):
        cafabench.run("blast-knn", split=toy, save=name, resamples=10)
    table = pd.read_parquet("a.parquet")
    assert table.groupby("protein").score.is_monotonic_decreasing.all()
    pd.concat([table.assign(score=table.score / 2), table]).to_csv("twice.csv", index=False)
    matrices = predictions("a.parquet", "blast-knn", "b.csv.gz", "twice.csv", split=toy)
    assert list(matrices) == ["a", "blast-knn", "b", "twice"]
    assert all((matrix.toarray() == expected).all() for (matrix,) in matrices.values())


def test_a_dense_result_is_stored_dense_in_any_order_of_rows_and_columns(toy):
    task = toy.task()
    values = np.random.default_rng(0).random((len(task.targets), len(task.terms)), np.float32)
    frame = pd.DataFrame(values, task.targets, task.terms)
    assert checked_scores(task, values)[0] is values
    assert (checked_scores(task, pd.concat([frame / 2, frame.iloc[::-1, ::-1]]))[0] == values).all()
    assert (checked_scores(task, np.ma.masked_less(values, 0.99))[0].toarray() == values * (values >= 0.99)).all()
    assert as_scores(task, np.full(values.shape, 1.0000000000000002)).max() == 1


def test_a_splits_default_search_stands_in_and_shows(toy):
    searches = {"diamond": toy.manifest["searches"]["diamond"], "psiblast": toy.manifest["searches"]["psiblast"]}
    split = replace(toy, manifest=toy.manifest | {"default_search": "diamond", "searches": searches})
    specs = "blast", "blast[search=diamond]", "gotcha[search=blastp]", "blast-knn[name=knn]", "mis", "stack", "prior"
    assert {method.label: method.search for method in on_split(resolve_methods(specs), split)} == {
        "blast[search=diamond]": "diamond",
        "gotcha[search=blastp]": "blastp",
        "knn": "diamond",
        "mis": "psiblast",
        "stack": "diamond",
        "prior": None,
    }


def test_a_splits_protocol_is_the_default(toy):
    split = replace(toy, manifest=toy.manifest | {"protocol": "kaggle"})
    assert set(cafabench.run("prior", split=split, resamples=10).protocol) == {"kaggle"}


def test_a_method_scores_its_own_held_out_task(toy):
    task = toy.task()
    practice, evaluate = hold_out(task)
    assert not practice.labels[practice.target_rows].nnz and set(practice.target_rows) < set(task.training_rows)
    assert (evaluate(task.labels[practice.target_rows]).fmax == 1).all()
    guess = methods.blast_knn(practice)
    truth = task.annotations[task.annotations.protein.isin(practice.targets)]
    expected = cafabench.Evaluator(task.ontology, truth, train=practice.annotations)(
        guess, practice.targets, task.terms
    )
    pd.testing.assert_frame_equal(evaluate(guess)[["fmax", "smin"]], expected[["fmax", "smin"]])
    with pytest.raises(InputError, match="training_rows"):
        hold_out(task, np.setdiff1d(task.target_rows, task.training_rows))


def test_every_built_in_method_can_be_imported():
    assert {predictor_of(getattr(methods, name)).name: name for name in methods.__all__} == {
        name: name.replace("-", "_") for name in installed()
    }


def test_a_program_with_lafas_interface(toy, tmp_path, monkeypatch):
    (awkward := tmp_path / "a folder; $(touch sprung) 'x'").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(awkward))
    (tmp_path / "counting.py").write_text(LAFA)
    command = f"{shlex.quote(sys.executable)} -I counting.py {{lafa}} --scale={{scale}} [scale=0.001]"
    ((label, (scores,)),) = predictions(command, split=toy).items()
    task = toy.task()
    assert label == "counting[scale=0.001]"
    assert scores.toarray() == pytest.approx(np.tile(task.labels.sum(0) * 0.001, (len(task.targets), 1)))
    seen = (tmp_path / "seen.txt").read_text()
    assert not [word for word in (str(toy.folder), "BENCH_", "truth", "known") if word in seen]
    assert not (tmp_path / "sprung").exists() and not list(awkward.iterdir())

    (before,) = resolve_methods([command])
    assert before.origin == "counting.py" and before.key(toy) == resolve_methods([command])[0].key(toy)
    (tmp_path / "counting.py").write_text("# edited")
    assert before.key(toy) != resolve_methods([command])[0].key(toy)


def test_a_path_stays_text_in_a_script(toy, tmp_path, monkeypatch):
    (awkward := tmp_path / "a folder; touch sprung").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(awkward))
    task = toy.task()
    script = """awk '/^>/ {print substr($1, 2), "%s", 0.5}' {targets} > {output}""" % task.terms[5]  # noqa: UP031
    reading = program(f"sh -c {shlex.quote(script)}", "mine")(task)
    assert reading.account.rows == len(task.targets) and not (tmp_path / "sprung").exists()


def test_a_program_goes_by_its_script():
    commands = "sh -c 'cd x && python knn.py {targets} > {output}'", "tool {output}", "docker run {lafa} [name=Theirs]"
    assert [method.label for method in resolve_methods(commands)] == ["knn", "tool", "Theirs"]


def test_programs_that_go_wrong(toy):
    for command, message in {
        "tool {targets}": "needs {output}",
        "tool {target} {output}": "has {target}",
        "tool {targets} > {output}": "No shell",
        "sh -c 'tool > {output}'": "Add a name",
        "/usr/bin/python3.12 -m tool {output}": "Add a name",
        "tool '{output}": "Check its quotes",
        "no-such-tool {output}": "Cannot start no-such-tool",
        "false {output}": "exit code 1",
        "true {output}": "without writing",
    }.items():
        with pytest.raises(InputError, match=message):
            program(command)(toy.task())
    with pytest.raises(MethodFailed, match="Ours failed: false ended"):
        predictions(program("false {output}", "Ours"), split=toy)
