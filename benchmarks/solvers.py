"""Time against error, for each solver and each sparse back end."""

import time
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Annotated, get_args

import pandas as pd
import torch
import torch.nn.functional as F
import typer
from matplotlib.figure import Figure
from torch_geometric.data import HeteroData
from torch_geometric.typing import WITH_TORCH_SPARSE

import jpgraph
from benchmarks import timings
from benchmarks.speed.propagation import fixed_point, one_type_graph
from benchmarks.timings import Row
from jpgraph.config import Solver
from jpgraph.propagation.adjacency import Backend

SOLVERS: tuple[Solver, ...] = ("cg", "power", "closed-form")
BACKENDS = [
    name for name in get_args(Backend.__value__) if WITH_TORCH_SPARSE or name != "torch-sparse"
]
TOLERANCES = 1e-1, 1e-3, 1e-5
SIZES = [1_000, 10_000, 100_000, 1_000_000]
CLOSED_FORM_NODES = 10_000
CLASSES, DIMENSIONS, NEIGHBORS, LABELED = 8, 8, 10, 0.05


def generated(nodes: int) -> HeteroData:
    """The neighbour graph of overlapping Gaussian classes, with a few of its nodes labelled."""
    generator = torch.Generator().manual_seed(0)
    classes = torch.randint(CLASSES, (nodes,), generator=generator)
    centres = 1.5 * torch.randn(CLASSES, DIMENSIONS, generator=generator)
    x = centres[classes] + torch.randn(nodes, DIMENSIONS, generator=generator)
    labeled = torch.rand(nodes, 1, generator=generator) < LABELED
    return one_type_graph(x, (F.one_hot(classes, CLASSES) * labeled).float(), NEIGHBORS)


def measure(graph: HeteroData, c: float, patience: float) -> Iterator[Row]:
    """One row for each tolerance, until a solver needs more than about `patience` seconds."""
    sizes = [len(store.seed) for store in graph.node_stores]
    truth = torch.cat([y.flatten() for y in fixed_point(graph, c).values()])

    def solve(solver: Solver, backend: Backend, tol: float, most: int) -> Row:
        start = time.perf_counter()
        found = jpgraph.propagate(graph, c, solver, tol, max_iterations=most, backend=backend)
        seconds = time.perf_counter() - start
        y = torch.cat([y.flatten() for y in found.scores.values()])
        return {
            "Nodes": sum(sizes),
            "Solver": solver,
            "Back end": backend,
            "Seconds": seconds,
            "Error": float((y - truth).norm() / truth.norm()),
            "Iterations": found.iterations,
            "converged": found.converged,
        }

    for solver, backend in product(SOLVERS, BACKENDS):
        if solver == "closed-form":
            if backend == "csr" and max(sizes) <= CLOSED_FORM_NODES:
                yield solve(solver, backend, TOLERANCES[-1], 10)
            continue
        pace = solve(solver, backend, TOLERANCES[-1], 8)["Seconds"] / 8
        for tol in TOLERANCES:
            yield (row := solve(solver, backend, tol, max(8, round(patience / pace))))
            if not row["converged"]:
                break


def summary(points: pd.DataFrame) -> list[Row]:
    """The seconds to the last tolerance, or the error at which a solver was stopped."""
    rows: dict[tuple[str, str], Row] = {}
    for point in points.to_dict("records"):
        key = point["Solver"], point["Back end"]
        row = rows.setdefault(key, {"Solver": key[0], "Back end": key[1]})
        stopped = f"error {point['Error']:.0e} after {point['Seconds']:.0f}"
        row[f"{point['Nodes']:,} nodes"] = point["Seconds"] if point["converged"] else stopped
    return list(rows.values())


def plot(points: pd.DataFrame, path: Path) -> None:
    panels = points.groupby("Nodes")
    figure = Figure((max(6, 3.2 * len(panels)), 4), layout="constrained")
    axes = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for ax, (nodes, own) in zip(axes, panels, strict=True):
        for (solver, backend), line in own.groupby(["Solver", "Back end"]):
            style = f"C{BACKENDS.index(backend)}" + ("o-", "s--", "*")[SOLVERS.index(solver)]
            ax.loglog(line["Seconds"], line["Error"], style, label=f"{solver}, {backend}")
        ax.set(title=f"{nodes:,} nodes", xlabel="Seconds")
        ax.tick_params(which="minor", labelbottom=False)
    axes[0].set_ylabel("Relative error")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(path, dpi=90)


def main(
    run: Annotated[Path | None, typer.Option(help="Take this run's graph.")] = None,
    nodes: Annotated[list[int], typer.Option(help="Or generate graphs of these sizes.")] = SIZES,
    c: float = 0.99,
    patience: Annotated[float, typer.Option(help="About the most seconds for a solve.")] = 15,
    out: Annotated[Path, typer.Option(help="The folder for the table and the plot.")] = Path(),
) -> None:
    """Compare the solvers and the sparse back ends: a table, and a plot of time against error."""
    graphs = [jpgraph.load_graph(run)] if run else map(generated, nodes)
    points = pd.DataFrame([row for graph in graphs for row in measure(graph, c, patience)])
    timings.record("solvers", summary(points), out)
    plot(points, out / "solvers.png")


if __name__ == "__main__":
    typer.run(main)
