"""A round's weights as a model folder for users, and the scores of the run's two models."""

import json
import os
import shutil
from contextlib import suppress
from typing import Any

from jpgraph.evaluation import evaluate
from jpgraph.extractor import Decoding, Extractor
from jpgraph.model.span_model import SpanModel
from jpgraph.run import Artefact, Run
from jpgraph.run.folder import STAMP


def publish(run: Run, artefact: Artefact, round: int) -> None:
    """Add the rules and the null shifts, which are tuned if the run has a dev set."""
    if run.has(artefact):
        return
    settings, weights = run.settings, run.folder(Artefact("weights", round))
    with run.writing(artefact) as folder:
        model = SpanModel.load(weights, settings.device, settings.precision)
        decoding = Decoding(null_shifts=settings.decoding.shifts(round), rules=settings.rules)
        extractor = Extractor(model, run.rules, decoding)
        if dev := run.documents("dev"):
            extractor = extractor.tuned(dev)
        skip = shutil.ignore_patterns(STAMP)
        shutil.copytree(weights, folder, ignore=skip, copy_function=_share, dirs_exist_ok=True)
        extractor.save_decoding(folder)


def score_models(run: Run) -> dict[str, Any] | None:
    """The evaluations of "baseline" and "model" on the run's test set, if it has one."""
    test, artefact = run.documents("test"), Artefact("evaluation")
    if not test:
        return None
    if not run.has(artefact):
        with run.writing(artefact) as folder:
            scores = {}
            for model in (Artefact("baseline"), Artefact("model")):
                extractor = Extractor.from_pretrained(
                    run.folder(model), run.settings.device, run.settings.precision
                )
                found = extractor.predict(test)
                scores[model.kind] = evaluate(test, found, run.rules.schema.symmetric).to_dict()
            (folder / "scores.json").write_text(json.dumps(scores, indent=2), encoding="utf-8")
    return json.loads((run.folder(artefact) / "scores.json").read_bytes())


def _share(source: str, target: str) -> None:
    """Link the weights, which are large, if the file system can."""
    if source.endswith(".safetensors"):
        with suppress(OSError):
            os.link(source, target)
            return
    shutil.copy(source, target)
