"""Explaining one score."""

from __future__ import annotations

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cafabench.annotation.annotator import DEFAULT_SPLIT, Annotator, Targets, training_split
from cafabench.annotation.organisms import UNKNOWN, domains, organism_name
from cafabench.datasets.arrays import to_numpy
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.readers.fasta import read_fasta
from cafabench.datasets.readers.source import FilePath
from cafabench.datasets.split import Split
from cafabench.datasets.vocabulary import accession
from cafabench.metrics.propagation import propagate
from cafabench.predictors.reasons import Reason
from cafabench.runner.direct import one_predictor, scores_of
from cafabench.runner.specs import Spec
from cafabench.runtime.errors import InputError
from cafabench.runtime.steps import one_run


@one_run()
def explain(
    protein: str,
    term: str,
    method: Spec = "stack",
    *,
    split: FilePath | Split = DEFAULT_SPLIT,
    fasta: FilePath | None = None,
    taxon: int | None = None,
    ontology: FilePath | Ontology | None = None,
    seed: int = 0,
) -> pd.DataFrame:
    """The evidence behind the score that `predict` gives one protein for one term, strongest first.

    Args:
        protein: Its id, in `fasta` or else in the split.
        term: A GO id.
        method: As for `predict`, as are `split`, `taxon`, `ontology` and `seed`.
        fasta: The file that holds the protein.

    Returns:
        The columns `evidence` (its kind), `source`, `detail` and `value`. The table's `attrs` hold the `score`, and the
        `protein`, `term`, `name`, `method` and `search`.

    Examples:
        >>> protein = cafabench.load_split("human").task().targets[0]
        >>> reasons = cafabench.explain(protein, "GO:0005634", "blast-knn", split="human")
        >>> reasons.columns.tolist(), reasons.attrs["name"]
        (['evidence', 'source', 'detail', 'value'], 'nucleus')
    """
    training = training_split(split)
    protein = accession(protein)
    is_target = fasta is None and protein in training.proteins["protein"].take(training.target_rows()).to_pylist()
    chosen = one_predictor(method, new_sequences=not is_target).on(training)
    if not chosen.predictor or not chosen.predictor.explain:
        raise InputError(f"{chosen.label} does not explain its scores. A plug-in can, with @predictor(explain=...).")
    annotator = Annotator.of(chosen, training, ontology, seed)
    translation = annotator.translation
    column = int(translation.target.vocabulary().find([term])[0])
    if column < 0:
        raise InputError(
            f"{term} is not a live term of {translation.target.version or 'the ontology'}, whose terms look like "
            f"{translation.target.terms[0]}. For a term of another release, give that one with --ontology."
        )
    proteins = training.proteins.filter(training.has_sequence) if fasta is None else read_fasta(fasta, taxon)
    if protein not in proteins["protein"].to_pylist():
        raise InputError(f"{fasta or training.name} has no sequence for {protein}. Give it with --fasta.")
    target = _target(annotator, proteins if fasta else proteins.filter(pc.field("protein") == protein), protein)

    # The method knows the term by the id that it had in the split, or only by its descendants.
    raw = scores_of(chosen, target.task)
    own_scores = propagate(translation.source, raw).toarray()[0]
    sources = np.flatnonzero(np.isin(translation.positions, translation.target.descendants(column)))
    reasons: list[Reason] = []
    if len(sources):
        source = max(sources, key=lambda term: (own_scores[term], translation.positions[term] == column))
        with chosen.isolated():
            reasons += chosen.predictor.explain(target.task, int(source), **chosen.parameters)

    batch = annotator.batch(target, raw)
    if change := batch.predicted[0, column] - translation.of_scores(raw)[0, column]:
        ruled_out = "the term" if annotator.taxon_filter.forbidden(int(target.organisms[0]))[column] else "a descendant"
        reasons.append(Reason("taxon constraint", organism_name(target.organisms[0]), f"rules out {ruled_out}", change))
    if batch.known[0, column]:
        reasons.append(Reason("known", target.task.proteins[batch.same_protein[0]], "in the training data", 1.0))
    table = pd.DataFrame(reasons, columns=Reason._fields)
    table = table.sort_values("value", key=abs, ascending=False, kind="stable", ignore_index=True)
    table.attrs = {
        "protein": protein,
        "term": translation.target.terms[column],
        "name": translation.target.names[column],
        "method": chosen.label,
        "score": float(batch.scores[0, column]),
        "search": chosen.search or "none",
    }
    return table


def _target(annotator: Annotator, proteins: pa.Table, protein: str) -> Targets:
    """The protein as `predict` sees it in this file, where those without a taxon help to infer each other's domain."""
    needed = pc.equal(proteins["protein"], protein).to_numpy()
    unplaced = domains(to_numpy(proteins["taxon"])) == UNKNOWN
    targets = annotator.targets(proteins.filter(unplaced if unplaced[needed].all() else needed))
    position = targets.task.targets.index(protein)
    return targets.part(position, position + 1)
