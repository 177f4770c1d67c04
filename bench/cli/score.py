"""`bench score` and `bench cafaeval`."""

import os
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from cafabench.cli import options
from cafabench.cli.printing import print_json, print_scores
from cafabench.runtime.errors import InputError, log

app = Typer()

_File = Path | None
_DETAILS = ("curves", "per_protein", "per_term")


def _start_blas_on_one_thread() -> None:
    """Scoring does no linear algebra, so it need not wait for BLAS's threads. This must come before NumPy's import."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@app.command()
def score(
    predictions: Annotated[
        list[Path],
        Argument(help="Files, folders or zip archives; - for standard input. 'FILE[score=…]' names a column."),
    ],
    ontology: Annotated[_File, Option(help="An OBO file.")] = None,
    truth: Annotated[_File, Option(help="Protein and term, or a GAF.")] = None,
    ia: Annotated[_File, Option(help="Term and weight.")] = None,
    train: Annotated[_File, Option(help="Annotations to compute the weights from.")] = None,
    known: Annotated[_File, Option(help="Annotations that were known, and are not scored.")] = None,
    terms: Annotated[_File, Option(help="Score only these terms.")] = None,
    split: Annotated[str | None, Option(metavar="NAME_OR_PATH", help="Take all of the above from a split.")] = None,
    proteins: Annotated[_File, Option(metavar="LIST", help="Score only these proteins.")] = None,
    id_map: Annotated[_File, Option(help="Pairs of an id in the predictions and the truth's id.")] = None,
    fold: Annotated[int | None, Option(help="The fold, if the split has several.")] = None,
    protocol: options.Protocol = None,
    step: options.Step = None,
    average: Annotated[Literal["macro", "micro"] | None, Option(help="Over proteins, or over pairs.")] = None,
    details: Annotated[
        _File, Option(metavar="DIR", help="Write curves and per-protein and per-term results here.")
    ] = None,
    write_ia: Annotated[_File, Option(help="Write the term weights to this file.")] = None,
    jobs: options.Jobs = None,
    json: options.Json = False,
) -> None:
    """Score predictions against a truth."""
    _start_blas_on_one_thread()
    from cafabench.runtime.files import check_output, write_text
    from cafabench.scoring.reference import Reference
    from cafabench.scoring.score import read_each
    from cafabench.scoring.sources import prediction_files

    detail_files = {name: details / f"{name}.tsv" for name in _DETAILS} if details else {}
    for output in (write_ia, *detail_files.values()):
        check_output(output, [*predictions, ontology, truth, ia, train, known, terms, proteins, id_map])
    reference = Reference.of(
        ontology, truth, ia=ia, train=train, known=known, terms=terms, proteins=proteins, id_map=id_map, split=split,
        fold=fold, protocol=protocol, step=step, average=average,
    )  # fmt: skip
    if write_ia and reference.weights is None:
        raise InputError("--write-ia needs weights. Give --train, --ia or --split.")

    rows = []
    tables: dict[str, list[object]] = {name: [] for name in detail_files}
    for method, evaluator, read in read_each(reference, prediction_files(predictions), jobs):
        rows += [{"method": method, **row} for row in evaluator.scores(read)]
        for name, frames in tables.items():
            frames.append(getattr(evaluator, name)(read).assign(method=method))
    if details or write_ia:
        import pandas as pd

        from cafabench.report.tables import delimited

        for name, frames in tables.items():
            write_text(detail_files[name], delimited(pd.concat(frames).set_index("method").reset_index(), "\t"))
        if write_ia:
            frame = pd.DataFrame({"term": reference.ontology.terms, "ia": reference.weights})
            write_text(write_ia, delimited(frame.sort_values("term"), "\t", header=False))
    print_json(rows) if json else print_scores(rows, reference.protocol)


@app.command()
def cafaeval(
    obo_file: Path,
    pred_dir: Path,
    gt_file: Path,
    out_dir: Annotated[Path, Option("-out_dir")] = Path("results"),
    ia: Annotated[_File, Option("-ia", help="Term and weight.")] = None,
    no_orphans: Annotated[bool, Option("-no_orphans", help="Do not score the roots.")] = False,
    norm: Annotated[Literal["cafa", "pred", "gt"], Option("-norm")] = "cafa",
    prop: Annotated[Literal["max", "fill"], Option("-prop")] = "max",
    known: Annotated[_File, Option("-known", help="Annotations that were known, and are not scored.")] = None,
    toi: Annotated[_File, Option("-toi", help="Score only these terms.")] = None,
    th_step: Annotated[float, Option("-th_step")] = 0.01,
    max_terms: Annotated[int | None, Option("-max_terms")] = None,
    threads: Annotated[int, Option("-threads", min=0, max=4096, help="0 uses all cores.")] = 0,
    log_level: Annotated[Literal["debug", "info", "warning", "error", "critical"], Option("-log_level")] = "info",
) -> None:
    """Take cafaeval's arguments, and write its files."""
    log.setLevel(log_level.upper())
    _start_blas_on_one_thread()
    from cafabench.scoring.reference import Reference

    reference = Reference.of(
        obo_file, gt_file, ia=ia, known=known, terms=toi, protocol="cafaeval",
        roots=not no_orphans, norm=norm, propagation=prop, step=th_step, max_terms=max_terms,
    )  # fmt: skip
    from cafabench.scoring.cafaeval import evaluate, write

    if not (tables := evaluate(reference, pred_dir, threads or None)):
        raise InputError(f"No prediction in {pred_dir} passes a threshold, so there is nothing to write.")
    write(tables, out_dir, th_step)
