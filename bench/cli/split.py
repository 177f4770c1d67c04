"""`bench split`."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

from typer import Argument, Option, Typer

from cafabench.cli import options
from cafabench.cli.printing import print_json, print_records, print_table
from cafabench.runtime.errors import InputError

if TYPE_CHECKING:
    from cafabench.datasets.audit import Audit
    from cafabench.datasets.building.user_split import Recipe
    from cafabench.datasets.split import Split

app = Typer(help="List, inspect, export and build splits.", no_args_is_help=True, rich_markup_mode=None)

T = TypeVar("T")
Name = Annotated[
    str | None, Argument(help="A split's name or folder, with :validation for that part.  [default: human]")
]
SameName = Annotated[str | None, Option("--split", metavar="NAME_OR_PATH", help="In place of the argument.")]
Folder = Annotated[Path, Argument(help="A new folder. Its name becomes the split's.")]
Share = Annotated[float | None, Option(min=0, max=1, help="The share of proteins to hold out.  [default: 0.1]")]
Folds = Annotated[int | None, Option(min=1, max=1000, help="How many times to draw them.  [default: 1]")]
Seed = Annotated[int | None, Option(min=0, max=2**32 - 1, help="Seeds those draws.  [default: 0]")]
Search = Annotated[
    str | None, Option(help="The search that finds families and clusters.  [default: diamond, or pyhmmer without it]")
]
Searches = Annotated[
    list[str] | None, Option("--freeze", metavar="SEARCH", help="Run this search now, and keep its hits in the split.")
]
_CODES = "Evidence codes, such as experimental,IBA; or all."


@app.command("list")
def list_splits(json: options.Json = False) -> None:
    """Show the named splits."""
    from cafabench.datasets.catalog import NAMED_SPLITS

    rows = [
        {
            "split": name,
            "status": "ready" if split.folder.exists() else "built on first use",
            "description": split.summary,
        }
        for name, split in NAMED_SPLITS.items()
    ]
    print_json(rows) if json else print_records(rows)


@app.command()
def show(
    split: Name = None,
    search: Annotated[str | None, Option(help="The search that measures identity.  [default: a frozen one]")] = None,
    named: SameName = None,
    json: options.Json = False,
) -> None:
    """Show a split's sizes, dates, sources and credit, and audit it for leaks."""
    from cafabench.datasets.audit import audit
    from cafabench.datasets.catalog import load_split

    frozen = load_split(_either(split, named, "--split") or "human")
    manifest, audited = frozen.manifest, audit(frozen, search)
    if json:
        print_json({**manifest, "audit": audited})
    else:
        _print_contents(frozen, audited)
        _print_audit(audited)


def _print_contents(split: "Split", audited: "Audit") -> None:
    manifest = split.manifest
    facts = {
        "description": manifest.get("description"),
        "checksum": split.checksum,
        "t0": manifest["t0"],
        "t1": manifest.get("t1"),
        "ontology": manifest["ontology"],
        "protocol": split.protocol,
        "folds": len(split.folds),
        "training proteins": audited["training_proteins"],
        "training annotations": audited["training_annotations"],
        "electronic annotations": len(split.annotations("electronic")),
        "targets": audited["targets"],
        "families of targets": None if split.families is None else len(set(split.families[split.target_rows(0)])),
        "frozen hits": ", ".join(f"{name} {search['version']}" for name, search in manifest["searches"].items()),
        "default search": split.default_search,
    }
    rows = [[name, f"{fact:,}" if isinstance(fact, int) else fact] for name, fact in facts.items() if fact]
    print_table(["", ""], rows, split.name, [*manifest.get("credit", []), *manifest.get("notes", [])])
    print_records([{"subset": name, **sizes} for name, sizes in audited["sizes"].items()], "Targets with a truth")
    if sources := manifest["evidence"]:
        cells = (
            [source["name"], source["kind"], source["date"], source["pairs"], source["credit"]] for source in sources
        )
        print_table(["name", "kind", "date", "pairs", "credit"], cells, "Evidence")
    accounts = [
        {**account, "left_out": ", ".join(f"{reason} {count:,}" for reason, count in account["left_out"].items())}
        for account in manifest["inputs"]
    ]
    if accounts:
        print_records(accounts, "Rows read")


