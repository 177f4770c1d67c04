"""Judged pairs summed up by protein, by term and by identity to the training data, with ids and names."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from cafabench.datasets.identity import identity_groups
from cafabench.datasets.split import Split
from cafabench.diagnosis.verdicts import VERDICTS

PROTEIN = ["fold", "aspect", "protein"]
TERM = ["aspect", "term"]


def _tally(pairs: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    """For each group, the count of each verdict, their F, and the `bits` that are wrong or missed."""
    columns = pd.get_dummies(pairs["verdict"]).set_axis(VERDICTS, axis=1)
    columns["bits"] = pairs["bits"].where(pairs["verdict"] != "right", 0)
    table = columns.groupby([pairs[key] for key in keys]).sum()
    table.insert(0, "f", 2 * table["right"] / (2 * table["right"] + table["wrong"] + table["missed"]))
    return table


def _with_other(table: pd.DataFrame, other: pd.DataFrame | None, keys: list[str]) -> pd.DataFrame:
    """Add the other method's tally. A group that it lacks has no mistake of its."""
    if other is None:
        return table
    table = table.join(_tally(other, keys).drop(columns="right").add_prefix("other_"), how="outer")
    counts = [*VERDICTS, "other_wrong", "other_missed"]
    table = table.fillna(dict.fromkeys([*counts, "bits", "other_bits", "f", "other_f"], 0))
    return table.astype(dict.fromkeys(counts, int))


def by_protein(pairs: pd.DataFrame, other: pd.DataFrame | None, split: Split) -> pd.DataFrame:
    """The lowest F comes first, and among equals the most bits."""
    table = _with_other(_tally(pairs, PROTEIN), other, PROTEIN)
    if other is not None:
        table["gain"] = table["f"] - table["other_f"]
    table = table.join(pairs.groupby(PROTEIN)[["threshold", "nearest", "identity"]].first())
    specific = pairs[pairs["specific"]].sort_values(["score", "bits"], ascending=False)
    specific = specific.assign(term=_lookup(split.ontology.terms, specific["term"]))
    for verdict in ("wrong", "missed"):
        listed = specific[specific["verdict"] == verdict].groupby(PROTEIN)["term"].agg(" ".join)
        table[f"{verdict}_terms"] = listed.reindex(table.index, fill_value="")
    table = table.reset_index().sort_values(["f", "bits"], ascending=[True, False], kind="stable")
    table.insert(len(PROTEIN), "name", _lookup(split.proteins["name"].to_pylist(), table["protein"]))
    return _with_ids(table, split)


def by_term(pairs: pd.DataFrame, other: pd.DataFrame | None, split: Split) -> pd.DataFrame:
    """The most bits come first, so that a specific term's mistakes count for more than a general one's."""
    table = _with_other(_tally(pairs, TERM), other, TERM)
    if other is not None:
        table["gain"] = table["other_bits"] - table["bits"]
    by_fold = pd.concat([pairs, other]).groupby([*TERM, "fold"])["frequency"].first()
    table["frequency"] = by_fold.groupby(TERM).mean()
    table = table.reset_index().sort_values("bits", ascending=False, kind="stable")
    table.insert(len(TERM), "name", _lookup(split.ontology.names, table["term"]))
    return _with_ids(table, split)


def by_identity(proteins: pd.DataFrame, aspects: Iterable[str]) -> pd.DataFrame:
    """Mean F by the identity of the nearest training protein, from the table of `by_protein`."""
    rows = []
    for aspect in aspects:
        in_aspect = proteins[proteins["aspect"] == aspect]
        for name, members in identity_groups(in_aspect["identity"].to_numpy(float)).items():
            if len(group := in_aspect[members]):
                row = {"aspect": aspect, "identity": name, "n": len(group), "f": group["f"].mean()}
                if "gain" in group:
                    row["other_f"] = group["other_f"].mean()
                    row["wins"] = (group["gain"] > 0).sum()
                    row["losses"] = (group["gain"] < 0).sum()
                rows.append(row)
    return pd.DataFrame(rows)


def mistakes(pairs: pd.DataFrame, split: Split) -> pd.DataFrame:
    """Each protein's wrong terms and then its missed ones, by falling score."""
    table = pairs[pairs["verdict"] != "right"]
    table = table.sort_values([*PROTEIN, "verdict", "score"], ascending=[True, True, True, True, False], kind="stable")
    table = table.assign(name=_lookup(split.ontology.names, table["term"]), verdict=table["verdict"].astype(str))
    columns = ["term", "name", "verdict", "score", "specific", "bits", "frequency", "nearest", "nearest_has_term"]
    return _with_ids(table[[*PROTEIN, *columns]], split)


def _lookup(texts: Sequence[str], positions: pd.Series) -> np.ndarray:
    """Position -1 stands for nothing."""
    return np.array([*texts, None], object)[positions.fillna(-1).to_numpy(int)]


def _with_ids(table: pd.DataFrame, split: Split) -> pd.DataFrame:
    """Positions become ids. A split with one fold needs no column for it."""
    proteins = split.proteins["protein"].to_pylist()
    ids = {"protein": proteins, "nearest": proteins, "term": split.ontology.terms}
    table = table.assign(**{name: _lookup(ids[name], table[name]) for name in ids if name in table})
    return table.drop(columns=["fold"] if len(split.folds) == 1 else [], errors="ignore").reset_index(drop=True)
