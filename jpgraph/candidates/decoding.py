"""From class probabilities to claims about each sentence."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jpgraph.atoms import Atom, Belief, Claims, claims_of
from jpgraph.candidates.classes import NULL, Classes
from jpgraph.candidates.passages import Passages
from jpgraph.candidates.table import ByTask, Candidates
from jpgraph.document import Document, Span, Task

MIN_ALTERNATIVE = 0.01
"""The probability that a runner-up label needs in order to be reported."""


def shifted(scores: ByTask, shifts: Mapping[Task, float] | ByTask) -> ByTask:
    """Lower each task's null logit. A model trained on little gold is too quick to say "none".

    A task has one shift, or one for each candidate.
    """
    result = {}
    for task, probabilities in scores.items():
        odds = probabilities.copy()
        odds[:, NULL] *= np.exp(-shifts[task]).astype(odds.dtype)
        result[task] = odds / odds.sum(1, keepdims=True)
    return result


def decode(
    candidates: Candidates, scores: ByTask, classes: Classes, documents: Sequence[Document]
) -> Passages:
    """Give each candidate its likeliest class, and keep the relations that join two entities.

    A document that has entities keeps them, as facts, in place of predicted ones.
    """
    claims: list[Claims] = [{} for _ in candidates.owners]
    spans = [(start, end) for _, start, end in candidates.spans.tolist()]
    sentences = candidates.sentences("entity")
    has_entities = np.array([d.entities is not None for d in documents], dtype=bool)
    known = has_entities[candidates.owners[sentences]]

    is_entity = (scores["entity"].argmax(1) != NULL) & ~known
    for row, label, belief in _beliefs(scores["entity"], is_entity, classes.labels["entity"]):
        claims[sentences[row]][Atom(label, (spans[row],))] = belief

    facts = [
        (index, atom)
        for index in np.flatnonzero(has_entities).tolist()
        for atom in claims_of(documents[index])
        if atom.task == "entity"
    ]
    rows = candidates.find("entity", [(index, *atom.spans[0]) for index, atom in facts])
    for row, (_, atom) in zip(rows, facts, strict=True):
        if row >= 0:
            claims[sentences[row]][atom] = Belief()
            is_entity[row] = True

    relations = _symmetrized(candidates, scores["relation"], classes)
    is_relation = (relations.argmax(1) != NULL) & is_entity[candidates.pairs].all(1)
    for row, label, belief in _beliefs(relations, is_relation, classes.labels["relation"]):
        head, tail = candidates.pairs[row]
        pair: tuple[Span, ...] = spans[head], spans[tail]
        if label in classes.symmetric:
            pair = tuple(sorted(pair))
        claims[sentences[min(head, tail)]][Atom(label, pair)] = belief
    return Passages.of(candidates.owners.tolist(), claims)


def _beliefs(
    scores: NDArray[Any], chosen: NDArray[np.bool_], labels: list[tuple[str, ...]]
) -> Iterator[tuple[int, str, Belief]]:
    """The labels of each chosen row's best class. A label's score sums the classes that hold it."""
    names = sorted({label for held in labels for label in held})
    membership = np.array([[name in held for name in names] for held in labels], dtype=float)
    rows = np.flatnonzero(chosen)
    marginals = (scores[rows] @ membership).clip(0, 1).round(6).tolist()
    for row, best, values in zip(rows.tolist(), scores[rows].argmax(1), marginals, strict=True):
        likely = {n: p for n, p in zip(names, values, strict=True) if p >= MIN_ALTERNATIVE}
        others = {name: p for name, p in likely.items() if name not in labels[best]}
        for label in labels[best]:
            yield row, label, Belief(values[names.index(label)], others)


def _symmetrized(candidates: Candidates, scores: NDArray[Any], classes: Classes) -> NDArray[Any]:
    """Average each symmetric class over a pair's two directions."""
    shared = [
        bool(held) and set(held) <= {*classes.symmetric} for held in classes.labels["relation"]
    ]
    if not any(shared):
        return scores
    reverse = candidates.find("relation", candidates.keys("relation")[:, [0, 3, 4, 1, 2]])
    scores = np.where(shared, (scores + scores[reverse]) / 2, scores)
    return scores / scores.sum(1, keepdims=True).clip(1e-12)
