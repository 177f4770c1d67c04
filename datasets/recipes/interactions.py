"""The interaction networks of 2013 that `cafa3` and `lafa` share."""

import numpy as np
import pandas as pd

from cafabench.datasets.building.materials import Materials, Source
from cafabench.datasets.readers.pairs import Pairs, read_pairs
from cafabench.datasets.recipes.bundled import bundled_table
from cafabench.datasets.recipes.download import PinnedFiles

FILES = PinnedFiles(
    {
        ("fraenkel-lab/OmicsIntegrator", "0a57ede6beeef6e63b86d19898e560d62015e85d", "data"): {
            "iref_mitab_miscore_2013_08_12_interactome.txt": (
                "e26db45944e13fe1c05e22b5d6c5ffed8608d9d2961219df6ae3eb8c232176ba"
            ),
        },
        ("waynebhayes/SANA", "1ed68dbe8bf346f67321d9fb2ff5529dda0dbd82", "networks/AThaliana"): {
            "AThaliana.el": "b3ca745ec0328edb2e1aa0174ddad088c3015fb8f95dbc8b399a4a1cc3e324eb",
        },
        ("waynebhayes/SANA", "1ed68dbe8bf346f67321d9fb2ff5529dda0dbd82", "networks/CElegans"): {
            "CElegans.el": "e66309f78977f9726f1cf4fc8daf9fde5c723126ae4446443fca1c1acc4bed3f",
        },
        ("waynebhayes/SANA", "1ed68dbe8bf346f67321d9fb2ff5529dda0dbd82", "networks/DMelanogaster"): {
            "DMelanogaster.el": "b87771b6c9c54d9f8219f0d8d9cc27986b497fe2b31bb961920f5492eec5feb1",
        },
        ("waynebhayes/SANA", "1ed68dbe8bf346f67321d9fb2ff5529dda0dbd82", "networks/HSapiens"): {
            "HSapiens.el": "4a5faa2820ba69708faa8d55009788299d8879bb8bf37e1e2437b047837ca0df",
        },
        ("waynebhayes/SANA", "1ed68dbe8bf346f67321d9fb2ff5529dda0dbd82", "networks/MMusculus"): {
            "MMusculus.el": "0530bccad5ade65eafb485872f70aaecba59d22a25fa90f39ba2e53cac9dbbd3",
        },
        ("waynebhayes/SANA", "1ed68dbe8bf346f67321d9fb2ff5529dda0dbd82", "networks/RNorvegicus"): {
            "RNorvegicus.el": "36593ce1b99f16be53af1bfc715fb87e1c5c58bb9de750b62f5e4f2c8b622992",
        },
        ("waynebhayes/SANA", "1ed68dbe8bf346f67321d9fb2ff5529dda0dbd82", "networks/SPombe"): {
            "SPombe.el": "6e0fcfb684ce9277c53233c7baad38fbfa15491c6ff13ca98c68a265ece68cdc",
        },
        ("waynebhayes/SANA", "64d54605251c3bf78728cb332b799619f5763ff8", "sequence/homologene"): {
            "homologene.data.xz": "2eea41c3ebfa39c6e699d40f7ffc08ce007b3ceb9170de46c3d06c010bc2f67a",
        },
    }
)
BIOGRID = ("HSapiens", "MMusculus", "RNorvegicus", "AThaliana", "DMelanogaster", "CElegans", "SPombe")
FISSION_YEAST = {4896: 284812}  # HomoloGene names the species, and UniProt the strain


def add_interactions(materials: Materials, entries: pd.DataFrame) -> None:
    """Add iRefIndex, which names human genes by symbol, and BioGRID, which names any gene by its Entrez id.

    `entries` gives the `protein` that each UniProt entry `name` stands for.
    """
    genes = bundled_table("genes").to_pandas().merge(entries)
    homologene = FILES.fetch("homologene.data.xz")
    entrez = pd.read_csv(homologene, sep="\t", usecols=[1, 2, 3], header=None, keep_default_na=False)
    entrez = entrez.set_axis(["taxon", "entrez", "gene"], axis=1).replace({"taxon": FISSION_YEAST})
    entrez = entrez.assign(gene=entrez["gene"].str.upper()).merge(genes.assign(gene=genes["gene"].str.upper()))
    human = genes[genes["taxon"] == 9606]
    materials.name_also([*human["gene"], *entrez["entrez"].astype(str)], [*human["protein"], *entrez["protein"]])

    iref = read_pairs(FILES.fetch("iref_mitab_miscore_2013_08_12_interactome.txt"))
    materials.add_evidence(Source("irefindex", "physical", "2013-08-12", "iRefIndex"), iref)
    edges = np.concatenate([np.loadtxt(FILES.fetch(f"{species}.el"), str) for species in BIOGRID])
    admitted = "undated, but from about 2013"
    materials.add_evidence(Source("biogrid", "physical", None, "BioGRID", admitted), Pairs.of(edges.tolist()))
