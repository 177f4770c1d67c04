"""The named splits, and finding a split by its name or its folder."""

import os
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from cafabench.datasets.recipes.bundled import DATA
from cafabench.datasets.split import Split
from cafabench.runtime.cache import cache_folder
from cafabench.runtime.errors import InputError, log

VALIDATION = ":validation"


@dataclass(frozen=True)
class NamedSplit:
    """Its recipe is the module of the same name in `recipes/`, which is imported only to build it."""

    name: str
    checksum: str  # the first digits of what the recipe builds; a changed split thus gets a new folder in the cache
    summary: str

    @property
    def folder(self) -> Path:
        """Where it is, or will be once built."""
        if (DATA / self.name).is_dir():
            return DATA / self.name
        return cache_folder("splits", f"{self.name}-{self.checksum}").absolute()

    def load(self) -> Split:
        if not self.folder.exists():
            from cafabench.datasets.recipes.named import build

            self.folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder.with_suffix(".lock")):
                if not self.folder.exists():
                    log.info("Building %s, once, in %s", self.name, self.folder)
                    build(self.name, self.folder)
        return Split.open(self.folder)


NAMED_SPLITS = {
    split.name: split
    for split in (
        NamedSplit("human", "51e0c9b2", "Human targets, 2019 to 2022, trained on seven species"),
        NamedSplit("lafa", "72aee984", "LAFA's benchmark of all species, 2025-09 to 2026-03"),
        NamedSplit("cafa3", "8c3d1a7d", "The official CAFA3 benchmark"),
        NamedSplit("yeast", "67e673ed", "Yeast, 2011 to 2026, with sixteen evidence sources"),
        NamedSplit("yeast-cv", "05babaee", "Yeast in 2011, divided 9:1 twenty times"),
    )
}


def load_split(name_or_path: str | os.PathLike[str] | Split = "human") -> Split:
    """Open a named split, which is downloaded and built on first use, or the split in a folder.

    Args:
        name_or_path: A name that `bench split list` shows, or a split's folder. With `:validation` after it, that
            split's validation part. A `Split` is returned as it is.

    Raises:
        InputError: There is no such split, or its files have changed.

    Examples:
        >>> load_split("human:validation").name
        'human:validation'
    """
    if isinstance(name_or_path, Split):
        return name_or_path
    if isinstance(name_or_path, str) and name_or_path in NAMED_SPLITS:
        return NAMED_SPLITS[name_or_path].load()
    text = os.fspath(name_or_path)
    is_split = Path(text, "manifest.json").exists()
    if text.endswith(VALIDATION) and not is_split:
        return load_split(text.removesuffix(VALIDATION)).validation()
    if not Path(text).is_dir():
        raise InputError(f"{text} is neither a split's folder nor one of {', '.join(NAMED_SPLITS)}.")
    return Split.open(Path(text).absolute())
