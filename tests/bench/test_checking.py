import json
import pickle
import shutil

import plugins
import pytest
from world import ROOT

import cafabench
from cafabench import InputError, ScoresChanged

RELEASED = ROOT / "tests/released"


@pytest.fixture(scope="module")
def recorded(toy, tmp_path_factory):
    project = tmp_path_factory.mktemp("project")
    plugins.write(project / "my.py", mine=plugins.dense(), other=plugins.dense(1))
    cafabench.check("prior", project / "my.py", split=toy, out=project / "leaderboard", update=True)
    return project


@pytest.fixture
def expected(recorded, tmp_path, monkeypatch):
    """The expected.json of another checkout of that project, which is the working folder."""
    shutil.copytree(recorded, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "leaderboard/toy/expected.json"


@pytest.fixture
def failures(toy, expected):
    def changes(*methods, **options):
        try:
            cafabench.check(*methods, split=toy, **options)
        except ScoresChanged as error:
            return [(change.method, change.what, change.verdict) for change in error.changes]
        return []

    return changes


def shift(path, **moves):
    """Make `prior` seem to have moved by so much."""
    content = json.loads(path.read_text())
    for metric, move in moves.items():
        content["methods"]["prior"]["scores"]["MF all"][metric] -= move
    path.write_text(json.dumps(content))


def test_a_slightly_broken_method_is_named_even_with_a_warm_cache(expected, failures, toy, tmp_path, monkeypatch):
    # The fault comes through the environment, which no cache key can see.
    step = (
        "def step(task):\n    return np.where(np.arange(len(task.terms)) == int(os.environ.get('FAULT', -1)), 0, 0.5)"
    )
    plugins.write(tmp_path / "my.py", step, mine=plugins.dense("task.compute(step)"), other=plugins.dense(1))
    before = expected.read_bytes()
    cafabench.run("my.py", split=toy, resamples=10)
    monkeypatch.setenv("FAULT", str(toy.task().frequency[:16].argmax()))
    assert {method for method, _, _ in failures("my.py")} == {"mine"}
    assert expected.read_bytes() == before


def test_worse_and_better_are_told_apart_largest_first(expected, bench, toy, tmp_path):
    shift(expected, fmax=0.01, wfmax=-0.02, smin=0.5, aupr=0.03, auc=5e-7, coverage=-2e-6)
    done = bench("check", "prior", "--split", toy.folder, "--allow-better", "--summary", "pr.md", "--json", code=1)
    changes = json.loads(done.stdout)
    assert [(change["what"], change["verdict"]) for change in changes] == [
        ("smin", "worse"),
        ("wfmax", "worse"),
        ("coverage", "worse"),
        ("aupr", "better"),
        ("fmax", "better"),
    ]
    assert [change["difference"] for change in changes] == pytest.approx([0.5, -0.02, -2e-6, 0.03, 0.01])
    worse, better = (tmp_path / "pr.md").read_text().split("#### Better (2)")
    assert "failed" in worse and "| +0.5000000 |" in worse and "| +0.0300000 |" in better


def test_gains_and_small_moves_can_be_allowed(expected, failures):
    shift(expected, fmax=0.2, smin=-0.1, aupr=-0.004)
    assert failures("prior", tolerance=0.005) == [("prior", name, "better") for name in ("fmax", "smin")]
    assert failures("prior", tolerance=0.005, allow_better=True) == []
    shift(expected, n=1)
    assert failures("prior", tolerance=5, allow_better=True) == [("prior", "n", "changed")]


def test_missing_parts_and_changed_settings(expected, failures, tmp_path):
    assert failures() == [("mine", "method", "changed"), ("other", "method", "changed")]
    assert failures("blast") == [("blast", "method", "changed")]
    assert failures("prior", protocol="cafaeval") == [("", "protocol", "changed")]
    with pytest.raises(InputError, match="mine, other must be updated too"):
        failures("prior", seed=1, update=True)
    content = json.loads(expected.read_text())
    del content["methods"]["prior"]["scores"]["BP all"]
    expected.write_text(json.dumps(content))
    assert failures("prior") == [("prior", "aspect", "changed")]
    expected.write_text(json.dumps(content | {"split": "another"}))
    assert failures("prior") == [("", "split", "changed")]


def test_a_method_that_left_its_file_is_missed_until_the_update(expected, failures, tmp_path):
    plugins.write(tmp_path / "my.py", mine=plugins.dense())
    assert failures("my.py") == [("other", "method", "changed")]
    failures("my.py", update=True)
    assert list(json.loads(expected.read_text())["methods"]) == ["prior", "mine"]


def test_plugins_with_one_file_name_keep_their_own_entries(expected, failures, tmp_path):
    for folder, name in (("gnn", "graph"), ("copy", "mine")):
        (tmp_path / folder).mkdir()
        plugins.write(tmp_path / folder / "my.py", **{name: plugins.dense(0.7)})
    before = json.loads(expected.read_text())["methods"]
    failures("gnn/my.py", update=True)
    with pytest.raises(InputError, match=r"already has a method called mine, from my\.py"):
        failures("copy/my.py", update=True)
    after = json.loads(expected.read_text())["methods"]
    assert after.pop("graph")["file"] == "gnn/my.py"
    assert after == before


def test_renamed_rows_and_functions_outlive_the_updates_of_others(expected, failures):
    @cafabench.predictor("function")
    def function(task):
        return task.annotations.head(1).assign(protein=task.targets[0], score=0.5)

    plugins.write(expected.parents[2] / "my.py", mine=plugins.dense())
    failures(function, "my.py[name=Ours]", update=True)
    failures("my.py", update=True)
    recorded = json.loads(expected.read_text())["methods"]
    files = {label: entry["file"] for label, entry in recorded.items()}
    assert files == {"prior": "", "mine": "my.py", "function": "(none)", "Ours": "my.py[name=Ours]"}


def test_the_first_releases_file_still_passes():
    report = cafabench.check(split=RELEASED / "toy", out=RELEASED / "leaderboard")
    assert report.methods == ["prior", "blast-knn", "mis"]
    assert report.changes == []


def test_the_error_survives_pickling(expected, toy):
    with pytest.raises(ScoresChanged, match="seed: expected 0, found 1") as caught:
        cafabench.check("prior", split=toy, seed=1)
    assert pickle.loads(pickle.dumps(caught.value)).report == caught.value.report


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (None, {}, "--update"),
        ("{", {}, "damaged"),
        ('{"format": 99}', {}, "Upgrade"),
        (None, {"tolerance": float("nan")}, "0 or more"),
        (None, {"update": True, "allow_better": True}, "Leave out"),
    ],
)
def test_bad_input(toy, tmp_path, content, options, message):
    if content:
        (tmp_path / "toy").mkdir()
        (tmp_path / "toy/expected.json").write_text(content)
    with pytest.raises(InputError, match=message):
        cafabench.check(split=toy, out=tmp_path, **options)
