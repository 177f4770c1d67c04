"""`bench predict` and `bench explain`."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from cafabench.cli import options
from cafabench.cli.printing import print_json, print_records
from cafabench.runtime.errors import InputError, log
from cafabench.runtime.threads import thread_limits

app = Typer()

Method = Annotated[
    str, Option("--with", metavar="METHOD", help="Such as smiss, 'smiss[search=psiblast]' or a plug-in file.")
]
Taxon = Annotated[
    int | None, Option(min=1, max=2**31 - 1, help="The sequences' NCBI taxon.  [default: each header's OX=]")
]
Format = Literal["table", "tsv", "cafa", "kaggle"]


@app.command()
def predict(
    fasta: Annotated[Path, Argument(help="Protein sequences; - for standard input.")],
    method: Method = "stack",
    form: Annotated[Format | None, Option("--format", help="[default: table, or tsv with --out]")] = None,
    output: Annotated[Path | None, Option("--out", "-o", metavar="FILE", help="Write to this file.")] = None,
    top: Annotated[
        int | None, Option(min=1, help="Terms for each protein and aspect.  [default: 15 in a table, else 500]")
    ] = None,
    min_score: Annotated[float, Option(min=0, max=1)] = 0.01,
    ancestors: Annotated[bool, Option("--ancestors", help="Also list terms that a descendant implies.")] = False,
    author: Annotated[str, Option(help="The team's name in a CAFA submission.")] = "cafabench",
    taxon: Taxon = None,
    split: options.Split = "human",
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    json: options.Json = False,
) -> None:
    """Annotate new sequences."""
    os.environ.update(thread_limits(jobs) if jobs else {})
    from cafabench.annotation import predict as annotating
    from cafabench.annotation import submissions
    from cafabench.runtime.files import write_text

    form = form or ("tsv" if output or json else "table")
    if output and (json or form == "table" or output.resolve() == fasta.resolve()):
        raise InputError("--out takes the format tsv, cafa or kaggle, and a file other than the input.")
    with redirect_stdout(sys.stderr):
        limit = top or (15 if form == "table" else 500)
        predicted = annotating.predict(
            fasta, method, split=split, top=limit, min_score=min_score, ancestors=ancestors, taxon=taxon, seed=seed
        )
    about = [f"Method {row.method}, search {row.search}, trained on {split}." for row in predicted.head(1).itertuples()]
    if json:
        print(predicted.to_json(orient="records", double_precision=15, indent=1))
    elif form == "table":
        print(submissions.listing(predicted), *about, sep="")
    else:
        text = submissions.cafa(predicted, author) if form == "cafa" else getattr(submissions, form)(predicted)
        write_text(output, text) if output else sys.stdout.write(text)
        log.info("%s", "".join(about))


@app.command()
def explain(
    protein: str,
    term: str,
    method: Method = "stack",
    fasta: Annotated[Path | None, Option(help="Where the protein is, if not in the split.")] = None,
    top: Annotated[int, Option(min=1, help="Rows to show for each kind of evidence.")] = 10,
    taxon: Taxon = None,
    split: options.Split = "human",
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Show the hits, partners, rules or features behind a score."""
    from cafabench.annotation import explain as explaining

    with redirect_stdout(sys.stderr):
        table = explaining.explain(protein, term, method, split=split, fasta=fasta, taxon=taxon, seed=seed)
    if json:
        print_json(table.attrs | {"evidence": table.to_dict("records")})
        return
    shown = table.groupby("evidence").head(top).sort_values("evidence", kind="stable")
    print("{protein}, {term} {name}: {score:.3f} by {method} (search {search})".format(**table.attrs))
    more = [f"And {len(table) - len(shown):,} weaker rows; see --top."] * (len(table) > len(shown))
    print_records(shown.to_dict("records"), notes=more) if len(table) else print("No evidence bears on this term.")
