"""OBO ontologies: read by obonet once, then kept in the cache in compiled form."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from cafabench.datasets.ontology import SCHEMA, Ontology, aspect_order
from cafabench.datasets.readers.text import FilePath, Text, open_text
from cafabench.runtime import store
from cafabench.runtime.cache import cache_folder, digest, file_digest
from cafabench.runtime.errors import InputError

MAX_TERMS = 2_000_000
_TAGS = re.compile(r"(id|name|namespace|alt_id|is_a|is_obsolete|replaced_by|default-namespace|data-version|ontology):")
_PART_OF = re.compile(r"relationship:\s*(?:part_of|BFO:0000050)\s+([^\s!{]+)")


def read_ontology(path: FilePath) -> Ontology:
    if not Path(path).is_file():  # a pipe can be read only once; a missing file gets the usual message
        return _compile(path)
    entry = cache_folder("ontologies", digest(file_digest(Path(path)), file_digest(Path(__file__))))
    return Ontology(store.remembered(entry, lambda: _compile(path).table))


def _needed_lines(text: Text, line_of: dict[str, int]) -> Iterator[str]:
    """The lines that bear on the graph, which are a third of GO, with stanzas parted the way obonet expects."""
    yield "ontology: default"
    stanza, named = 0, True
    for number, line in text.lines():
        line = line.strip()[:2000]
        if line.startswith("["):
            if not named:
                break
            stanza, named = number, not line.startswith("[Term]")
            yield from ("", "[Instance]" if named else "[Term]")
        elif _TAGS.match(line):
            if line.startswith("id:") and not named and len(line) > 3:
                named, line_of[line[3:].split()[0]] = True, number
            yield " ".join(line.split())
        elif parent := _PART_OF.match(line):
            yield f"relationship: part_of {parent[1]}"
        if len(line_of) > MAX_TERMS:
            raise text.error(number, f"more than {MAX_TERMS:,} terms. Use the part of the ontology that you score.")
    if not named:
        raise text.error(stanza, "this [Term] has no id. Check that the file is complete.")


def _compile(path: FilePath) -> Ontology:
    import networkx
    import obonet

    line_of: dict[str, int] = {}
    with open_text(path) as text:
        graph = obonet.read_obo(io.StringIO("\n".join(_needed_lines(text, line_of))), ignore_obsolete=False)
    stanzas = {term: tags for term, tags in graph.nodes(data=True) if tags or term in line_of}
    default = graph.graph.get("default-namespace", [graph.graph["ontology"]])[0]
    live = {term: tags.get("namespace", default) for term, tags in stanzas.items() if tags.get("is_obsolete") != "true"}
    if not live:
        raise InputError(f"{text.name} has no [Term], so it is not an OBO ontology. Check the order of the files.")
    alternatives = {alt: term for term in live for alt in stanzas[term].get("alt_id", []) if alt not in live}

    parents: dict[str, dict[str, str]] = {term: {} for term in live}
    for term, parent, relation in graph.edges(keys=True):
        parent = alternatives.get(parent, parent)
        if term in live and live.get(parent) == live[term] and parents[term].get(parent) != "is_a":
            parents[term][parent] = relation
        elif relation == "is_a" and parent not in stanzas and parent.split(":")[:-1] == term.split(":")[:-1]:
            cause = f"{term} is_a {parent}, which the file does not define. Check that it is complete."
            raise text.error(line_of.get(term, 1), cause)

    edges = networkx.DiGraph()
    edges.add_nodes_from(live)
    edges.add_edges_from((parent, term) for term in live for parent in parents[term])
    try:
        depth = {term: at for at, level in enumerate(networkx.topological_generations(edges)) for term in level}
    except networkx.NetworkXUnfeasible:
        cycle = [term for term, _ in networkx.find_cycle(edges)]
        cause = f"the ontology has a cycle through {', '.join(cycle[:8])}. Remove one of its edges."
        raise text.error(line_of.get(cycle[0], 1), cause) from None

    # Children come first. Grouping by the number of parents keeps the scorer's inner loop predictable.
    terms = sorted(live, key=lambda term: (aspect_order(live[term]), -depth[term], len(parents[term]), term))
    position = {term: at for at, term in enumerate(terms)}
    replaced = _replacements(stanzas, {term: term for term in live} | alternatives)
    columns = {
        "term": terms,
        "name": [stanzas[term].get("name", "") for term in terms],
        "namespace": [live[term] for term in terms],
        "parents": [[position[parent] for parent in parents[term]] for term in terms],
        "relations": [list(parents[term].values()) for term in terms],
        "alt_ids": [
            [alt for alt in stanzas[term].get("alt_id", []) if alternatives.get(alt) == term] for term in terms
        ],
        "replaces": [replaced.get(term, []) for term in terms],
    }
    about = {"version": graph.graph.get("data-version", ""), "namespaces": "\n".join(dict.fromkeys(live.values()))}
    return Ontology(pa.table(columns, schema=SCHEMA.with_metadata(about)))


def _replacements(stanzas: dict[str, dict[str, Any]], living: dict[str, str]) -> dict[str, list[str]]:
    """Per live term, the obsolete ids that it stands for. Of several replacements, the first counts."""
    replaced: dict[str, list[str]] = {}
    for old, tags in stanzas.items():
        term, seen = old, set()
        while term not in living and term not in seen and stanzas.get(term, {}).get("replaced_by"):
            seen.add(term)
            term = stanzas[term]["replaced_by"][0]
        if seen and term in living:
            replaced.setdefault(living[term], []).extend([old, *tags.get("alt_id", [])])
    return replaced
