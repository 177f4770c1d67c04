"""Build the split on which `stack`'s design is chosen: `python tests/tuning.py SOURCES FOLDER`.

It lies wholly inside `human`'s training data, and ends before the truths of `cafa3` and `human` begin.
"""

import gzip
import logging
import sys
import tempfile
from pathlib import Path

from cafabench.datasets.building.designs import temporal
from cafabench.datasets.building.freezing import freeze
from cafabench.datasets.building.materials import Materials
from cafabench.datasets.readers.annotations import read_annotations
from cafabench.datasets.readers.fasta import read_fasta
from cafabench.datasets.readers.obo import read_ontology
from cafabench.datasets.recipes.human import add_interactions
from cafabench.datasets.split import SUBSETS

T0, T1 = "2015-06-30", "2017-02-12"


def annotations_until(date, sources, ontology):
    with tempfile.NamedTemporaryFile("w", suffix=".gaf") as early:
        for path in sorted(sources.glob("annotations/goa-*.gaf.gz")):
            with gzip.open(path, "rt") as lines:
                early.writelines(row for row in lines if row[0] != "!" and row.split("\t")[13] <= date.replace("-", ""))
        early.flush()
        return read_annotations(early.name, ontology)


def build(sources, folder):
    ontology = read_ontology(sources / "ontology/go-2019-01-27.obo.xz")
    materials = Materials(ontology, read_fasta(sources / "sequences/swissprot-2014-01-subset.fasta.xz"), T0)
    releases = {date: annotations_until(date, sources, ontology) for date in (T0, T1)}
    before, after = (materials.annotations(*release) for release in releases.items())
    add_interactions(materials, releases[T0].rows, T0)
    design = temporal(materials, before, before, after, ontology, SUBSETS[:2])
    about = {"description": "Seven species, inside the training data of `human`.", "t1": T1, "credit": []}
    freeze(folder, materials, design, about, ["diamond"])


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s", level=logging.INFO)
    build(*map(Path, sys.argv[1:]))
