"""Runs that are killed, share a cache, meet a full disk, or hold a method that misbehaves."""

import json
import re
import signal
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import plugins
import psutil
import pytest

import cafabench
from cafabench.datasets.building.user_split import Recipe
from cafabench.runtime import store
from cafabench.runtime.errors import MethodFailed
from cafabench.workflows import housekeeping

BENCH = Path(sys.executable).with_name("bench")


def wait_for(condition):
    for _ in range(1200):
        if found := condition():
            return found
        time.sleep(0.05)
    pytest.fail("waited a minute in vain")


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def waiting(folder):
    """The body of a method that writes its process's number, and then waits for the file `go`."""
    return (
        f"open({str(folder / 'pid')!r}, 'w').write(str(os.getpid()))\n"
        f"while not os.path.exists({str(folder / 'go')!r}): time.sleep(0.05)\n{plugins.dense()}"
    )


def started(folder):
    return int(wait_for(lambda: (folder / "pid").exists() and (folder / "pid").read_text()))


def test_each_fault_is_reported_and_the_others_finish(bench, toy, tmp_path):
    faults = {
        "raises": ("raise KeyError('alpha')", "KeyError: 'alpha' (my.py, line"),
        "dies": ("os.kill(os.getpid(), signal.SIGKILL)", "died of SIGKILL"),
        "exits": ("sys.exit(0)", "died with exit code 0"),
        "nothing": ("pass", "returned NoneType"),
        "peeks": (f"import cafabench\ncafabench.load_split({str(toy.folder)!r})", "may not open the split's truth"),
    }
    vandal = "task.labels.data[:] = 0\ntask.frequency[:] = 0\n" + plugins.dense()
    (tmp_path / "cafabench").mkdir()  # a folder's name must not make its code ours
    bodies = {name: body for name, (body, _) in faults.items()}
    path = plugins.write(tmp_path / "cafabench/my.py", **bodies, fine=plugins.dense(), vandal=vandal)
    done = bench("run", path, "prior", "--split", toy.folder, "--json", code=1)
    reasons = dict(line.split(" failed: ") for line in done.stderr.splitlines() if " failed: " in line)
    assert reasons.keys() == faults.keys() and all(reason in reasons[name] for name, (_, reason) in faults.items()), (
        reasons
    )
    (kept,) = re.findall(r"The traceback of raises is in (.*)", done.stderr)
    assert "raise KeyError('alpha')" in Path(kept).read_text()
    auc = pd.DataFrame(json.loads(done.stdout)).groupby("method").aupr.mean()
    assert auc["vandal"] < auc["fine"] == pytest.approx(auc["prior"])


def test_a_method_that_hangs_is_stopped(toy, tmp_path):
    with pytest.raises(MethodFailed, match="hangs failed: timed out after 6 s") as failure:
        cafabench.run(plugins.write(tmp_path / "my.py", hangs=waiting(tmp_path)), "prior", split=toy, timeout=6)
    assert set(failure.value.scores.method) == {"prior"} and gone(started(tmp_path))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_grid_goes_on_with_resume(toy, tmp_path, fresh_cache, monkeypatch, stop):
    # One setting waits inside compiled code that never lets go of the interpreter.
    stuck = "open('pid', 'w').write(str(os.getpid()))\n    ctypes.PyDLL(None).sleep(600)"
    body = f"if alpha == 0.1 and os.path.exists('stick'):\n    {stuck}\n{plugins.dense()}"
    plugins.write(tmp_path / "my.py", "import ctypes", mine=body)
    monkeypatch.chdir(tmp_path)
    cafabench.predictions("my.py[alpha=0.1]", split=toy)  # older than the stopped run, so it must not be resumed

    (tmp_path / "stick").touch()
    command = [BENCH, "run", "my.py[alpha=0.1,0.2]", "--split", toy.folder, "--jobs", "1"]
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731 - a shell's background job ignores it
    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=restore) as run:
        method = started(tmp_path)
        run.send_signal(stop)
        assert run.wait(60) != 0 and wait_for(lambda: gone(method)) and b"Traceback" not in run.stderr.read()
    assert plugins.ran(tmp_path) == ["mine"] * 3 and not (tmp_path / "leaderboard/toy/results.json").exists()

    (tmp_path / "stick").unlink()
    rows = cafabench.run("my.py[alpha=0.1,0.2]", split=toy, resume=True, resamples=10)
    assert dict(zip(rows.method, rows.reused, strict=True)) == {"mine[alpha=0.1]": False, "mine[alpha=0.2]": True}
    assert plugins.ran(tmp_path) == ["mine"] and not list((fresh_cache / "runs").iterdir())


