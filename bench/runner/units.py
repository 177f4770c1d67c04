"""A unit of work: one method, with its parameters, on one fold. Each runs in a process of its own.

That is what lets a method hang, crash or scribble on its data without harm to the others.
"""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cloudpickle

from cafabench.datasets.split import Split
from cafabench.predictors.plugins import Plugin
from cafabench.runner.methods import Method
from cafabench.runtime import fingerprint, store
from cafabench.runtime.cache import cache_folder, digest
from cafabench.runtime.steps import identity, value_key
from cafabench.runtime.threads import thread_limits

_running: dict[subprocess.Popen[bytes], "Unit"] = {}


@dataclass(frozen=True)
class Failure:
    reason: str
    unavailable: bool = False  # it lacks some evidence or program, rather than being at fault


@dataclass(frozen=True)
class Unit:
    name: str
    code: Plugin | bytes  # the method's file, or its function as cloudpickle sends it
    parameters: dict[str, Any]
    split: Path
    fold: int
    seed: int
    entry: Path  # where its predictions go
    cache: Path
    directory: Path
    import_path: list[str]

    @classmethod
    def of(cls, method: Method, split: Split, fold: int, seed: int, results: Path) -> "Unit":
        predictor = method.predictor
        assert predictor
        code = (
            [str(predictor.plugin.path), predictor.plugin.source.hex()]
            if predictor.plugin
            else identity(predictor.function)
        )
        parameters = {name: value_key(value) for name, value in method.parameters.items()}
        files = fingerprint.named_files(method.parameters, method.chosen)
        key = digest(split.checksum, fold, seed, predictor.name, code, parameters, files, fingerprint.environment())
        return cls(
            predictor.name,
            predictor.plugin or cloudpickle.dumps(predictor.function),
            method.chosen,
            split.folder,
            fold,
            seed,
            results.absolute() / "predictions" / key,
            cache_folder().absolute(),
            Path.cwd(),
            list(sys.path),
        )

    def provenance(self, just_run: bool = False) -> dict[str, Any] | None:
        """That of the stored predictions, if they are there, whole and still current."""
        entry = store.load(self.entry)
        return entry["about"] if entry and (just_run or fingerprint.unchanged(entry["files"])) else None


def execute(unit: Unit, threads: int, timeout: float | None) -> Failure | None:
    """Run a unit and store its predictions, or say why not."""
    settings = thread_limits(threads)
    settings |= {"BENCH_CACHE": str(unit.cache), "BENCH_RESULTS": str(unit.entry.parent.parent), "PYTHONHASHSEED": "0"}
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch, "failure")
        command = [sys.executable, "-P", "-m", "cafabench.runner.worker", str(report)]
        # Whatever a method prints goes to standard error, so that it cannot spoil `--json`.
        child = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=2, env=os.environ | settings, start_new_session=True
        )
        _running[child] = unit
        try:
            assert child.stdin
            with suppress(BrokenPipeError):
                child.stdin.write(pickle.dumps(unit))
                child.stdin.flush()
            child.wait(timeout)
        except subprocess.TimeoutExpired:
            return Failure(f"timed out after {timeout:g} s")
        finally:
            _stop(child)
        if report.exists():
            kind, _, reason = report.read_text(encoding="utf-8").partition(" ")
            return None if kind == "done" else Failure(reason, kind == "unavailable")
    code = child.returncode
    return Failure(f"died of {signal.Signals(-code).name}" if code < 0 else f"died with exit code {code}")


def _stop(child: subprocess.Popen[bytes]) -> None:
    """End a unit's process, and whatever it started."""
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()
    with suppress(OSError):
        assert child.stdin
        child.stdin.close()
    _running.pop(child, None)


def stop(units: list[Unit]) -> None:
    for child, unit in list(_running.items()):
        if any(unit is ours for ours in units):
            _stop(child)
