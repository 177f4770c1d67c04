"""A split's `manifest.json`: what it holds, its checksum, and reading every released version of it.

Version 2 adds, all optional: a default protocol and search, families, electronic annotations, terms of interest and a
validation part. It also names the metric, protocol and source of a published row.
"""

import json
from pathlib import Path
from typing import Literal, NotRequired, TypedDict

from cafabench.runtime.cache import digest, file_digest
from cafabench.runtime.errors import InputError

FORMAT = 2
SUBSETS = ("no-knowledge", "limited-knowledge", "partial-knowledge")


class EvidenceSource(TypedDict):
    """Where one network's pairs come from."""

    name: str
    kind: str
    date: str | None
    credit: str
    admitted: str  # why it may be used although it is undated or later than t0
    pairs: int


class SearchRecord(TypedDict):
    """How some hits were found."""

    program: str
    version: str
    options: str
    database: str  # a digest of the sequences that were searched


class InputAccount(TypedDict):
    """What became of the rows of one input."""

    input: str
    rows: int
    kept: int
    left_out: dict[str, int]  # by reason


class FileRecord(TypedDict):
    sha256: str  # of its bytes
    content: str  # a digest of its values, the same whatever wrote them


class PublishedRow(TypedDict):
    """A method's result on one subset of the benchmark, as the literature gives it."""

    method: str
    subset: str
    metric: str
    protocol: str
    scores: dict[str, float]  # by aspect
    source: str


class ValidationRecord(TypedDict):
    """How the validation part was made."""

    design: Literal["temporal", "held out"]
    t0: str | None  # where its training data ends, if it is temporal


class About(TypedDict, total=False):
    """What the maker of a split says about it."""

    name: str
    description: str
    t1: str
    credit: list[str]
    notes: list[str]
    admitted: dict[str, str]  # inputs that are later than t0, with the reason for using them
    protocol: str
    default_search: str
    published: list[PublishedRow]
    backdated_targets: int  # those with a true term that the later annotations themselves date before t0
    reconstruction_shift: float  # the most by which our rebuilt baselines differ from their published rows


class Manifest(About):
    format: int
    checksum: str
    t0: str | None
    ontology: str
    folds: int
    held_out: bool  # whether a fold's targets are taken out of the training annotations
    evidence: list[EvidenceSource]
    searches: dict[str, SearchRecord]
    inputs: list[InputAccount]
    files: dict[str, FileRecord]
    validation: NotRequired[ValidationRecord]
    validation_of: NotRequired[str]  # the checksum of the split whose validation part this is


def checksum(manifest: Manifest, without: tuple[str, ...] = ()) -> str:
    """A digest of what decides the scores. It covers the tables' values, so it is the same whatever wrote them."""
    contents = {name: file["content"] for name, file in manifest["files"].items() if name not in without}
    sources = [(source["name"], source["kind"]) for source in manifest["evidence"]]
    return digest(contents, sources, manifest["folds"], manifest["held_out"])


def read_manifest(folder: Path) -> Manifest:
    """The manifest of the split in `folder`, in today's form. The split is refused if any file has changed."""
    path = folder / "manifest.json"
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format"] > FORMAT:
            raise InputError(f"{path} has format {manifest['format']}. Upgrade cafabench to read it.")
        if manifest["format"] == 1:
            manifest["published"] = [_upgraded(**row) for row in manifest.get("published", [])]
        intact = checksum(manifest) == manifest["checksum"] and is_plain_name(manifest["name"])
        expected = {folder / name: file["sha256"] for name, file in manifest["files"].items()}
    except FileNotFoundError:
        raise InputError(f"{folder} is not a split: it has no manifest.json. See `bench split build`.") from None
    except (OSError, json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError, AttributeError):
        raise _damaged(path) from None
    if not intact:
        raise _damaged(path)
    for file, sha256 in expected.items():
        if not file.is_file() or file_digest(file) != sha256:
            raise _damaged(file)
    return manifest


def is_plain_name(name: str) -> bool:
    """A split's name becomes a folder under `--out`, so it must not lead out of it."""
    return name not in ("", ".", "..") and not {"/", "\\"} & set(name)


def _upgraded(method: str, subset: str, fmax: dict[str, float]) -> PublishedRow:
    """Version 1 knew only CAFA3's published rows."""
    return PublishedRow(
        method=method, subset=subset, metric="fmax", protocol="cafa", scores=fmax, source="Zhou et al. 2019"
    )


def _damaged(file: Path) -> InputError:
    return InputError(f"{file} is missing, truncated or changed since the split was frozen. Restore or rebuild it.")
