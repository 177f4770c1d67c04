"""Sixteen sources of yeast protein pairs, which stand in for those of GMUP's paper. They name genes in any way."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from cafabench.datasets.arrays import Floats
from cafabench.datasets.building.coexpression import coexpressed
from cafabench.datasets.building.materials import Source
from cafabench.datasets.readers.pairs import Pairs, read_complexes, read_pairs
from cafabench.datasets.recipes.download import PinnedFiles

FILES = PinnedFiles(
    {
        ("YSHebron/scl-bioinfo", "f972e12ddb55024bffebe14b4b78fafa1c24eab5", "data/Yeast/Collins"): {
            "Collins.txt": "e4a72b2a3d0c63cf7095de6938ab798e9aeb4f3d02a9e0495b61341465e855a1",
        },
        ("bioc/GraphAT", "87c3fcbb595c44aed262655709b366b2c875e8a1", "data"): {
            "causton.rda": "e858bcab13950140591e9fb65b42f961ab84dd294576450232e299a54e4dd604",
        },
        ("bioc/ScISI", "f30379bf89eb71c081a48135ba4b4dc986407f0c", "inst/extdata"): {
            "PPI_141105.tab.gz": "1222db6a7dc0e58139bbcc3c916b9ca287443f9984328095326b754c8c4911a8",
            "complexcat_data_20062005.gz": "a31832d924cfb4efd596973621c3e33a60521c672eaeb85983ea2c821d71217d",
        },
        ("bioc/gaschYHS", "06aa4e87d1a9ea8964636ea8657ac876182a9ed2", "data"): {
            "gaschYHS.rda": "f61cf42ed7a11f989bc82724571275305ae345076eba8ede393a50be193098f9",
        },
        ("bioc/yeastCC", "ce926aed47334bea8a4fdee3d54d5bda10f66421", "data"): {
            "yeastCC.rda": "6f2de915e3307b77ce41fefba786e1fd911b525dcad0d415dfc24e01fa141dcb",
        },
        (
            "cytoscape/cytoscape-gui-distribution",
            "f40ae7dbaa653ccf23a255cfa27e020e5ca29a68",
            "assembly/src/main/resources/sampleData",
        ): {
            "BINDyeast.sif": "433edb2dd84b613c23904c9a9e35c769aebc96b3926625f369500c333b8647e8",
        },
        ("friedel-lab/ProCope", "a9752276bd29e3a54aed6e0de1c595da2d8bc41c", "data/complexes"): {
            "gavin_all.txt": "fd94c2db4dd28f9261d431883f938fcb6ba129253fee982a5b1403121b874386",
            "krogan_complexes.txt": "fbe49c72d7098d780bf0aafe9f0f70d974f35ebd99bb6bcbafd673df00a316a8",
        },
        ("xuehansheng/DeepMNE-CNN", "40d1896fa39b4bc2e94baff969d25d408c60378c", "data/networks/yeast"): {
            "yeast_string_cooccurence_adjacency.txt": (
                "19f0da3786ee83d18b32bf03123721e6c6604e015e0e239fd67b86f7cfa7d472"
            ),
            "yeast_string_fusion_adjacency.txt": "7dd7772713b8968f39cbf9e157ec450e26be16cd966ad010f81cddfde5d4f6e1",
            "yeast_string_genes.txt": "016e6f686e6fe5d501b3b6968637d96bcbf6038fb14089f1cc4268c56f8d06b9",
            "yeast_string_neighborhood_adjacency.txt": (
                "89b37352e7c3ed151f9536a46966d6b1d4274d25bb846f5f482cc63e299d2019"
            ),
        },
    }
)


def coexpression() -> Iterator[tuple[Source, Pairs]]:
    for name, file, year in (("spellman", "yeastCC", 1998), ("gasch", "gaschYHS", 2000), ("causton", "causton", 2001)):
        genes, values = _expression(file)
        values = np.log2(values) if name == "causton" else values  # the others are log ratios already
        yield Source(name, "expression", str(year), f"{name.title()} et al. {year}"), coexpressed(genes, values)


def interactions() -> Iterator[tuple[Source, Pairs]]:
    """Physical and genetic interactions, and complexes."""
    mips = pd.read_csv(FILES.fetch("PPI_141105.tab.gz"), sep="|", dtype=str, quoting=3, encoding="latin-1").fillna("")
    ito, uetz = mips["ref"].str.contains("11283351"), mips["ref"].str.contains("10688190")
    for source, rows in {
        Source("mips-physical", "physical", "2005-11", "MIPS"): mips["evi"].str.contains("902.01.01.02.01")
        & ~ito
        & ~uetz,
        Source("mips-genetic", "genetic", "2005-11", "MIPS"): mips["evi"].str.contains("902.01.01.02.02"),
        Source("ito", "physical", "2001", "Ito et al. 2001"): ito,
        Source("uetz", "physical", "2000", "Uetz et al. 2000"): uetz,
    }.items():
        yield source, Pairs.of(mips[rows][["orf1", "orf2"]].to_numpy())

    bind = pd.read_csv(FILES.fetch("BINDyeast.sif"), sep="\t", header=None, dtype=str, quoting=3, keep_default_na=False)
    admitted = "undated, but BIND's curation ended years before t0"
    yield Source("bind", "physical", None, "BIND", admitted), Pairs.of(bind[bind[1] == "pp"][[0, 2]].to_numpy())
    yield Source("collins", "physical", "2007", "Collins et al. 2007"), read_pairs(FILES.fetch("Collins.txt"))

    members = pd.read_csv(FILES.fetch("complexcat_data_20062005.gz"), sep="|", header=None, usecols=[0, 1], dtype=str)
    for source, rows in {
        Source("mips-complexes", "complex", "2005-06", "MIPS"): ~members[1].str.match(r"550\b"),
        Source("hms-pci", "complex", "2002", "Ho et al. 2002"): members[1].str.startswith("550.2."),
    }.items():
        yield source, Pairs.within(members[rows].groupby(1)[0].agg(list))
    yield Source("gavin", "complex", "2006", "Gavin et al. 2006"), read_complexes(FILES.fetch("gavin_all.txt"))
    yield Source("krogan", "complex", "2006", "Krogan et al. 2006"), read_complexes(FILES.fetch("krogan_complexes.txt"))


def genomic() -> Iterator[tuple[Source, Pairs]]:
    """STRING's channels that are computed from genomes alone."""
    numbered = np.array(FILES.fetch("yeast_string_genes.txt").read_text().split())
    for channel in ("fusion", "cooccurence", "neighborhood"):
        numbers = np.loadtxt(FILES.fetch(f"yeast_string_{channel}_adjacency.txt"), usecols=(0, 1), dtype=int)
        source = Source(f"string-{channel}", "functional", None, "STRING", "undated, but computed from genomes alone")
        yield source, Pairs.of(numbered[numbers - 1].tolist())


def _expression(name: str) -> tuple[list[str], Floats]:
    """The gene names and values of the largest numeric matrix in an R data file."""
    from rdata.conversion import convert
    from rdata.parser import RObjectType, parse_file

    seen: dict[int, Any] = {}
    todo: list[Any] = [parse_file(FILES.fetch(f"{name}.rda")).object]
    while todo:
        node = todo.pop()
        if isinstance(node, list | tuple):
            todo.extend(node)
        elif hasattr(node, "__dataclass_fields__") and seen.setdefault(id(node), node) is node:
            todo.extend(child for child in vars(node).values() if id(child) not in seen)
    numeric = (node for node in seen.values() if hasattr(node, "info") and node.info.type == RObjectType.REAL)
    matrix = convert(max(numeric, key=lambda node: len(node.value)), default_encoding="ascii")
    matrix = matrix if matrix.shape[0] > matrix.shape[1] else matrix.T
    return [str(gene) for gene in matrix.coords[matrix.dims[0]].values], np.array(matrix, float)
