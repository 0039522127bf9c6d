"""Results as tables on standard output."""

from collections.abc import Sequence
from typing import Any

MEASURES = ("precision", "recall", "f1")
SEMEVAL = "semeval_macro_f1"


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (
        Column(name, justify="left" if isinstance(cell, str) else "right", overflow="fold")
        for name, cell in zip(header, rows[0] if rows else header, strict=True)
    )
    table = Table(*columns, box=box.SIMPLE_HEAD)
    for row in rows:
        # Text keeps a label such as "[b]" from being read as markup.
        table.add_row(*(Text(f"{c:.2f}" if isinstance(c, float) else str(c)) for c in row))
    Console().print(table)


def print_evaluation(evaluation: dict[str, Any]) -> None:
    for task, scores in evaluation.items():
        if task == SEMEVAL:
            print(f"SemEval's official macro F1: {scores:.2f}")
            continue
        lines = [*scores["by_type"].items(), *((name, scores[name]) for name in ("micro", "macro"))]
        rows = [[name, *(s[m] for m in MEASURES), s.get("gold", "")] for name, s in lines]
        print_table([_title(task), "P", "R", "F1", "Gold"], rows)


def print_before_and_after(scores: dict[str, Any]) -> None:
    rows = []
    for task in scores["model"]:
        before, after = (
            scores[model][task] if task == SEMEVAL else scores[model][task]["micro"]["f1"]
            for model in ("baseline", "model")
        )
        rows.append([_title(task), before, after, after - before])
    print_table(["Test F1", "Labelled only", "Final model", "Gain"], rows)


def _title(task: str) -> str:
    return "SemEval macro" if task == SEMEVAL else task.replace("_", " ").capitalize()
