"""Turning a model's overconfident scores into the chance of being right (Platt, 1999)."""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from jpgraph.atoms import Atom, Belief, Claims, claims_of
from jpgraph.document import TASKS, Document, Task
from jpgraph.evaluation.alignment import aligned

PRIOR = 0.5, -0.7
"""A typical slope and offset, toward which a fit on few predictions is drawn."""

PRIOR_PRECISION = 25.0, 2.0
MIN_SLOPE = 0.05


class Calibration(BaseModel):
    """For each task, the slope and the offset that correct a claim's log odds."""

    lines: dict[Task, tuple[float, float]] = {}

    @classmethod
    def fit(
        cls, gold: Sequence[Document], found: Sequence[Document], symmetric: Collection[str]
    ) -> Self:
        """Learn from uncalibrated predictions for documents that the model was not trained on."""
        outcomes: dict[Task, list[tuple[float, bool]]] = {task: [] for task in TASKS}
        for expected, predicted in aligned(gold, found):
            truth = set(claims_of(expected))
            truth |= {atom.reversed() for atom in truth if atom.label in symmetric}
            annotated = {"entity": expected.entities, "relation": expected.relations}
            for atom, odds in _log_odds(claims_of(predicted)):
                if annotated[atom.task] is not None:
                    outcomes[atom.task].append((odds, atom in truth))
        return cls(lines={task: _logistic_fit(own) for task, own in outcomes.items()})

    def __call__(self, claims: Claims, threshold: float = 0) -> Claims:
        """The claims with corrected scores, less those below `threshold` and their relations."""
        corrected = dict(claims)
        for atom, odds in _log_odds(claims) if self.lines else ():
            slope, offset = self.lines[atom.task]
            corrected[atom] = _rescored(claims[atom], 1 / (1 + math.exp(-slope * odds - offset)))
        if not threshold:
            return corrected
        sure = {a: b for a, b in corrected.items() if b.score is None or b.score >= threshold}
        spans = {atom.spans[0] for atom in sure if atom.task == "entity"}
        return {atom: belief for atom, belief in sure.items() if spans.issuperset(atom.spans)}


def _log_odds(claims: Claims) -> Iterator[tuple[Atom, float]]:
    """The model scores a relation given its arguments, but it is right only if they are too."""
    entities = {a.spans[0]: b.score for a, b in claims.items() if a.task == "entity" and b.score}
    for atom, (p, _) in claims.items():
        if p is not None:
            if atom.task == "relation":
                p *= math.prod(entities.get(span, 1) for span in atom.spans)
            p = min(max(p, 1e-6), 1 - 1e-6)
            yield atom, math.log(p / (1 - p))


def _rescored(belief: Belief, score: float) -> Belief:
    """Runners-up shrink so that they neither pass the label nor take the total above 1."""
    old, others = belief.score or 1e-6, belief.alternatives
    scale = min(score / old, (1 - score) / max(1 - old, 1e-6))
    return Belief(round(score, 6), others and {n: round(p * scale, 6) for n, p in others.items()})


def _logistic_fit(outcomes: list[tuple[float, bool]]) -> tuple[float, float]:
    from scipy.optimize import minimize  # Slow to import, and `predict` does not need it.

    odds, right = np.array(outcomes).reshape(-1, 2).T

    def loss(line: NDArray[np.float64]) -> float:
        logits = line[0] * odds + line[1]
        penalty = (line - PRIOR) ** 2 @ PRIOR_PRECISION / 2
        return np.sum(np.logaddexp(0, logits) - right * logits) + penalty

    slope, offset = minimize(loss, PRIOR, bounds=[(MIN_SLOPE, None), (None, None)]).x
    return round(float(slope), 4), round(float(offset), 4)
