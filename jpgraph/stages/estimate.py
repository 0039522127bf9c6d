"""What a run without a dev set can know about its quality."""

import logging
import random
from typing import Any

from pydantic import BaseModel

from jpgraph.evaluation import evaluate
from jpgraph.evaluation.calibration import Calibration
from jpgraph.extractor import Decoding, Extractor
from jpgraph.files import read_json
from jpgraph.model.fitting import fit_gold
from jpgraph.model.spec import ModelSpec
from jpgraph.run import Artefact, Run

log = logging.getLogger(__name__)

HELD_OUT = 0.3
EFFORT = 0.6
MIN_DOCUMENTS = 4
FILE = "estimate.json"


class Estimate(BaseModel):
    """How a model trained on the rest of the gold does on the held-out `documents`."""

    documents: int
    scores: dict[str, Any]
    calibration: Calibration


def estimate(run: Run) -> Estimate | None:
    """None if the run has a dev set, or if the setting is off."""
    artefact = Artefact("estimate")
    if not run.manifest.estimates:
        return None
    if not run.has(artefact):
        with run.writing(artefact) as folder:
            (folder / FILE).write_text(_hold_out(run).model_dump_json(indent=2), encoding="utf-8")
    return read_json(run.folder(artefact) / FILE, Estimate)


def _hold_out(run: Run) -> Estimate:
    settings, symmetric = run.settings, run.rules.schema.symmetric
    spec = ModelSpec.load(run.folder(Artefact("weights", 0)))
    gold = [
        d for d in run.documents("labeled") if spec.classes.fully_annotates(d) and d.text.strip()
    ]
    # Copies of one text must fall on one side.
    texts = sorted({document.text for document in gold})
    if len(texts) < MIN_DOCUMENTS:
        log.warning("There are too few labelled documents to estimate the model's quality.")
        return Estimate(documents=0, scores={}, calibration=Calibration.fit([], [], symmetric))
    chosen = set(random.Random(settings.seed).sample(texts, round(HELD_OUT * len(texts))))
    held_out, rest = ([d for d in gold if (d.text in chosen) == side] for side in (True, False))
    log.info("Holding out %d labelled documents, to estimate the quality.", len(held_out))
    shifts = settings.decoding.shifts(0, spec.finds_entities)
    decoding = Decoding(null_shifts=shifts, rules=settings.rules)
    model = fit_gold(rest, spec, settings, EFFORT, run.checkpoints(Artefact("estimate")))
    found = Extractor(model, run.rules, decoding).predict(held_out)
    return Estimate(
        documents=len(held_out),
        scores=evaluate(held_out, found, symmetric).to_dict(),
        calibration=Calibration.fit(held_out, found, symmetric),
    )
