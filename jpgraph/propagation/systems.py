"""A graph's propagation as linear systems :math:`(I - cW) Y = (1 - c) Z`."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor
from torch_geometric.data import HeteroData
from torch_geometric.data.storage import EdgeStorage

from jpgraph.document import TASKS
from jpgraph.propagation.adjacency import Adjacency, Backend, Operator
from jpgraph.propagation.coupling import ROLES, Coupling


class System(Protocol):
    """A symmetric `W` with a norm of at most 1, and seeds whose columns are independent."""

    @property
    def seeds(self) -> Tensor: ...

    def operator(self, dtype: torch.dtype, backend: Backend) -> Operator: ...

    def unpack(self, y: Tensor) -> dict[str, Tensor]: ...


def systems(graph: HeteroData, coupling: float) -> Iterator[System]:
    """One system for each type of node. Coupling joins entities and relations into one."""
    single = {kind: OneType.of(graph, kind) for kind in graph.node_types if "seed" in graph[kind]}
    if coupling and all(("relation", role, "entity") in graph.edge_types for role in ROLES):
        yield Coupled(graph, single.pop("entity"), single.pop("relation"), coupling)
    yield from single.values()


@dataclass(frozen=True)
class OneType:
    """:math:`W = S`. Each class is a column."""

    kind: str
    seeds: Tensor
    similarity: Adjacency

    @classmethod
    def of(cls, graph: HeteroData, kind: str) -> OneType:
        seeds, edges = graph[kind].seed, (kind, "similar", kind)
        none = EdgeStorage(edge_index=seeds.new_empty(2, 0, dtype=torch.long))
        store = graph[edges] if edges in graph.edge_types else none
        return cls(kind, seeds, Adjacency.normalized(store, (len(seeds), len(seeds))))

    def operator(self, dtype: torch.dtype, backend: Backend) -> Operator:
        return self.similarity.operator(dtype, backend)

    def unpack(self, y: Tensor) -> dict[str, Tensor]:
        return {self.kind: y}


@dataclass(frozen=True)
class Coupled:
    r""":math:`W = (1 - \lambda) S + \lambda C`. Classes interact, so all scores are one column."""

    graph: HeteroData
    entities: OneType
    relations: OneType
    strength: float

    @property
    def seeds(self) -> Tensor:
        return torch.cat([self.entities.seeds.flatten(), self.relations.seeds.flatten()])[:, None]

    def operator(self, dtype: torch.dtype, backend: Backend) -> Operator:
        similarities = [part.operator(dtype, backend) for part in (self.entities, self.relations)]
        coupling = Coupling(self.graph, dtype, backend)

        def apply(y: Tensor) -> Tensor:
            parts = self._split(y)
            mixed = [
                similarity(part.flatten(1)).view_as(part).lerp(across, self.strength).flatten(0, 1)
                for similarity, part, across in zip(
                    similarities, parts, coupling(*parts), strict=True
                )
            ]
            return torch.cat(mixed)

        return apply

    def unpack(self, y: Tensor) -> dict[str, Tensor]:
        return {task: part[..., 0] for task, part in zip(TASKS, self._split(y), strict=True)}

    def _split(self, y: Tensor) -> list[Tensor]:
        shapes = self.entities.seeds.shape, self.relations.seeds.shape
        parts = y.split([shape.numel() for shape in shapes])
        return [part.reshape(*shape, y.shape[1]) for part, shape in zip(parts, shapes, strict=True)]
