"""Jointprop's equation 4: Gaussian weights between nearest neighbours."""

from typing import Literal

import torch
from torch import Tensor
from torch_geometric.utils import to_undirected

from jpgraph.graph.neighbors import nearest

SCALE_NEIGHBOR = 7


def affinity(x: Tensor, k: int, sigma: float | Literal["auto"]) -> tuple[Tensor, Tensor]:
    r"""The edges and weights of :math:`O = A + A^\top`, where

    .. math:: A_{ab} = \exp(-\|x_a - x_b\|^2 / (2 \sigma_a \sigma_b))

    if `b` is among the `k` nearest neighbours of `a`. With "auto", each node's scale is the
    distance to its seventh neighbour (Zelnik-Manor and Perona, 2004).
    """
    distances, neighbors = nearest(x, k)
    if sigma == "auto":
        scale = distances[:, :SCALE_NEIGHBOR][:, -1:].sqrt().flatten()
        variance = (scale[:, None] * scale[neighbors]).clamp(min=1e-6) if len(scale) else distances
    else:
        variance = torch.tensor(sigma**2)
    weights = torch.exp(-distances / (2 * variance))
    present = weights > 0
    edge_index = torch.stack([present.nonzero()[:, 0], neighbors[present]])
    return to_undirected(edge_index, weights[present], num_nodes=len(x), reduce="add")
