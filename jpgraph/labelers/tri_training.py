"""Tri-training (Zhou and Li, 2005): each of three models learns what the other two agree on.

The three then vote, and their labels train the one model that a run delivers.
"""

import random

import numpy as np

from jpgraph.candidates import ByTask, shifted
from jpgraph.document import TASKS
from jpgraph.labelers.evidence import Evidence
from jpgraph.labelers.pseudo_labels import PseudoLabels
from jpgraph.labelers.selection import Reading
from jpgraph.model.fitting import fit_gold, fit_pseudo
from jpgraph.model.scoring import rescore
from jpgraph.model.span_model import SpanModel

EXCHANGE_SHARE = 1 / 3
"""Together, the three models train on each other's labels for as long as one retraining."""


def label(evidence: Evidence) -> PseudoLabels:
    settings, candidates = evidence.settings, evidence.candidates
    teacher = SpanModel.load(evidence.teacher, settings.device, settings.precision)
    corpus = teacher.prepare(evidence.documents)
    shifts = settings.decoding.shifts(evidence.round - 1, teacher.spec.finds_entities)

    def scores_of(member: SpanModel) -> ByTask:
        return shifted(rescore(member, corpus, candidates).scores, shifts)

    committee = [teacher, *(_bootstrapped(evidence, teacher, number) for number in (1, 2))]
    opinions = [evidence.scores, *map(scores_of, committee[1:])]
    for number, member in enumerate(committee):
        agreed = _vote(evidence, opinions[:number] + opinions[number + 1 :])
        labels = agreed.with_gold(evidence.gold)
        fit_pseudo(
            member,
            evidence.documents,
            candidates,
            labels,
            agreed.kept_sentences,
            settings,
            evidence.round,
            EXCHANGE_SHARE,
        )
    return _vote(evidence, list(map(scores_of, committee)))


def _bootstrapped(evidence: Evidence, teacher: SpanModel, number: int) -> SpanModel:
    seed = evidence.settings.seed + 1000 * evidence.round + number
    gold = [d for d in evidence.documents if evidence.classes.fully_annotates(d)]
    sample = random.Random(seed).choices(gold, k=len(gold))
    return fit_gold(sample, teacher.spec, evidence.settings.model_copy(update={"seed": seed}))


def _vote(evidence: Evidence, opinions: list[ByTask]) -> PseudoLabels:
    """Each candidate takes the class of the majority, and abstains if there is none."""
    majority = {}
    for task in TASKS:
        ballots = np.eye(evidence.classes.count(task))
        share = np.mean([ballots[opinion[task].argmax(1)] for opinion in opinions], axis=0)
        majority[task] = (share > 0.5).astype(np.float32)
    return Reading.of(evidence, majority, with_rules=False).confident_candidates()
