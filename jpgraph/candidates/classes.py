"""The classes that a model chooses between."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from jpgraph.atoms import Atom, claims_of
from jpgraph.document import TASKS, Document, Span, Task

NULL = 0
"""The class of a candidate that has no label."""

UNKNOWN = -1
"""Stands for a class that is not known, and so must not be taught."""


class Classes(BaseModel, frozen=True):
    """For each task, the labels that make up each class.

    Class 0 has none. Labels that share a span or a pair in the gold form a class of their own.
    """

    labels: dict[Task, list[tuple[str, ...]]]
    symmetric: list[str] = []

    @classmethod
    def from_gold(cls, documents: Sequence[Document], symmetric: Sequence[str] = ()) -> Self:
        found: dict[Task, set[tuple[str, ...]]] = {task: {()} for task in TASKS}
        blank = cls(labels={}, symmetric=list(symmetric))
        for document in documents:
            for spans, labels in blank.group(claims_of(document)).items():
                found[TASKS[len(spans) - 1]].update([labels], ((label,) for label in labels))
        return cls(labels={task: sorted(found[task]) for task in TASKS}, symmetric=blank.symmetric)

    def count(self, task: Task) -> int:
        return len(self.labels[task])

    def names(self, task: Task) -> set[str]:
        return {label for labels in self.labels[task] for label in labels}

    def fully_annotates(self, document: Document) -> bool:
        """Whether the document has gold for every task that has classes."""
        lacks_relations = document.relations is None and self.count("relation") > 1
        return document.entities is not None and not lacks_relations

    def one_hot(self, task: Task, classes: NDArray[np.int64]) -> NDArray[np.float32]:
        """Classes as distributions, with a row of zeros for `UNKNOWN`."""
        return (classes[:, None] == np.arange(self.count(task))).astype(np.float32)

    def group(self, atoms: Iterable[Atom]) -> dict[tuple[Span, ...], tuple[str, ...]]:
        """The labels on each span and each pair. A symmetric relation holds both ways."""
        groups = defaultdict(set)
        for atom in atoms:
            groups[atom.spans].add(atom.label)
            if atom.label in self.symmetric:
                groups[atom.spans[::-1]].add(atom.label)
        return {spans: tuple(sorted(labels)) for spans, labels in groups.items()}
