"""Writing files: whole or not at all, where a Unix tool would, and never over an input."""

import errno
import os
import shutil
import uuid
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO

from cafabench.runtime.errors import InputError

_COMPRESSED = (".gz", ".bz2", ".xz", ".zst")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a place for a file or folder that takes the name `path` only once it is complete.

    A symbolic link is followed, and a file that is replaced keeps its permissions.
    """
    destination = Path(os.path.realpath(path))
    stage = destination.parent / f".partial-{uuid.uuid4().hex}"
    try:
        stage.mkdir(mode=0o700, parents=True)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    draft = stage / path.name
    try:
        yield draft
        if destination.exists():
            shutil.copymode(destination, draft)
        draft.replace(destination)
    finally:
        shutil.rmtree(stage, ignore_errors=True)


def check_output(path: Path | None, inputs: Iterable[object] = ()) -> None:
    """Refuse an output that cannot be written or is one of `inputs`. Call it before long work, to fail early.

    Inputs that are not paths are ignored. A folder among them stands for the files that it holds.
    """
    if path is None or not path.exists():
        return
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    if not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    for source in _paths(inputs) if path.is_file() else ():
        if path.samefile(source) or path.resolve().is_relative_to(source.resolve()):
            raise InputError(f"{path} is one of this command's inputs. Name another file to write.")


@contextmanager
def open_output(path: Path, inputs: Iterable[object] = ()) -> Iterator[IO[bytes]]:
    """Open a user's output for writing bytes, compressed if its name ends in .gz, .bz2, .xz or .zst.

    A plain file appears only once it is complete. A pipe or a device is written to, and `-` is standard output.
    """
    path = Path("/dev/stdout") if str(path) == "-" else path
    check_output(path, inputs)
    with ExitStack() as stack:
        file: IO[bytes]
        if descriptor := _descriptor(path):
            file = stack.enter_context(open(descriptor, "wb", closefd=False))
        elif path.exists() and not (path.is_file() and os.access(path.resolve().parent, os.W_OK)):
            file = stack.enter_context(path.open("wb"))
        else:
            file = stack.enter_context(stack.enter_context(atomic(path)).open("wb"))
        if path.suffix.lower() in _COMPRESSED:
            from xopen import xopen

            file = stack.enter_context(xopen(file, "wb", format=path.suffix.lower()[1:], threads=0))
        yield file


def write_text(path: Path, text: str, inputs: Iterable[object] = ()) -> None:
    """Write UTF-8 text as `open_output` does."""
    with open_output(path, inputs) as file:
        file.write(text.encode())


def _descriptor(path: Path) -> int | None:
    """The open file that a name such as /dev/stdout stands for. Replacing that file would cut off the shell's hold."""
    if path.parent in (Path("/dev/fd"), Path("/proc/self/fd")) and path.name.isdecimal():
        return int(path.name)
    return {"/dev/stdout": 1, "/dev/stderr": 2}.get(str(path))


def _paths(inputs: Iterable[object]) -> Iterator[Path]:
    """The existing files and folders among `inputs`, which may be nested in lists or written as `FILE[key=value]`."""
    for source in inputs:
        if isinstance(source, list | tuple):
            yield from _paths(source)
        elif isinstance(source, str | os.PathLike):
            name = os.fspath(source)
            yield from (Path(candidate) for candidate in (name, name.rpartition("[")[0]) if os.path.exists(candidate))
