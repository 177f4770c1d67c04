"""Annotating new sequences: as a table with `predict`, or into a file with `annotate`."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from cafabench.annotation.annotations import Annotations
from cafabench.annotation.annotator import DEFAULT_SPLIT, Annotator, training_split
from cafabench.annotation.calibration import calibrated_cutoffs
from cafabench.annotation.formats import CONFIDENT_SCORE, LOWEST_SCORE, format_named, scored_rows
from cafabench.annotation.summary import Summary, figure_format
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.readers.fasta import read_fasta
from cafabench.datasets.readers.source import FilePath
from cafabench.datasets.search.programs import PROGRAMS, fastest_program
from cafabench.datasets.split import Split
from cafabench.runner.direct import one_predictor
from cafabench.runner.specs import Spec
from cafabench.runtime.errors import InputError, log
from cafabench.runtime.files import check_output, open_output

if TYPE_CHECKING:
    import pandas as pd

_RESIDUES = 45_000_000  # in the training data of lafa, the largest split


def predict(
    fasta: FilePath,
    method: Spec = "stack",
    *,
    split: FilePath | Split = DEFAULT_SPLIT,
    precision: float | None = None,
    min_score: float = LOWEST_SCORE,
    top: int = 500,
    ancestors: bool = False,
    taxon: int | None = None,
    ontology: FilePath | Ontology | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """GO terms for each sequence: live, possible in its organism, and the most informative first.

    Args:
        fasta: The protein sequences; `-` for standard input.
        method: A method's name, such as `smiss[search=psiblast]`, a plug-in file, or a function with `@predictor`.
        split: Whose training data to learn from. The default is downloaded once; `human` comes with the package.
        precision: Keep the terms that reach this precision, as calibrated for each aspect on the validation part.
        min_score: Keep the terms with at least this score.
        top: The most terms for one protein in one aspect.
        ancestors: Also list a term whose score a descendant implies. Rows then go by score.
        taxon: The sequences' NCBI taxon. By default each header's `OX=`, else the domain that the hits suggest.
        ontology: The GO to give terms in, as an OBO file or an `Ontology`. By default the newest bundled one.
        seed: Seeds the method.

    Returns:
        A row for each protein and term, with the columns `protein`, `aspect`, `term`, `name`, `score`, `evidence`
        ("known", "homologue", "no homologue" or "no homologue has it"), `hit` (the best training protein with the
        term), its `identity`, `taxon`, `method` and `search`.

    Raises:
        InputError: If the file is not protein FASTA, or a taxon is from a domain that the training data lacks.

    Examples:
        >>> task = cafabench.load_split("human").task()
        >>> _ = Path("new.fasta").write_text(f">new OX=9606\\n{task.sequences()[0]}\\n")
        >>> terms = cafabench.predict("new.fasta", "blast-knn[search=diamond]", split="human", top=1)
        >>> terms.aspect.tolist()
        ['MF', 'BP', 'CC']
    """
    annotations = _annotations(fasta, method, split, precision, min_score, top, ancestors, taxon, ontology, seed)
    return pa.concat_tables(scored_rows(annotations)).to_pandas()


def annotate(
    fasta: FilePath,
    out: FilePath,
    method: Spec = "stack",
    *,
    format: str = "tsv",
    summary: FilePath | None = None,
    author: str = "cafabench",
    split: FilePath | Split = DEFAULT_SPLIT,
    precision: float | None = None,
    min_score: float | None = None,
    top: int | None = None,
    ancestors: bool = False,
    taxon: int | None = None,
    ontology: FilePath | Ontology | None = None,
    seed: int = 0,
) -> Summary:
    """Write what `predict` gives to a file, batch by batch, as `bench predict` does.

    Args:
        fasta: The protein sequences; `-` for standard input.
        out: The file to write; `-` for standard output.
        method: As for `predict`, as are `split`, `precision`, `ancestors`, `taxon`, `ontology` and `seed`.
        format: `table`, `tsv`, `json`, `gaf`, `gmt`, `topgo`, `kaggle` or `cafa`.
        summary: Also draw the commonest functions into this PNG, PDF or SVG file.
        author: The team's name in a CAFA submission.
        min_score: By default 0.01; without a `precision`, 0.1 in a `table` and 0.5 in `gaf`, `gmt` and `topgo`.
        top: The most terms for one protein in one aspect: by default 5 in a `table`, else 500.

    Returns:
        The counts of annotated proteins. Printing it gives the share in each aspect.

    Examples:
        >>> task = cafabench.load_split("human").task()
        >>> _ = Path("new.fasta").write_text(f">new OX=9606\\n{task.sequences()[0]}\\n")
        >>> method = "blast-knn[search=diamond]"
        >>> counts = cafabench.annotate("new.fasta", "new.gaf", method, format="gaf", split="human")
        >>> counts.proteins, Path("new.gaf").read_text().splitlines()[0]
        (1, '!gaf-version: 2.2')
    """
    form = format_named(format, author)
    inputs = [fasta, method, split, ontology]
    check_output(Path(out), inputs)
    if summary:
        figure_format(Path(summary))
        check_output(Path(summary), inputs)
    if min_score is None:
        min_score = LOWEST_SCORE if precision else form.min_score
    annotations = _annotations(
        fasta, method, split, precision, min_score, top or form.top, ancestors, taxon, ontology, seed
    )
    with open_output(Path(out), inputs) as file:
        file.writelines(text.encode() for text in form.write(annotations))
    log.info("%s\n%s", annotations.provenance, annotations.summary)
    if summary:
        annotations.summary.draw(Path(summary))
    return annotations.summary


def _annotations(
    fasta: FilePath,
    method: Spec,
    split: FilePath | Split,
    precision: float | None,
    min_score: float,
    top: int,
    ancestors: bool,
    taxon: int | None,
    ontology: FilePath | Ontology | None,
    seed: int,
) -> Annotations:
    if precision is not None and not 0 < precision < 1:
        raise InputError(f"The precision must lie between 0 and 1, such as 0.7, not {precision:g}.")
    if top < 1 or not 0 <= min_score <= 1:
        raise InputError(f"top must be at least 1 and min_score between 0 and 1, not {top} and {min_score:g}.")
    proteins = read_fasta(fasta, taxon)
    chosen = one_predictor(method, new_sequences=True)
    _warn_without_diamond(chosen.search, len(proteins))
    annotator = Annotator.of(chosen, training_split(split), ontology, seed)
    targets = annotator.targets(proteins)
    aspects = annotator.ontology.aspects
    if precision:
        calibrated = calibrated_cutoffs(annotator, precision)
        cutoffs = confident = {aspect: max(min_score, calibrated.get(aspect, np.inf)) for aspect in aspects}
    else:
        cutoffs = dict.fromkeys(aspects, min_score)
        confident = dict.fromkeys(aspects, max(min_score, CONFIDENT_SCORE))
    return Annotations(annotator, targets, cutoffs, confident, top, ancestors)


def _warn_without_diamond(search: str | None, sequences: int) -> None:
    """This comes before the split is even opened, while there is still time to change one's mind."""
    program = PROGRAMS[search] if search else fastest_program()
    diamond = PROGRAMS["diamond-quick"]
    if not diamond.installed and program.package != diamond.package:
        log.warning(
            "DIAMOND is not installed, so %s searches. That takes up to %s CPU minutes, and with DIAMOND up to %s. "
            "Install it with `apt install diamond-aligner` or `conda install -c bioconda diamond`.",
            program.name,
            *(f"{math.ceil(searcher.cpu_minutes(sequences, _RESIDUES)):,}" for searcher in (program, diamond)),
        )
