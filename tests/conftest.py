import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import world
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def pytest_xdist_auto_num_workers(config):
    """The whole suite runs in parallel. Chosen files, and so the benchmarks, run in this process."""
    return min(os.cpu_count(), 4) if config.args_source == pytest.Config.ArgsSource.TESTPATHS else 0


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """Our CI installs everything and sets BENCH_NO_SKIPS, so that a test cannot quietly stop running."""
    report = yield
    if report.skipped and os.environ.get("BENCH_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"skipped: {report.longrepr}"
    return report


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Parallel workers share one cache, so that each named split is built once."""
    run = tmp_path_factory.getbasetemp()
    run = run.parent if "PYTEST_XDIST_WORKER" in os.environ else run
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BENCH_CACHE", str(run / "cache"))
        patch.setenv("BENCH_MIRROR", str(world.SHARED / "mirror"))
        yield


@pytest.fixture
def fresh_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def shared():
    if not world.SHARED.is_dir():
        pytest.skip("the folder ../shared, with the public data, is absent")
    return world.SHARED


@pytest.fixture(scope="session")
def program():
    """Gives a program's path, or skips the test."""
    return lambda name: shutil.which(name) or pytest.skip(f"{name} is not installed")


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """The input files of a small, invented world."""
    return world.write(tmp_path_factory.mktemp("world"))


@pytest.fixture(scope="session")
def toy(files, tmp_path_factory, _own_cache):
    """A temporal split of that world, with frozen hits under every program's name."""
    return world.build(files, tmp_path_factory.mktemp("splits") / "toy")


@pytest.fixture
def bench(tmp_path):
    """Runs the real command in a scratch folder, and checks its exit code."""

    def call(*arguments, code=0, **options):
        command = [Path(sys.executable).with_name("bench"), *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **options)
        assert done.returncode == code and "Traceback" not in done.stderr, done.stdout + done.stderr
        return done

    return call
