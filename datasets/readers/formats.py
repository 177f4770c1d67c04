"""The named formats. Each is one record: a signature that cannot match by accident, and where its columns are.

To add one, append its record to `TERM_FORMATS` or `PAIR_FORMATS`, and its row to docs/files.md.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import pyarrow as pa

from cafabench.datasets.readers.columns import plain
from cafabench.datasets.readers.deepfri import deepfri_blocks
from cafabench.datasets.readers.flatfile import flat_file_blocks
from cafabench.datasets.readers.lines import NUMBER
from cafabench.datasets.readers.text import Text


class Headings:
    """The signature of a format with a header: headings that it must have. `A|B` is either of two."""

    def __init__(self, *headings: str) -> None:
        self.wanted = [set(map(plain, heading.split("|"))) for heading in headings]

    def may_be_in(self, plain_line: str) -> bool:
        """A quick look that spares splitting most lines."""
        return any(heading in plain_line for heading in self.wanted[0])

    def fits(self, headings: Sequence[str]) -> bool:
        written = set(map(plain, headings))
        return all(choices & written for choices in self.wanted)


@dataclass(frozen=True)
class Fields:
    """The signature of a format without a header: a row's least width, and patterns for some of its fields."""

    width: int
    patterns: Mapping[int, str]
    sample: Callable[[list[list[str]]], bool] | None = None  # what must hold of the first rows, if one says too little

    def fits(self, row: Sequence[str]) -> bool:
        return len(row) >= self.width and all(re.fullmatch(form, row[place]) for place, form in self.patterns.items())


@dataclass(frozen=True)
class Opening:
    """The signature of a format that is no table: a pattern for its first lines, and what makes a table of it."""

    pattern: str
    blocks: Callable[[Text], Iterator[pa.Table]]


@dataclass(frozen=True)
class Format:
    """A tool's or a database's own layout."""

    name: str  # as in FILE[format=name]
    title: str
    signature: Headings | Fields | Opening
    columns: Mapping[
        str, int | str | tuple[int | str, ...]
    ]  # by role: a position, `a heading|or else this`, or several
    note: str  # for the manual
    lists: bool = False  # a row lists any number of terms, or none
    database: bool = False  # holds annotations of any evidence, to gene products of any kind, isoforms too
    rewrite: Mapping[str, tuple[str, str]] = field(default_factory=dict)  # by role: a pattern, and a format string


def _is_blast2go(rows: list[list[str]]) -> bool:
    """Every row is a protein and a term. Some go on with a description, and none with a score, a code or NOT."""
    descriptions = [row[2] for row in rows if any(row[2:])]
    return (
        all(row[1:] and row[1].startswith(("GO:", "EC:")) and not any(row[3:]) for row in rows)
        and not any(re.match(r"$|[\d.,eE+%-]+$|\d?[.,]\d+\s|\W*GO:\d|[A-Z]{1,3}$|NOT\b", text) for text in descriptions)
        and (any(" " in text for text in descriptions) or 0 < len(descriptions) < len(rows))
    )


_TERM = r"[A-Za-z]+[:_]\d+"
_GPAD = {"term": 3, "reference": 4, "evidence": 5, "partners": 6, "date": 8}
_ASPECTS = ("molecular function", "biological process", "cellular component")

