"""The groups of proteins and terms for which scores are also given apart."""

from collections.abc import Iterator, Sequence

import numpy as np

from cafabench.datasets.arrays import Mask
from cafabench.datasets.identity import frozen_search, identity_groups, nearest_identity
from cafabench.datasets.networks import KINDS
from cafabench.datasets.split import Split
from cafabench.datasets.task import Task
from cafabench.datasets.taxonomy import species_name
from cafabench.leaderboard.records import Cell
from cafabench.metrics.benchmark import Benchmark

SMALLEST_SPECIES = 10  # benchmark proteins
TERM_FREQUENCY = {"under 1%": (0, 0.01), "1-10%": (0.01, 0.1), "10% and over": (0.1, np.inf)}


def strata(split: Split, fold: int, benchmarks: Sequence[Benchmark]) -> Iterator[tuple[Cell, Benchmark]]:
    """Each stratum of each of one fold's benchmarks that has proteins."""
    task, targets = split.task(fold), split.target_rows(fold)
    groups = _protein_groups(split, task, fold)
    for benchmark in benchmarks:
        narrowed = {key: benchmark.among(benchmark.subset, proteins) for key, proteins in groups.items()}
        for name, (low, high) in TERM_FREQUENCY.items():
            narrowed["term frequency", name] = benchmark.on_terms((low <= task.frequency) & (task.frequency < high))
        if split.families is not None:
            narrowed["family", "each family once"] = benchmark.each_family_once(split.families[targets])
        for (kind, name), stratum in narrowed.items():
            if stratum.size >= (SMALLEST_SPECIES if kind == "species" else 1):
                yield Cell(benchmark.aspect, benchmark.subset, kind, name), stratum


def _protein_groups(split: Split, task: Task, fold: int) -> dict[tuple[str, str], Mask]:
    """Masks over a fold's scored targets, by kind and name. The task's own targets are those with a sequence."""
    targets = split.target_rows(fold)
    groups: dict[tuple[str, str], Mask] = {}
    if search := frozen_search(split):
        for name, mask in identity_groups(nearest_identity(task, search)).items():
            groups["identity", name] = np.isin(targets, task.target_rows[mask])
    taxa, sizes = np.unique(task.taxa[targets], return_counts=True)
    if len(taxa) > 1:
        for taxon in taxa[np.argsort(-sizes, kind="stable")][: np.count_nonzero(sizes >= SMALLEST_SPECIES)]:
            groups["species", species_name(int(taxon))] = task.taxa[targets] == taxon
    if task.networks:
        has_partners = np.diff(task.links(*KINDS).indptr)[targets] > 0
        groups["partners", "with partners"] = has_partners
        groups["partners", "without partners"] = ~has_partners
    if len(task.target_rows) < len(targets):
        groups["sequence", "with a sequence"] = split.has_sequence[targets]
    return groups