def _print_audit(audited: "Audit") -> None:
    counts = [
        [name.replace("_", " "), count]
        for name, count in audited.items()
        if name.startswith(("targets_", "training_rows_")) and count is not None
    ]
    nearest = audited["identity_to_nearest_training_protein"]
    counts += [[f"nearest other training protein: {group}", count] for group, count in nearest.items()]
    notes = [f"Later than t0, or undated: {name} ({why})." for name, why in audited["later_or_undated_inputs"].items()]
    notes += [
        "{term} ({name}) is true of {targets:,} targets, {share_of_targets:.0%} of its aspect's, but of "
        "{share_of_training:.1%} of the training proteins.".format(**term)
        for term in audited["dominant_terms"]
    ]
    if not audited["identity_search"]:
        notes.append("The split has no frozen hits. Give --search diamond to measure identity.")
    print_table(["", "Count"], counts, "Leakage audit", notes)


@app.command()
def export(
    split: Name = None,
    folder: Annotated[Path | None, Argument(help="A new folder.")] = None,
    named: SameName = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="In place of the argument.")] = None,
) -> None:
    """Write a split as FASTA, TSV, GAF and OBO, with the truth kept apart."""
    from cafabench.datasets.catalog import load_split
    from cafabench.datasets.export import export

    if not (folder := _either(folder, out, "--out")):
        raise InputError("Say where to write, as in `bench split export human data`.")
    export(load_split(_either(split, named, "--split") or "human"), folder.resolve())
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
    share: Share = None,
    folds: Folds = None,
    identity: Annotated[
        float | None, Option(min=0, max=1, help="Cluster: hits with this identity join proteins.  [default: 0.5]")
    ] = None,
    search: Search = None,
    freeze: Searches = None,
    credit: Annotated[list[str] | None, Option(help="A line of credit for the data.")] = None,
    seed: Seed = None,
) -> None:
    """Build a split from your own files."""
    from cafabench.datasets.building.evidence import Evidence
    from cafabench.datasets.building.user_split import Recipe, Selection

    if design == "temporal" and not (later and t0):
        raise InputError("A temporal split needs --later and --t0.")
    if design != "temporal":
        _refuse(f"a {design} split", later=later, later_ontology=later_ontology)
    if design != "cluster":
        _refuse(f"a {design} split", identity=identity)
    elif identity is None:
        identity = 0.5
    recipe = Recipe(
        ontology,
        sequences,
        annotations,
        Selection.parse(train_codes, train_taxa),
        Selection.parse(truth_codes, truth_taxa),
        [Evidence.parse(written) for written in evidence or []],
        id_map=id_map,
        t0=t0,
        later=later or (),
        later_ontology=later_ontology,
        identity=identity,
        search=search,
        searches=freeze or (),
        credit=credit or (),
    )
    _build(recipe, folder, share, folds, seed)


@app.command("import")
def import_competition(
    source: Annotated[Path, Argument(help="Kaggle's CAFA5 or CAFA6 folder, or LAFA's for one date.")],
    folder: Folder,
    later: Annotated[
        list[Path] | None,
        Option(help="Later annotations, or LAFA's folder for a later date: the truth, in place of a random share."),
    ] = None,
    share: Share = None,
    folds: Folds = None,
    search: Search = None,
    freeze: Searches = None,
    seed: Seed = None,
) -> None:
    """Make a split from a competition's folder."""
    from cafabench.datasets.building.competitions import competition

    _build(replace(competition(source, later or ()), search=search, searches=freeze or ()), folder, share, folds, seed)


def _build(recipe: "Recipe", folder: Path, share: float | None, folds: int | None, seed: int | None) -> None:
    if recipe.later:
        _refuse("a split whose truth is later annotations", share=share, folds=folds, seed=seed)
    recipe = replace(recipe, share=recipe.share if share is None else share, folds=folds or 1, seed=seed or 0)
    split = recipe.build(folder.resolve())
    print(f"Built {folder}: {len(split.target_rows(0)):,} targets, checksum {split.checksum}.")


def _refuse(design: str, **given: object) -> None:
    """Refuse the options that were given, since they would do nothing."""
    for name, value in given.items():
        if value is not None:
            raise InputError(f"--{name.replace('_', '-')} does not apply to {design}. Leave it out.")


def _either(argument: T | None, option: T | None, name: str) -> T | None:
    if argument and option:
        raise InputError(f"Both {argument} and {name} {option} are given. Keep one.")
    return argument or option
