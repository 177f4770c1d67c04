"""Any text file as a stream of whole lines: plain, compressed, zipped or on standard input."""

import codecs
import lzma
import os
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

from xopen import xopen

from cafabench.runtime.errors import InputError

BLOCK = 4 << 20
_HEAD = 1 << 17

FilePath = str | os.PathLike[str]


def decode(block: bytes) -> list[str]:
    return [line.decode(errors="replace") for line in block.splitlines()]


class Text:
    """An open file. `head` shows its first lines; `blocks` or `lines` then read it, once, from the start."""

    def __init__(self, name: str, stream: IO[bytes]) -> None:
        self.name = name
        self._rest = self._read(stream)
        self._first = next(self._rest, b"").removeprefix(codecs.BOM_UTF8)
        start = self._first[:_HEAD].lstrip()
        if not start:
            raise InputError(f"{name} is empty. Check the step that wrote it.")
        if b"\0" in start:
            raise self.error(1, "this is not UTF-8 text. Save it as plain text in UTF-8.")
        if start[:14].lower().startswith((b"<!doctype", b"<html", b"<?xml", b"<head")):
            raise self.error(1, "this is an HTML or XML page, not data. Download the raw file again.")
        self.head = decode(self._first[:_HEAD])[: -1 if len(self._first) > _HEAD else None]

    def _read(self, stream: IO[bytes]) -> Iterator[bytes]:
        carry = b""
        while True:
            with _explained(self.name):
                block = stream.read(BLOCK)
            if not block:
                break
            end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
            if end:
                yield b"".join((carry, memoryview(block)[:end]))
                carry = block[end:]
            elif len(carry := carry + block) > BLOCK:
                raise InputError(f"{self.name} has a line of over {BLOCK >> 20} MB. Is it the right file?")
        if carry:
            yield carry

    def blocks(self) -> Iterator[bytes]:
        return chain([self._first], self._rest)

    def lines(self) -> Iterator[tuple[int, str]]:
        """Every line with its number."""
        return enumerate(chain.from_iterable(map(decode, self.blocks())), 1)

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.name}, line {line}: {cause}")


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Check the path.") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError) as error:
        raise InputError(f"{name} is truncated or damaged ({error}). Copy or download it again.") from None


@contextmanager
def open_text(path: FilePath) -> Iterator[Text]:
    """Open a file, or standard input for `-`."""
    name = "standard input" if str(path) == "-" else str(path)
    with ExitStack() as stack:
        with _explained(name):
            raw = sys.stdin.buffer if str(path) == "-" else stack.enter_context(Path(path).open("rb"))
            if Path(path).suffix.lower() in (".zip", ".xlsx"):
                archive = stack.enter_context(zipfile.ZipFile(raw))
                files = [file for file in archive.namelist() if not file.endswith("/") and "__MACOSX" not in file]
                if len(files) != 1:
                    raise InputError(f"{name} holds {len(files)} files. Unpack it, or save the table as text.")
                stream = stack.enter_context(archive.open(files[0]))
            else:
                stream = stack.enter_context(xopen(raw, "rb", threads=0))
        yield Text(name, stream)
