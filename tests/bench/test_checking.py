import json

import plugins
import pytest

import cafabench
from cafabench.workflows.check import ScoresChanged


@pytest.fixture
def check(toy, tmp_path):
    plugins.write(tmp_path / "my.py", mine=plugins.dense(), other=plugins.dense(1))
    cafabench.check("prior", tmp_path / "my.py", split=toy, out=tmp_path / "leaderboard", update=True)

    def changes(*methods, **options):
        try:
            cafabench.check(*methods, split=toy, out=tmp_path / "leaderboard", **options)
        except ScoresChanged as error:
            return {(change.method, change.what) for change in error.changes}
        return set()

    return changes


def test_a_slightly_broken_method_is_named_even_with_a_warm_cache(check, bench, toy, tmp_path, monkeypatch):
    # The fault comes through the environment, which no cache key can see.
    step = (
        "def step(task):\n    return np.where(np.arange(len(task.terms)) == int(os.environ.get('FAULT', -1)), 0, 0.5)"
    )
    plugins.write(tmp_path / "my.py", step, mine=plugins.dense("task.compute(step)"), other=plugins.dense(1))
    expected = (tmp_path / "leaderboard/toy/expected.json").read_bytes()
    bench("run", "my.py", "--split", toy.folder)
    bench("check", "my.py", "--split", toy.folder)
    monkeypatch.setenv("FAULT", str(toy.task().frequency[:16].argmax()))
    table = bench("check", "my.py", "--split", toy.folder, code=1).stdout
    assert "mine" in table and "other" not in table
    assert (tmp_path / "leaderboard/toy/expected.json").read_bytes() == expected


def test_moves_in_either_direction_and_missing_parts(check, tmp_path):
    path = tmp_path / "leaderboard/toy/expected.json"
    original = path.read_text()
    for move, found in (
        (5e-7, set()),
        (2e-6, {("prior", "fmax")}),
        (-2e-6, {("prior", "fmax")}),
        (None, {("prior", "aspect")}),
    ):
        expected = json.loads(original)
        scores = expected["methods"]["prior"]["scores"]
        scores["MF all"]["fmax"] += move or 0
        move or scores.pop("BP all")
        path.write_text(json.dumps(expected))
        assert check("prior") == found


def test_missing_methods_and_changed_settings(check, tmp_path):
    assert check() == {("mine", "method"), ("other", "method")}
    assert check("blast") == {("blast", "method")}
    assert check("prior", protocol="cafaeval") == {("", "protocol")}
    plugins.write(tmp_path / "my.py", mine=plugins.dense())
    assert check(tmp_path / "my.py") == {("other", "method")}
    assert check(tmp_path / "my.py", update=True) == check("prior", tmp_path / "my.py") == set()
    path = tmp_path / "leaderboard/toy/expected.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"split": "another"}))
    assert check("prior") == {("", "split")}


def test_bad_input_exits_2(bench, toy, tmp_path):
    assert "--update" in bench("check", "--split", toy.folder, code=2).stderr
    (tmp_path / "leaderboard/toy").mkdir(parents=True)
    for content, message in (("{", "damaged"), ('{"format": 99}', "Upgrade")):
        (tmp_path / "leaderboard/toy/expected.json").write_text(content)
        assert message in bench("check", "--split", toy.folder, code=2).stderr
