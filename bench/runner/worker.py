"""The process that runs one unit. It gets the unit on standard input, and lives only as long as that stays open."""

import logging
import os
import pickle
import random
import resource
import signal
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from cafabench.datasets.split import SECRET, Split
from cafabench.predictors.output import as_scores
from cafabench.predictors.plugins import Plugin
from cafabench.runner.units import Unit
from cafabench.runtime import fingerprint, store
from cafabench.runtime.cache import digest
from cafabench.runtime.errors import InputError, Unavailable, describe, log
from cafabench.runtime.steps import is_built_in


def run(unit: Unit) -> None:
    with suppress(OSError):  # a worker on another machine may lack the folder
        os.chdir(unit.directory)
    sys.path += [place for place in unit.import_path if place not in sys.path]
    task = Split.open(unit.split).task(unit.fold, unit.seed)
    _hide_truth(unit.split)
    fingerprint.watch_reads()
    random.seed(unit.seed)
    np.random.seed(unit.seed)  # noqa: NPY002 - for methods that use the global generator

    if isinstance(unit.code, Plugin):
        function = next(method.function for method in unit.code.load() if method.name == unit.name)
    else:
        function = pickle.loads(unit.code)  # from the process that started this one, never from a file
    started = time.perf_counter()
    scores = as_scores(task, function(task, **unit.parameters))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)
    about = {"id": digest(os.urandom(16).hex()), "seconds": round(time.perf_counter() - started, 2), "memory_mb": peak}
    store.save(
        unit.entry,
        {"about": about, "files": {} if is_built_in(function) else fingerprint.user_files(), "scores": scores},
    )


def _hide_truth(folder: Path) -> None:
    """Stop a method that loads the split for itself, by oversight, from reading the answers. This is no sandbox."""
    secret = {str((folder / name).resolve()) for name in SECRET}

    def guard(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and str(arguments[0]).endswith(SECRET) and os.path.realpath(arguments[0]) in secret:
            raise InputError("A method may not open the split's truth. Use only the task that it is given.")

    sys.addaudithook(guard)


def main() -> None:
    report, parent = Path(sys.argv[1]), os.dup(0)
    unit = pickle.load(sys.stdin.buffer)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

    def die_with_parent() -> None:
        os.read(parent, 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=die_with_parent, daemon=True).start()
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.INFO)
    try:
        run(unit)
        outcome = "done"
    except Exception as error:
        outcome = f"{'unavailable' if isinstance(error, Unavailable) else 'failed'} {describe(error)}"
    report.write_text(outcome, encoding="utf-8", errors="replace")
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # without waiting for threads that a method left running


if __name__ == "__main__":
    main()
