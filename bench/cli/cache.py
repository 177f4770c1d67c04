"""`bench cache`."""

import shutil
from typing import Annotated

from typer import Argument, Option, Typer

from cafabench.cli import options
from cafabench.cli.printing import print_json, print_records
from cafabench.runtime.cache import cache_folder
from cafabench.runtime.errors import InputError

app = Typer(help="Inspect and clear the cache.", no_args_is_help=True, rich_markup_mode=None)

QUICK = ("predictions", "steps", "scores", "ontologies")
SLOW = ("searches", "embeddings", "splits", "downloads")


@app.command()
def show(json: options.Json = False) -> None:
    """Show what the cache holds."""
    sizes = {
        kind: [path.stat().st_size for path in cache_folder(kind).rglob("*") if path.is_file()] for kind in QUICK + SLOW
    }
    rows = [
        {"kind": kind, "files": sum(map(bool, found)), "MB": round(sum(found) / 1e6)} for kind, found in sizes.items()
    ]
    print_json(rows) if json else print_records(rows, str(cache_folder()))


@app.command()
def clear(
    kinds: Annotated[list[str] | None, Argument(help=f"What to remove.  [default: {' '.join(QUICK)}]")] = None,
    everything: Annotated[bool, Option("--all", help=f"Also what may have taken hours: {', '.join(SLOW)}.")] = False,
) -> None:
    """Remove cached results."""
    chosen = QUICK + SLOW if everything else kinds or QUICK
    if unknown := set(chosen) - {*QUICK, *SLOW}:
        raise InputError(f"The cache has no {unknown.pop()}. It has {', '.join(QUICK + SLOW)}.")
    for kind in chosen:
        if cache_folder(kind).exists():
            shutil.rmtree(cache_folder(kind))
    print(f"Cleared {', '.join(chosen)} in {cache_folder()}")
