import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch_geometric.data import HeteroData
from torch_geometric.nn.models import LabelPropagation
from torch_geometric.transforms import ToSparseTensor
from torch_geometric.typing import WITH_TORCH_SPARSE

from jpgraph import InputError, propagate

SOLVERS = ["closed-form", "cg", "power", "auto"]
NEEDS_EXTRA = pytest.mark.skipif(not WITH_TORCH_SPARSE, reason="run `make sparse` first")


def random_graph(seed):
    """A graph with isolated nodes, unseeded classes and shuffled edges, and its affinities."""
    rng = np.random.default_rng(seed)
    graph, dense = HeteroData(), {}
    for kind in ("entity", "relation"):
        n, classes = rng.integers(2, 25), rng.integers(2, 5)
        upper = np.triu(rng.random((n, n)) * (rng.random((n, n)) < 0.2), 1)
        dense[kind] = (upper + upper.T).astype(np.float32)
        edges = rng.permutation(np.argwhere(dense[kind])).T
        seeds = np.eye(classes)[rng.integers(classes, size=n)] * (rng.random((n, 1)) < 0.5)
        graph[kind].seed = torch.tensor(seeds).float()
        graph[kind, "similar", kind].edge_index = torch.tensor(edges)
        graph[kind, "similar", kind].edge_weight = torch.tensor(dense[kind][tuple(edges)])
    (spans, span_classes), (pairs, pair_classes) = (graph[kind].seed.shape for kind in dense)
    for role in ("head", "tail"):
        store = graph["relation", role, "entity"]
        store.edge_index = torch.tensor(
            np.stack([np.arange(pairs), rng.integers(spans, size=pairs)])
        )
        store.compatibility = torch.tensor(rng.random((span_classes, pair_classes)))
    return graph, dense


def normalized(matrix):
    matrix = matrix.astype(np.float64)
    degrees = np.outer(matrix.sum(1), matrix.sum(0))
    return np.divide(matrix, np.sqrt(degrees), out=np.zeros_like(matrix), where=degrees > 0)


def dense_solution(graph, dense, c, coupling):
    seeds = [graph[kind].seed.double().numpy() for kind in dense]
    within = [
        np.kron(normalized(o), np.eye(z.shape[1]))
        for o, z in zip(dense.values(), seeds, strict=True)
    ]
    across = 0
    for role in ("head", "tail"):
        store = graph["relation", role, "entity"]
        incidence = np.eye(len(seeds[0]))[store.edge_index[1].numpy()].T
        m = store.compatibility.numpy()
        across = across + np.kron(normalized(incidence), m / np.linalg.norm(m, 2)) / 2
    w = np.block(
        [
            [(1 - coupling) * within[0], coupling * across],
            [coupling * across.T, (1 - coupling) * within[1]],
        ]
    )
    return np.linalg.solve(
        np.eye(len(w)) - c * w, (1 - c) * np.concatenate([z.ravel() for z in seeds])
    )


def flat(solution):
    return torch.cat([solution.scores[kind].flatten() for kind in ("entity", "relation")]).numpy()


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("coupling", [0, 0.3, 1])
@settings(max_examples=12)
@given(seed=st.integers(0, 10**6), c=st.sampled_from([0, 0.5, 0.9, 0.99]))
def test_solvers_agree_with_a_dense_float64_solve(solver, coupling, seed, c):
    graph, dense = random_graph(seed)
    solution = propagate(graph, c, solver, 1e-7, coupling)
    assert solution.converged
    np.testing.assert_allclose(flat(solution), dense_solution(graph, dense, c, coupling), atol=1e-6)


@pytest.mark.parametrize("solver", SOLVERS)
@settings(max_examples=12)
@given(seed=st.integers(0, 10**6))
def test_solvers_agree_with_pygs_label_propagation(solver, seed):
    graph, dense = random_graph(seed)
    edges = graph["entity", "similar", "entity"].edge_index
    weights = torch.tensor(normalized(dense["entity"]))[edges[0], edges[1]]
    expected = LabelPropagation(200, 0.9)(
        graph["entity"].seed.double(), edges, edge_weight=weights, post_step=lambda y: y
    )
    np.testing.assert_allclose(propagate(graph, 0.9, solver).scores["entity"], expected, atol=1e-4)


@pytest.mark.parametrize("backend", ["edge-index", pytest.param("torch-sparse", marks=NEEDS_EXTRA)])
@pytest.mark.parametrize("solver", SOLVERS)
def test_every_back_end_gives_the_same_answer(backend, solver):
    graph, dense = random_graph(1)
    solution = propagate(graph, 0.9, solver, coupling=0.3, backend=backend)
    np.testing.assert_allclose(flat(solution), dense_solution(graph, dense, 0.9, 0.3), atol=1e-4)


@pytest.mark.parametrize("layout", [torch.sparse_csr, pytest.param(None, marks=NEEDS_EXTRA)])
def test_a_graph_may_hold_sparse_matrices(layout):
    graph, dense = random_graph(2)
    for kind in dense:
        graph[kind].num_nodes = len(graph[kind].seed)
    expected = dense_solution(graph, dense, 0.9, 0.3)
    solution = propagate(ToSparseTensor(layout=layout)(graph), 0.9, coupling=0.3)
    np.testing.assert_allclose(flat(solution), expected, atol=1e-4)


def two_components(nodes=4):
    graph = HeteroData()
    graph["word"].seed = torch.zeros(nodes, 2)
    graph["word"].seed[0, 1] = 1
    graph["word", "similar", "word"].edge_index = torch.tensor([[0, 1, 2, 3], [1, 0, 3, 2]])
    return graph


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_component_without_a_seed_abstains(solver):
    solution = propagate(two_components(), solver=solver)
    assert solution.reached["word"].tolist() == [True, True, False, False]
    assert solution.probabilities("word").tolist() == [[0, 1], [0, 1], [0, 0], [0, 0]]


def test_stopping_early_is_reported_with_the_true_residual():
    solution = propagate(two_components(), 0.5, "power", max_iterations=2)
    assert (solution.converged, solution.iterations) == (False, 2)
    assert solution.residual == pytest.approx(0.5**3)


def test_coupling_carries_a_relations_label_to_an_unseeded_argument():
    graph = HeteroData()
    graph["entity"].seed = torch.tensor([[0.0, 1, 0], [0, 0, 1], [0, 0, 0], [0, 0, 0]])
    graph["relation"].seed = torch.tensor([[0.0, 1], [0, 1]])
    graph["relation", "head", "entity"].edge_index = torch.tensor([[0, 1], [0, 2]])
    graph["relation", "tail", "entity"].edge_index = torch.tensor([[0, 1], [1, 3]])
    assert not propagate(graph).reached["entity"][2:].any()
    assert propagate(graph, coupling=0.5).probabilities("entity")[2:].tolist() == [
        [0, 1, 0],
        [0, 0, 1],
    ]


def test_the_closed_form_refuses_a_graph_past_its_limit():
    with pytest.raises(InputError, match=r"limited to 25,000 .* Use the solver cg"):
        propagate(two_components(25_001), solver="closed-form")


@pytest.mark.parametrize("option", [{"c": 1}, {"solver": "lu"}, {"coupling": -1}, {"tol": 0}])
def test_a_bad_argument_is_named(option):
    with pytest.raises(InputError, match=f"propagate: {next(iter(option))}:"):
        propagate(two_components(), **option)
