"""Runs that are killed, share a cache, meet a full disk, or hold a method that misbehaves."""

import errno
import json
import os
import signal
import subprocess
import sys
import time
import zipfile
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
        "nan": (plugins.dense("np.nan"), "is not between 0 and 1"),
        "large": (plugins.GOOD + ".assign(score=7)", "the score 7.0 is not between 0 and 1"),
        "strangers": (plugins.GOOD + ".assign(protein='nobody')", "Almost no protein"),
        "shape": ("return np.ones((2, 2))", "has shape (2, 2)"),
        "nothing": ("pass", "returned NoneType"),
        "peeks": (f"import cafabench\ncafabench.load_split({str(toy.folder)!r})", "may not open the split's truth"),
    }
    vandal = "task.labels.data[:] = 0\ntask.frequency[:] = 0\n" + plugins.dense()
    plugins.write(
        tmp_path / "my.py", **{name: body for name, (body, _) in faults.items()}, fine=plugins.dense(), vandal=vandal
    )
    done = bench("run", "my.py", "prior", "--split", toy.folder, "--json", code=1)
    reasons = dict(line.split(" failed: ") for line in done.stderr.splitlines() if " failed: " in line)
    assert reasons.keys() == faults.keys() and all(reason in reasons[name] for name, (_, reason) in faults.items()), (
        reasons
    )
    auc = pd.DataFrame(json.loads(done.stdout)).groupby("method").aupr.mean()
    assert auc["vandal"] < auc["fine"] == pytest.approx(auc["prior"])


def test_a_method_that_hangs_is_stopped(toy, tmp_path):
    with pytest.raises(MethodFailed, match="hangs failed: timed out after 6 s") as failure:
        cafabench.run(plugins.write(tmp_path / "my.py", hangs=waiting(tmp_path)), "prior", split=toy, timeout=6)
    assert set(failure.value.scores.method) == {"prior"} and gone(started(tmp_path))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_goes_on_from_its_finished_units(bench, toy, tmp_path, stop):
    bench("run", "prior", "--split", toy.folder)
    before = {path: path.read_bytes() for path in (tmp_path / "leaderboard/toy").iterdir()}
    plugins.write(tmp_path / "my.py", slow=waiting(tmp_path), quick=plugins.dense())
    command = ["run", "my.py", "--split", toy.folder, "--jobs", "1"]
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731 - a shell's background job ignores it
    with subprocess.Popen([BENCH, *command], cwd=tmp_path, stderr=subprocess.PIPE, preexec_fn=restore) as run:
        method = started(tmp_path)
        run.send_signal(stop)
        assert run.wait(60) != 0 and wait_for(lambda: gone(method)) and b"Traceback" not in run.stderr.read()
    assert {path: path.read_bytes() for path in (tmp_path / "leaderboard/toy").iterdir()} == before
    assert plugins.ran(tmp_path) == ["quick", "slow"]
    (tmp_path / "go").touch()
    bench(*command)
    assert plugins.ran(tmp_path) == ["slow"]


def test_a_full_disk_spoils_nothing(toy, tmp_path, monkeypatch):
    cafabench.run("prior", split=toy, out=tmp_path / "out")
    before = {path: path.read_bytes() for path in (tmp_path / "out/toy").iterdir()}
    limit = (
        "import resource\nsignal.signal(signal.SIGXFSZ, signal.SIG_IGN)\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))\n"
    )
    path = plugins.write(
        tmp_path / "my.py", mine="if 'FULL' in os.environ:\n    exec(" + repr(limit) + ")\n" + plugins.dense()
    )
    write = Path.write_text

    def no_room(self, text, **options):
        if self.name == "index.html":
            write(self, text[:10], **options)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return write(self, text, **options)

    with monkeypatch.context() as patch:
        patch.setenv("FULL", "1")
        with pytest.raises(MethodFailed, match="File too large"):
            cafabench.run(path, split=toy, out=tmp_path / "out")
        patch.setattr(Path, "write_text", no_room)
        with pytest.raises(OSError, match="No space"):
            cafabench.run("blast", split=toy, out=tmp_path / "out")
    assert {path: path.read_bytes() for path in (tmp_path / "out/toy").iterdir()} == before
    assert len(cafabench.run(path, split=toy))


def test_two_runs_share_a_cache_and_damage_is_repaired(bench, toy, tmp_path, fresh_cache):
    command = ["run", "mis", "smiss", "--split", toy.folder, "--json"]
    runs = [subprocess.Popen([BENCH, *command], cwd=tmp_path, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    first, second = (run.communicate()[0] for run in runs)
    assert first == second and [run.returncode for run in runs] == [0, 0]

    entries = [path for path in fresh_cache.rglob("*") if zipfile.is_zipfile(path)]
    assert {path.parent.name for path in entries} == {"predictions", "steps", "scores"}
    for at, path in enumerate(entries):
        content = bytearray(path.read_bytes())
        content[200] ^= 1
        path.write_bytes(content[: len(content) // 2] if at % 2 else content)
    assert bench(*command).stdout == first

    assert {row["kind"] for row in json.loads(bench("cache", "show", "--json").stdout) if row["files"]} == {
        "predictions",
        "steps",
        "scores",
    }
    bench("cache", "clear")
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


def test_a_cluster_that_loses_a_worker_gives_the_local_scores(bench, files, tmp_path, fresh_cache, monkeypatch):
    from distributed import LocalCluster

    split = Recipe(files / "go.obo", [files / "proteins.fasta"], [files / "before.tsv"], folds=2).build(tmp_path / "cv")
    path = plugins.write(tmp_path / "my.py", slow=waiting(tmp_path))
    command = ["run", "blast[search=pyhmmer]", path, "--split", split.folder, "--json"]
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        run = subprocess.Popen(
            [BENCH, *command, "--scheduler", cluster.scheduler_address], cwd=tmp_path, stdout=subprocess.PIPE, text=True
        )
        worker = psutil.Process(started(tmp_path)).parent()
        assert worker.pid in [nanny.pid for nanny in cluster.workers.values()]
        path.rename(tmp_path / "moved")  # the workers must not need the file
        worker.kill()
        (tmp_path / "go").touch()
        remote = run.communicate(timeout=200)[0]
    (tmp_path / "moved").rename(path)
    monkeypatch.setenv("BENCH_CACHE", str(tmp_path / "another"))
    assert run.returncode == 0 and json.loads(remote) == json.loads(bench(*command).stdout)
