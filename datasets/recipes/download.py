"""Pinned files from their public host, or from `BENCH_MIRROR`."""

import os
import shutil
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pooch

from cafabench.runtime.cache import cache_folder
from cafabench.runtime.errors import InputError
from cafabench.runtime.progress import progress

HOST = "https://raw.githubusercontent.com"
TRIES = 3
TIMEOUT = 30  # seconds of silence from the host


@dataclass(frozen=True)
class PinnedFiles:
    """For each repository, commit and folder, the SHA-256 of the files there."""

    folders: Mapping[tuple[str, str, str], Mapping[str, str]]

    def fetch(self, name: str) -> Path:
        """The file whose path ends in `name`, from the cache once it is there."""
        ((path, sha256),) = (
            (path, sha256)
            for folder, files in self.folders.items()
            for file, sha256 in files.items()
            if (path := "/".join(filter(None, [*folder, file]))).endswith(f"/{name}")
        )
        return download(path, sha256)


def download(path: str, sha256: str) -> Path:
    """The file at `path` under the host or the mirror, from the cache once it is there."""
    base = (os.environ.get("BENCH_MIRROR") or HOST).removeprefix("file://").rstrip("/")
    name = path.rsplit("/")[-1]
    stored = f"{sha256[:8]}-{name}"
    pooch.get_logger().setLevel("WARNING")
    files = pooch.create(cache_folder("downloads"), "", registry={stored: sha256}, urls={stored: f"{base}/{path}"})
    files.retry_if_failed = TRIES - 1 if "://" in base else 0
    try:
        with ExitStack() as stack:
            downloader = pooch.HTTPDownloader(progressbar=_Bar(name, stack), chunk_size=1 << 16, timeout=TIMEOUT)
            return Path(files.fetch(stored, downloader=downloader if "://" in base else _copy))
    except ValueError:
        raise InputError(f"{base}/{path} does not have the pinned checksum. Check the mirror or proxy.") from None
    except OSError as error:
        cause = error.strerror or type(error).__name__
        raise InputError(f"Cannot get {base}/{path} ({cause}). Try again, or point BENCH_MIRROR at a copy.") from None


def _copy(source: str, destination: str, _: object) -> None:
    shutil.copyfile(source, destination)


class _Bar:
    """Our progress bar, in the shape that pooch expects."""

    total = 0

    def __init__(self, name: str, stack: ExitStack) -> None:
        self._name, self._stack = name, stack
        self._advance: Callable[[float], None] | None = None

    def update(self, amount: int) -> None:
        self._advance = self._advance or self._stack.enter_context(progress(self._name, self.total))
        self._advance(amount)

    def reset(self) -> None:
        self._advance = lambda amount: None

    def close(self) -> None:
        self._stack.close()
