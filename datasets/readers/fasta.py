"""Protein sequences."""

import re
import string

import pyarrow as pa

from cafabench.datasets.readers.source import FilePath
from cafabench.datasets.readers.text import open_text
from cafabench.datasets.vocabulary import accession
from cafabench.runtime.errors import InputError

MAX_LENGTH = 100_000
SCHEMA = pa.schema({"protein": pa.string(), "name": pa.string(), "taxon": pa.int32(), "sequence": pa.large_string()})
_TAXON = re.compile(r"\bOX=(\d{1,9})\b|\A\S+\s+(\d{1,9})\Z")  # as UniProt writes it, or Kaggle
_NUCLEOTIDES = str.maketrans("", "", "ACGTUN")
_SHORTEST_GENE = 30  # a shorter run of A, C, G, T and N may well be a peptide
_NOT_RESIDUES = str.maketrans("", "", string.whitespace + string.digits + "-.")


def read_fasta(path: FilePath, taxon: int | None = None) -> pa.Table:
    """Ids, UniProt entry names, taxa and sequences.

    The taxon is `taxon`, else the header's `OX=` or the number in `>ID 9606`, else 0.
    The rest of a header is dropped: descriptions state functions.
    """
    records: list[tuple[int, str, list[str]]] = []
    with open_text(path) as text:
        for number, line in text.lines():
            line = line.strip().removeprefix("\ufeff")
            if line.startswith(">"):
                records.append((number, line[1:].strip(), []))
            elif line and line[0] not in ";#":
                if records:
                    records[-1][2].append(line)
                elif number > 20 or (line.isalpha() and len(line) > 30):  # more than a title
                    raise text.error(number, "expected a FASTA header, such as '>P12345'. Is this the right file?")
    if not records:
        raise InputError(f"{text.name} has no '>' header line, so it is not FASTA. Check the order of the files.")

    proteins: dict[str, tuple[str, str, int, str]] = {}
    for number, header, lines in records:
        if not header:
            raise text.error(number, "this header has no id. Write one after '>'.")
        written = header.split()[0]
        protein = accession(written)
        sequence = "".join(lines).upper().translate(_NOT_RESIDUES).rstrip("*").replace("*", "X")
        if not sequence:
            raise text.error(number, f"{protein} has no sequence. Check that the file is complete.")
        if not (sequence.isascii() and sequence.isalpha()):
            odd = next(letter for letter in sequence if letter not in string.ascii_uppercase)
            raise text.error(number, f"the sequence of {protein} holds {odd!r}, which is no amino acid. Remove it.")
        if _is_dna(sequence):
            raise text.error(number, f"{protein} is DNA or RNA, not a protein. Translate it, or remove it.")
        if len(sequence) > MAX_LENGTH:
            raise text.error(number, f"{protein} has more than {MAX_LENGTH:,} residues. Is it a protein?")
        species = taxon or (int(match[1] or match[2]) if (match := _TAXON.search(header)) else 0)
        name = written.split("|")[2] if protein != written and written.count("|") == 2 else ""
        if proteins.setdefault(protein, (protein, name, species, sequence))[3] != sequence:
            raise text.error(number, f"{protein} appears again with another sequence. Give each its own id.")
    return pa.table(list(map(list, zip(*proteins.values(), strict=True))), SCHEMA)


def _is_dna(sequence: str) -> bool:
    """Nearly all of it is the four bases, and it has each of them."""
    is_bases = len(sequence) >= _SHORTEST_GENE and len(sequence.translate(_NUCLEOTIDES)) <= 0.05 * len(sequence)
    return is_bases and sum(base in sequence for base in "ACGTU") >= 4
