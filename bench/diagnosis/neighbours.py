"""What the training data offered for each judged pair: the protein's nearest relative, and the term's frequency."""

import numpy as np
import pandas as pd

from cafabench.datasets.identity import frozen_search
from cafabench.datasets.split import Split
from cafabench.datasets.task import Task


def with_training_facts(pairs: pd.DataFrame, split: Split) -> pd.DataFrame:
    """Add the term's `frequency`, the protein's `nearest` and its `identity`, and whether that `nearest_has_term`.

    The nearest is the best hit among the other proteins that are annotated in the aspect. It is -1 if there is none,
    and for all proteins if the split has no frozen search.
    """
    search = frozen_search(split)
    tables = []
    for fold, in_fold in pairs.groupby("fold"):
        task = split.task(fold)
        for aspect, table in in_fold.groupby("aspect", sort=False):
            nearest = _nearest(task, search, aspect).reindex(table["protein"])
            relative = nearest["protein"].fillna(-1).to_numpy(int)
            term = table["term"].to_numpy()
            tables.append(
                table.assign(
                    frequency=task.frequency[term],
                    nearest=relative,
                    identity=nearest["identity"].to_numpy(float),
                    nearest_has_term=(relative >= 0) & (task.propagated[relative, term] > 0),
                )
            )
    return pd.concat(tables, ignore_index=True)


def _nearest(task: Task, search: str | None, aspect: str) -> pd.DataFrame:
    """The `protein` and `identity` of the best hit, indexed by the targets' rows."""
    if search is None:
        return pd.DataFrame({"protein": [], "identity": []})
    aspects = list(task.ontology.aspects)
    annotated = task.annotated[:, aspects.index(aspect)] if aspect in aspects else task.annotation_counts.sum(1) > 0
    hits = task.hits(search)
    hits = hits.where(annotated[hits.protein] & (hits.protein != task.target_rows[hits.query]))
    table = pd.DataFrame({"protein": hits.protein, "identity": hits.identity}, task.target_rows[hits.query])
    best_first = table.iloc[np.lexsort((-hits.identity, -hits.bitscore))]
    return best_first[~best_first.index.duplicated()]