TERM_FORMATS = (
    Format(
        "eggnog",
        "eggNOG-mapper 2 and 3",
        Headings("seed_ortholog|seed_eggNOG_ortholog", "query|query_name", "GOs|GO_terms"),
        {"protein": "query|query_name", "term": "GOs|GO_terms"},
        "The `.emapper.annotations` file. Its `score` is an alignment's, so every term gets 1",
        lists=True,
    ),
    Format(
        "pannzer",
        "PANNZER2",
        Headings("qpid", "goid"),
        {"protein": "qpid", "term": "goid", "score": "ARGOT_PPV|RM3_PPV|JAC_PPV|HYGE_PPV|PPV"},
        "`GO.out`. The score is `ARGOT_PPV`",
        rewrite={"term": (r"^\d{1,7}$", "GO:{0:0>7}")},
    ),
    Format(
        "interproscan",
        "InterProScan 5 and 6",
        Fields(11, {1: r"[0-9a-fA-F]{32}", 2: NUMBER, 6: NUMBER, 7: NUMBER}),
        {"protein": 0, "term": 13},
        "The TSV of a run with `--goterms`. Every term gets 1",
        lists=True,
    ),
    Format(
        "deepfri",
        "DeepFRI's scores",
        Opening(r'\A\s*\{\s*"(pdb_chains|Y_hat|goterms|gonames)"', deepfri_blocks),
        {"protein": 0, "term": 1, "score": 2},
        "`*_pred_scores.json`",
    ),
    Format(
        "deepfri-table",
        "DeepFRI's annotations",
        Headings("PDB-chain", "GO-terms (molecular_function)"),
        {"protein": "PDB-chain", "term": tuple(f"GO-terms {aspect}" for aspect in _ASPECTS)},
        "`*_annot.tsv`, with a column for each aspect",
        lists=True,
    ),
    Format(
        "uniprot",
        "UniProt's table",
        Headings("|".join(f"Gene Ontology {part}" for part in ("IDs", "GO", *_ASPECTS)), "Entry"),
        {
            "protein": "Entry",
            "term": tuple(f"Gene Ontology {part}" for part in ("IDs", "GO", *_ASPECTS)),
            "taxon": "Organism (ID)",
        },
        "A TSV or Excel download with any Gene Ontology column. It has no evidence codes, so every term counts",
        lists=True,
    ),
    Format(
        "gene2go",
        "NCBI's gene2go",
        Headings("tax_id", "GeneID", "GO_ID"),
        {"protein": "GeneID", "term": "GO_ID", "evidence": "Evidence", "qualifier": "Qualifier", "taxon": "tax_id"},
        "Proteins go by their Entrez gene id",
        database=True,
    ),
    Format(
        "quickgo",
        "QuickGO",
        Headings("GENE PRODUCT ID", "GO TERM"),
        {
            "db": "GENE PRODUCT DB",
            "protein": "GENE PRODUCT ID",
            "symbol": "SYMBOL",
            "qualifier": "QUALIFIER",
            "term": "GO TERM",
            "evidence": "GO EVIDENCE CODE|ECO ID",
            "reference": "REFERENCE",
            "partners": "WITH/FROM",
            "taxon": "TAXON ID",
            "object_type": "GENE PRODUCT TYPE",
            "date": "DATE",
        },
        "The TSV export",
        database=True,
    ),
    Format(
        "hpoa",
        "HPO's diseases",
        Headings("disease_name", "database_id", "hpo_id"),
        {"protein": "database_id", "term": "hpo_id", "qualifier": "qualifier", "frequency": "frequency"},
        "`phenotype.hpoa`. Its evidence codes are not GO's, and all count",
    ),
    Format(
        "hpo-genes",
        "HPO's genes",
        Headings("ncbi_gene_id", "hpo_id"),
        {"protein": "ncbi_gene_id", "symbol": "gene_symbol", "term": "hpo_id", "frequency": "frequency"},
        "`genes_to_phenotype.txt` and `phenotype_to_genes.txt`. For symbols, add `[protein=gene_symbol]`",
    ),
    Format(
        "gaf",
        "GAF 1 to 2.2",
        Fields(13, {4: _TERM, 6: r"[A-Za-z]{2,3}", 8: r"[A-Za-z]?", 12: r"\w*(:.*)?"}),
        {
            "db": 0,
            "protein": 1,
            "symbol": 2,
            "qualifier": 3,
            "term": 4,
            "reference": 5,
            "evidence": 6,
            "partners": 7,
            "synonyms": 10,
            "object_type": 11,
            "taxon": 12,
            "date": 13,
        },
        "Proteins go by column 2",
        database=True,
    ),
    Format(
        "gpad2",
        "GPAD 2",
        Fields(7, {0: r"\S+:\S+", 1: r"(?i)(NOT)?", 3: _TERM, 5: r"ECO:\d+"}),
        {"protein": 0, "qualifier": 1, **_GPAD},
        "Ids lose their database, so `SGD:S000002429` is GAF's `S000002429`",
        database=True,
        rewrite={"protein": (r"^(?!ComplexPortal:|RNAcentral:)[^:]+:(.+)$", "{1}")},
    ),
    Format(
        "gpad1",
        "GPAD 1",
        Fields(7, {0: r"[^:]+", 3: _TERM, 5: r"ECO:\d+"}),
        {"db": 0, "protein": 1, "qualifier": 2, **_GPAD},
        "Proteins go by column 2",
        database=True,
    ),
    Format(
        "swissprot",
        "UniProt's flat file",
        Opening(r"(?m)^ID {3}\S.*\nAC {3}", flat_file_blocks),
        {"protein": 0, "term": 1, "evidence": 2, "taxon": 3},
        "`.dat` or `.txt`. Proteins go by their first accession",
        database=True,
    ),
    Format(
        "blast2go",
        "Blast2GO",
        Fields(2, {1: r"GO:\d{7}|EC:[\d.-]+"}, _is_blast2go),
        {"protein": 0, "term": 1},
        "The `.annot` export. Every term gets 1",
    ),
)

_BIOGRID_IDS = ("SWISS-PROT Accessions", "TREMBL Accessions", "Systematic Name", "Official Symbol", "Entrez Gene")
_INTERACTOR = r"[\w/ -]+:\S.*"

PAIR_FORMATS = (
    Format(
        "biogrid",
        "BioGRID tab3",
        Headings("BioGRID Interaction ID"),
        {
            "protein1": tuple(f"{name} Interactor A" for name in _BIOGRID_IDS),
            "protein2": tuple(f"{name} Interactor B" for name in _BIOGRID_IDS),
            "type": "Experimental System Type",
        },
        "A protein goes by the first of its accession, systematic name, symbol and Entrez id that matches",
    ),
    Format(
        "string",
        "STRING links",
        Headings("combined_score", "protein1", "protein2"),
        {"protein1": "protein1", "protein2": "protein2", "combined_score": "combined_score"},
        "Rows with a combined score of at least 400, with or without the taxon before each id",
    ),
    Format(
        "mitab",
        "PSI-MITAB",
        Fields(15, {0: f"{_INTERACTOR}|-", 1: f"{_INTERACTOR}|-", 6: r"(?i).*MI.*|-"}),
        {"protein1": (0, 2), "protein2": (1, 3), "method": 6, "type": 11, "negative": 35},
        "UniProt ids, else the first id. Negative interactions are left out",
    ),
)
