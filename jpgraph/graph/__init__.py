"""The heterogeneous graph of candidates."""

from jpgraph.graph.build import build_graph
from jpgraph.graph.storage import read_graph, write_graph

__all__ = ["build_graph", "read_graph", "write_graph"]
