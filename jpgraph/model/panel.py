"""The models that turn text into the nodes of a graph.

On a classifier's own features, a node's neighbours share its mistakes, and propagation only repeats
them. A companion, trained on the same gold from another encoder, errs in other places. Nodes are
therefore neighbours only if both models find them alike.
"""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
import torch.nn.functional as F
from numpy.typing import NDArray

from jpgraph.candidates import Scored
from jpgraph.document import TASKS, Document
from jpgraph.model.scoring import Features, propose, rescore
from jpgraph.model.span_model import SpanModel
from jpgraph.parcel import Parcel

PAIRING_FLOOR = 0.02
"""A span less likely than this to be an entity, before the null shift, is not paired."""


@dataclass(frozen=True)
class Panel:
    """The teacher finds the candidates and scores them. The companion only adds features."""

    teacher: SpanModel
    companion: SpanModel | None

    def describe(self, documents: list[Document], features: Features) -> Scored | None:
        """None if the documents hold no sentence."""
        corpus = self.teacher.prepare(documents)
        if not len(corpus.owners):
            return None
        own = propose(self.teacher, corpus, PAIRING_FLOOR, features)
        if not self.companion:
            return own
        other = rescore(self.companion, self.companion.prepare(documents), own.candidates, features)
        joined = {t: np.hstack([_unit(own.features[t]), _unit(other.features[t])]) for t in TASKS}
        return replace(own, features=joined)

    def parcel(self) -> Parcel[Self]:
        return Parcel.of(self._save, partial(self._load, **self.teacher.placement))

    def _save(self, folder: Path) -> None:
        for name, model in vars(self).items():
            if model:
                model.save(folder / name)

    @classmethod
    def _load(cls, folder: Path, **placement: Any) -> Self:
        models = {path.name: SpanModel.load(path, **placement) for path in folder.iterdir()}
        return cls(models["teacher"], models.get("companion"))


def _unit(features: NDArray[np.float16]) -> NDArray[np.float16]:
    return F.normalize(torch.from_numpy(features).float()).half().numpy()
