"""`yeast-cv`: the training data of `yeast`, divided 9:1 twenty times as in GMUP's paper."""

from collections.abc import Collection

from cafabench.datasets.building.designs import held_out
from cafabench.datasets.building.freezing import Draft
from cafabench.datasets.manifest import About
from cafabench.datasets.readers.codes import EXPERIMENTAL
from cafabench.datasets.recipes import yeast

SEARCHES = yeast.SEARCHES
ABOUT = yeast.SOURCES | About(
    name="yeast-cv",
    description="Yeast as annotated by experiment in 2011-12. Twenty times, a tenth of the proteins is drawn at random "
    "as the targets, and methods learn from the rest. The draws are independent, so they overlap.",
)


def prepare(codes: Collection[str] | None = EXPERIMENTAL) -> Draft:
    """With `codes` None every evidence code counts, as in the paper."""
    materials, annotations = yeast.at_t0()
    rows = materials.of_codes("annotations", annotations, codes)
    return Draft(materials, held_out(materials, rows, rows, share=0.1, folds=20), ABOUT)
