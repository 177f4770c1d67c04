"""The formats that annotations are written in. Each gives its text piece by piece, so that memory stays small."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa
from scipy.sparse import vstack

from cafabench.annotation.annotations import Annotations
from cafabench.annotation.competitions import COMPETITIONS
from cafabench.annotation.gaf import gaf
from cafabench.annotation.homologues import NONE
from cafabench.annotation.submissions import submission
from cafabench.report.tables import cell_text, delimited
from cafabench.runtime.errors import InputError

LOWEST_SCORE = 0.01
CONFIDENT_SCORE = 0.5


@dataclass(frozen=True)
class Format:
    write: Callable[[Annotations], Iterator[str]]
    min_score: float = LOWEST_SCORE  # unless a precision is asked for
    top: int = 500


def table(annotations: Annotations) -> Iterator[str]:
    """For reading. Names and evidence come last, so that lines need no layout, which is slow for a proteome."""
    for batch in annotations.batches():
        lines = defaultdict(list)
        for row in annotations.rows(batch, annotations.most_informative(batch)).to_pylist():
            evidence = f"{row['hit']}, {row['identity']:.0%} identical" if row["identity"] else row["evidence"]
            line = f"  {row['aspect']}  {row['term']}  {row['score']:.3f}  {row['name']}  ({evidence})"
            lines[row["protein"]].append(line)
        for number, protein in enumerate(batch.targets.task.targets):
            alone = batch.same_protein[number] == NONE and not batch.has_homologue[number]
            heading = f"{protein}: no homologue, so any term below is a guess" if alone else protein
            yield "".join(f"{cell_text(line)}\n" for line in (heading, *(lines[protein] or ["  no term"]), ""))


def scored_rows(annotations: Annotations) -> Iterator[pa.Table]:
    return (annotations.rows(batch, annotations.distinct(batch)) for batch in annotations.batches())


def tsv(annotations: Annotations) -> Iterator[str]:
    for number, rows in enumerate(scored_rows(annotations)):
        yield delimited(rows.to_pandas().round({"score": 6}), "\t", header=number == 0)


def json(annotations: Annotations) -> Iterator[str]:
    yield "["
    for number, rows in enumerate(filter(len, scored_rows(annotations))):
        records = rows.to_pandas().to_json(orient="records", double_precision=15, indent=1)
        yield ("," if number else "") + records[1:-1].rstrip()
    yield "\n]\n"


def topgo(annotations: Annotations) -> Iterator[str]:
    """A line for each protein with its terms, as topGO's `readMappings` takes them."""
    for batch in annotations.batches():
        rows = annotations.rows(batch, annotations.most_specific(batch))
        for row in rows.group_by("protein", use_threads=False).aggregate([("term", "list")]).to_pylist():
            yield f"{row['protein']}\t{', '.join(row['term_list'])}\n"


def gmt(annotations: Annotations) -> Iterator[str]:
    """A line for each term with its name and proteins. Gene set tools don't propagate, so the ancestors are listed."""
    ontology = annotations.ontology
    proteins = np.array(annotations.targets.task.targets)
    members = vstack([batch.scores for batch in annotations.batches()]).tocsc()
    for term in sorted(
        np.flatnonzero((np.diff(members.indptr) > 0) & ~ontology.is_root), key=ontology.terms.__getitem__
    ):
        rows = members.indices[members.indptr[term] : members.indptr[term + 1]]
        yield "\t".join([ontology.terms[term], cell_text(ontology.names[term]), *proteins[rows]]) + "\n"


def _submission(competition: str, author: str, annotations: Annotations) -> Iterator[str]:
    return submission(
        ((batch.targets.task.targets, batch.scores) for batch in annotations.batches()),
        annotations.ontology,
        competition,
        author=author,
        keywords="sequence alignment" if annotations.annotator.method.search else "other functional information",
        top=annotations.top,
    )


def format_named(name: str, author: str) -> Format:
    """`author` is the team's name, for the submissions that state it."""
    formats = {
        "table": Format(table, min_score=0.1, top=5),
        "tsv": Format(tsv),
        "json": Format(json),
        # These three hold no scores, so their reader cannot tell a guess from a sure term.
        "gaf": Format(gaf, min_score=CONFIDENT_SCORE),
        "gmt": Format(gmt, min_score=CONFIDENT_SCORE),
        "topgo": Format(topgo, min_score=CONFIDENT_SCORE),
        **{name: Format(partial(_submission, name, author)) for name in COMPETITIONS},
    }
    if name not in formats:
        raise InputError(f"There is no format called {name!r}. Choose one of {', '.join(formats)}.")
    return formats[name]
