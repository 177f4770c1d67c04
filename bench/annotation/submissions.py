"""Predictions as a list to read, a TSV file, a CAFA submission or a Kaggle submission."""

from itertools import groupby
from typing import Any

from cafabench.report.tables import cell_text, delimited

CAFA_TERMS = 1500  # for each protein


def listing(predicted: Any) -> str:
    """Names come last, so that lines need no layout, which would take minutes for a proteome."""
    rows, lines = predicted[["protein", "aspect", "term", "score", "name"]].to_numpy(object).tolist(), []
    for protein, terms in groupby(rows, lambda row: row[0]):
        listed = (cell_text(f"  {aspect}  {term}  {score:.3f}  {name}") for _, aspect, term, score, name in terms)
        lines += [cell_text(protein), *listed, ""]
    return "".join(f"{line}\n" for line in lines)


def tsv(predicted: Any) -> str:
    return delimited(predicted.round({"score": 6}), "\t")


def _rows(predicted: Any, decimals: int) -> str:
    """Neither challenge takes a score of 0."""
    kept = predicted[predicted.groupby("protein")["score"].rank(method="first", ascending=False) <= CAFA_TERMS]
    scores = kept["score"].clip(lower=10.0**-decimals)
    return "".join(
        map(f"{{}}\t{{}}\t{{:.{decimals}f}}\n".format, kept["protein"].tolist(), kept["term"].tolist(), scores.tolist())
    )


def kaggle(predicted: Any) -> str:
    return _rows(predicted, 3)


def cafa(predicted: Any, author: str) -> str:
    keywords = "sequence alignment" if (predicted["search"] != "none").any() else "other functional information"
    return f"AUTHOR {'_'.join(author.split())}\nMODEL 1\nKEYWORDS {keywords}.\n{_rows(predicted, 2)}END\n"
