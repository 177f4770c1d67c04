"""NCBI's taxonomy of 2024-09, for the species of Swiss-Prot and their ancestors."""

from functools import cache

from cafabench.datasets.recipes.bundled import bundled_table

ROOT = 1
_NAMES = {
    3702: "Arabidopsis thaliana",
    4577: "Zea mays",
    6239: "Caenorhabditis elegans",
    7227: "Drosophila melanogaster",
    7955: "Danio rerio",
    8355: "Xenopus laevis",
    9031: "Gallus gallus",
    9606: "Homo sapiens",
    9823: "Sus scrofa",
    9913: "Bos taurus",
    10090: "Mus musculus",
    10116: "Rattus norvegicus",
    36329: "Plasmodium falciparum",
    39947: "Oryza sativa",
    44689: "Dictyostelium discoideum",
    83332: "Mycobacterium tuberculosis",
    83333: "Escherichia coli K-12",
    99287: "Salmonella Typhimurium",
    208964: "Pseudomonas aeruginosa",
    224308: "Bacillus subtilis",
    237561: "Candida albicans",
    284812: "Schizosaccharomyces pombe",
    330879: "Aspergillus fumigatus",
    559292: "Saccharomyces cerevisiae",
}


@cache
def _parents() -> dict[int, int]:
    table = bundled_table("taxonomy")
    return dict(zip(table["taxon"].to_pylist(), table["parent"].to_pylist(), strict=True))


@cache
def lineage(taxon: int) -> tuple[int, ...]:
    """A taxon and its ancestors, up to the root. One that we don't carry has an empty lineage."""
    if taxon not in _parents():
        return ()
    return (taxon,) if taxon == ROOT else (taxon, *lineage(_parents()[taxon]))


def species_name(taxon: int) -> str:
    """The name of a much studied species; any other goes by its number."""
    return _NAMES.get(taxon, f"taxon {taxon}" if taxon else "unknown species")
