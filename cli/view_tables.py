"""The views of a run, on standard output."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from .tables import print_table

if TYPE_CHECKING:
    from jpgraph.views.auditing import Suspect
    from jpgraph.views.explanation import Attribution, Explanation

LABELS_SHOWN = 3


def print_inspection(summary: dict[str, Any]) -> None:
    state = "finished" if summary["finished"] else "not finished"
    print(
        f"Method {summary['method']} with {summary['encoder']}: "
        f"round {summary['round']} of {summary['rounds']}, {state}."
    )
    if graph := summary["graph"]:
        _print_columns("Nodes", {kind: _node_cells(n) for kind, n in graph["nodes"].items()})
        print_table(["Edges", "Count"], [(kind, f"{n:,}") for kind, n in graph["edges"].items()])
    else:
        print("It has no graph.")
    if solver := summary["solver"]:
        outcome = "converged" if solver["converged"] else "did not converge"
        print(
            f"The solver {outcome}: residual {solver['residual']:.1e} "
            f"after {solver['iterations']} iterations."
        )
    if labels := summary["pseudo_labels"]:
        _print_columns(
            "Pseudo-labels", {t: _label_cells(labels[t]) for t in ("entity", "relation")}
        )
        if labels["rules"]:
            print_table(["Rule", "Changes"], list(labels["rules"].items()))
    else:
        print("It has no pseudo-labels.")


def print_explanation(explanation: Explanation) -> None:
    print(f"{explanation.text}: {explanation.label} ({explanation.status})")
    print(f"  in: {explanation.sentence}")
    for title in ("classifier", "propagated"):
        if scores := getattr(explanation, title):
            likeliest = list(scores.items())[:LABELS_SHOWN]
            print(f"  {title}: {', '.join(f'{name} {p:.2f}' for name, p in likeliest)}")
    for change in explanation.rules:
        print(f"  rule: {change['rule']} {change['action']} {change['label']}")
    if explanation.attribution:
        _print_attribution(explanation.attribution)
    else:
        print("  No seed reached it.\n" if explanation.propagated else "")


def print_suspects(suspects: Sequence[Suspect]) -> None:
    for suspect in suspects:
        place = f"document {suspect.document + 1}" if suspect.id is None else f"id {suspect.id}"
        print(f"{suspect.margin:+.2f}  {suspect.text}: {suspect.label}, or {suspect.rival}?")
        print(f"       in {place}: {suspect.sentence}")
        if suspect.neighbors:
            print(f"       labelled {suspect.rival}: {'; '.join(suspect.neighbors)}")


def _print_attribution(parts: Attribution) -> None:
    rows = [
        *((f"{e.text} ({e.label})", e.contribution) for e in parts.examples),
        ("The other labelled examples", parts.other_examples),
        ("The classifier, on this candidate", parts.own_seed),
        ("The classifier, on the others", parts.other_seeds),
        ("Propagated score, before normalising", parts.score),
    ]
    print_table([f"Evidence for {parts.label}", "Adds"], [(n, f"{v:.6f}") for n, v in rows])


def _print_columns(title: str, columns: dict[str, dict[str, str]]) -> None:
    names = dict.fromkeys(name for cells in columns.values() for name in cells)
    rows = [[name, *(cells.get(name, "0") for cells in columns.values())] for name in names]
    print_table([title, *map(str.capitalize, columns)], rows)


def _node_cells(nodes: dict[str, Any]) -> dict[str, str]:
    def share(key: str) -> str:
        return "" if nodes[key] is None else f"{nodes[key]:.1%}"

    return {
        "All": f"{nodes['count']:,}",
        "Labelled": f"{nodes['labeled']:,}",
        "Degree: least, median, most": ", ".join(map(str, nodes["degree"].values())),
        "Components": f"{nodes['components']:,}",
        "In the largest": f"{nodes['largest_component']:,}",
        "Reached from a labelled node": share("reached"),
        "Homophily on labelled nodes": share("homophily"),
        "The same without null to null": share("typed_homophily"),
    }


def _label_cells(labels: dict[str, Any]) -> dict[str, str]:
    counts = {"Kept": labels["kept"], "Changed by rules": labels["changed_by_rules"]}
    counts |= {f"Masked: {cause}": count for cause, count in labels["masked"].items()}
    return {name: f"{count:,}" for name, count in counts.items()}
