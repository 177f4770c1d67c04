"""A run never gives a stale or a borrowed score."""

import functools
import json
import os
import random
import shutil
import sys
import threading
from importlib import import_module

import numpy as np
import pandas as pd
import plugins
import pytest

import cafabench
from cafabench import InputError, depends_on, predictor
from cafabench.runner.direct import one_predictor, scores_of
from cafabench.runner.specs import resolve_methods
from cafabench.runtime import fingerprint
from cafabench.runtime.steps import one_run

CONSTANT = "return np.full((len(task.targets), len(task.terms)), {})"


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def imported(tmp_path, monkeypatch):
    """Imports a module from the test's folder, as a notebook there would."""
    monkeypatch.syspath_prepend(tmp_path)
    yield import_module
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__file__", "")).startswith(str(tmp_path)):
            del sys.modules[name]


def highest(*methods, split, **options):
    """Each method's highest score."""
    return {label: folds[0].max() for label, folds in cafabench.predictions(*methods, split=split, **options).items()}


def test_a_plugin_runs_afresh_however_it_reads(toy, tmp_path, monkeypatch):
    value = "pd.read_parquet('value.parquet').x[0] + float(os.environ['MORE'])"
    path = plugins.write(
        tmp_path / "my.py",
        f"import pandas as pd\ndef step(task): return {value}",
        mine=CONSTANT.format("task.compute(step)"),
    )
    for stored, more in ((0.25, 0.25), (0.5, 0.125)):
        pd.DataFrame({"x": [stored]}).to_parquet("value.parquet")
        monkeypatch.setenv("MORE", str(more))
        assert highest(path, split=toy) == {"mine": stored + more}
    plugins.ran(tmp_path)
    assert highest(path, split=toy, resume=True) == {"mine": 0.625} and plugins.ran(tmp_path) == []


