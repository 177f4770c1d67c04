"""Finding a split by its name or its folder."""

import os
from importlib import import_module
from pathlib import Path

from filelock import FileLock

from cafabench.datasets.recipes.bundled import DATA
from cafabench.datasets.split import Split
from cafabench.runtime.cache import cache_folder, digest, file_digest
from cafabench.runtime.errors import InputError, log

RECIPES = {"cafa3": ("cafa3", "build"), "yeast": ("yeast", "build"), "yeast-cv": ("yeast", "build_cv")}
NAMED = {
    "human": "Human targets, 2019 to 2022, trained on seven species",
    "cafa3": "The official CAFA3 benchmark",
    "yeast": "Yeast, 2011 to 2026, with sixteen evidence sources",
    "yeast-cv": "Yeast in 2011, divided 9:1 twenty times",
}


def folder_of(name: str) -> Path:
    """Where a named split is, or will be once built. A changed recipe or builder gets a new folder."""
    if name == "human":
        return DATA / name
    code = (path for part in ("recipes", "building", "readers") for path in (DATA.parent / part).glob("*.*"))
    inputs = sorted([*code, *(DATA / "hits").glob("*.parquet"), DATA / "human/manifest.json"])
    return cache_folder("splits", f"{name}-{digest(list(map(file_digest, inputs)))[:8]}")


def load_split(name_or_path: str | os.PathLike[str] | Split = "human") -> Split:
    """Open a named split, which is downloaded and built on first use, or the split in a folder."""
    if isinstance(name_or_path, Split):
        return name_or_path
    if not (isinstance(name_or_path, str) and name_or_path in NAMED):
        if not Path(name_or_path).is_dir():
            raise InputError(f"{name_or_path} is neither a split's folder nor one of {', '.join(NAMED)}.")
        return Split.open(Path(name_or_path).absolute())
    folder = folder_of(name_or_path).absolute()
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            if not folder.exists():
                log.info("Building %s, once, in %s", name_or_path, folder)
                module, function = RECIPES[name_or_path]
                getattr(import_module(f"cafabench.datasets.recipes.{module}"), function)(folder)
    return Split.open(folder)
