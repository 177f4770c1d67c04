"""Any text file as a stream of whole lines: plain, compressed, zipped, a spreadsheet or on standard input."""

import codecs
import io
import lzma
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain
from pathlib import Path
from typing import IO

from xopen import xopen

from cafabench.datasets.readers.source import FilePath, TableFile
from cafabench.runtime.errors import InputError

BLOCK = 4 << 20
_HEAD = 1 << 17  # bytes, which `Text.head` exceeds only to hold its least number of lines
_HEAD_LINES = 30
SPREADSHEETS = (".xlsx", ".xlsm", ".xls", ".ods")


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
        self._head = self._first[:_HEAD].splitlines(keepends=True)[: -1 if len(self._first) > _HEAD else None]
        if len(self._head) < _HEAD_LINES:
            self._head = self._first.splitlines(keepends=True)[:_HEAD_LINES]
        self.head = decode(b"".join(self._head))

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

    def blocks(self, skip: int = 0) -> Iterator[bytes]:
        """Blocks of whole lines, without the first `skip` lines of the head."""
        return chain([self._first[sum(map(len, self._head[:skip])) :]], self._rest)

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


def archive_members(path: Path) -> list[str]:
    """The files in a zip archive, without the hidden ones that systems leave; none if `path` is no archive."""
    if path.suffix.lower() != ".zip":
        return []
    with _explained(str(path)), zipfile.ZipFile(path) as archive:
        names = sorted(name for name in archive.namelist() if not name.endswith("/"))
    return [name for name in names if not any(part.startswith((".", "__MACOSX")) for part in Path(name).parts)]


@contextmanager
def open_text(source: FilePath | TableFile) -> Iterator[Text]:
    """Open a file, or standard input for `-`."""
    file = source if isinstance(source, TableFile) else TableFile(Path(source))
    name = str(file)
    with ExitStack() as stack:
        with _explained(name):
            stream = sys.stdin.buffer if str(file.path) == "-" else stack.enter_context(file.path.open("rb"))
            members = [file.member] if file.member else archive_members(file.path)
            if file.path.suffix.lower() == ".zip":
                if len(members) != 1:
                    raise InputError(f"{name} holds {len(members)} files, where one is needed. Unpack it.")
                stream = stack.enter_context(stack.enter_context(zipfile.ZipFile(stream)).open(members[0]))
            if Path(members[0] if members else file.path).suffix.lower() in SPREADSHEETS:
                stream = _sheet_as_text(stream, name, ",".join(file.settings.get("sheet", [])))
            else:
                stream = stack.enter_context(xopen(stream, "rb", threads=0))
        yield Text(name, stream)


def _sheet_as_text(workbook: IO[bytes], name: str, chosen: str) -> IO[bytes]:
    import pandas as pd
    from python_calamine import CalamineError

    try:
        sheets = pd.read_excel(workbook, None, header=None, dtype=str, keep_default_na=False, engine="calamine")
    except CalamineError as error:
        raise InputError(f"{name} is no spreadsheet, or is damaged ({error}). Save it again.") from None
    filled = [title for title, sheet in sheets.items() if not sheet.empty] or list(sheets)[:1]
    if chosen not in sheets and (chosen or len(filled) != 1):
        raise InputError(f"{name} has the sheets {', '.join(filled)}. Name one, as in '{name}[sheet={filled[0]}]'.")
    return io.BytesIO(sheets[chosen or filled[0]].to_csv(sep="\t", header=False, index=False).encode())
