"""Summaries of the pieces in a span, and of what lies between two spans.

Spans are [spans, 4], as `Batch.place` gives them.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from jpgraph.model import ragged

DISTANCE_EDGES = (0, 1, 2, 3, 4, 6, 9, 14, 22, 35)
DISTANCES = 2 * (len(DISTANCE_EDGES) + 1)


def pool(vectors: Tensor, first: Tensor, stop: Tensor, mode: str) -> Tensor:
    """The mean or the maximum over each range of rows; zeros for an empty range."""
    counts = (stop - first).clamp(min=0)
    rows = ragged.ranges(first, counts)
    if mode == "max" and vectors.is_cuda and vectors.requires_grad:
        # On CUDA the gradient of a bag's maximum is summed in no fixed order.
        largest = torch.segment_reduce(vectors[rows], mode, lengths=counts, unsafe=True)
        return largest.where(counts[:, None] > 0, 0)
    return F.embedding_bag(rows, vectors, ragged.starts(counts), mode=mode)


def between(vectors: Tensor, head: Tensor, tail: Tensor) -> Tensor:
    """The maximum over the pieces that lie between two spans."""
    return pool(
        vectors, torch.minimum(head, tail)[:, 1] + 1, torch.maximum(head, tail)[:, 0], "max"
    )


def distance(head: Tensor, tail: Tensor) -> Tensor:
    """A bucket for the number of words between two spans, and for which comes first."""
    gap = torch.maximum(head, tail)[:, 2] - torch.minimum(head, tail)[:, 3]
    edges = torch.tensor(DISTANCE_EDGES, device=head.device)
    return 2 * torch.bucketize(gap, edges, right=True) + (head[:, 2] > tail[:, 2])
