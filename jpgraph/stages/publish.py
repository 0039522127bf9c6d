"""A round's weights as a model folder for users, and the scores of the run's two models."""

import json
import shutil
from typing import Any

from jpgraph.evaluation import evaluate
from jpgraph.extractor import Decoding, Extractor, save_decoding
from jpgraph.files import share
from jpgraph.integrity import CHECKSUMS
from jpgraph.model.span_model import SpanModel
from jpgraph.model.spec import ModelSpec
from jpgraph.run import Artefact, Run
from jpgraph.run.origin import ORIGIN
from jpgraph.stages.estimate import estimate
from jpgraph.stages.retrain import trust


def publish(run: Run, artefact: Artefact, round: int) -> None:
    """Add the rules, the null shifts and the calibration. A dev set tunes the last two."""
    if run.has(artefact):
        return
    settings, weights = run.settings, run.folder(Artefact("weights", round))
    finds_entities = ModelSpec.load(weights).finds_entities
    shifts = settings.decoding.shifts(0, finds_entities)
    if round:
        moved, retrained = trust(run), settings.decoding.shifts(round, finds_entities)
        shifts = {task: (1 - moved) * shifts[task] + moved * retrained[task] for task in shifts}
    decoding = Decoding(null_shifts=shifts, rules=settings.rules)
    if dev := run.documents("dev"):
        model = SpanModel.load(weights, settings.device, settings.precision)
        decoding = Extractor(model, run.rules, decoding).tuned(dev).decoding
    elif held_out := estimate(run):
        decoding.calibration = held_out.calibration
    with run.writing(artefact) as folder:
        skip = shutil.ignore_patterns(ORIGIN, CHECKSUMS)
        shutil.copytree(weights, folder, ignore=skip, copy_function=share, dirs_exist_ok=True)
        save_decoding(folder, decoding, run.rules)


def score_models(run: Run) -> dict[str, Any]:
    """The evaluations of "baseline" and "model", for each of "dev" and "test" that the run has."""
    parts = {name: gold for name in ("dev", "test") if (gold := run.documents(name))}
    artefact = Artefact("evaluation")
    if not parts:
        return {}
    if not run.has(artefact):
        with run.writing(artefact) as folder:
            scores: dict[str, Any] = {name: {} for name in parts}
            for model in (Artefact("baseline"), Artefact("model")):
                extractor = Extractor.from_pretrained(
                    run.folder(model), run.settings.device, run.settings.precision
                )
                for name, gold in parts.items():
                    found = extractor.predict(gold)
                    scores[name][model.kind] = evaluate(
                        gold, found, run.rules.schema.symmetric
                    ).to_dict()
            (folder / "scores.json").write_text(json.dumps(scores, indent=2), encoding="utf-8")
    return json.loads((run.folder(artefact) / "scores.json").read_bytes())
