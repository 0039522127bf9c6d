"""Candidates with what a model made of them, and their file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load_file, save_file

from jpgraph.candidates.table import ByTask, Candidates
from jpgraph.document import TASKS


@dataclass(frozen=True)
class Scored:
    """Candidates with their class probabilities and, if they were asked for, their features."""

    candidates: Candidates
    scores: ByTask
    features: ByTask

    def save(self, path: Path) -> None:
        arrays = {name: getattr(self.candidates, name) for name in ("owners", "spans", "pairs")}
        for task in TASKS:
            arrays |= {f"{task}/scores": self.scores[task], f"{task}/features": self.features[task]}
        save_file({name: np.ascontiguousarray(array) for name, array in arrays.items()}, path)

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = load_file(path)
        return cls(
            Candidates(arrays["owners"], arrays["spans"], arrays["pairs"]),
            {task: arrays[f"{task}/scores"] for task in TASKS},
            {task: arrays[f"{task}/features"] for task in TASKS},
        )
