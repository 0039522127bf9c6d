"""What every method yields."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from jpgraph.candidates import NULL, UNKNOWN, ByTask
from jpgraph.document import TASKS, Task
from jpgraph.formats.records import json_lines

KEPT = ""


@dataclass(frozen=True)
class PseudoLabels:
    """Labels for the candidates and the sentences that have no gold.

    Attributes:
        tables: For each task, indexed by the candidate's row: its `label` (a class), `confidence`,
            `source` and `round`, and why it was `rejected`, which is empty if it was kept.
        sentences: Indexed by sentence: its `confidence`, and why it was `rejected`.
        changes: What the rules did, and by which rule.
        solver: How propagation converged, for the methods that propagate.
    """

    tables: dict[Task, pd.DataFrame]
    sentences: pd.DataFrame
    changes: list[dict[str, Any]] = field(default_factory=list)
    solver: dict[str, Any] | None = None

    def with_gold(self, gold: ByTask) -> ByTask:
        """Each candidate's class to teach. A rejected label stays `UNKNOWN`: it is not null."""
        labels = {task: gold[task].copy() for task in TASKS}
        for task, table in self.tables.items():
            kept = table[table["rejected"] == KEPT]
            labels[task][kept.index] = kept["label"]
        return labels

    @property
    def kept_sentences(self) -> NDArray[np.int64]:
        return np.array(self.sentences.index[self.sentences["rejected"] == KEPT])

    def summary(self) -> dict[str, Any]:
        """How many labels other than null were kept, and how many were rejected, by cause."""
        summary: dict[str, Any] = {"changes": len(self.changes), "solver": self.solver}
        for name, table in [*self.tables.items(), ("sentence", self.sentences)]:
            kept = table["rejected"] == KEPT
            counted = kept & (table.get("label", UNKNOWN) != NULL)
            rejected = table["rejected"][~kept].value_counts().to_dict()
            summary[name] = {"kept": int(counted.sum()), "rejected": rejected}
        return summary

    def save(self, folder: Path) -> None:
        for name, table in [*self.tables.items(), ("sentence", self.sentences)]:
            table.to_parquet(folder / f"{name}.parquet")
        (folder / "changes.jsonl").write_text(json_lines(self.changes), encoding="utf-8")
        (folder / "summary.json").write_text(json.dumps(self.summary(), indent=2), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(
            {task: pd.read_parquet(folder / f"{task}.parquet") for task in TASKS},
            pd.read_parquet(folder / "sentence.parquet"),
            [json.loads(line) for line in (folder / "changes.jsonl").read_bytes().splitlines()],
            json.loads((folder / "summary.json").read_bytes())["solver"],
        )
