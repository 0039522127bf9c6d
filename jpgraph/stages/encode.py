"""Stage 1: train on the labelled data, then find and describe every candidate."""

import logging
from dataclasses import replace

from jpgraph.candidates import shifted
from jpgraph.model.fitting import fit_gold, model_spec
from jpgraph.model.scoring import propose
from jpgraph.model.span_model import SpanModel
from jpgraph.run import Artefact, Run
from jpgraph.stages.publish import publish

log = logging.getLogger(__name__)

PAIRING_FLOOR = 0.02
"""A span less likely than this to be an entity, before the null shift, is not paired."""


def train_baseline(run: Run) -> None:
    weights = Artefact("weights", 0)
    if not run.has(weights):
        gold = run.documents("labeled")
        log.info("Training the baseline on %d labelled documents.", len(gold))
        with run.writing(weights) as folder:
            spec = model_spec(gold, run.settings.model, run.rules.schema.symmetric)
            fit_gold(gold, spec, run.settings).save(folder)
    publish(run, Artefact("baseline"), 0)


def encode(run: Run, round: int) -> None:
    """Score the labelled and the unlabelled documents with the previous round's model."""
    artefact, settings = Artefact("candidates", round), run.settings
    if run.has(artefact):
        log.info("Round %d: the candidates are up to date.", round)
        return
    teacher = run.folder(Artefact("weights", round - 1))
    with run.writing(artefact) as folder:
        model = SpanModel.load(teacher, settings.device, settings.precision)
        corpus = model.prepare(run.corpus)
        scored = propose(model, corpus, PAIRING_FLOOR, settings.graph.features)
        scored = replace(scored, scores=shifted(scored.scores, settings.decoding.shifts(round - 1)))
        scored.save(folder / "candidates.safetensors")
    spans, pairs = len(scored.candidates.spans), len(scored.candidates.pairs)
    log.info(
        "Round %d: %d spans and %d pairs in %d sentences.", round, spans, pairs, len(corpus.owners)
    )
