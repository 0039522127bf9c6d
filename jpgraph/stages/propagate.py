"""Stage 3: pseudo-labels, by the run's method."""

import logging

from jpgraph.labelers import labeler
from jpgraph.run import Artefact, Run
from jpgraph.stages.evidence import load_evidence

log = logging.getLogger(__name__)


def label(run: Run, round: int) -> None:
    artefact = Artefact("labels", round)
    if run.has(artefact):
        log.info("Round %d: the pseudo-labels are up to date.", round)
        return
    if run.settings.uses_graph:
        run.folder(Artefact("graph", round))
    evidence = load_evidence(run, round)
    with run.writing(artefact) as folder:
        labels = labeler(run.settings.method)(evidence)
        labels.save(folder)
    summary = labels.summary()
    kept = (summary[name]["kept"] for name in ("entity", "relation", "sentence"))
    message = (
        "Round %d: kept %d entities and %d relations in %d sentences. The rules made %d changes."
    )
    log.info(message, round, *kept, summary["changes"])
    for reason, count in summary["sentence"]["rejected"].items():
        log.info("Round %d: left out %d sentences as %s.", round, count, reason)
