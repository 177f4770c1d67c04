"""`bench split`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option, Typer

from cafabench.cli import options
from cafabench.cli.printing import print_json, print_records, print_table
from cafabench.runtime.errors import InputError

app = Typer(help="List, inspect, export and build splits.", no_args_is_help=True, rich_markup_mode=None)

Name = Annotated[str, Argument(help="A split's name or folder.")]
SameName = Annotated[str | None, Option("--split", metavar="NAME_OR_PATH", help="In place of the argument.")]
Folder = Annotated[Path, Argument(help="A new folder. Its name becomes the split's.")]
Share = Annotated[float, Option(min=0, max=1, help="The share of proteins to hold out.")]
Folds = Annotated[int, Option(min=1, max=1000, help="How many times to draw them.")]
Searches = Annotated[
    list[str] | None, Option("--freeze", metavar="SEARCH", help="Run this search now, and keep its hits in the split.")
]
_CODES = "Evidence codes, such as experimental,IBA; or all."


@app.command("list")
def list_splits(json: options.Json = False) -> None:
    """Show the named splits."""
    from cafabench.datasets.catalog import NAMED, folder_of

    rows = [
        {
            "split": name,
            "status": "ready" if folder_of(name).exists() else "built on first use",
            "description": description,
        }
        for name, description in NAMED.items()
    ]
    print_json(rows) if json else print_records(rows)


@app.command()
def show(
    split: Name = "human",
    search: Annotated[str | None, Option(help="The search that measures identity.  [default: a frozen one]")] = None,
    named: SameName = None,
    json: options.Json = False,
) -> None:
    """Show a split's sizes, dates, sources and credit, and audit it for leaks."""
    from cafabench.datasets.audit import audit
    from cafabench.datasets.catalog import load_split

    frozen = load_split(named or split)
    about, found = frozen.manifest, audit(frozen, search)
    if json:
        print_json(about | {"audit": found})
        return
    facts = {name: about.get(name) for name in ("description", "checksum", "t0", "t1", "ontology", "folds")}
    facts |= {name: found[name] for name in ("training_proteins", "training_annotations", "targets")}
    facts |= {
        "frozen hits": ", ".join(f"{name} {search['version']}" for name, search in about["searches"].items()) or None
    }
    print_table(["", ""], _spelled(facts), frozen.name, [*about.get("credit", []), *about.get("notes", [])])
    print_records([{"subset": name, **sizes} for name, sizes in found["sizes"].items()], "Targets with a truth")
    if about["evidence"]:
        print_records(
            [{name: one[name] for name in ("name", "kind", "date", "pairs", "credit")} for one in about["evidence"]],
            "Evidence",
        )
    reasons = [", ".join(f"{reason} {count:,}" for reason, count in one["left_out"].items()) for one in about["inputs"]]
    print_records([one | {"left_out": text} for one, text in zip(about["inputs"], reasons, strict=True)], "Rows read")
    leaks = {name: count for name, count in found.items() if name.startswith("targets_")}
    leaks |= {
        f"nearest other training protein: {name}": n
        for name, n in found["identity_to_nearest_training_protein"].items()
    }
    notes = [
        f"Later than t0, or undated: {name} ({reason})." for name, reason in found["later_or_undated_inputs"].items()
    ]
    notes += ["The split has no frozen hits. Give --search diamond to measure identity."] * (
        not found["identity_search"]
    )
    print_table(["", "Targets"], ([name.replace("_", " "), n] for name, n in leaks.items()), "Leakage audit", notes)


def _spelled(facts: dict[str, Any]) -> list[list[str]]:
    return [
        [name.replace("_", " "), f"{fact:,}" if isinstance(fact, int) else fact] for name, fact in facts.items() if fact
    ]


@app.command()
def export(
    split: Name = "human",
    folder: Annotated[Path | None, Argument(help="A new folder.")] = None,
    named: SameName = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="In place of the argument.")] = None,
) -> None:
    """Write a split as FASTA, TSV and OBO, with the truth kept apart."""
    from cafabench.datasets.catalog import load_split
    from cafabench.datasets.export import export

    if not (folder := folder or out):
        raise InputError("Say where to write, as in `bench split export human data`.")
    export(load_split(named or split), folder.resolve())
    print(f"Wrote {folder}. Train on task/, and keep truth/ away from the model.")


