"""The experiments' result files as Markdown tables."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from benchmarks.cell import UPPER_BOUND, Cell

type Table = Literal["test", "dev", "pseudo-labels", "cost"]

RESULTS = Path(__file__).parent / "results"
PUBLISHED = Path(__file__).parent / "published.csv"
BASELINE, DEFAULT = "supervised", "jpgraph"
KEYS = ["Corpus", "Labels", "Method"]
SCORES = {
    "entities": "E",
    "relations": "R",
    "strict_relations": "ER",
    "entities_macro": "E macro",
    "relations_macro": "R macro",
    "semeval_macro_f1": "SemEval",
}


def markdown(table: Table, results: Path = RESULTS) -> str:
    """Each figure is the mean ± the deviation over the seeds.

    Test scores come as a table for each corpus, with the papers' figures in italics.
    """
    if (frame := figures(table, results)).empty:
        return f"No result has {table} figures."
    groups = frame.drop(columns="seed").groupby(KEYS)
    summary = groups.agg(_mean_and_deviation).assign(Splits=groups.size().map(str)).reset_index()
    if table != "test":
        return _render(summary)
    return "\n\n".join(_render(own) for _, own in _beside_published(summary).groupby("Corpus"))


def figures(table: Table, results: Path = RESULTS) -> pd.DataFrame:
    """One row for each corpus, share of labels, method and seed.

    Machines train different baselines from one seed, so the default's is the one that is shown.
    """
    rows = []
    found = [json.loads(path.read_bytes()) for path in sorted(results.glob("*_seed*.json"))]
    for result in sorted(found, key=lambda result: Cell.of(result).variant != [DEFAULT]):
        cell = Cell.of(result)
        split = {"Corpus": cell.corpus, "Labels": cell.fraction, "seed": cell.seed}
        rows += [split | {"Method": name} | row for name, row in _rows(table, cell, result) if row]
    return pd.DataFrame(rows).drop_duplicates([*KEYS, "seed"])


def _rows(table: Table, cell: Cell, result: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """The figures of the cell's method and, where it has the common one, of its baseline."""
    name = " ".join(cell.variant)
    if table == "cost":
        cost = {"Minutes": result["seconds"] / 60, "Peak GB": result["peak_gigabytes"]}
        yield ", ".join([name, *_unusual(result["hardware"])]), cost
    elif table == "pseudo-labels":
        quality = (result["pseudo_labels"] or {}).items()
        measures = "precision", "recall"
        yield name, {f"{t[0].upper()} {m}": own[m] for t, own in quality for m in measures}
    elif scores := result["scores"].get(table):
        common = cell.method != UPPER_BOUND and not cell.assignments and not cell.preset
        models = {name: "model"} | ({BASELINE: "baseline"} if common else {})
        for method, model in models.items():
            yield method, {column: scores[model].get(key) for key, column in SCORES.items()}


def _unusual(hardware: dict[str, Any]) -> Iterator[str]:
    """How a machine differs from one CPU core with bf16, so that unlike times are not averaged."""
    if hardware["device"] != "cpu":
        yield "GPU"
    elif hardware["threads"] > 1:
        yield f"{hardware['threads']} cores"
    if not hardware["bf16"]:
        yield "fp32"


def _beside_published(summary: pd.DataFrame) -> pd.DataFrame:
    """Follow our rows for each corpus and share of labels with those of the papers."""
    published = pd.read_csv(PUBLISHED, dtype=str).astype({"Labels": float})
    published = published.merge(summary[["Corpus", "Labels"]].drop_duplicates())
    published["Method"] = published["Method"].map("*{}*".format)
    return pd.concat([summary, published]).sort_values("Labels", kind="stable")


def _render(summary: pd.DataFrame) -> str:
    shown = summary.assign(Labels=summary["Labels"].map("{:.0%}".format))
    shown = shown.dropna(axis="columns", how="all").fillna("")
    return shown.to_markdown(index=False, disable_numparse=True)


def _mean_and_deviation(values: pd.Series) -> str | None:
    if values.isna().all():
        return None
    return f"{values.mean():.1f}" + (f" ± {values.std():.1f}" if len(values) > 1 else "")
