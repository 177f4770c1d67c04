"""The process that runs one unit. It finds the unit in the folder that it is given, and leaves its report there."""

import json
import logging
import os
import pickle
import re
import resource
import shutil
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import asdict
from importlib import import_module
from pathlib import Path

from cafabench.datasets.split import SECRET, Split
from cafabench.predictors.output import checked_scores
from cafabench.predictors.plugins import Plugin
from cafabench.predictors.registry import Predictor, declared_by
from cafabench.runner.methods import Method
from cafabench.runner.sending import unpack
from cafabench.runner.units import Failure, Stored, Unit
from cafabench.runtime.errors import InputError, Unavailable, describe, log, save_traceback, users_frames
from cafabench.runtime.files import atomic
from cafabench.runtime.seeding import seeded


def run(unit: Unit, scratch: Path) -> None:
    with suppress(OSError):  # a worker on another machine may lack the folder
        os.chdir(unit.directory)
    sys.path += [place for place in unit.import_path if place not in sys.path]
    task = Split.open(unit.split).task(unit.fold, unit.seed)
    _hide_truth(unit.split)

    with ExitStack() as stack:
        stack.enter_context(seeded(unit.seed))
        if isinstance(unit.code, Plugin):
            stack.enter_context(unit.code.isolated())
        function = _function(unit, scratch)
        stack.enter_context(seeded(unit.seed))  # again, for the method's imports may have loaded torch
        started = time.perf_counter()
        scores, account = checked_scores(task, function(task, **unit.parameters))
        Stored.save(unit.entry, scores, account, round(time.perf_counter() - started, 2), _peak_memory_mb())

    # If a file changed while the method ran, it may have read either version, so no later run may reuse this.
    with suppress(InputError):
        if Method(unit.name, Predictor(unit.name, function), unit.parameters).inputs() == unit.inputs:
            _keep(unit)


def _function(unit: Unit, scratch: Path) -> Callable[..., object]:
    if not isinstance(unit.code, Plugin):
        return unpack(unit.code)
    unit.code.write_loader(scratch)
    sys.path.append(str(scratch))
    methods = declared_by(import_module(unit.code.module_name))
    return next(method.function for method in methods if method.name == unit.name)


def _keep(unit: Unit) -> None:
    """Leave the predictions for later runs. This run reads its own entry, which no other run can replace."""
    with atomic(unit.kept) as draft:
        try:
            draft.hardlink_to(unit.entry)
        except OSError:  # not every file system has links
            shutil.copyfile(unit.entry, draft)


def _peak_memory_mb() -> int:
    """The peak of this process, or of the largest one that it started."""
    unit = 2**20 if sys.platform == "darwin" else 2**10
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    with suppress(OSError):  # on Linux that figure starts from the launching process's peak, and this one does not
        peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    return max(peak, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) // unit


def _hide_truth(folder: Path) -> None:
    """Stop a method that, by oversight, loads the split for itself. This is no sandbox: compiled readers pass it."""
    secret = {str((folder / name).resolve()) for name in SECRET}

    def guard(event: str, arguments: tuple[object, ...]) -> None:
        if event == "open" and (path := str(arguments[0])).endswith(SECRET) and os.path.realpath(path) in secret:
            raise InputError("A method may not open the split's truth. Use only the task that it is given.")

    sys.addaudithook(guard)


def main() -> None:
    scratch = Path(sys.argv[1])
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.INFO)
    failure = None
    try:
        unit = pickle.loads((scratch / "unit").read_bytes())
        (scratch / "unit").unlink()  # it names the split's folder
        run(unit, scratch)
    except Exception as error:
        # An InputError says all there is to say, unless a user's code led to it.
        is_plain = isinstance(error, InputError) and not users_frames(error)
        failure = asdict(Failure(describe(error), isinstance(error, Unavailable), "" if is_plain else save_traceback()))
    with atomic(scratch / "report") as draft:
        draft.write_text(json.dumps(failure))
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(0)  # without waiting for threads that a method left running


if __name__ == "__main__":
    main()