@app.command()
def build(
    design: Annotated[Literal["temporal", "random", "cluster"], Argument()],
    folder: Folder,
    ontology: Annotated[Path, Option(help="An OBO file, as of t0.")],
    sequences: Annotated[list[Path], Option(help="FASTA. This and other file options may be repeated.")],
    annotations: Annotated[list[Path], Option(help="GAF, GPAD, a UniProt flat file or a table, as of t0.")],
    later: Annotated[list[Path] | None, Option(help="Temporal: the annotations at t1.")] = None,
    later_ontology: Annotated[Path | None, Option(help="Temporal: the ontology at t1.")] = None,
    t0: Annotated[str | None, Option("--t0", metavar="DATE", help="Temporal: evidence after this is left out.")] = None,
    evidence: Annotated[list[str] | None, Option(help="Such as 'biogrid.txt[kind=physical,date=2018-06]'.")] = None,
    id_map: Annotated[Path | None, Option(help="Two columns: another id, and the id in the FASTA.")] = None,
    train_codes: Annotated[str, Option(help=_CODES)] = "experimental",
    truth_codes: Annotated[str, Option(help=_CODES)] = "experimental",
    train_taxa: Annotated[str, Option(help="Such as 9606,10090.  [default: all]", show_default=False)] = "",
    truth_taxa: Annotated[str, Option(help="Such as 9606.  [default: all]", show_default=False)] = "",
    share: Share = 0.1,
    folds: Folds = 1,
    identity: Annotated[float, Option(min=0, max=1, help="Cluster: hits with this identity join proteins.")] = 0.5,
    search: Annotated[str, Option(help="Cluster: the search to use.")] = "diamond",
    freeze: Searches = None,
    credit: Annotated[list[str] | None, Option(help="A line of credit for the data.")] = None,
    seed: options.Seed = 0,
) -> None:
    """Build a split from your own files."""
    from cafabench.datasets.building.user_split import Evidence, Recipe, Selection
    from cafabench.runtime.notation import parse

    if (design == "temporal") != bool(later) or (design == "temporal" and (not t0 or folds > 1)):
        raise InputError(
            "A temporal split needs --later and --t0, and has one fold. The other designs take no --later."
        )
    parsed = [
        (path, {key: ", ".join(values) for key, values in given.items()}) for path, given in map(parse, evidence or [])
    ]
    recipe = Recipe(
        ontology,
        sequences,
        annotations,
        Selection.parse(train_codes, train_taxa),
        Selection.parse(truth_codes, truth_taxa),
        [Evidence(path, settings.pop("kind", "physical"), settings) for path, settings in parsed],
        id_map=id_map,
        t0=t0,
        later=later or (),
        later_ontology=later_ontology,
        share=share,
        folds=folds,
        seed=seed,
        identity=identity if design == "cluster" else None,
        cluster_search=search,
        searches=freeze or (),
        credit=credit or (),
    )
    _built(recipe.build(folder.resolve()), folder)


@app.command("import")
def import_kaggle(
    source: Annotated[Path, Argument(help="The competition's folder.")],
    folder: Folder,
    later: Annotated[
        list[Path] | None, Option(help="Later annotations to use as the truth, in place of a random share.")
    ] = None,
    share: Share = 0.1,
    folds: Folds = 1,
    freeze: Searches = None,
    seed: options.Seed = 0,
) -> None:
    """Make a split from a Kaggle CAFA5 or CAFA6 folder."""
    from cafabench.datasets.building.kaggle import KaggleRecipe

    recipe = KaggleRecipe.of(source, later=later or (), share=share, folds=folds, seed=seed, searches=freeze or ())
    _built(recipe.build(folder.resolve()), folder)


def _built(split: Any, folder: Path) -> None:
    print(f"Built {folder}: {len(split.target_rows(0)):,} targets, checksum {split.checksum}.")
