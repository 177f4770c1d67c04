"""Work that methods share: computed by whichever asks first, then read by all."""

import hashlib
import inspect
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cloudpickle
from filelock import FileLock

from cafabench.runtime import fingerprint, store
from cafabench.runtime.cache import cache_folder, digest


def results_folder(kind: str) -> Path:
    """Where computed results are kept. A run that must start afresh moves them with `BENCH_RESULTS`."""
    return Path(os.environ.get("BENCH_RESULTS") or cache_folder(), kind)


def is_built_in(function: Callable[..., Any]) -> bool:
    return getattr(function, "__module__", "").startswith("cafabench.")


def identity(function: Callable[..., Any]) -> str:
    """A function's name if it is ours; else a digest of its file's name or, if it has none to import, of its code."""
    if is_built_in(function):
        return f"{function.__module__}.{function.__qualname__}"
    file = getattr(getattr(function, "__code__", None), "co_filename", "")
    return digest(file, hashlib.sha256(cloudpickle.dumps(function)).hexdigest())


def value_key(value: object) -> str:
    plain = value is None or isinstance(value, str | int | float)
    return repr(value) if plain else hashlib.sha256(cloudpickle.dumps(value)).hexdigest()


def shared_step(function: Callable[..., Any], task: Any, parameters: dict[str, Any]) -> Any:
    call = inspect.signature(function).bind(task, **parameters)
    call.apply_defaults()
    arguments = dict(list(call.arguments.items())[1:])
    values = {name: value_key(value) for name, value in arguments.items()}
    key = digest(
        task.key, task.seed, identity(function), values, fingerprint.named_files(arguments), fingerprint.environment()
    )
    path = results_folder("steps") / key
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        entry = store.load(path)
        if entry is None or not fingerprint.unchanged(entry["files"]):
            value = function(task, **parameters)
            store.save(path, {"value": value, "files": {} if is_built_in(function) else fingerprint.user_files()})
            del value
            entry = store.load(path)  # so the first caller gets what later ones do
    fingerprint.depend_on(entry["files"])
    return entry["value"]