def test_a_declared_method_is_reused_until_what_it_names_changes(toy, tmp_path, monkeypatch):
    for name in ("model.pt", "features/a.txt", "named.txt", "helper.py", "unrelated.txt", "elsewhere/model.pt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("1")
    path = plugins.write(tmp_path / "my.py", "import helper\nfrom cafabench import depends_on", mine=plugins.dense())
    declaration = "@depends_on('model.pt', 'features/*.txt', environment='RATE')\n@predictor"
    path.write_text(path.read_text().replace("@predictor", declaration))
    spec = f"{path}[file={tmp_path / 'named.txt'}]"
    assert [cafabench.run(spec, split=toy, resamples=10).reused.all() for _ in range(2)] == [False, True]
    assert plugins.ran(tmp_path) == ["mine"]

    keys = [resolve_methods([spec])[0].key(toy)]

    def has_changed():
        keys.append(resolve_methods([spec])[0].key(toy))
        return keys[-1] != keys[-2]

    for name in ("model.pt", "features/a.txt", "features/b.txt", "named.txt", "helper.py", "unrelated.txt"):
        (tmp_path / name).write_text("2")
        assert has_changed() == (name != "unrelated.txt"), name
    monkeypatch.setenv("RATE", "2")
    assert has_changed()
    monkeypatch.chdir("elsewhere")
    assert has_changed()
    shutil.rmtree(tmp_path / "features")
    with pytest.raises(InputError, match=r"features/\*\.txt, which does not exist"):
        has_changed()


def test_a_checkpoint_saved_during_the_run_leaves_nothing_to_reuse(toy, tmp_path):
    @depends_on("checkpoint")
    def step(task):
        (tmp_path / "checkpoint").write_text("later")
        return random.SystemRandom().random()

    top = "from pathlib import Path\nfrom cafabench import depends_on"
    path = plugins.write(tmp_path / "my.py", top, mine="Path('checkpoint').write_text('later')\n" + plugins.dense())
    path.write_text(path.read_text().replace("@predictor", "@depends_on('checkpoint')\n@predictor"))
    drawn = set()
    for _ in range(2):
        for compute in (lambda: drawn.add(toy.task().compute(step)), lambda: highest(path, split=toy)):
            (tmp_path / "checkpoint").write_text("earlier")
            compute()
    assert plugins.ran(tmp_path) == ["mine", "mine"] and len(drawn) == 2


def test_a_function_runs_with_the_globals_that_it_has_now(toy, tmp_path, imported):
    (tmp_path / "settings.py").write_text("class Config:\n    extra = 0\n")
    top = "import multiprocessing, settings\nBASE = 0.25\ndef total(_): return BASE + settings.Config.extra"
    body = "with multiprocessing.get_context('fork').Pool(1) as pool:\n    value, = pool.map(total, [0])\n"
    plugins.write(tmp_path / "notebook.py", top, mine=body + CONSTANT.format("value"))
    module = imported("notebook")
    module.BASE = 0.5
    module.settings.Config.extra = 0.125
    assert highest(module.mine, split=toy) == {"mine": 0.625}
    module.BASE = threading.Lock()
    with pytest.raises(InputError, match="cannot be sent to its own process"):
        highest(module.mine, split=toy)


def test_each_plugin_sees_its_own_modules(toy, tmp_path, imported):
    (tmp_path / "model.py").write_text("VALUE = 1")
    notebooks = imported("model")
    for name, value in (("alice", 0.25), ("bob", 0.5)):
        (tmp_path / name / "parts").mkdir(parents=True)
        (tmp_path / name / "model.py").write_text(f"def step(task, times): return {value} * times\n{name} = 1")
        (tmp_path / name / "parts/late.py").write_text(f"VALUE = {value / 2}")
        top = f"import functools\nfrom model import step, {name} as _"
        value = "task.compute(functools.partial(step, times=1)) + VALUE"
        plugins.write(
            tmp_path / name / "plugin.py", top, **{name: "from parts.late import VALUE\n" + CONSTANT.format(value)}
        )
    expected = {"alice": 0.375, "bob": 0.75}
    assert highest("alice/plugin.py", "bob/plugin.py", split=toy) == expected
    with one_run():
        assert {
            name: scores_of(one_predictor(f"{name}/plugin.py", False), toy.task()).max() for name in expected
        } == expected
    assert sys.modules["model"] is notebooks


def test_what_a_plugin_changes_in_the_process_stays_its_own(toy, tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/late.py").write_text("VALUE = 0.25")
    top = "os.environ['MORE'] = '0.5'\nos.chdir('lib')\nsys.path.append(os.getcwd())"
    body = "import late\nassert os.path.exists('late.py')\n" + CONSTANT.format("late.VALUE + float(os.environ['MORE'])")
    before = dict(os.environ), os.getcwd(), list(sys.path)
    method = one_predictor(plugins.write(tmp_path / "my.py", top, mine=body), False)
    assert scores_of(method, toy.task()).max() == 0.75
    assert (dict(os.environ), os.getcwd(), sys.path) == before and "late" not in sys.modules


def test_a_step_that_reads_a_global_is_not_shared_between_its_values(toy, tmp_path):
    top = "CONFIG = {}\ndef read(): return CONFIG['alpha']\ndef step(task): return read()"
    plugins.write(tmp_path / "my.py", top, mine="CONFIG['alpha'] = alpha\n" + CONSTANT.format("task.compute(step)"))
    with one_run():
        for alpha in (0.5, 1):
            assert scores_of(one_predictor(f"my.py[alpha={alpha}]", False), toy.task()).max() == alpha


def test_a_plugin_may_be_named_after_the_library_that_it_uses(tmp_path):
    plugins.write(tmp_path / "psutil.py", "sys.modules.pop('psutil', 0)\nfrom psutil import Process", mine="pass")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "psutil", import_module("psutil"))
        assert [method.label for method in resolve_methods(["psutil.py"])] == ["mine"]


def test_importing_a_method_neither_enters_nor_renames_it(tmp_path):
    (tmp_path / "theirs.py").write_text(
        "from cafabench import predictor\n@predictor('theirs')\ndef theirs(task, depth: int = 1): ...\n"
        "def make(name): return predictor(name)(lambda task, alpha=0.5: None)"
    )
    plugins.write(tmp_path / "my.py", "from theirs import theirs, make\nmake('made')", mine="pass")
    methods = resolve_methods(["my.py[alpha=1]", "theirs.py[depth=2]"])
    assert {method.label: method.parameters for method in methods} == {
        "made[alpha=1]": {"alpha": 1},
        "mine[alpha=1]": {"alpha": 1, "file": ""},
        "theirs[depth=2]": {"depth": 2},
    }
    (prior,) = resolve_methods(["prior"])
    renamed = predictor("mine")(prior.predictor.function)
    assert [method.label for method in resolve_methods([renamed, prior.predictor.function])] == ["mine", "prior"]


def test_two_methods_with_one_name_are_refused_or_renamed(tmp_path):
    first, second = (predictor("same")(lambda task, value=value: value) for value in (1, 2))
    with pytest.raises(InputError, match="Two different methods are called same"):
        resolve_methods([first, second])
    assert len(resolve_methods([first, first])) == 1
    for name in ("a.py", "b.py"):
        plugins.write(tmp_path / name, mine="pass")
    with pytest.raises(InputError, match=r"called mine, in a\.py and b\.py"):
        resolve_methods(["a.py", "b.py"])
    assert [method.label for method in resolve_methods(["a.py", "./a.py", "b.py[name=B]"])] == ["mine", "B"]


def draw(task, label):
    return [random.random(), np.random.rand()]  # noqa: NPY002


def test_a_step_does_not_depend_on_who_asks_first(toy):
    def observed(asks_first):
        task = toy.task(seed=5)
        with one_run():
            if not asks_first:
                np.random.rand(10), random.random()  # noqa: NPY002
                task.compute(draw, label="a")
            random.seed(1), np.random.seed(1)  # noqa: NPY002
            return task.compute(draw, label="a"), draw(task, "own")

    assert observed(True) == observed(False)

    vandal = toy.task()
    vandal.labels.data[:] = 0
    with one_run():
        assert vandal.compute(lambda task: float(task.labels.sum())) == toy.task().labels.nnz


def test_a_step_is_shared_within_a_run_and_kept_only_if_declared(toy, fresh_cache):
    def noise(task, label=""):
        return np.array([random.SystemRandom().random()])

    declared = depends_on()(functools.wraps(noise)(lambda task: noise(task)))
    task, runs = toy.task(), []
    for _ in range(2):
        with one_run():
            runs.append([task.compute(step)[0] for step in (noise, noise, declared)])
            assert not task.compute(noise).flags.writeable and task.compute(noise, label="b") != task.compute(noise)
    assert runs[0][0] == runs[0][1] != runs[1][0] and runs[0][2] == runs[1][2]
    assert task.compute(noise) != task.compute(noise) and not list((fresh_cache / "runs").iterdir())


def test_methods_of_one_run_share_a_step(toy, tmp_path):
    step = "def step(task):\n    open('ran.log', 'a').write('step ')\n    return task.frequency"
    use = plugins.dense("task.compute(step)")
    highest(plugins.write(tmp_path / "my.py", step, one=use, two=use), split=toy)
    assert plugins.ran(tmp_path) == ["one", "step", "two"]


def test_built_in_methods_are_keyed_by_only_what_can_change_them(toy, monkeypatch):
    def key(edited="nothing", upgraded="nothing"):
        digest, version = fingerprint.file_digest, fingerprint._version
        with monkeypatch.context() as patch:
            patch.setattr(fingerprint, "file_digest", lambda file: "new" if edited in str(file) else digest(file))
            patch.setattr(fingerprint, "_version", lambda name: "new" if name == upgraded else version(name))
            patch.setattr(fingerprint, "environment", lambda: pytest.fail("any installation changes this"))
            fingerprint.code_digest.cache_clear()
            try:
                return resolve_methods(["blast"])[0].key(toy)
            finally:
                fingerprint.code_digest.cache_clear()

    for edited in ("/report/", "/cli/", "/leaderboard/", "/stack/", "/gmup/", "/runtime/"):
        assert key(edited) == key(), edited
    for edited in ("baselines.py", "transfer.py", "task.py", "ontology.py", "split.py", "output.py"):
        assert key(edited) != key(), edited
    assert key(upgraded="lightgbm") == key() != key(upgraded="scipy")


def test_memory_is_the_methods_own(toy, tmp_path):
    ballast = np.ones(500_000_000, np.uint8)
    path = plugins.write(tmp_path / "my.py", mine="np.ones(int(alpha) << 20, np.uint8)\n" + plugins.dense(1))
    cafabench.run(f"{path}[alpha=1,200]", split=toy, resamples=10, out="out")
    methods = json.loads((tmp_path / "out/toy/results.json").read_text())["methods"]
    light, heavy = (methods[f"mine[alpha={size}]"]["memory_mb"] for size in (1, 200))
    assert light < 300 < ballast.nbytes >> 20 and 130 < heavy - light < 230
