"""Each unit runs in a process of its own, so a method may hang, crash or scribble on its data and harm no other."""

import json
import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cafabench.runner.units import Failure, Unit
from cafabench.runtime.threads import thread_limits

_groups: dict[Path, int] = {}
"""The process group of each running unit, by its entry."""


def execute(unit: Unit, threads: int, timeout: float | None) -> Failure | None:
    """Run a unit and store its predictions, or say why not."""
    with tempfile.TemporaryDirectory(prefix="cafabench-", ignore_cleanup_errors=True) as scratch:
        # The method's temporary files go there too, so a stopped one leaves none behind.
        environment = {**os.environ, **thread_limits(threads), **unit.environment, "TMPDIR": scratch}
        Path(scratch, "unit").write_bytes(pickle.dumps(unit))
        command = [sys.executable, "-P", "-m", "cafabench.runner.worker", scratch]
        with _process_group(unit) as group:
            # Whatever a method prints goes to standard error, so that it cannot spoil `--json`.
            worker = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=2, env=environment, process_group=group)
            with suppress(subprocess.TimeoutExpired):
                worker.wait(timeout)
            timed_out = worker.returncode is None
        code = worker.wait()
        if timed_out:
            return Failure(f"timed out after {timeout:g} s")
        if (report := Path(scratch, "report")).exists():
            failure = json.loads(report.read_bytes())
            return Failure(**failure) if failure else None
    return Failure(f"died of {signal.Signals(-code).name}" if code < 0 else f"died with exit code {code}")


def stop(unit: Unit) -> None:
    """End a unit's process, and whatever it started."""
    if group := _groups.pop(unit.entry, None):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL)


@contextmanager
def _process_group(unit: Unit) -> Iterator[int]:
    """A process group that ends with this block, or with this process even if that is killed.

    Its leader is a shell that waits for our end of a pipe to close. A thread in the worker could not do that job
    while compiled code holds the interpreter.
    """
    watch = ["/bin/sh", "-c", "trap '' HUP INT TERM; read _; kill -9 0"]
    with subprocess.Popen(watch, stdin=subprocess.PIPE, process_group=0) as leader:
        _groups[unit.entry] = leader.pid
        try:
            yield leader.pid
        finally:
            stop(unit)
