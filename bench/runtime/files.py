"""Writes that either happen whole or not at all."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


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
