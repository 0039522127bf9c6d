"""A knowledge graph as CSV, as GraphML, or as the files of Neo4j's bulk import."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from io import BytesIO, StringIO
from itertools import chain
from pathlib import Path
from typing import Literal, get_args

from jpgraph.document import Document
from jpgraph.errors import InputError
from jpgraph.files import write_text
from jpgraph.knowledge.merging import Edge, KnowledgeGraph, Node

type GraphFormat = Literal["csv", "graphml", "neo4j"]
type _Row = Sequence[object]

_NODE = "name", "type", "count", "score", "mean_score"
_EDGE = "count", "score", "mean_score", "sentence", "document"
_NEO4J_TYPES = {"count": "count:int", "score": "score:double", "mean_score": "mean_score:double"}

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def export(documents: Iterable[Document], path: str | Path, to: GraphFormat) -> KnowledgeGraph:
    """Merge the documents' annotations into a graph, and write it to `targets(path, to)`."""
    paths = targets(Path(path), to)
    graph = KnowledgeGraph.of(documents)
    if not graph.nodes:
        raise InputError("the documents hold no entities. Give the jsonl that `predict` writes.")
    texts = {"csv": _spreadsheets, "graphml": _graphml, "neo4j": _neo4j}[to](graph)
    for target, text in zip(paths, texts, strict=False):
        write_text(target, text)
    return graph


def targets(path: Path, to: GraphFormat) -> list[Path]:
    """The one file, or the tables of edges and of nodes in a folder."""
    if to not in (known := get_args(GraphFormat.__value__)):
        raise InputError(f"cannot export {to!r}. Choose from: {', '.join(known)}.")
    if to == "graphml" or (to == "csv" and ".csv" in map(str.lower, path.suffixes)):
        return [path]
    if path.is_file() or path.name == "-":
        raise InputError(f"{path} cannot hold two tables. Give the name of a folder.")
    return [path / ("edges.csv" if to == "csv" else "relationships.csv"), path / "nodes.csv"]


def _spreadsheets(graph: KnowledgeGraph) -> list[Iterable[str]]:
    def sheet(header: _Row, rows: Iterable[_Row]) -> Iterable[str]:
        # Without the byte-order mark, Excel does not take the file for UTF-8.
        return chain("\ufeff", _table(header, ([*map(_as_text, row)] for row in rows)))

    def ends(e: Edge) -> _Row:
        return e.head.name, e.head.type, e.label, e.tail.name, e.tail.type

    header = "head", "head_type", "relation", "tail", "tail_type", *_EDGE, "head_id", "tail_id"
    return [
        sheet(header, ([*ends(e), *_values(e), e.head.id, e.tail.id] for e in graph.edges)),
        sheet(["id", *_NODE], ([node.id, *_values(node)] for node in graph.nodes)),
    ]


def _neo4j(graph: KnowledgeGraph) -> list[Iterable[str]]:
    """A database takes no cell for a formula, and would keep an apostrophe as part of the name."""
    edge, node = ([_NEO4J_TYPES.get(name, name) for name in names] for names in (_EDGE, _NODE))
    edges = ([e.head.id, e.tail.id, e.label, *_values(e)] for e in graph.edges)
    # A semicolon would part one label into two.
    nodes = ([n.id, n.type.replace(";", "_"), *_values(n)] for n in graph.nodes)
    return [
        _table([":START_ID", ":END_ID", ":TYPE", *edge], edges, csv.QUOTE_MINIMAL),
        _table(["id:ID", ":LABEL", *node], nodes, csv.QUOTE_MINIMAL),
    ]


def _graphml(graph: KnowledgeGraph) -> list[Iterable[str]]:
    import networkx

    def attributes(names: Sequence[str], values: _Row) -> dict[str, object]:
        cleaned = (_NOT_XML.sub("\ufffd", v) if isinstance(v, str) else v for v in values)
        return {name: v for name, v in zip(names, cleaned, strict=True) if v is not None}

    # Viewers such as Gephi show the attribute that is called label.
    network = networkx.MultiDiGraph()
    for node in graph.nodes:
        network.add_node(node.id, **attributes(["label", *_NODE], [node.name, *_values(node)]))
    for index, e in enumerate(graph.edges):
        fields = attributes(["label", *_EDGE], [e.label, *_values(e)])
        network.add_edge(e.head.id, e.tail.id, f"e{index}", **fields)
    networkx.write_graphml_xml(network, file := BytesIO())
    return [file.getvalue().decode()]


def _values(item: Node | Edge) -> _Row:
    return [getattr(item, name) for name in (_NODE if isinstance(item, Node) else _EDGE)]


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _table(
    header: _Row, rows: Iterable[_Row], quoting: Literal[0, 2] = csv.QUOTE_NONNUMERIC
) -> Iterator[str]:
    """Quoting all text keeps a cell whole in a spreadsheet that also parts cells at semicolons."""
    for row in chain([header], rows):
        csv.writer(line := StringIO(), quoting=quoting).writerow(row)
        yield line.getvalue()
