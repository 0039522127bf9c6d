"""The coupling of relations to their arguments."""

import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from jpgraph.candidates import NULL
from jpgraph.propagation.adjacency import Adjacency, Backend

ROLES = ("head", "tail")


def count_compatibility(graph: HeteroData, role: str) -> Tensor:
    """[entity classes, relation classes] How often the seeds put each class in a role.

    Null counts for nothing, since "no relation" says nothing about a span.
    """
    relations, entities = graph["relation", role, "entity"].edge_index
    counts = graph["entity"].seed[entities].T @ graph["relation"].seed[relations]
    counts[NULL, :] = counts[:, NULL] = 0
    return counts


class Coupling:
    r"""The mean over the two roles of :math:`B \otimes M` and its transpose.

    `B` is a role's incidence matrix, normalised by degree, and `M` is its `compatibility`, scaled
    to a spectral norm of 1. The result is symmetric, and its norm is at most 1.

    Shapes:
        Scores are [nodes, classes, columns], in and out.
    """

    def __init__(self, graph: HeteroData, dtype: torch.dtype, backend: Backend) -> None:
        self.roles = []
        for role in ROLES:
            store = graph["relation", role, "entity"]
            shape = len(graph["relation"].seed), len(graph["entity"].seed)
            incidence = Adjacency.normalized(store, shape)
            counts = store.get("compatibility")
            matrix = (count_compatibility(graph, role) if counts is None else counts).double()
            norm = torch.linalg.matrix_norm(matrix, ord=2).clamp(min=1e-30)
            to_relations = incidence.operator(dtype, backend)
            to_entities = incidence.transposed().operator(dtype, backend)
            self.roles.append((to_entities, to_relations, (matrix / norm / len(ROLES)).to(dtype)))

    def __call__(self, entities: Tensor, relations: Tensor) -> tuple[Tensor, Tensor]:
        into_entities, into_relations = torch.zeros_like(entities), torch.zeros_like(relations)
        for to_entities, to_relations, matrix in self.roles:
            messages = torch.einsum("er,nrk->nek", matrix, relations)
            into_entities += to_entities(messages.flatten(1)).view_as(entities)
            messages = torch.einsum("er,nek->nrk", matrix, entities)
            into_relations += to_relations(messages.flatten(1)).view_as(relations)
        return into_entities, into_relations
