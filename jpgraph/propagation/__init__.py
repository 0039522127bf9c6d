"""Label propagation over a heterogeneous graph."""

from jpgraph.propagation.coupling import ROLES, count_compatibility
from jpgraph.propagation.layer import Diffusion
from jpgraph.propagation.solve import Solution, propagate

__all__ = ["ROLES", "Diffusion", "Solution", "count_compatibility", "propagate"]
