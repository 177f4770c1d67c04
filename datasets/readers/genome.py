"""Places on a genome: genes' spans as BED, and Hi-C contacts as bg2 text or a cooler."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from cafabench.datasets.readers.columns import Column
from cafabench.datasets.readers.layout import Schema
from cafabench.datasets.readers.source import FilePath
from cafabench.datasets.readers.tables import read_table
from cafabench.runtime.errors import InputError

_POSITION = (0, 1e12)
_BED = [
    Column("chrom", "chr chromosome"),
    Column("start", "chromstart", bounds=_POSITION, large=True, integer=True),
    Column("end", "chromend", bounds=_POSITION, large=True, integer=True),
    Column("name", vague_headings="gene protein"),
]
_BG2 = [
    *(replace(column, name=f"{column.name}{side}", headings="") for side in "12" for column in _BED[:3]),
    Column("count", "contacts", "value", bounds=(0, 1e15), large=True),
]


def read_spans(path: FilePath) -> pd.DataFrame:
    return read_table(path, Schema("the genes", _BED)).to_pandas()


def read_contacts(path: FilePath) -> pd.DataFrame:
    if Path(str(path).split("::")[0]).suffix not in (".cool", ".mcool"):
        return read_table(path, Schema("the contacts", _BG2)).to_pandas()
    try:
        import cooler
    except ImportError:
        raise InputError(f"{path} needs the cooler library. Install cafabench with its `hic` extra.") from None
    try:
        return cooler.Cooler(str(path)).pixels(join=True)[:]
    except (OSError, KeyError) as error:
        raise InputError(f"Cannot read {path} as a cooler: {error}") from None
