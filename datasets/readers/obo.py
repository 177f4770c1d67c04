"""OBO ontologies: read by obonet once, then kept in the cache in compiled form."""

import io
import re
import sys
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from pathlib import Path
from typing import TypeAlias

import pyarrow as pa

from cafabench.datasets.ontology import SCHEMA, Ontology, aspect_order
from cafabench.datasets.readers.source import FilePath
from cafabench.datasets.readers.text import Text, open_text
from cafabench.runtime import store
from cafabench.runtime.cache import cache_folder, digest, file_digest
from cafabench.runtime.errors import InputError

OntologySource: TypeAlias = FilePath | Ontology

MAX_TERMS = 2_000_000
_TAGS = re.compile(r"(id|name|namespace|alt_id|is_a|is_obsolete|replaced_by|default-namespace|data-version|ontology):")
_STANZAS_AT_ONCE = 20_000
_PART_OF = re.compile(r"relationship:\s*(?:part_of|BFO:0000050)\s+([^\s!{]+)")


@dataclass(slots=True)
class _Term:
    """What a [Term] stanza says of the graph."""

    line: int
    name: str
    namespace: str | None
    is_obsolete: bool
    alt_ids: tuple[str, ...]
    replaced_by: str | None  # the first, of several
    parents: tuple[tuple[str, str], ...]  # each with its relation


@dataclass
class _File:
    header: dict[str, str] = field(default_factory=dict)
    terms: dict[str, _Term] = field(default_factory=dict)


def read_ontology(path: FilePath) -> Ontology:
    """Read an ontology, such as GO or HPO, from an OBO file. A file that was read before comes from the cache.

    Args:
        path: The file, which may be compressed.

    Returns:
        Its live terms, joined by `is_a` and `part_of` inside each namespace.

    Raises:
        InputError: If the file is no OBO, has a cycle, or names a parent that it does not define.

    Examples:
        >>> _ = Path("tiny.obo").write_text("[Term]\\nid: X:1\\n\\n[Term]\\nid: X:2\\nis_a: X:1\\n")
        >>> read_ontology("tiny.obo").terms
        ('X:2', 'X:1')
    """
    if not Path(path).is_file():  # a pipe can be read only once; a missing file gets the usual message
        return _compile(path)
    entry = cache_folder("ontologies", digest(file_digest(Path(path)), file_digest(Path(__file__))))
    return Ontology(store.remembered(entry, lambda: _compile(path).table))


def as_ontology(source: OntologySource) -> Ontology:
    """An ontology as it is, or else that of an OBO file."""
    return source if isinstance(source, Ontology) else read_ontology(source)


def _stanzas(text: Text) -> Iterator[tuple[int, list[str]]]:
    """The header and each [Term], with its line. Of their lines, only the third that bears on the graph is kept."""
    start = 1
    lines: list[str] | None = ["ontology: default"]
    for number, line in text.lines():
        line = line.strip()[:2000]
        if line.startswith("["):
            if lines:
                yield start, lines
            start = number
            lines = ["[Term]"] if line.startswith("[Term]") else None
        elif lines and _TAGS.match(line):
            # An id ends where a comment begins, but obonet wants a space before that. A name may hold a `!`.
            lines.append(" ".join((line if line.startswith("name:") else re.sub(r"(?<!\\)[!{].*", "", line)).split()))
        elif lines and (parent := _PART_OF.match(line)):
            lines.append(f"relationship: part_of {parent[1]}")
    if lines:
        yield start, lines


def _parse(text: Text) -> _File:
    """obonet reads a batch of stanzas at a time, since its graph takes several kB for each."""
    import obonet

    file = _File()
    stanzas = _stanzas(text)
    _, header = next(stanzas)
    graph = obonet.read_obo(io.StringIO("\n".join(header)))
    file.header = {tag: value if isinstance(value, str) else value[0] for tag, value in graph.graph.items() if value}
    while batch := list(islice(stanzas, _STANZAS_AT_ONCE)):
        line_of = {}
        for start, lines in batch:
            if not (ids := [line[3:].strip() for line in lines if line.startswith("id:") and line[3:]]):
                raise text.error(start, "this [Term] has no id. Check that the file is complete.")
            line_of[ids[-1]] = start + 1
        batch_text = "\n\n".join(["ontology: default", *("\n".join(lines) for _, lines in batch)])
        graph = obonet.read_obo(io.StringIO(batch_text), ignore_obsolete=False)
        for term, line in line_of.items():
            tags = graph.nodes[term]
            earlier = file.terms[term].parents if term in file.terms else ()  # a term may have several stanzas
            file.terms[term] = _Term(
                line,
                tags.get("name", ""),
                sys.intern(tags["namespace"]) if "namespace" in tags else None,
                tags.get("is_obsolete") == "true",
                tuple(tags.get("alt_id", ())),
                tags.get("replaced_by", [None])[0],
                (*earlier, *((parent, sys.intern(relation)) for _, parent, relation in graph.edges(term, keys=True))),
            )
        if len(file.terms) > MAX_TERMS:
            raise text.error(
                batch[-1][0], f"more than {MAX_TERMS:,} terms. Use the part of the ontology that you score."
            )
    return file


