"""Normalised edges, in the sparse format that the layer will multiply by."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Literal, Self, TypeAlias

import torch
from torch import Tensor
from torch_geometric.data.storage import EdgeStorage
from torch_geometric.typing import WITH_TORCH_SPARSE, SparseTensor
from torch_geometric.utils import to_edge_index

from jpgraph.errors import InputError
from jpgraph.propagation.layer import Diffusion

Backend: TypeAlias = Literal["csr", "edge-index", "torch-sparse"]
Operator: TypeAlias = Callable[[Tensor], Tensor]

_layer: Callable[[], Callable[..., Tensor]] = cache(Diffusion)


@dataclass(frozen=True)
class Adjacency:
    """A sparse matrix whose entries are sorted by row."""

    rows: Tensor
    columns: Tensor
    values: Tensor
    shape: tuple[int, int]

    @classmethod
    def normalized(cls, store: EdgeStorage, shape: tuple[int, int]) -> Self:
        r"""Equation 5, :math:`S = H^{-1/2} O H^{-1/2}`, for the edges of one type.

        Between two types of node, each side is divided by its own degrees.
        """
        if "adj_t" in store:
            (columns, rows), weights = to_edge_index(store.adj_t)
        else:
            (rows, columns), weights = store.edge_index, store.get("edge_weight")
        weights = torch.ones_like(rows).double() if weights is None else weights.double()
        if len(weights) and not 0 <= weights.min() <= weights.max() < torch.inf:
            raise InputError("edge weights must be finite and not negative.")
        left, right = (
            torch.bincount(index, weights, size).double().rsqrt().nan_to_num(posinf=0)
            for index, size in zip((rows, columns), shape, strict=True)
        )
        values = left.index_select(0, rows).mul_(weights).mul_(right.index_select(0, columns))
        return cls(rows, columns, values, shape).sorted()

    def sorted(self) -> Self:
        if bool((self.rows[1:] >= self.rows[:-1]).all()):
            return self
        rows, order = self.rows.sort(stable=True)
        return replace(self, rows=rows, columns=self.columns[order], values=self.values[order])

    def transposed(self) -> Self:
        return replace(self, rows=self.columns, columns=self.rows, shape=self.shape[::-1]).sorted()

    def operator(self, dtype: torch.dtype, backend: Backend) -> Operator:
        """The product with this matrix, through the layer."""
        values = self.values.to(dtype)
        if backend == "edge-index":
            edges = torch.stack([self.columns, self.rows])
            return partial(_layer(), adjacency=edges, edge_weight=values, size=self.shape[::-1])
        pointers = torch.searchsorted(
            self.rows.contiguous(), torch.arange(self.shape[0] + 1, device=values.device)
        )
        if backend == "torch-sparse":
            if not WITH_TORCH_SPARSE:
                raise InputError('this back end needs the extra: see "sparse" in docs/python.md.')
            matrix = SparseTensor(
                rowptr=pointers,
                col=self.columns,
                value=values,
                sparse_sizes=self.shape,
                is_sorted=True,
            )
            return partial(_layer(), adjacency=matrix)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # "CSR is in beta"
            csr = torch.sparse_csr_tensor(
                pointers.int(), self.columns.int(), values, self.shape, check_invariants=False
            )
        return partial(_layer(), adjacency=csr)
