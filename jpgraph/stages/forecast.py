"""What the rest of a run will cost, told before it starts."""

import logging
import shutil
import time
from dataclasses import dataclass
from operator import add
from typing import NamedTuple, Self

import psutil
import torch

from jpgraph import budget
from jpgraph.config import Settings
from jpgraph.document import Document
from jpgraph.errors import InputError
from jpgraph.model.corpus import Corpus
from jpgraph.model.fitting import gold_steps, model_spec, new_model, pool_steps
from jpgraph.model.inference import each_batch
from jpgraph.model.pruning import NEAR_MISSES_PER_WORD
from jpgraph.model.span_model import SpanModel
from jpgraph.model.spec import ModelSpec
from jpgraph.run import Artefact, Run
from jpgraph.stages.estimate import EFFORT, HELD_OUT

log = logging.getLogger(__name__)

PROBE_DOCUMENTS, PROBE_CHARACTERS = 32, 500

# Rules of thumb, from runs on the benchmark corpora.
TRAINING_TO_READING = 4.0
SCORING_TO_READING = 1.3
PAIRS_TO_GOLD_PAIRS = 2.0
SECONDS_PER_NODE = 7e-5
TRAINING_COPIES, CHECKPOINT_COPIES = 5, 6
"""Of the weights. While a checkpoint is written, the last one is still there."""


class Cost(NamedTuple):
    seconds: float = 0
    memory: float = 0
    disk: float = 0


def forecast(run: Run) -> None:
    """Log the time, memory and disk that are needed, and refuse what this machine cannot hold."""
    left = run.missing()
    if not any(
        artefact.kind in ("weights", "companion", "candidates", "estimate") for artefact in left
    ):
        return
    job = _Job.measure(run)
    seconds, memories, disks = zip(*map(job.cost, left), strict=True)
    memory, disk = max(memories), sum(disks)
    if sum(seconds) > run.settings.checkpoint_seconds:
        disk += CHECKPOINT_COPIES * job.model.weights
    log.info(
        "Expect about %s, %.1f GB of memory and %.1f GB of disk.",
        _duration(sum(seconds)),
        memory / 1e9,
        disk / 1e9,
    )
    if memory > (installed := psutil.virtual_memory().total):
        raise InputError(
            f"the run needs about {memory / 1e9:.1f} GB of memory, and this machine has "
            f"{installed / 1e9:.1f}. Lower the setting memory, or choose a smaller --encoder."
        )
    kept = (path for a in left for path in run.checkpoints(a).folder.rglob("*"))
    if disk > (free := shutil.disk_usage(run.path).free + sum(p.stat().st_size for p in kept)):
        raise InputError(
            f"the run needs about {disk / 1e9:.1f} GB of disk, and {run.path} has "
            f"{free / 1e9:.1f}. Make room, or choose another --out."
        )


class _Reader(NamedTuple):
    """A model's bytes, the seconds that its encoder takes for a sentence, and a pair's features."""

    weights: int = 0
    reading: float = 0
    features: int = 0

    @classmethod
    def measure(cls, model: SpanModel, sample: Corpus, settings: Settings) -> Self:
        sentences = torch.arange(min(len(sample.owners), PROBE_DOCUMENTS))
        each_batch(model, sample, sentences[:1], lambda *_: None)  # The first call packs weights.
        started = time.perf_counter()
        each_batch(model, sample, sentences, lambda *_: None)
        return cls(
            weights=sum(weight.nbytes for weight in model.parameters()),
            reading=(time.perf_counter() - started) / len(sentences),
            features=model.heads.feature_size(settings.graph.features),
        )


