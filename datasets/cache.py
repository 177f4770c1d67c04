"""The cache folder, content digests, and writes that either happen whole or not at all."""

import hashlib
import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def cache_folder(*parts: str) -> Path:
    """A folder in the cache, which `BENCH_CACHE` moves."""
    from platformdirs import user_cache_path

    return Path(os.environ.get("BENCH_CACHE") or user_cache_path("cafabench"), *parts)


def digest(*values: object) -> str:
    """A key for JSON-like values."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:32]


def file_digest(path: Path) -> str:
    """The SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a place for a file or folder that takes the name `path` only once it is complete."""
    stage = path.parent / f".partial-{uuid.uuid4().hex}"
    stage.mkdir(parents=True)
    try:
        yield stage / path.name
        (stage / path.name).replace(path)
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def write_text(path: Path, text: str) -> None:
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
