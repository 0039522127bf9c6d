"""Precision, recall and F1 as set arithmetic. All figures are percentages."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Self

from jpgraph.document import Document
from jpgraph.errors import InputError
from jpgraph.evaluation.alignment import aligned

MEASURES = ("precision", "recall", "f1")

type _Item = tuple[str, Hashable]
"""A label, and whatever else must match for a prediction to be right."""


@dataclass(frozen=True)
class Counts:
    correct: int
    predicted: int
    gold: int

    @property
    def precision(self) -> float:
        return 100 * self.correct / max(self.predicted, 1)

    @property
    def recall(self) -> float:
        return 100 * self.correct / max(self.gold, 1)

    @property
    def f1(self) -> float:
        return 200 * self.correct / max(self.predicted + self.gold, 1)

    def to_dict(self) -> dict[str, float]:
        return {measure: getattr(self, measure) for measure in MEASURES} | vars(self)


@dataclass(frozen=True)
class TaskScores:
    """Counts for each label that occurs in the gold or in the predictions."""

    by_type: dict[str, Counts]

    @classmethod
    def count(cls, pairs: Iterable[tuple[set[_Item], set[_Item]]]) -> Self:
        """Tally the gold and the predicted items of each document."""
        correct, predicted, gold = Counter[str](), Counter[str](), Counter[str]()
        for expected, found in pairs:
            correct.update(label for label, _ in expected & found)
            predicted.update(label for label, _ in found)
            gold.update(label for label, _ in expected)
        return cls({n: Counts(correct[n], predicted[n], gold[n]) for n in sorted(gold | predicted)})

    @property
    def micro(self) -> Counts:
        types = self.by_type.values()
        return Counts(
            sum(c.correct for c in types),
            sum(c.predicted for c in types),
            sum(c.gold for c in types),
        )

    @property
    def macro(self) -> dict[str, float]:
        types = self.by_type.values()
        return {m: fmean([getattr(c, m) for c in types] or [0]) for m in MEASURES}

    def to_dict(self) -> dict[str, Any]:
        by_type = {label: counts.to_dict() for label, counts in self.by_type.items()}
        return {"micro": self.micro.to_dict(), "macro": self.macro, "by_type": by_type}


@dataclass(frozen=True)
class Evaluation:
    """Scores for the tasks that the gold annotates.

    Attributes:
        tasks: "entities" need the right span and label; "relations" the right label and spans;
            and "strict_relations" the right entity labels too.
        semeval_macro_f1: The official measure, where each document is one given pair.
    """

    tasks: dict[str, TaskScores]
    semeval_macro_f1: float | None = None

    def to_dict(self) -> dict[str, Any]:
        result: dict[str, Any] = {task: scores.to_dict() for task, scores in self.tasks.items()}
        if self.semeval_macro_f1 is not None:
            result["semeval_macro_f1"] = self.semeval_macro_f1
        return result


def evaluate(
    gold: Sequence[Document], predicted: Sequence[Document], symmetric: Collection[str] = ()
) -> Evaluation:
    """Score predictions. A `symmetric` relation counts once, in either direction."""
    pairs = list(aligned(gold, predicted))
    with_entities = [(g, p) for g, p in pairs if g.annotates("entity")]
    with_relations = [(g, p) for g, p in pairs if g.annotates("relation")]
    if not with_entities and not with_relations:
        raise InputError("the gold has no annotations. Give the annotated file first.")

    tasks = {}
    if with_entities:
        tasks["entities"] = TaskScores.count((_entities(g), _entities(p)) for g, p in with_entities)
    if with_relations:
        for name, strict in (("relations", False), ("strict_relations", True)):
            tasks[name] = TaskScores.count(
                (_relations(g, symmetric, strict), _relations(p, symmetric, strict))
                for g, p in with_relations
            )
    if all(g.entities_given and len(g.entities or []) == 2 for g in gold):
        return Evaluation(tasks, _semeval_macro_f1(tasks["relations"]))
    return Evaluation(tasks)


def _semeval_macro_f1(relations: TaskScores) -> float:
    """Direction counts and `Other` does not. The mean is over the labels in the gold."""
    return fmean([counts.f1 for counts in relations.by_type.values() if counts.gold] or [0])


def _entities(document: Document) -> set[_Item]:
    return {(entity.label, entity.span) for entity in document.entities or []}


def _relations(document: Document, symmetric: Collection[str], strict: bool) -> set[_Item]:
    entities = document.entities or []
    labels: dict[Hashable, set[str]] = {entity.span: set() for entity in entities}
    if strict:
        for entity in entities:
            labels[entity.span].add(entity.label)
    items: set[_Item] = set()
    for relation in document.relations or []:
        spans = [entities[relation.head].span, entities[relation.tail].span]
        if relation.label in symmetric:
            spans.sort()
        items.add((relation.label, tuple((span, frozenset(labels[span])) for span in spans)))
    return items
