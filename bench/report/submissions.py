"""Predictions as a TSV file, a CAFA submission or a Kaggle submission."""

from typing import Any

CAFA_TERMS = 1500  # for each protein


def tsv(predicted: Any) -> str:
    risky = predicted["protein"].str.match(r"[=+\-@]")  # a spreadsheet would run it as a formula
    safe = predicted.assign(
        protein=predicted["protein"].mask(risky, "'" + predicted["protein"]), score=predicted["score"].round(6)
    )
    return str(safe.to_csv(sep="\t", index=False, lineterminator="\n"))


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
