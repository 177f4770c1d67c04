"""The folder of a Kaggle CAFA5 or CAFA6 competition, as a split."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from cafabench.datasets.arrays import Floats, contiguous
from cafabench.datasets.building.user_split import Recipe, Selection
from cafabench.datasets.ontology import Ontology
from cafabench.datasets.readers.ids import read_taxa
from cafabench.datasets.readers.terms import read_weights
from cafabench.datasets.vocabulary import Vocabulary
from cafabench.runtime.errors import InputError


@dataclass(frozen=True)
class KaggleRecipe(Recipe):
    taxonomy: Path | None = None
    ia: Path | None = None

    @classmethod
    def of(cls, folder: Path, **choices: Any) -> "KaggleRecipe":
        def find(*names: str, needed: bool = True) -> Path | None:
            found = sorted(path for name in names for path in folder.rglob(f"{name}*") if path.is_file())
            if needed and not found:
                raise InputError(
                    f"{folder} has no {names[0]}. Give the folder that the competition's archive unpacks to."
                )
            return found[0] if found else None

        tests = [path] if choices.get("later") and (path := find("testsuperset.fasta", needed=False)) else []
        return cls(
            find("go-basic.obo"),  # type: ignore[arg-type]
            [find("train_sequences.fasta"), *tests],  # type: ignore[list-item]
            [find("train_terms.tsv")],  # type: ignore[list-item]
            Selection(),
            taxonomy=find("train_taxonomy.tsv", needed=False),
            ia=find("IA.txt", "IA.tsv", needed=False),
            credit=["The CAFA organisers, from UniProt and the GO Consortium."],
            **choices,
        )

    def proteins(self) -> pa.Table:
        proteins = super().proteins()
        if self.taxonomy is None:
            return proteins
        listed, taxa = read_taxa(self.taxonomy), proteins["taxon"].to_numpy().copy()
        rows = Vocabulary(contiguous(proteins["protein"])).find(listed["protein"])
        taxa[rows[rows >= 0]] = listed["taxon"].to_numpy()[rows >= 0].astype(np.int32)
        return proteins.set_column(2, "taxon", pa.array(taxa))

    def weights(self, ontology: Ontology) -> Floats | None:
        return read_weights(self.ia, ontology) if self.ia else None
