"""Candidates as the typed nodes of a `HeteroData`."""

import torch
import torch.nn.functional as F
from torch_geometric.data import HeteroData

from jpgraph.candidates import ByTask, Candidates
from jpgraph.config import GraphSettings
from jpgraph.document import TASKS
from jpgraph.graph.affinity import affinity


def build_graph(
    candidates: Candidates, features: ByTask, seeds: ByTask, settings: GraphSettings
) -> HeteroData:
    """Join each candidate to its nearest neighbours, and each pair to its two spans."""
    graph = HeteroData()
    for task in TASKS:
        x = torch.from_numpy(features[task])
        if settings.features == "hidden":
            x = F.normalize(x)
        graph[task].x = x
        graph[task].seed = torch.from_numpy(seeds[task])
        similar = graph[task, "similar", task]
        similar.edge_index, similar.edge_weight = affinity(x, settings.neighbors, settings.sigma)

    pairs = torch.from_numpy(candidates.pairs)
    for role, arguments in zip(("head", "tail"), pairs.T, strict=True):
        edge_index = torch.stack([torch.arange(len(pairs)), arguments])
        graph["relation", role, "entity"].edge_index = edge_index
    return graph
