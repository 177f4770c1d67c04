"""The scores that DeepFRI saves as JSON."""

import json
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from cafabench.datasets.arrays import coded, text_array, to_arrow
from cafabench.datasets.readers.matrices import Matrix
from cafabench.datasets.readers.text import Text
from cafabench.runtime.errors import InputError


def deepfri_blocks(text: Text) -> Iterator[pa.Table]:
    """Rows of protein, term and score."""
    try:
        saved = json.loads(b"".join(text.blocks()))
        matrix = Matrix(
            np.array(saved["Y_hat"], float), *(list(map(str, saved[key])) for key in ("pdb_chains", "goterms"))
        )
    except json.JSONDecodeError as error:
        raise text.error(error.lineno, f"this is not whole JSON ({error.msg}). Copy the file again.") from None
    except (KeyError, TypeError, ValueError, RecursionError):
        raise InputError(f"{text.name} needs DeepFRI's `pdb_chains`, `goterms` and matrix `Y_hat`. Check it.") from None
    proteins, terms = text_array(matrix.rows), text_array(matrix.columns)
    for row, column, score in matrix.checked(text.name).entries():
        yield pa.table({"protein": coded(proteins, row), "term": coded(terms, column), "score": to_arrow(score)})
