"""Results as tables on standard output."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from jpgraph import Document
    from jpgraph.summary import Summary

MEASURES = ("precision", "recall", "f1")
SEMEVAL = "semeval_macro_f1"


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (
        Column(Text(name), justify="left" if isinstance(cell, str) else "right", overflow="fold")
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


def print_scores(title: str, evaluation: dict[str, Any]) -> None:
    micro = {task: scores["micro"] for task, scores in evaluation.items() if task != SEMEVAL}
    rows = [[_title(task), *(s[m] for m in MEASURES), s["gold"]] for task, s in micro.items()]
    print_table([title, "P", "R", "F1", "Gold"], rows)


def print_before_and_after(title: str, scores: dict[str, Any]) -> None:
    rows = []
    for task in scores["model"]:
        before, after = (
            scores[model][task] if task == SEMEVAL else scores[model][task]["micro"]["f1"]
            for model in ("baseline", "model")
        )
        gold = scores["model"]["relations" if task == SEMEVAL else task]["micro"]["gold"]
        rows.append([_title(task), before, after, after - before, gold])
    print_table([title, "Labelled only", "Final model", "Gain", "Gold"], rows)


def print_findings(document: Document) -> None:
    def score(value: float | None) -> str:
        return "" if value is None else f"  {value:.2f}"

    print("Relations:" if document.relations else "No relations.")
    for (head, label, tail), r in zip(document.triples(), document.relations or [], strict=True):
        print(f"  {head} --{label}--> {tail}{score(r.score)}")
    print("Entities:" if document.entities else "No entities.")
    for e in document.entities or []:
        print(f"  {document.text[e.start : e.end]} ({e.label}){score(e.score)}")


def print_summary(summary: Summary) -> None:
    print(
        f"{summary.documents} documents: {summary.labeled} labelled and {summary.unlabeled} not, "
        f"with {summary.entities} entities and {summary.relations} relations."
    )
    for title, counts in (("Entity", summary.entity_types), ("Relation", summary.relation_types)):
        if counts:
            print_table([f"{title} type", "Count"], list(counts.items()))
    if summary.rare_types:
        print(f"Rare types, with under {summary.RARE} examples: {', '.join(summary.rare_types)}")
    for labels in summary.case_variants:
        print(f"Labels that differ only in case: {', '.join(labels)}")
    if summary.test_overlap is not None:
        print(f"Documents that share text with the test data: {summary.test_overlap}")
    for title, notes in (("Conflicts", summary.conflicts), ("On reading", summary.notes)):
        print(f"{title}:" if notes else f"{title}: nothing to report.")
        for note in notes:
            print(f"  {note}")


def _title(task: str) -> str:
    return "SemEval macro" if task == SEMEVAL else task.replace("_", " ").capitalize()
