"""The message-passing layer under every solver."""

from torch import Tensor
from torch_geometric.nn import MessagePassing
from torch_geometric.typing import Adj, OptTensor, Size
from torch_geometric.utils import spmm


class Diffusion(MessagePassing):
    r"""One step along weighted edges: :math:`y'_a = \sum_b w_{ba} y_b`.

    Shapes:
        - **y:** [sources, classes]
        - **adjacency:** an edge index [2, edges] with `edge_weight` [edges], or the transposed
          matrix [targets, sources] as a `torch.sparse` tensor or a `torch_sparse.SparseTensor`
        - **size:** (sources, targets), for an edge index between two sets of nodes
        - **output:** [targets, classes]
    """

    def __init__(self) -> None:
        super().__init__(aggr="sum")

    def forward(
        self, y: Tensor, adjacency: Adj, edge_weight: OptTensor = None, size: Size = None
    ) -> Tensor:
        # propagate_type: (y: Tensor, edge_weight: OptTensor)
        return self.propagate(adjacency, y=y, edge_weight=edge_weight, size=size)

    def message(self, y_j: Tensor, edge_weight: OptTensor) -> Tensor:
        return y_j if edge_weight is None else edge_weight.view(-1, 1) * y_j

    def message_and_aggregate(self, adj_t: Adj, y: Tensor) -> Tensor:
        return spmm(adj_t, y, reduce="sum")
