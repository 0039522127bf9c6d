"""Flip some gold types, and see how many of the flips head the audit's list."""

import random
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

import jpgraph
from benchmarks import timings
from benchmarks.corpora import CORPORA
from benchmarks.timings import Row
from jpgraph.atoms import claims_of
from jpgraph.document import TASKS, Span

LABELED, FLIPPED, READ = 0.1, 0.05, 0.1

type Place = tuple[int, tuple[Span, ...]]


def flip(
    documents: Sequence[jpgraph.Document], seed: int
) -> tuple[list[jpgraph.Document], set[Place]]:
    """Give a share of the entities and relations another of their task's types, at random."""
    rng = random.Random(seed)
    atoms = [(index, atom) for index, d in enumerate(documents) for atom in claims_of(d)]
    types = {task: {atom.label for _, atom in atoms if atom.task == task} for task in TASKS}
    wrong = {
        (index, atom.spans): rng.choice(sorted(types[atom.task] - {atom.label}))
        for index, atom in rng.sample(atoms, round(FLIPPED * len(atoms)))
    }

    def relabeled(item: Any, index: int, *spans: Span) -> Any:
        return replace(item, label=wrong.get((index, spans), item.label))

    flipped = []
    for index, d in enumerate(documents):
        ends = [relabeled(e, index, e.span) for e in d.entities or []]
        relations = [
            relabeled(r, index, ends[r.head].span, ends[r.tail].span) for r in d.relations or []
        ]
        flipped.append(replace(d, entities=ends, relations=relations))
    return flipped, set(wrong)


def measure(corpus: str, seed: int) -> Row:
    documents, flips = flip(CORPORA[corpus].split(LABELED, seed).labeled, seed)
    labels = sum(len(claims_of(document)) for document in documents)
    listed = jpgraph.audit(documents, round(READ * labels))
    found = flips.intersection((suspect.document, tuple(suspect.spans)) for suspect in listed)
    return {"Labels": labels, "Flipped": len(flips), "Found": len(found)}


def main(
    corpora: Annotated[list[str], typer.Option("--corpus")] = ["conll04", "scierc"],
    seeds: Annotated[list[int], typer.Option("--seed")] = [3, 4, 5],
    results: Path = timings.FOLDER.parent / "views",
) -> None:
    """Audit each corpus's labelled tenth, for each seed, and record the flips that were found."""
    rows: list[Row] = []
    for corpus in corpora:
        measured = {str(seed): measure(corpus, seed) for seed in seeds}
        own = list(measured.values())
        measured["all"] = {name: sum(row[name] for row in own) for name in own[0]}
        rows += (
            {"Corpus": corpus, "Seed": seed} | row | {"%": 100 * row["Found"] / row["Flipped"]}
            for seed, row in measured.items()
        )
    timings.record("audit", rows, results)


if __name__ == "__main__":
    typer.run(main)
