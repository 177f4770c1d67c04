"""Cache entries: arrays, tables and plain values in a zip file.

Reading one runs no code, and the zip's checksums expose damage.
"""

import json
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tokenize import TokenError
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from cafabench.runtime.errors import InputError
from cafabench.runtime.files import atomic

T = TypeVar("T")
FORMAT = 1


def save(path: Path, value: object) -> None:
    with atomic(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        archive.writestr("value.json", json.dumps({"format": FORMAT, "value": _pack(value, archive)}))


def load(path: Path, part: str | None = None) -> Any:
    """The stored value, read-only; None if the entry is missing or damaged.

    Of a stored dict, one `part` can be had without holding the rest in memory. The rest is still checked.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            entry = json.loads(archive.read("value.json"))
            if entry["format"] != FORMAT or (part and archive.testzip()):
                return None
            return _unpack(dict(entry["value"]["dict"])[part] if part else entry["value"], archive)
    except (OSError, EOFError, ValueError, KeyError, RuntimeError, SyntaxError, TokenError, zipfile.BadZipFile):
        return None


def remembered(path: Path, compute: Callable[[], T]) -> T:
    """The entry at `path`, computed and stored first if need be."""
    if (value := load(path)) is None:
        value = compute()
        with suppress(OSError):  # a read-only or full cache only makes the next call slower
            save(path, value)
    return value


def _pack(value: Any, archive: zipfile.ZipFile) -> Any:
    name = str(len(archive.filelist))
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return {"list" if isinstance(value, list) else "tuple": [_pack(item, archive) for item in value]}
    if isinstance(value, dict):
        return {"dict": [[_pack(key, archive), _pack(item, archive)] for key, item in value.items()]}
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        with archive.open(name, "w", force_zip64=True) as file:
            np.lib.format.write_array(file, value, allow_pickle=False)
        return {"array": name}
    if hasattr(value, "tocsr"):
        matrix = value.tocsr()
        return {"sparse": _pack((matrix.data, matrix.indices, matrix.indptr, matrix.shape), archive)}
    if isinstance(value, pa.Table) or hasattr(value, "columns"):
        table = value if isinstance(value, pa.Table) else pa.Table.from_pandas(value)
        with archive.open(name, "w", force_zip64=True) as file, pa.ipc.new_stream(file, table.schema) as writer:
            writer.write_table(table)
        return {"table" if table is value else "frame": name}
    raise InputError(
        f"A {type(value).__name__} cannot be stored. Return arrays, sparse matrices, DataFrames, numbers or text, "
        "alone or in lists, tuples and dicts."
    )


def _unpack(packed: Any, archive: zipfile.ZipFile) -> Any:
    if not isinstance(packed, dict):
        return packed
    ((kind, content),) = packed.items()
    if kind in ("list", "tuple"):
        items = [_unpack(item, archive) for item in content]
        return items if kind == "list" else tuple(items)
    if kind == "dict":
        return {_unpack(key, archive): _unpack(item, archive) for key, item in content}
    if kind == "array":
        with archive.open(content) as file:
            array = np.lib.format.read_array(file, allow_pickle=False)
            file.read()  # the checksum is compared at the end
        array.flags.writeable = False
        return array
    if kind == "sparse":
        from scipy.sparse import csr_array

        *arrays, shape = _unpack(content, archive)
        matrix = csr_array(tuple(arrays), shape)
        matrix.check_format()
        return matrix
    table = pa.ipc.open_stream(archive.read(content)).read_all()
    return table if kind == "table" else table.to_pandas()
