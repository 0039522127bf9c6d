"""Nearest neighbours by Euclidean distance, without an n-by-n matrix."""

import math

import torch
from torch import Tensor

EXACT_LIMIT = 20_000
"""Above this many points the search is approximate."""

BLOCK_ENTRIES = 1 << 22
PROBES = 16


def nearest(x: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """The `k` nearest other points of each point, nearest first.

    Returns:
        Squared distances and indices, both [points, k]. `k` shrinks to fit a small set, and the
        approximate search marks a neighbour that it could not find with an infinite distance.
    """
    k = min(k, len(x) - 1)
    if k < 1:
        return x.new_empty(len(x), 0), torch.empty(len(x), 0, dtype=torch.long)
    search = exact_search if len(x) <= EXACT_LIMIT else approximate_search
    distances, indices = search(x - x.mean(0), k + 1)
    # Among duplicates a point need not come first in its own result, or appear in it at all.
    is_self = indices == torch.arange(len(x))[:, None]
    others = is_self.argsort(dim=1, stable=True)[:, :k]
    distances = distances.clamp(min=0).masked_fill(indices < 0, math.inf)
    return distances.gather(1, others), indices.clamp(min=0).gather(1, others)


def exact_search(x: Tensor, k: int) -> tuple[Tensor, Tensor]:
    norms = x.square().sum(1)
    blocks = x.split(max(1, BLOCK_ENTRIES // len(x)))
    found = [torch.addmm(norms, block, x.T, alpha=-2).topk(k, largest=False) for block in blocks]
    distances, indices = map(torch.cat, zip(*found, strict=True))
    return distances + norms[:, None], indices


def approximate_search(x: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """Cluster the points, and search only the clusters nearest to each."""
    # Imported late because its OpenMP runtime can clash with torch's on macOS.
    import faiss

    points = x.contiguous().numpy()
    index = faiss.index_factory(x.shape[1], f"IVF{int(math.sqrt(len(x)))},Flat")
    index.train(points)
    index.add(points)
    faiss.extract_index_ivf(index).nprobe = PROBES
    distances, indices = index.search(points, k)
    return torch.from_numpy(distances), torch.from_numpy(indices)
