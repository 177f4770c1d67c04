"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

METHODS_HELP = "Names such as 'smiss[scaling=one,none]', plug-in files, prediction files, or a command with {output}."

Split = Annotated[
    str,
    Option(metavar="NAME_OR_PATH", help="A name from `bench split list`, or a folder; add :validation for that part."),
]
Out = Annotated[Path, Option(metavar="DIR", help="Results go to DIR/<split>/.")]
Jobs = Annotated[int | None, Option(min=1, max=4096, help="Cores to use.  [default: all]")]
Seed = Annotated[int, Option(min=0, max=2**32 - 1, help="Seeds the methods.")]
Json = Annotated[bool, Option("--json", help="Print only JSON on standard output.")]
Protocol = Annotated[
    str | None, Option(help="cafa, cafaeval, kaggle, cafa6, lafa or smiss.  [default: the split's, or cafa]")
]
Step = Annotated[str | None, Option(help="The step between thresholds, or `exact`.  [default: the protocol's]")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
Timeout = Annotated[
    float | None, Option(min=0.001, metavar="SECONDS", help="Stop a method that takes longer on a fold.")
]
Resamples = Annotated[int, Option(min=1, max=1_000_000, help="Bootstrap resamples.")]
