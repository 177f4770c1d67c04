"""The cache folder, and the digests that name its entries."""

import hashlib
import json
import os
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
