"""Getting the scores of a blend's members: on a split, on its validation part, or from files alone."""

from collections.abc import Sequence
from dataclasses import replace

from cafabench.blending.mixture import Mixture
from cafabench.datasets.readers.account import Account
from cafabench.datasets.readers.obo import OntologySource, as_ontology
from cafabench.datasets.readers.predictions import read_all_predictions
from cafabench.datasets.readers.source import FilePath
from cafabench.datasets.split import Split
from cafabench.predictors.output import from_blocks
from cafabench.runner.dispatch import Resources
from cafabench.runner.methods import Method
from cafabench.runtime.errors import InputError
from cafabench.scoring.sources import joined
from cafabench.workflows.predictions import gather


def on_folds(methods: Sequence[Method], split: Split, seed: int, jobs: int | None) -> tuple[list[Mixture], Account]:
    """Run the methods, or read their files, for each of the split's folds. The account is of all their rows."""
    members = gather(methods, split, seed, Resources(jobs)).values()
    mixtures = [
        Mixture(
            split.ontology,
            split.proteins["protein"].take(split.target_rows(fold)).to_pylist(),
            [member.folds[fold] for member in members],
        )
        for fold in split.folds
    ]
    return mixtures, sum((member.account for member in members), Account())


def for_validation(methods: Sequence[Method], files: Sequence[FilePath], part: Split) -> list[Method]:
    """The same members, but each prediction file replaced by its counterpart for the validation part."""
    labels = [method.label for method in methods if method.files]
    if len(files) != len(labels):
        raise InputError(
            f"Fitting needs each prediction file's counterpart on {part.name}. There are {len(labels)} prediction "
            f"files and {len(files)} counterparts: give --validation FILE once for each, in order."
        )
    counterparts = {label: joined([file]) for label, file in zip(labels, files, strict=True)}
    return [replace(method, files=counterparts.get(method.label)) for method in methods]


def from_files(methods: Sequence[Method], ontology: OntologySource, jobs: int | None) -> Mixture:
    """For every protein that any of the files has."""
    if runnable := [method.label for method in methods if not method.files]:
        raise InputError(f"{runnable[0]} needs a split to run on. Give --split in place of --ontology.")
    ontology = as_ontology(ontology)
    proteins, readings = read_all_predictions([method.files for method in methods if method.files], ontology, jobs)
    shape = len(proteins), len(ontology)
    members = []
    while readings:  # each file's blocks are freed before the next is arranged
        members.append(from_blocks(readings.pop(0).scores, shape))
    return Mixture(ontology, proteins, members)
