"""Teaching a small encoder what a large one has learnt."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch

from jpgraph.candidates import NULL, Scored
from jpgraph.config import Settings
from jpgraph.document import TASKS, Document, Entity
from jpgraph.model.fitting import new_model
from jpgraph.model.loss import Targets
from jpgraph.model.scoring import propose
from jpgraph.model.span_model import SpanModel
from jpgraph.model.training import train

FLOOR = 0.01
"""A span that the teacher finds less likely than this to be an entity is taught as null."""

STEPS = 27
"""This many times the square root of the sentences."""

RATE_BY_WIDTH = 0.08
"""Divided by the size of the vectors, the rate of a student, which has far more to learn from."""

TRAINING = {"batch_size": 16, "head_rate": 1e-3, "frozen_layers": 0.0, "masking": 0.15}


def fit_student(teacher: SpanModel, documents: Sequence[Document], settings: Settings) -> SpanModel:
    """A model on `settings.encoder`, trained on the teacher's probabilities for the documents."""
    student = new_model(teacher.spec, settings)
    scored = propose(teacher, teacher.prepare(documents), FLOOR)
    # The student's windows may differ, so the spans reach it as entities, by their offsets.
    corpus = student.prepare(_with_spans(documents, scored))
    candidates = corpus.known_candidates()
    soft = {}
    for task in TASKS:
        rows = scored.candidates.find(task, candidates.keys(task))
        soft[task] = scored.scores[task][rows] * (rows >= 0)[:, None]
    exhaustive = corpus.sentence_flags([not d.entities_given for d in documents])
    searched = exhaustive.numpy()[candidates.sentences("entity"), None]
    # A pair matters as far as its spans are entities.
    likelihood = np.where(searched, 1 - soft["entity"][:, [NULL]], 1).clip(0)
    soft["relation"] *= np.sqrt(likelihood[candidates.pairs].prod(1))
    soft["entity"] *= searched

    count, steps = len(corpus.owners), settings.distillation.steps
    rate = RATE_BY_WIDTH / student.encoder.config.hidden_size
    train(
        student,
        corpus,
        Targets(candidates, soft, torch.arange(count), exhaustive),
        settings.training.model_copy(update=TRAINING | {"encoder_rate": rate}),
        math.ceil(STEPS * math.sqrt(count)) if steps == "auto" else steps,
    )
    return student


def _with_spans(documents: Sequence[Document], scored: Scored) -> list[Document]:
    spans: list[list[Entity]] = [[] for _ in documents]
    for owner, start, end in scored.candidates.keys("entity").tolist():
        spans[owner].append(Entity(start, end, "candidate"))
    return [replace(d, entities=own) for d, own in zip(documents, spans, strict=True)]
