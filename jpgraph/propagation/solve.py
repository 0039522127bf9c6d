"""The fixed point of label propagation."""

from dataclasses import dataclass
from typing import get_args

import torch
from torch import Tensor
from torch_geometric.data import HeteroData

from jpgraph.config import PropagationSettings, Solver
from jpgraph.errors import InputError, located
from jpgraph.propagation.adjacency import Backend
from jpgraph.propagation.solvers import ClosedForm, ConjugateGradient, Power, column_dots
from jpgraph.propagation.systems import System, systems

SOLVERS: dict[Solver, type[ClosedForm | ConjugateGradient | Power]] = {
    "closed-form": ClosedForm,
    "cg": ConjugateGradient,
    "power": Power,
}

DIRECT_BELOW = 300
"""Under this many unknowns, "auto" takes the closed form. Otherwise it takes CG."""

_SINGLE_PRECISION_GAIN = 1e-6
_MAX_REFINEMENTS = 6


@dataclass(frozen=True)
class Solution:
    """The result of propagation.

    Attributes:
        scores: For each type of node, Y of the fixed point, before any normalising.
        residual: The largest relative residual of any class or, with coupling, that of them all.
        converged: Whether that residual is within the tolerance.
        iterations: The most that any type of node took.
    """

    scores: dict[str, Tensor]
    residual: float
    converged: bool
    iterations: int

    @property
    def reached(self) -> dict[str, Tensor]:
        """For each type of node, whether any seed's label arrived."""
        return {kind: (y > 0).any(1) for kind, y in self.scores.items()}

    def probabilities(self, kind: str) -> Tensor:
        """Each row divided by its sum. A node that no seed reached abstains, with all zeros."""
        y = self.scores[kind].clamp(min=0)
        return (y / y.sum(1, keepdim=True)).nan_to_num(0)


@torch.no_grad()
def propagate(
    graph: HeteroData,
    c: float = 0.99,
    solver: Solver = "auto",
    tol: float = 1e-5,
    coupling: float = 0.0,
    *,
    max_iterations: int = 10_000,
    backend: Backend = "csr",
) -> Solution:
    """Solve :math:`Y = cWY + (1 - c)Z`, where Z is each node type's `seed`.

    Args:
        graph: Its `(t, "similar", t)` edges hold a symmetric affinity, not yet normalised.
        c: How much of a node's score comes from its neighbours and not from its seed.
        solver: "closed-form", "cg", "power", or "auto" to choose by size.
        tol: The bound on the relative residual.
        coupling: The share of W that runs between relations and their arguments.
        max_iterations: Where an iterative solver gives up.
        backend: The sparse format of the products.
    """
    with located("propagate"):
        PropagationSettings(c=c, solver=solver, tol=tol, coupling=coupling)
    if backend not in (known := get_args(Backend.__value__)):
        raise InputError(f"unknown back end {backend!r}. Choose from: {', '.join(known)}.")
    parts = [_solve(s, c, solver, tol, max_iterations, backend) for s in systems(graph, coupling)]
    if not parts:
        raise InputError("the graph has no seeds. Give its nodes `seed`, as [nodes, classes].")
    return Solution(
        {kind: y for part in parts for kind, y in part.scores.items()},
        max(part.residual for part in parts),
        all(part.converged for part in parts),
        max(part.iterations for part in parts),
    )


def _solve(
    system: System, c: float, solver: Solver, tol: float, max_iterations: int, backend: Backend
) -> Solution:
    """Solve in single precision; measure the residual in double; solve again for what is left."""
    seeds = system.seeds
    if not seeds.isfinite().all():
        raise InputError("seeds must be finite.")
    if solver == "auto":
        solver = "closed-form" if len(seeds) < DIRECT_BELOW else "cg"
    solve = SOLVERS[solver](system.operator(torch.float32, backend), c)
    w = system.operator(torch.float64, backend)

    b = (1 - c) * seeds.double()
    scale = column_dots(b, b).sqrt().clamp(min=1e-300)
    y, left, iterations = torch.zeros_like(b), b, 0
    for refinement in range(_MAX_REFINEMENTS + 1):
        norms = column_dots(left, left).sqrt().clamp(min=1e-300)
        residual = float((norms / scale).where(left.any(0), 0).max())
        if residual <= tol or iterations >= max_iterations or refinement == _MAX_REFINEMENTS:
            break
        # The margin covers rounding, so that one pass is usually enough.
        enough = (0.8 * tol * scale / norms).clamp(min=_SINGLE_PRECISION_GAIN)
        step, taken = solve((left / norms).float(), enough.float(), max_iterations - iterations)
        y += step * norms
        left = b - y + c * w(y)
        iterations += taken
    dtype = torch.promote_types(seeds.dtype, torch.float32)
    return Solution(system.unpack(y.to(dtype)), residual, residual <= tol, iterations)
