"""Stage 1: train on the labelled data, then find and describe every candidate."""

import logging
from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from functools import partial
from itertools import accumulate
from pathlib import Path

from jpgraph import budget
from jpgraph.candidates import Scored, Shards, shifted
from jpgraph.chunking import chunks
from jpgraph.cluster import on_ray
from jpgraph.document import Document, Task
from jpgraph.files import share
from jpgraph.model.fitting import fit_gold, model_spec
from jpgraph.model.panel import Panel
from jpgraph.model.scoring import Features
from jpgraph.model.span_model import SpanModel
from jpgraph.model.spec import ModelSpec
from jpgraph.run import Artefact, Run
from jpgraph.stages.publish import publish

log = logging.getLogger(__name__)

_CUT = (
    "A random %d of the %d unlabelled documents fill the memory budget of %g GB, so the rest are "
    "not read. `--set memory=GB` raises it."
)


def train_baseline(run: Run) -> None:
    weights = Artefact("weights", 0)
    if not run.has(weights):
        gold = run.documents("labeled")
        log.info("Training the baseline on %d labelled documents.", len(gold))
        with run.writing(weights) as folder:
            spec = model_spec(gold, run.settings.model, run.rules.schema.symmetric)
            checkpoints = run.checkpoints(weights)
            fit_gold(gold, spec, run.settings, checkpoints=checkpoints, warn=True).save(folder)
    publish(run, Artefact("baseline"), 0)


def encode(run: Run, round: int) -> None:
    """Score the labelled documents, and as much of the pool as fits the memory budget."""
    artefact, settings = Artefact("candidates", round), run.settings
    if run.has(artefact):
        log.info("Round %d: the candidates are up to date.", round)
        return
    teacher, companion = run.folder(Artefact("weights", round - 1)), _companion(run)
    gold, corpus, nodes = len(run.documents("labeled")), run.corpus(), 0
    with run.writing(artefact) as folder:
        load = partial(SpanModel.load, device=settings.device, precision=settings.precision)
        panel = Panel(load(teacher), load(companion) if companion else None)
        with closing(_shards(run, round, panel, corpus)) as shards:
            for first, path in shards:
                shard = Shards([path])
                room = budget.most_nodes(settings, panel.teacher.spec.classes, shard.width)
                if first > gold and nodes + shard.nodes > room:
                    log.warning(_CUT, first - gold, len(corpus) - gold, settings.memory)
                    break
                nodes += shard.nodes
                share(path, folder / f"shard-{first:09}.safetensors")
    log.info("Round %d: %s spans and pairs.", round, f"{nodes:,}")


def _companion(run: Run) -> Path | None:
    """The companion's weights, if the run has one. Every round uses the same."""
    artefact, settings = Artefact("companion"), run.settings.for_companion()
    if not settings:
        return None
    if not run.has(artefact):
        log.info("Training the companion, %s, to give the graph a second view.", settings.encoder)
        gold, spec = run.documents("labeled"), ModelSpec.load(run.folder(Artefact("weights", 0)))
        with run.writing(artefact) as folder:
            fit_gold(gold, spec, settings, checkpoints=run.checkpoints(artefact)).save(folder)
    return run.folder(artefact)


def _shards(
    run: Run, round: int, panel: Panel, corpus: list[Document]
) -> Generator[tuple[int, Path]]:
    """Each chunk's first document and its file, which an interrupted run may have left."""
    checkpoints, parts = run.checkpoints(Artefact("candidates", round)), list(chunks(corpus))
    firsts = list(accumulate(map(len, parts[:-1]), initial=0))
    paths = [checkpoints.find(str(first)) for first in firsts]
    missing = [part for part, path in zip(parts, paths, strict=True) if not path]
    with closing(_scored(run, round, panel, missing)) as results:
        for number, (first, path) in enumerate(zip(firsts, paths, strict=True), start=1):
            if not path and (scored := next(results)):
                scored.candidates.owners[:] += first
                with checkpoints.writing(str(first)) as scratch:
                    scored.save(scratch)
                path = checkpoints.find(str(first))
                if len(parts) > 1:
                    log.info("Round %d: encoded shard %d of %d.", round, number, len(parts))
            if path:
                yield first, path


def _scored(
    run: Run, round: int, panel: Panel, parts: list[list[Document]]
) -> Generator[Scored | None]:
    settings = run.settings
    shifts = settings.decoding.shifts(round - 1, panel.teacher.spec.finds_entities)
    work = partial(_score, settings.graph.features, shifts)
    if settings.ray == "off":
        yield from (work(panel, part) for part in parts)
    else:
        yield from on_ray(settings.ray, work, panel.parcel(), parts, not panel.teacher.cpu_only)


def _score(
    features: Features, shifts: dict[Task, float], panel: Panel, documents: list[Document]
) -> Scored | None:
    scored = panel.describe(documents, features)
    return scored and replace(scored, scores=shifted(scored.scores, shifts))
