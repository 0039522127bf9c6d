"""Stage 4: train on the gold and the pseudo-labels."""

import logging
from itertools import chain, filterfalse

from jpgraph.labelers import PseudoLabels
from jpgraph.model.fitting import fit_pseudo, new_model
from jpgraph.model.span_model import SpanModel
from jpgraph.model.spec import ModelSpec
from jpgraph.run import Artefact, Run
from jpgraph.stages.evidence import load_evidence

log = logging.getLogger(__name__)


def retrain(run: Run, round: int) -> None:
    artefact, settings = Artefact("weights", round), run.settings
    if run.has(artefact):
        log.info("Round %d: the model is up to date.", round)
        return
    pseudo = PseudoLabels.load(run.folder(Artefact("labels", round)))
    evidence = load_evidence(run, round)
    log.info("Round %d: retraining.", round)
    with run.writing(artefact) as folder:
        if settings.retraining.restart:
            model = new_model(ModelSpec.load(evidence.teacher), settings)
        else:
            model = SpanModel.load(evidence.teacher, settings.device, settings.precision)
        fit_pseudo(
            model,
            evidence.documents,
            evidence.candidates,
            pseudo.with_gold(evidence.gold),
            pseudo.kept_sentences,
            settings,
            round,
            checkpoints=run.checkpoints(artefact),
        )
        if (share := trust(run)) < 1:
            teacher = SpanModel.load(evidence.teacher, settings.device, settings.precision)
            model.blend(teacher, share)
        model.save(folder)


def trust(run: Run) -> float:
    """How much of retraining's change to keep: the pool's length over the gold's, at most 1.

    A pool that is smaller than the gold teaches little, but shakes the model as much as any.
    """
    if run.settings.retraining.restart:
        return 1
    classes = ModelSpec.load(run.folder(Artefact("weights", 0))).classes
    labeled = run.documents("labeled")
    gold, pool = sum(len(d.text) for d in labeled if classes.fully_annotates(d)), 0
    for document in chain(filterfalse(classes.fully_annotates, labeled), run.stream("unlabeled")):
        if (pool := pool + len(document.text)) >= gold:
            return 1
    return pool / gold
