"""The `results.json` of release 0.1. It kept no resamples, so its rows are untested until they are run again."""

from typing import Any

from cafabench.datasets.taxonomy import species_name


def upgraded(results: dict[str, Any]) -> dict[str, Any]:
    """Version 1 of the file in the form of version 2."""
    whole_benchmark = results["scores"][0]["subset"]  # the only subset that had strata
    split = {name: value for name, value in results["split"].items() if value is not None} | {
        "held_out": "held out of training" in results["evaluation"],
        "has_known_terms": "known at the cut-off" in results["evaluation"],
        "notes": [note for note in results["notes"] if not _was_generated(note)],
        "published": [_published(row) for row in results["published"]],
    }
    origin = f"scored by release 0.1, whose intervals come from {results['resamples']:,} resamples of single proteins."
    run = {"seeds": [results["seed"]], "versions": results["versions"], "notes": [origin]}
    return {
        "split": split,
        "protocol": results["protocol"],
        "methods": {label: method | run for label, method in results["methods"].items()},
        "scores": results["scores"],
        "means": [],
        "strata": [row | {"subset": whole_benchmark, "stratum": _named(row["stratum"])} for row in results["strata"]],
    }


def _was_generated(note: str) -> bool:
    """Whether a note explained the rows, rather than the split. Such notes are written anew."""
    return note.startswith(("≈ marks", "Scores are means over")) or " was trained on " in note


def _published(row: dict[str, Any]) -> dict[str, Any]:
    return {
        "method": row["method"].removesuffix(" (published)"),
        "subset": row["subset"],
        "metric": "fmax",
        "protocol": "cafa",
        "scores": {row["aspect"]: row["fmax"]},
        "source": "the CAFA3 report (Zhou et al. 2019)",  # `cafa3` was the only split with such rows
    }


def _named(stratum: str) -> str:
    taxon = stratum.removeprefix("taxon ")
    return species_name(int(taxon)) if taxon.isdecimal() else stratum