def _compile(path: FilePath) -> Ontology:
    with open_text(path) as text:
        file = _parse(text)
    stanzas = file.terms
    default = file.header.get("default-namespace", file.header["ontology"])
    namespace = {term: stanza.namespace or default for term, stanza in stanzas.items() if not stanza.is_obsolete}
    if not namespace:
        raise InputError(f"{text.name} has no [Term], so it is not an OBO ontology. Check the order of the files.")
    alternatives = {alt: term for term in namespace for alt in stanzas[term].alt_ids if alt not in namespace}
    replacements = _replacements(stanzas, namespace, alternatives)

    def parents_of(term: str) -> dict[str, str]:
        """The live parents in the term's aspect, each with its relation. A retired parent stands for its successor."""
        parents: dict[str, str] = {}
        for written, relation in stanzas[term].parents:
            parent = alternatives.get(written) or replacements.get(written, written)
            if namespace.get(parent) == namespace[term] and (parent == written or parent != term):
                parents[parent] = "is_a" if parents.get(parent) == "is_a" else relation
            elif relation == "is_a" and parent not in stanzas and parent.split(":")[:-1] == term.split(":")[:-1]:
                cause = f"{term} is_a {parent}, which the file does not define. Check that it is complete."
                raise text.error(stanzas[term].line, cause)
        return parents

    parents = {term: parents_of(term) for term in namespace}
    try:
        depth = _depths(parents)
    except CycleError as error:
        cycle = error.args[1][:-1]
        cause = f"the ontology has a cycle through {', '.join(cycle[:8])}. Remove one of its edges."
        raise text.error(stanzas[cycle[0]].line, cause) from None

    # Children come first. Grouping by the number of parents keeps the scorer's inner loop predictable.
    order = {name: aspect_order(name) for name in dict.fromkeys(namespace.values())}
    terms = sorted(namespace, key=lambda term: (order[namespace[term]], -depth[term], len(parents[term]), term))
    position = {term: place for place, term in enumerate(terms)}
    replaced: dict[str, list[str]] = {}
    for old, term in replacements.items():
        replaced.setdefault(term, []).append(old)
    columns = {
        "term": terms,
        "name": (stanzas[term].name for term in terms),
        "namespace": map(namespace.get, terms),
        "parents": ([position[parent] for parent in parents[term]] for term in terms),
        "relations": (list(parents[term].values()) for term in terms),
        "alt_ids": ([alt for alt in stanzas[term].alt_ids if alternatives.get(alt) == term] for term in terms),
        "replaces": (replaced.get(term, ()) for term in terms),
    }
    arrays = [pa.array(list(values), SCHEMA.field(name).type) for name, values in columns.items()]
    about = {"version": file.header.get("data-version", ""), "namespaces": "\n".join(order)}
    return Ontology(pa.Table.from_arrays(arrays, schema=SCHEMA.with_metadata(about)))


def _replacements(stanzas: dict[str, _Term], live: Container[str], alternatives: dict[str, str]) -> dict[str, str]:
    """The live term that each obsolete id, and each of its `alt_id`s, now stands for."""
    replacements = {}
    for old, stanza in stanzas.items():
        term = old
        seen = set()
        while term not in live and term not in alternatives and term not in seen:
            if term not in stanzas or not (successor := stanzas[term].replaced_by):
                break
            seen.add(term)
            term = successor
        if seen and (term in live or term in alternatives):
            retired = (name for name in (old, *stanza.alt_ids) if name not in live)
            replacements.update(dict.fromkeys(retired, alternatives.get(term, term)))
    return replacements


def _depths(parents: dict[str, dict[str, str]]) -> dict[str, int]:
    """The length of each term's longest path to a root."""
    sorter = TopologicalSorter(parents)
    sorter.prepare()
    depths: dict[str, int] = {}
    for depth, level in enumerate(iter(sorter.get_ready, ())):
        depths.update(dict.fromkeys(level, depth))
        sorter.done(*level)
    return depths
