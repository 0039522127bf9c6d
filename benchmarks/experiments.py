"""Run a grid of experiments, and tabulate their result files."""

import json
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from typing import Annotated, Literal

import typer

from benchmarks.cell import Cell
from benchmarks.corpora import Pool
from benchmarks.curves import learning_curves
from benchmarks.tables import RESULTS, Table, figures, markdown
from jpgraph import Settings
from jpgraph.files import write_text

app = typer.Typer(help=__doc__, add_completion=False)


@app.command()
def run(
    corpus: Annotated[list[str], typer.Option(help="conll04, scierc, conll03, semeval or ace05.")],
    fraction: list[float] = [0.1],
    method: Annotated[list[str], typer.Option(help="A method, or gold for the upper bound.")] = [
        "jpgraph"
    ],
    seed: Annotated[list[int], typer.Option(help="Seeds the split and the training.")] = [0],
    assignments: Annotated[list[str] | None, typer.Option("--set", metavar="KEY=VALUE")] = None,
    preset: str | None = None,
    pool: Annotated[
        Pool, typer.Option(help="Spoil the pool, to see that it does no harm.")
    ] = "own",
    test: Annotated[
        bool, typer.Option(help="Score on the test set too, once all is chosen.")
    ] = False,
    runs: Path = Path("runs"),
    results: Path = RESULTS,
) -> None:
    """Run every combination of the options, each of which may be repeated. Repeat to resume."""
    parts: list[Literal["dev", "test"]] = ["dev", "test"] if test else ["dev"]
    for choice in product(corpus, fraction, method, seed):
        cell = Cell(*choice, tuple(assignments or ()), pool, preset)
        path = results / f"{cell.name}.json"
        earlier = json.loads(path.read_bytes()) if path.exists() else {}
        same = bool(earlier) and Settings.model_validate(earlier["settings"]) == cell.settings
        if same and set(parts) <= earlier["scores"].keys():
            continue
        typer.echo(f"== {cell.name}", err=True)
        # A process for each cell makes its peak memory its own.
        with ProcessPoolExecutor(max_workers=1, max_tasks_per_child=1) as worker:
            result = worker.submit(cell.measure, runs, parts).result()
        write_text(path, json.dumps(result, indent=1) + "\n")
    table(parts[-1], results)


@app.command()
def table(name: Annotated[Table, typer.Argument()] = "test", results: Path = RESULTS) -> None:
    """Print a table of the results as Markdown."""
    typer.echo(markdown(name, results))


@app.command()
def plot(out: Path = Path("docs/shares.png"), results: Path = RESULTS) -> None:
    """Plot test F1 against the share of labels, for the default and its baseline."""
    learning_curves(figures("test", results)).savefig(out, dpi=90)


if __name__ == "__main__":
    app()
