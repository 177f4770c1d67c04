"""Places on a genome: genes' spans as BED, and Hi-C contacts as bg2 text or a cooler."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from cafabench.datasets.readers.layout import Column
from cafabench.datasets.readers.tables import read_table
from cafabench.datasets.readers.text import FilePath
from cafabench.runtime.errors import InputError

_POSITION = (0, 1e12)
_BED = [
    Column("chrom", "chr chromosome"),
    Column("start", "chromstart", _POSITION, large=True),
    Column("end", "chromend", _POSITION, large=True),
    Column("name", "gene protein"),
]
_BG2 = [
    *(replace(column, name=f"{column.name}{side}", aliases="") for side in "12" for column in _BED[:3]),
    Column("count", "value contacts", (0, 1e15), large=True),
]


def read_spans(path: FilePath) -> pd.DataFrame:
    return read_table(path, _BED).to_pandas()


def read_contacts(path: FilePath) -> pd.DataFrame:
    if Path(str(path).split("::")[0]).suffix not in (".cool", ".mcool"):
        return read_table(path, _BG2).to_pandas()
    try:
        import cooler
    except ImportError:
        raise InputError(f"{path} needs the cooler library. Install cafabench with its `hic` extra.") from None
    try:
        return cooler.Cooler(str(path)).pixels(join=True)[:]
    except (OSError, KeyError) as error:
        raise InputError(f"Cannot read {path} as a cooler: {error}") from None
