"""The table of candidates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from jpgraph.atoms import Atom, claims_of
from jpgraph.candidates.classes import NULL, UNKNOWN, Classes
from jpgraph.document import TASKS, Document, Task

type ByTask = dict[Task, NDArray[Any]]
"""For each task, an array with one row for each candidate."""


class Excerpt(NamedTuple):
    """The candidates of some documents, numbered anew, and their numbers in the whole table."""

    candidates: Candidates
    documents: NDArray[np.int64]
    sentences: NDArray[np.int64]
    rows: ByTask


@dataclass(frozen=True)
class Candidates:
    """Candidate entities and relations, in the order of their sentences.

    Attributes:
        owners: [sentences] The document of each sentence.
        spans: [entities, 3] Each span's sentence, and its start and end in the document's text.
        pairs: [relations, 2] Each pair's head and tail, as rows of `spans`.
    """

    owners: NDArray[np.int64]
    spans: NDArray[np.int64]
    pairs: NDArray[np.int64]

    @classmethod
    def joined(cls, parts: Sequence[Candidates]) -> Candidates:
        """Tables laid end to end. Their `owners` must already count the same documents."""
        owners, spans, pairs = [], [], []
        sentence = span = 0
        for part in parts:
            owners.append(part.owners)
            spans.append(part.spans + np.array([sentence, 0, 0]))
            pairs.append(part.pairs + span)
            sentence, span = sentence + len(part.owners), span + len(part.spans)
        return cls(*map(np.concatenate, (owners, spans, pairs)))

    def excerpt(self, documents: NDArray[np.int64]) -> Excerpt:
        """`documents` are in ascending order."""
        inside = np.isin(self.owners, documents)
        sentences = np.flatnonzero(inside)
        rows: ByTask = {task: np.flatnonzero(inside[self.sentences(task)]) for task in TASKS}
        spans = self.spans[rows["entity"]]
        spans[:, 0] = np.searchsorted(sentences, spans[:, 0])
        pairs = np.searchsorted(rows["entity"], self.pairs[rows["relation"]])
        owners = np.searchsorted(documents, self.owners[sentences])
        return Excerpt(Candidates(owners, spans, pairs), documents, sentences, rows)

    def sentences(self, task: Task) -> NDArray[np.int64]:
        """The sentence of each span, or of each pair's earlier span."""
        return self.spans[:, 0] if task == "entity" else self.spans[self.pairs.min(1), 0]

    def keys(self, task: Task) -> NDArray[np.int64]:
        """Each candidate's document and offsets, which identify it in any table."""
        offsets = self.spans[:, 1:]
        if task == "relation":
            offsets = offsets[self.pairs].reshape(-1, 4)
        return np.column_stack([self.owners[self.sentences(task)], offsets])

    def find(self, task: Task, keys: Sequence[Sequence[int]] | NDArray[Any]) -> NDArray[np.intp]:
        """The row of each key, or -1 where it is not a candidate."""
        index = self._indexes[task]
        columns = np.array(keys, dtype=np.int64).reshape(-1, index.nlevels).T
        return index.get_indexer(pd.MultiIndex.from_arrays(list(columns)))

    def classify(self, atoms: Iterable[tuple[int, Iterable[Atom]]], classes: Classes) -> ByTask:
        """The class that atoms, listed after their document, give to each candidate."""
        found: dict[Task, dict[tuple[int, ...], tuple[str, ...]]] = {task: {} for task in TASKS}
        for document, held in atoms:
            for spans, labels in classes.group(held).items():
                found[TASKS[len(spans) - 1]][sum(spans, (document,))] = labels
        result = {}
        for task in TASKS:
            number = {labels: index for index, labels in enumerate(classes.labels[task])}
            values = np.array([number.get(labels, UNKNOWN) for labels in found[task].values()])
            rows = self.find(task, list(found[task]))
            result[task] = np.full(len(self.sentences(task)), NULL)
            result[task][rows[rows >= 0]] = values[rows >= 0]
        return result

    def gold(self, documents: Sequence[Document], classes: Classes) -> ByTask:
        """Each candidate's class in its document, or `UNKNOWN` where that is not annotated."""
        gold = self.classify(enumerate(map(claims_of, documents)), classes)
        annotated = {
            "entity": np.array([d.entities is not None for d in documents], dtype=bool),
            "relation": np.array([d.relations is not None for d in documents], dtype=bool),
        }
        for task in TASKS:
            gold[task][~annotated[task][self.owners[self.sentences(task)]]] = UNKNOWN
        return gold

    @cached_property
    def _indexes(self) -> dict[Task, pd.MultiIndex]:
        return {task: pd.MultiIndex.from_arrays(list(self.keys(task).T)) for task in TASKS}
