"""Run a grid of experiments, and tabulate their result files."""

import json
from concurrent.futures import ProcessPoolExecutor
from dataclasses import fields
from itertools import product
from pathlib import Path
from typing import Annotated, Literal

import pandas as pd
import typer

from benchmarks.cell import Cell
from benchmarks.corpora import Pool
from jpgraph import Settings
from jpgraph.files import write_text

RESULTS = Path(__file__).parent / "results"
COLUMNS = {
    "entities": "E",
    "relations": "R",
    "strict_relations": "ER",
    "semeval_macro_f1": "SemEval",
}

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
        cell = Cell(*choice, tuple(assignments or ()), pool)
        path = results / f"{cell.name}.json"
        earlier = json.loads(path.read_bytes()) if path.exists() else {}
        same = bool(earlier) and Settings.model_validate(earlier["settings"]) == cell.settings
        if same and set(parts) <= earlier["scores"].keys():
            continue
        typer.echo(f"== {cell.name}", err=True)
        # A process for each cell makes its peak memory its own.
        with ProcessPoolExecutor(max_workers=1, max_tasks_per_child=1) as pool:
            result = pool.submit(cell.measure, runs, parts).result()
        write_text(path, json.dumps(result, indent=1) + "\n")
    table(parts[-1], results)


@app.command()
def table(part: Literal["dev", "test"] = "test", results: Path = RESULTS) -> None:
    """Print micro F1 as Markdown, as mean ± deviation over the seeds."""
    typer.echo(markdown(part, results))


def markdown(part: str, results: Path = RESULTS) -> str:
    rows = []
    for path in sorted(results.glob("*_seed*.json")):
        result = json.loads(path.read_bytes())
        cell = {
            "Corpus": result["corpus"],
            "Labels": f"{result['fraction']:.0%}",
            "seed": result["seed"],
        }
        scores = result["scores"].get(part, {})
        variant = Cell(**{field.name: result[field.name] for field in fields(Cell)}).variant
        if scores:
            rows.append(cell | {"Method": " ".join(variant)} | scores["model"])
        if scores and result["method"] != "gold" and not result["assignments"]:
            rows.append(cell | {"Method": "supervised"} | scores["baseline"])
    if not rows:
        return f"No result has {part} scores."
    keys = ["Corpus", "Labels", "Method"]
    frame = pd.DataFrame(rows).drop_duplicates([*keys, "seed"]).rename(columns=COLUMNS)
    groups = frame.groupby(keys)
    summary = groups[[c for c in COLUMNS.values() if c in frame]].agg(_mean_and_deviation)
    return (
        summary.assign(Seeds=groups.size())
        .reset_index()
        .to_markdown(index=False, disable_numparse=True)
    )


def _mean_and_deviation(values: pd.Series) -> str:
    if values.isna().all():
        return ""
    return f"{values.mean():.1f}" + (f" ± {values.std():.1f}" if len(values) > 1 else "")


if __name__ == "__main__":
    app()
