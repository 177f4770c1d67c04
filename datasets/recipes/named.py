"""Building a named split from its recipe, with the hits and families that the package carries."""

from importlib import import_module
from pathlib import Path
from types import ModuleType

import numpy as np
import pandas as pd

from cafabench.datasets.arrays import Mask
from cafabench.datasets.building.freezing import Draft, freeze
from cafabench.datasets.building.materials import Materials
from cafabench.datasets.recipes.bundled import DATA, bundled_table
from cafabench.datasets.search.shards import sequence_key
from cafabench.datasets.split import Split


def recipe(name: str) -> ModuleType:
    """It has `prepare()`, which returns a `Draft`, and `SEARCHES`, the programs whose hits the package carries."""
    return import_module(f"{__package__}.{name.replace('-', '_')}")


def build(name: str, folder: Path) -> Split:
    draft: Draft = recipe(name).prepare()
    return freeze(
        folder,
        draft,
        ready_hits=sorted((DATA / "hits").glob("*.parquet")),
        families=bundled_table(f"families/{name}") if (DATA / f"families/{name}.parquet").exists() else None,
        reserved=scored_by_tests(draft.materials, bundled_table("test-targets").to_pandas()),
    )


def identities(materials: Materials) -> pd.DataFrame:
    """The `key`s by which each `protein` is recognised in other splits: digests of its sequence and its entry name."""
    keys = [
        (protein, sequence_key(text))
        for column in ("sequence", "name")
        for protein, text in enumerate(materials.proteins[column].to_pylist())
        if text and (column == "sequence" or "_" in text)  # yeast's names are gene symbols, which species share
    ]
    return pd.DataFrame(keys, columns=["protein", "key"])


def scored_by_tests(materials: Materials, test_targets: pd.DataFrame) -> Mask:
    """By protein and aspect: whether a named temporal split scores it. No named validation part may, then."""
    matches = identities(materials).merge(test_targets)
    scored = np.zeros((len(materials.proteins), len(materials.ontology.aspects)), bool)
    scored[matches["protein"], matches["aspect"]] = True
    return scored
