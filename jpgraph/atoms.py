"""Annotations as atoms: values that can be compared, counted and reasoned about."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from jpgraph.document import Document, Entity, Relation, Span, Task


class Atom(NamedTuple):
    """An entity (one span) or a relation (the spans of its head and its tail)."""

    label: str
    spans: tuple[Span, ...]

    @property
    def task(self) -> Task:
        return "entity" if len(self.spans) == 1 else "relation"

    def reversed(self) -> Atom:
        return Atom(self.label, self.spans[::-1])


class Belief(NamedTuple):
    """How likely an atom and its runner-up labels are. Without a score, the atom is a fact."""

    score: float | None = None
    alternatives: dict[str, float] | None = None


type Claims = dict[Atom, Belief]


def claims_of(document: Document) -> Claims:
    """The document's annotations as atoms, entities first."""
    entities = document.entities or []
    claims = {Atom(e.label, (e.span,)): Belief(e.score, e.alternatives) for e in entities}
    for r in document.relations or []:
        spans = entities[r.head].span, entities[r.tail].span
        claims[Atom(r.label, spans)] = Belief(r.score, r.alternatives)
    return claims


def extent(claims: Claims) -> Span:
    """From the start of the first span to the end of the last."""
    starts, ends = zip(*(span for atom in claims for span in atom.spans), strict=True)
    return min(starts), max(ends)


def labels_in(documents: Iterable[Document]) -> set[str]:
    """Every entity and relation label, runners-up included."""
    items = (item for document in documents for item in claims_of(document).items())
    return {label for atom, belief in items for label in (atom.label, *(belief.alternatives or ()))}


def annotate(document: Document, claims: Claims) -> Document:
    """A copy of the document with `claims` as its annotations.

    Where a span has several labels, relations point to the first.
    """
    entities: list[Entity] = []
    index: dict[Span, int] = {}
    for atom, belief in claims.items():
        if atom.task == "entity":
            index.setdefault(atom.spans[0], len(entities))
            entities.append(Entity(*atom.spans[0], atom.label, *belief))
    relations = [
        Relation(index[atom.spans[0]], index[atom.spans[1]], atom.label, *belief)
        for atom, belief in claims.items()
        if atom.task == "relation"
    ]
    return replace(document, entities=entities, relations=relations)
