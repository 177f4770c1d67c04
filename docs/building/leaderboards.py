"""A hook for mkdocs: adds the leaderboards' pages, which are not committed, by writing them from the results."""

import shutil
import tempfile
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

import cafabench

ROOT = Path(__file__).resolve().parents[2]


def on_files(files: Files, config: MkDocsConfig) -> Files:
    with tempfile.TemporaryDirectory() as scratch:
        copy = shutil.copytree(ROOT / "leaderboard", Path(scratch, "leaderboard"))
        cafabench.write_leaderboards(out=copy)
        for path in sorted(copy.rglob("[!.]*")):
            if path.is_file() and path.suffix != ".md":
                address = f"project/{path.relative_to(scratch).as_posix()}"
                files.append(File.generated(config, address, content=path.read_bytes()))
    return files
