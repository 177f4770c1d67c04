"""`bench cache`."""

from typing import Annotated

from typer import Argument, Option, Typer

from cafabench.cli import options
from cafabench.cli.printing import print_json, print_records
from cafabench.runtime.cache import cache_folder
from cafabench.runtime.errors import InputError
from cafabench.workflows import housekeeping
from cafabench.workflows.housekeeping import KINDS

app = Typer(help="Inspect and clear the cache.", no_args_is_help=True, rich_markup_mode=None)

QUICK = [name for name, kind in KINDS.items() if not kind.slow]
SLOW = [name for name, kind in KINDS.items() if kind.slow]


@app.command()
def show(json: options.Json = False) -> None:
    """Show what the cache holds."""
    sizes = {name: [file.stat().st_size for file in housekeeping.our_files(name)] for name in KINDS}
    rows = [
        {"kind": name, "files": len(list(filter(None, files))), "MB": round(sum(files) / 1e6)}
        for name, files in sizes.items()
    ]
    if json:
        print_json(rows)
    else:
        print_records(rows, str(cache_folder()))


@app.command()
def clear(
    kinds: Annotated[list[str] | None, Argument(help=f"What to remove.  [default: {' '.join(QUICK)}]")] = None,
    everything: Annotated[bool, Option("--all", help=f"Also what may have taken hours: {', '.join(SLOW)}.")] = False,
) -> None:
    """Remove cached results. Files that cafabench did not write stay."""
    if unknown := set(kinds or ()) - KINDS.keys():
        raise InputError(f"The cache has no {unknown.pop()}. It has {', '.join(KINDS)}.")
    if kinds and everything:
        raise InputError("Name what to remove, or give --all, but not both.")
    chosen = list(KINDS) if everything else kinds or QUICK
    for name in chosen:
        housekeeping.clear(name)
    print(f"Cleared {', '.join(chosen)} in {cache_folder()}")
