"""Means over aspects and subsets. One of them is the headline figure, which ranks methods."""

from collections.abc import Collection, Mapping

from cafabench.leaderboard.records import MEAN, Cell, Values
from cafabench.metrics.inference import Estimate
from cafabench.metrics.protocols import Protocol
from cafabench.metrics.table import METRICS


def headline_subsets(cells: Collection[Cell], protocol: Protocol) -> list[str]:
    """The subsets that enter the headline figure: the whole benchmark, or each of those that are scored apart."""
    shares = protocol.headline_shares((cell.aspect, cell.subset) for cell in cells if cell.is_plain)
    return list(dict.fromkeys(subset for _, subset in shares))


def headline_cell(cells: Collection[Cell], protocol: Protocol) -> Cell:
    """The cell that holds the headline figure."""
    subsets = headline_subsets(cells, protocol)
    return Cell(MEAN, subsets[0] if len(subsets) == 1 else MEAN)


def mean_values(values: Mapping[Cell, Values], protocol: Protocol) -> dict[Cell, Values]:
    """The scores of the cells that are means. A metric that some part lacks has none."""

    def mean(metric: str, shares: Mapping[Cell, float]) -> float | None:
        terms = [share * score for part, share in shares.items() if (score := values[part][metric]) is not None]
        return sum(terms) if len(terms) == len(shares) else None

    return {
        cell: {metric: mean(metric, shares) for metric in METRICS if all(metric in values[part] for part in shares)}
        for cell, shares in _shares(values, values, protocol).items()
    }


def mean_estimates(
    estimates: Mapping[Cell, Mapping[str, Estimate]], cells: Collection[Cell], protocol: Protocol
) -> dict[Cell, dict[str, Estimate]]:
    """The resamples of the cells that are means. All parts met the same draws, so their resamples are averaged."""
    return {
        cell: {
            metric: Estimate.mean([estimates[part][metric] for part in shares], list(shares.values()))
            for metric in METRICS
            if all(metric in estimates[part] for part in shares)
        }
        for cell, shares in _shares(estimates, cells, protocol).items()
    }


def _shares(present: Collection[Cell], cells: Collection[Cell], protocol: Protocol) -> dict[Cell, dict[Cell, float]]:
    """Each mean whose parts are all `present`, with their shares in it. `cells` are those of the whole benchmark."""
    places = [(cell.aspect, cell.subset) for cell in cells if cell.is_plain]
    groups: dict[tuple[str, str], list[tuple[str, str]]] = {}
    for aspect, subset in places:
        groups.setdefault((MEAN, subset), []).append((aspect, subset))
    headline = protocol.headline_shares(places)
    are_apart = headline_cell(cells, protocol).subset == MEAN
    for aspect, subset in headline if are_apart else ():
        groups.setdefault((aspect, MEAN), []).append((aspect, subset))
    means = {mean: dict.fromkeys(parts, 1 / len(parts)) for mean, parts in groups.items()}
    if are_apart:
        means[MEAN, MEAN] = headline

    strata = dict.fromkeys((cell.kind, cell.stratum) for cell in present)
    return {
        Cell(*mean, *stratum): {Cell(*part, *stratum): share for part, share in shares.items()}
        for stratum in strata
        for mean, shares in means.items()
        if all(Cell(*part, *stratum) in present for part in shares)
    }
