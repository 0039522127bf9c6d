"""Normalised edges, in the sparse format that the layer will multiply by."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import Literal, Self

import torch
from torch import Tensor
from torch_geometric.data.storage import EdgeStorage
from torch_geometric.index import index2ptr
from torch_geometric.typing import WITH_TORCH_SPARSE, SparseTensor
from torch_geometric.utils import to_edge_index

from jpgraph.errors import InputError
from jpgraph.propagation.layer import Diffusion

type Backend = Literal["csr", "edge-index", "torch-sparse"]
type Operator = Callable[[Tensor], Tensor]

EDGES_IN_CACHE = 1 << 17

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
        weights = torch.ones_like(rows) if weights is None else weights
        if len(weights) and not 0 <= weights.min() <= weights.max() < torch.inf:
            raise InputError("edge weights must be finite and not negative.")
        values = weights.to(torch.float64, copy=True)
        left, right = (
            torch.bincount(index, values, size).double().rsqrt().nan_to_num(posinf=0)
            for index, size in zip((rows, columns), shape, strict=True)
        )
        blocks = (part.split(EDGES_IN_CACHE) for part in (values, rows, columns))
        for block, row, column in zip(*blocks, strict=True):
            block.mul_(left.index_select(0, row)).mul_(right.index_select(0, column))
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
        pointers, columns = self._compressed
        if backend == "torch-sparse":
            if not WITH_TORCH_SPARSE:
                raise InputError('this back end needs the extra: see "sparse" in docs/python.md.')
            matrix = SparseTensor(
                rowptr=pointers.long(),
                col=self.columns,
                value=values,
                sparse_sizes=self.shape,
                is_sorted=True,
            )
            return partial(_layer(), adjacency=matrix)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # "CSR is in beta"
            csr = torch.sparse_csr_tensor(
                pointers, columns, values, self.shape, check_invariants=False
            )
        return partial(_layer(), adjacency=csr)

    @cached_property
    def _compressed(self) -> tuple[Tensor, Tensor]:
        """The indices of the CSR format. With 32 bits, a product has less memory to read."""
        return index2ptr(self.rows.contiguous(), self.shape[0]).int(), self.columns.int()
