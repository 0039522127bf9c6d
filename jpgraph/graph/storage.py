"""A `HeteroData` in one safetensors file, since PyG's own formats are pickles."""

from pathlib import Path

from safetensors.torch import load_file, save_file
from torch_geometric.data import HeteroData


def write_graph(graph: HeteroData, path: Path) -> None:
    """Store each tensor under a name such as `entity/x` or `relation/head/entity/edge_index`."""
    stores = [((kind,), store) for kind, store in graph.node_items()] + graph.edge_items()
    tensors = {
        "/".join((*kind, name)): tensor.contiguous()
        for kind, store in stores
        for name, tensor in store.items()
    }
    save_file(tensors, path)


def read_graph(path: Path) -> HeteroData:
    graph = HeteroData()
    for key, tensor in sorted(load_file(path).items()):
        *kind, name = key.split("/")
        graph[kind[0] if len(kind) == 1 else tuple(kind)][name] = tensor
    return graph
