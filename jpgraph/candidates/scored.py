"""Candidates with what a model made of them, and the shards that hold them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open
from safetensors.numpy import save_file

from jpgraph.candidates.table import ByTask, Candidates
from jpgraph.document import TASKS, Task

_COLUMNS = "owners", "spans", "pairs"


@dataclass(frozen=True)
class Scored:
    """Candidates with their class probabilities and, if they were asked for, their features."""

    candidates: Candidates
    scores: ByTask
    features: ByTask

    def save(self, path: Path) -> None:
        arrays = {name: getattr(self.candidates, name) for name in _COLUMNS}
        for task in TASKS:
            arrays |= {f"{task}/scores": self.scores[task], f"{task}/features": self.features[task]}
        save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, path)


@dataclass(frozen=True)
class Column:
    """One array over several files, each of which is mapped only while it is read."""

    paths: Sequence[Path]
    name: str

    def __iter__(self) -> Iterator[NDArray[Any]]:
        for path in self.paths:
            with safe_open(path, "numpy") as file:
                yield file.get_tensor(self.name)

    @cached_property
    def shape(self) -> tuple[int, int]:
        shapes = []
        for path in self.paths:
            with safe_open(path, "numpy") as file:
                shapes.append(file.get_slice(self.name).get_shape())
        return sum(rows for rows, _ in shapes), shapes[0][1]

    def take(self, rows: NDArray[np.int64]) -> NDArray[np.float32]:
        taken, first = np.empty((len(rows), self.shape[1]), np.float32), 0
        for block in self:
            own = (first <= rows) & (rows < first + len(block))
            taken[own] = block[rows[own] - first]
            first += len(block)
        return taken


@dataclass(frozen=True)
class Shards:
    """Files that `Scored.save` wrote, as one table."""

    paths: Sequence[Path]

    @property
    def nodes(self) -> int:
        return sum(column.shape[0] for column in self.features().values())

    @property
    def width(self) -> int:
        """The most features that a node has."""
        return max(column.shape[1] for column in self.features().values())

    def candidates(self) -> Candidates:
        columns = (Column(self.paths, name) for name in _COLUMNS)
        return Candidates.joined(list(map(Candidates, *columns, strict=True)))

    def scores(self) -> ByTask:
        return {task: np.concatenate([*Column(self.paths, f"{task}/scores")]) for task in TASKS}

    def features(self) -> dict[Task, Column]:
        return {task: Column(self.paths, f"{task}/features") for task in TASKS}
