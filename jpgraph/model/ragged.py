"""Index arithmetic over groups of unequal size, in place of loops."""

import torch
from torch import Tensor


def starts(counts: Tensor) -> Tensor:
    """Where each group begins when the groups are laid end to end."""
    return counts.cumsum(0) - counts


def ranges(first: Tensor, counts: Tensor) -> Tensor:
    """`arange(f, f + n)` for each `f` and `n`, concatenated."""
    shifts = (first - starts(counts)).repeat_interleave(counts)
    return shifts + torch.arange(len(shifts), device=shifts.device)


def members(groups: Tensor, wanted: Tensor) -> Tensor:
    """The positions in sorted `groups` that hold each of the `wanted` values in turn."""
    first = torch.searchsorted(groups, wanted)
    return ranges(first, torch.searchsorted(groups, wanted, right=True) - first)


def ordered_pairs(groups: Tensor) -> Tensor:
    """[pairs, 2] Every two different positions in sorted `groups` that hold the same value."""
    _, counts = groups.unique_consecutive(return_counts=True)
    heads = torch.repeat_interleave(counts.repeat_interleave(counts))
    tails = members(groups, groups)
    return torch.stack([heads, tails], dim=1)[heads != tails]


def ranks(groups: Tensor, scores: Tensor) -> Tensor:
    """Each score's place within its group, from 0 for the highest."""
    order = scores.argsort(descending=True, stable=True)
    order = order[groups[order].argsort(stable=True)]
    places = torch.arange(len(order)) - torch.searchsorted(groups[order], groups[order])
    return torch.empty_like(places).scatter_(0, order, places)