@dataclass(frozen=True)
class _Job:
    """A run's size. `gold` and `pool` count sentences, with the pool cut to the memory budget."""

    run: Run
    model: _Reader
    companion: _Reader
    gold: int
    pool: int
    nodes: int
    graph_memory: float

    @classmethod
    def measure(cls, run: Run) -> Self:
        settings, labeled, unlabeled = run.settings, *map(run.documents, ("labeled", "unlabeled"))
        if run.has(baseline := Artefact("weights", 0)):
            model = SpanModel.load(run.folder(baseline), settings.device, settings.precision)
        else:
            spec = model_spec(labeled, settings.model, run.rules.schema.symmetric)
            model = new_model(spec, settings)
        gold, classes = model.prepare(labeled), model.spec.classes
        probe = _probe([d for d in unlabeled if d.text.strip()] or labeled)
        sample = model.prepare(probe)
        sample = sample if len(sample.owners) else gold
        copies = _characters(unlabeled) / _characters(probe)

        own, companion = _Reader.measure(model, sample, settings), _Reader()
        if chosen := settings.for_companion():
            other = _companion(run, model.spec, chosen)
            companion = _Reader.measure(other, other.prepare(sample.documents), settings)

        near_misses = NEAR_MISSES_PER_WORD * len(sample.words) / len(sample.owners)
        pairs = len(gold.known_candidates().pairs) * (classes.count("relation") > 1)
        per_sentence = near_misses + PAIRS_TO_GOLD_PAIRS * pairs / len(gold.owners)
        features = own.features + companion.features
        nodes = per_sentence * (len(gold.owners) + copies * len(sample.owners))
        nodes = int(min(nodes, budget.most_nodes(settings, classes, features)))
        return cls(
            run=run,
            model=own,
            companion=companion,
            gold=len(gold.owners),
            pool=max(0, int(nodes / per_sentence) - len(gold.owners)),
            nodes=nodes,
            graph_memory=1e9 * budget.gigabytes(nodes, settings, classes, features),
        )

    def cost(self, artefact: Artefact) -> Cost:
        settings = self.run.settings
        match artefact:
            case "weights", 0:
                return self._training(gold_steps(self.gold, settings))
            case "weights", _:
                return self._training(pool_steps(self.gold, self.pool, settings))
            case "companion", _:
                return self._training(gold_steps(self.gold, settings), self.companion)
            case "estimate", _:
                steps = EFFORT * gold_steps(int((1 - HELD_OUT) * self.gold), settings)
                return self._training(steps)._replace(disk=0)
            case "candidates", _:
                weights, reading, features = map(add, self.model, self.companion, strict=True)
                seconds = SCORING_TO_READING * reading * (self.gold + self.pool)
                return Cost(seconds, budget.BASE + 2 * weights, 2 * features * self.nodes)
            case "graph", _:
                disk = (self.graph_memory - budget.BASE) / 2
                return Cost(SECONDS_PER_NODE * self.nodes, self.graph_memory, disk)
            case "labels", _ if settings.method == "tri-training":
                steps = 2 * gold_steps(self.gold, settings)
                cost = self._training(steps + pool_steps(self.gold, self.pool, settings))
                return Cost(cost.seconds, cost.memory + 4 * self.model.weights)
            case "labels", _:
                return Cost(SECONDS_PER_NODE * self.nodes, self.graph_memory)
        return Cost()

    def _training(self, steps: float, model: _Reader | None = None) -> Cost:
        weights, reading, _ = model or self.model
        seconds = steps * self.run.settings.training.batch_size * reading * TRAINING_TO_READING
        return Cost(seconds, budget.BASE + TRAINING_COPIES * weights, weights)


def _companion(run: Run, spec: ModelSpec, settings: Settings) -> SpanModel:
    if run.has(trained := Artefact("companion")):
        return SpanModel.load(run.folder(trained), settings.device, settings.precision)
    try:
        return new_model(spec, settings)
    except InputError as error:
        raise InputError(
            f"{error} This is the companion: `--set companion=none` does without."
        ) from None


def _probe(documents: list[Document]) -> list[Document]:
    spread = documents[:: max(1, len(documents) // PROBE_DOCUMENTS)]
    return [Document(document.text.strip()[:PROBE_CHARACTERS]) for document in spread]


def _characters(documents: list[Document]) -> int:
    return sum(len(document.text) for document in documents)


def _duration(seconds: float) -> str:
    if seconds < 90:
        return "a minute"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.0f} hours"
