"""A gene network from Hi-C: two genes are joined when the contacts between their bins reach a threshold."""

from collections import Counter

import numpy as np
import pandas as pd

from cafabench.datasets.readers.genome import read_contacts, read_spans
from cafabench.datasets.readers.pairs import Pairs
from cafabench.datasets.readers.source import FilePath
from cafabench.runtime.errors import InputError

MAX_PAIRS = 20_000_000


def hic_network(contacts: FilePath, genes: FilePath, threshold: float) -> Pairs:
    """Join genes, each placed in the bin of its midpoint, whose bins have at least `threshold` contacts.

    Genes that share a bin are judged by that bin's contacts with itself.
    """
    pixels, spans = read_contacts(contacts), read_spans(genes)
    for frame, column in ((pixels, "chrom1"), (pixels, "chrom2"), (spans, "chrom")):
        frame[column] = frame[column].astype(str).str.removeprefix("chr")
    sides = [pixels[[f"chrom{n}", f"start{n}", f"end{n}"]].set_axis(["chrom", "bin", "stop"], axis=1) for n in "12"]
    bins = pd.concat(side.drop_duplicates() for side in sides).astype({"bin": float}).sort_values("bin")
    spans = spans.assign(middle=(spans["start"] + spans["end"]) / 2).sort_values("middle")
    placed = pd.merge_asof(spans, bins, left_on="middle", right_on="bin", by="chrom")
    placed = placed[placed["middle"] < placed["stop"]][["chrom", "bin", "name"]]
    if placed.empty:
        raise InputError(f"No gene of {genes} lies in a bin of {contacts}. Check that both use one assembly.")

    joined = pixels[pixels["count"] >= threshold].astype({"start1": float, "start2": float})
    if len(joined) * np.mean(placed.groupby(["chrom", "bin"]).size()) ** 2 > MAX_PAIRS:
        raise InputError(f"A threshold of {threshold:g} joins over {MAX_PAIRS:,} pairs of genes. Choose a higher one.")
    for n in "12":
        joined = joined.merge(placed.set_axis([f"chrom{n}", f"start{n}", f"gene{n}"], axis=1))
    joined = joined[
        (joined["chrom1"] != joined["chrom2"])
        | (joined["start1"] != joined["start2"])
        | (joined["gene1"] < joined["gene2"])
    ]
    unplaced = Counter({"gene outside every bin": len(spans) - len(placed)})
    return Pairs([joined["gene1"].tolist()], [joined["gene2"].tolist()], unplaced)
