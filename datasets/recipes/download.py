"""Pinned files from their public host, or from `BENCH_MIRROR`."""

import os
import shutil
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import pooch

from cafabench.runtime.cache import cache_folder
from cafabench.runtime.errors import InputError
from cafabench.runtime.progress import progress

HOST = "https://raw.githubusercontent.com"
TRIES = 3


def pinned() -> dict[str, str]:
    """Each file's path on the host, with its SHA-256."""
    lines = Path(__file__).with_name("files.txt").read_text().splitlines()
    return dict(line.split(" ") for line in lines)


def fetch(name: str) -> Path:
    """The pinned file with this name, from the cache once it is there."""
    path, sha256 = next(entry for entry in pinned().items() if entry[0].endswith(f"/{name}"))
    return download(path, sha256)


def download(path: str, sha256: str) -> Path:
    base = (os.environ.get("BENCH_MIRROR") or HOST).removeprefix("file://").rstrip("/")
    name = path.rsplit("/")[-1]
    pooch.get_logger().setLevel("WARNING")
    files = pooch.create(cache_folder("downloads"), "", registry={name: sha256}, urls={name: f"{base}/{path}"})
    files.retry_if_failed = TRIES - 1 if "://" in base else 0
    try:
        with ExitStack() as stack:
            downloader = pooch.HTTPDownloader(progressbar=_Bar(name, stack), chunk_size=1 << 16)
            return Path(files.fetch(name, downloader=downloader if "://" in base else _copy))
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
