"""`bench validate`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from cafabench.annotation.competitions import COMPETITIONS
from cafabench.cli import options
from cafabench.cli.printing import print_json

app = Typer()


@app.command()
def validate(
    file: Annotated[Path, Argument(help="The submission; - for standard input.")],
    competition: Annotated[str, Option("--for", metavar="|".join(COMPETITIONS), help="Whose rules apply.")] = "kaggle",
    targets: Annotated[Path | None, Option(metavar="FILE", help="The competition's test set, as FASTA.")] = None,
    ontology: Annotated[Path | None, Option(metavar="FILE", help="The competition's GO, as OBO.")] = None,
    jobs: options.Jobs = None,
    json: options.Json = False,
) -> None:
    """Check a submission against a competition's rules.

    Exits with 0 if the file passes, 1 if it breaks a rule, and 2 if it cannot be read.
    """
    from cafabench.annotation.validation.validate import validate

    result = validate(file, competition, targets=targets, ontology=ontology, jobs=jobs)
    if json:
        print_json({"passed": result.passed} | asdict(result))
    else:
        print(result)
    raise Exit(0 if result.passed else 1)