def test_a_plugin_may_use_pools_on_its_own_functions(toy, tmp_path):
    (tmp_path / "helper.py").write_text("HALF = 0.5")
    top = "import multiprocessing, joblib, helper\ndef scaled(x): return x * helper.HALF"
    body = (
        "with multiprocessing.get_context('spawn').Pool(1) as pool:\n    value, = pool.map(scaled, [1])\n"
        "value, = joblib.Parallel(2)([joblib.delayed(scaled)(value)])\n"
    )
    path = plugins.write(tmp_path / "my.py", top, mine=body + plugins.dense("value"))
    assert cafabench.predictions(path, split=toy, timeout=120)["mine"][0].max() == 0.25


def test_a_full_disk_spoils_nothing(toy, tmp_path, fresh_cache):
    limit = "signal.signal(signal.SIGXFSZ, signal.SIG_IGN)\nresource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))\n"
    path = plugins.write(tmp_path / "my.py", "import resource", mine=limit + plugins.dense())
    with pytest.raises(MethodFailed, match="File too large"):
        cafabench.predictions(path, split=toy)
    assert not [file for file in fresh_cache.rglob("*") if file.is_file() and file.parent.name != "tracebacks"]


def test_two_runs_share_a_cache_and_damage_is_repaired(toy, fresh_cache):
    def scores(_=None):
        return cafabench.run("mis", split=toy, resamples=10).drop(columns="reused")

    with ThreadPoolExecutor() as pool:
        first, second = pool.map(scores, range(2))
    pd.testing.assert_frame_equal(first, second)

    entries = [path for path in fresh_cache.rglob("*") if zipfile.is_zipfile(path)]
    assert {path.parent.name for path in entries} == {"predictions", "steps", "scores"}
    for number, path in enumerate(entries):
        content = bytearray(path.read_bytes())
        content[200] ^= 1
        path.write_bytes(content[: len(content) // 2] if number % 2 else content)
    pd.testing.assert_frame_equal(scores(), first)

    for kind in housekeeping.KINDS:
        housekeeping.clear(kind)
    assert not list(fresh_cache.iterdir())


def test_a_stored_entry_never_runs_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "sprung",)

    with zipfile.ZipFile(tmp_path / "entry", "w") as archive:
        archive.writestr("value.json", json.dumps({"format": store.FORMAT, "value": {"array": "0"}}))
        with archive.open("0", "w") as file:
            np.save(file, np.array([Trap()]))
    assert store.load(tmp_path / "entry") is None and not (tmp_path / "sprung").exists()


def test_a_cluster_that_loses_a_worker_gives_the_local_scores(files, tmp_path, fresh_cache, monkeypatch):
    from distributed import LocalCluster

    split = Recipe(files / "go.obo", [files / "proteins.fasta"], [files / "before.tsv"], folds=2).build(tmp_path / "cv")
    path = plugins.write(tmp_path / "my.py", slow=waiting(tmp_path))
    run = partial(cafabench.run, "blast[search=pyhmmer]", path, split=split, resamples=10)
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        ThreadPoolExecutor() as pool,
    ):
        remote = pool.submit(run, scheduler=cluster.scheduler_address)
        worker = psutil.Process(started(tmp_path)).parent()
        assert worker.pid in [nanny.pid for nanny in cluster.workers.values()]
        path.rename(tmp_path / "moved")  # the workers must not need the file
        worker.kill()
        (tmp_path / "go").touch()
        remote.result(200)
    (tmp_path / "moved").rename(path)
    monkeypatch.setenv("BENCH_CACHE", str(tmp_path / "another"))
    pd.testing.assert_frame_equal(remote.result(), run())


def test_a_lost_scheduler_is_named(toy, tmp_path, fresh_cache):
    from distributed import LocalCluster

    path = plugins.write(tmp_path / "my.py", slow=waiting(tmp_path))
    with LocalCluster(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        command = [BENCH, "run", path, "--split", toy.folder, "--scheduler", cluster.scheduler_address]
        run = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
        started(tmp_path)
        cluster.sync(cluster.scheduler.close)
        (tmp_path / "go").touch()
        message = run.communicate(timeout=100)[1]
    assert run.returncode == 2 and "was lost" in message and "--resume" in message and "Traceback" not in message, (
        message
    )
