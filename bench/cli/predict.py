"""`bench predict` and `bench explain`."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from cafabench.cli import options
from cafabench.cli.printing import print_json, print_records
from cafabench.runtime.errors import InputError
from cafabench.runtime.threads import thread_limits

app = Typer()

Method = Annotated[
    str, Option("--with", metavar="METHOD", help="Such as smiss, 'smiss[search=psiblast]' or a plug-in file.")
]
Taxon = Annotated[
    int | None,
    Option(min=1, max=2**31 - 1, help="The sequences' NCBI taxon.  [default: each header's OX=, else inferred]"),
]
Ontology = Annotated[
    Path | None, Option(metavar="FILE", help="Give the terms of this OBO file.  [default: the newest bundled GO]")
]


@app.command()
def predict(
    fasta: Annotated[Path, Argument(help="Protein sequences; - for standard input.")],
    taxon: Taxon = None,
    precision: Annotated[
        float | None, Option(metavar="P", help="Keep the terms that reach this precision, such as 0.7.")
    ] = None,
    form: Annotated[
        str | None,
        Option(
            "--format",
            metavar="NAME",
            help="table, tsv, json, gaf, gmt, topgo, kaggle or cafa.  [default: table, or tsv with --out]",
        ),
    ] = None,
    output: Annotated[Path | None, Option("--out", "-o", metavar="FILE", help="Write to this file.")] = None,
    summary: Annotated[
        Path | None, Option(metavar="FILE", help="Draw the commonest functions into this PNG, PDF or SVG file.")
    ] = None,
    top: Annotated[
        int | None, Option(min=1, help="Terms for each protein and aspect.  [default: 5 in a table, else 500]")
    ] = None,
    min_score: Annotated[
        float | None, Option(min=0, max=1, help="[default: 0.01; table: 0.1; gaf, gmt, topgo: 0.5]")
    ] = None,
    ancestors: Annotated[bool, Option("--ancestors", help="Also list terms that a descendant implies.")] = False,
    author: Annotated[str, Option(help="The team's name in a CAFA submission.")] = "cafabench",
    method: Method = "stack",
    split: options.Split = "lafa",
    ontology: Ontology = None,
    seed: options.Seed = 0,
    jobs: options.Jobs = None,
    json: options.Json = False,
) -> None:
    """Annotate new sequences with GO terms."""
    if json and form not in (None, "json"):
        raise InputError(f"--json and --format {form} ask for two formats. Leave one out.")
    os.environ.update(thread_limits(jobs) if jobs else {})
    from cafabench.annotation.predict import annotate

    with redirect_stdout(sys.stderr):  # what a plug-in prints
        annotate(
            fasta,
            output or "-",
            method,
            format="json" if json else form or ("tsv" if output else "table"),
            summary=summary,
            author=author,
            split=split,
            precision=precision,
            min_score=min_score,
            top=top,
            ancestors=ancestors,
            taxon=taxon,
            ontology=ontology,
            seed=seed,
        )


@app.command()
def explain(
    protein: str,
    term: str,
    method: Method = "stack",
    fasta: Annotated[Path | None, Option(help="Where the protein is, if not in the split.")] = None,
    top: Annotated[int, Option(min=1, help="Rows to show for each kind of evidence.")] = 10,
    taxon: Taxon = None,
    split: options.Split = "lafa",
    ontology: Ontology = None,
    seed: options.Seed = 0,
    json: options.Json = False,
) -> None:
    """Show the hits, partners, rules or features behind a score."""
    from cafabench.annotation.explain import explain

    with redirect_stdout(sys.stderr):
        table = explain(protein, term, method, split=split, fasta=fasta, taxon=taxon, ontology=ontology, seed=seed)
    if json:
        print_json(table.attrs | {"evidence": table.to_dict("records")})
        return
    print("{protein}, {term} {name}: {score:.3f} by {method} (search {search})".format(**table.attrs))
    if table.empty:
        print("No evidence bears on this term.")
        return
    strongest = table.groupby("evidence").head(top).sort_values("evidence", kind="stable")
    left_out = len(table) - len(strongest)
    print_records(strongest.to_dict("records"), notes=[f"And {left_out:,} weaker rows; see --top."] if left_out else [])
