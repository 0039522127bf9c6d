"""The two ways to train a model: on gold alone, and on gold with pseudo-labels."""

import logging
import math
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from jpgraph.candidates import ByTask, Candidates, Classes
from jpgraph.checkpoints import Checkpoints
from jpgraph.config import ModelSettings, Settings
from jpgraph.document import TASKS, Document
from jpgraph.model.corpus import Corpus
from jpgraph.model.loss import Targets
from jpgraph.model.sampling import sample
from jpgraph.model.span_model import SpanModel
from jpgraph.model.spec import ModelSpec
from jpgraph.model.training import train
from jpgraph.segmentation import segment

log = logging.getLogger(__name__)

# More data needs more steps but fewer epochs, so steps grow as the square root of the sentences.
GOLD_STEPS = 36
POOL_STEPS = 12
MAX_POOL_STEPS = 1000

WIDTH_RANGE = 8, 32
WIDTH_COVERAGE = 0.995
MAX_REACH = 2
REACH_COVERAGE = 0.98


def model_spec(
    gold: Sequence[Document], settings: ModelSettings, symmetric: Sequence[str]
) -> ModelSpec:
    """The classes, the span limit and the task all follow from the gold."""
    return ModelSpec(
        classes=Classes.from_gold(gold, symmetric),
        heads=settings.heads,
        hidden_size=settings.hidden_size,
        max_width=_max_width(gold) if settings.max_width == "auto" else settings.max_width,
        reach=_reach(gold),
        finds_entities=any(d.entities and not d.entities_given for d in gold),
    )


def new_model(spec: ModelSpec, settings: Settings) -> SpanModel:
    torch.manual_seed(settings.seed)
    return SpanModel(settings.encoder, spec, settings.device, settings.precision)


def fit_gold(
    gold: Sequence[Document],
    spec: ModelSpec,
    settings: Settings,
    effort: float = 1.0,
    checkpoints: Checkpoints | None = None,
    warn: bool = False,
) -> SpanModel:
    """A new model, taught the documents' annotations and nothing that they leave unannotated.

    With `warn`, the gold that is out of its reach is counted in the log.
    """
    model = new_model(spec, settings)
    corpus = model.prepare([document for document in gold if document.entities is not None])
    candidates = corpus.known_candidates()
    if warn:
        _report_reach(corpus, candidates, spec)
    labels = candidates.gold(corpus.documents, spec.classes)
    targets = _targets(corpus, candidates, labels, spec.classes, torch.arange(len(corpus.owners)))
    steps = math.ceil(effort * gold_steps(len(corpus.owners), settings))
    train(model, corpus, targets, settings.training, steps, checkpoints)
    return model


def fit_pseudo(
    model: SpanModel,
    documents: Sequence[Document],
    candidates: Candidates,
    labels: ByTask,
    pool: NDArray[np.int64],
    settings: Settings,
    round: int,
    effort: float = 1.0,
    checkpoints: Checkpoints | None = None,
) -> None:
    """Train on the annotated sentences and on those of `pool`, for `effort` of the usual steps.

    Of a pool that the steps cannot cover, only a sample is read.
    """
    classes, retraining, seed = model.spec.classes, settings.retraining, settings.seed + round
    annotated = np.array(list(map(classes.fully_annotates, documents)))
    gold = np.flatnonzero(annotated[candidates.owners])
    steps = math.ceil(effort * pool_steps(len(gold), len(pool), settings))
    seen = steps * settings.training.batch_size * (1 - retraining.gold_share)
    pool = sample(pool, math.ceil(seen), candidates, labels, seed)
    sentences = np.concatenate([np.tile(gold, _repeats(len(gold), len(pool), settings)), pool])

    excerpt = candidates.excerpt(np.unique(candidates.owners[sentences]))
    corpus = model.prepare([documents[index] for index in excerpt.documents])
    targets = _targets(
        corpus,
        excerpt.candidates,
        {task: labels[task][excerpt.rows[task]] for task in TASKS},
        classes,
        torch.from_numpy(np.searchsorted(excerpt.sentences, sentences)),
    )
    noise = retraining.model_dump(include={"masking", "swapping"})
    torch.manual_seed(seed)
    train(model, corpus, targets, settings.training.model_copy(update=noise), steps, checkpoints)


def pool_steps(gold: int, pool: int, settings: Settings) -> int:
    """The steps of a round of retraining, given the numbers of sentences."""
    retraining = settings.retraining
    if retraining.steps != "auto":
        return retraining.steps
    epoch = gold * _repeats(gold, pool, settings) + pool
    steps = min(math.ceil(POOL_STEPS * math.sqrt(epoch)), MAX_POOL_STEPS)
    return max(steps, gold_steps(gold, settings)) if retraining.restart else steps


def gold_steps(sentences: int, settings: Settings) -> int:
    steps = settings.training.steps
    return math.ceil(GOLD_STEPS * math.sqrt(sentences)) if steps == "auto" else steps


def _repeats(gold: int, pool: int, settings: Settings) -> int:
    share = settings.retraining.gold_share
    return max(1, int(pool * share / (1 - share) / max(gold, 1) + 0.5))


def _targets(
    corpus: Corpus, candidates: Candidates, labels: ByTask, classes: Classes, sentences: Tensor
) -> Targets:
    distributions = {task: classes.one_hot(task, labels[task]) for task in TASKS}
    exhaustive = corpus.sentence_flags([not d.entities_given for d in corpus.documents])
    distributions["entity"][~exhaustive.numpy()[candidates.sentences("entity")]] = 0
    return Targets(candidates, distributions, sentences, exhaustive)


def _max_width(gold: Sequence[Document]) -> int:
    widths = [0]
    for document in gold:
        segments = segment(document, own_words=False)
        ranges = (segments.covering(entity.span) for entity in document.entities or [])
        widths += (stop - first for first, stop in ranges)
    return int(np.clip(math.ceil(np.quantile(widths, WIDTH_COVERAGE)), *WIDTH_RANGE))


def _reach(gold: Sequence[Document]) -> int:
    """How many sentences apart the arguments of nearly all relations lie."""
    gaps = [0]
    for document in gold:
        segments = segment(document)
        homes = [segments.sentence_of(entity.span) for entity in document.entities or []]
        gaps += (abs(homes[r.head] - homes[r.tail]) for r in document.relations or [])
    near = [gap for gap in gaps if gap <= MAX_REACH]
    return int(np.quantile(near, REACH_COVERAGE, method="higher"))


def _report_reach(corpus: Corpus, candidates: Candidates, spec: ModelSpec) -> None:
    """Count the gold of a kind that the model cannot predict."""
    spans = sum(len({e.span for e in d.entities or []}) for d in corpus.documents)
    reachable = int((corpus.known[:, 2] - corpus.known[:, 1] <= spec.max_width).sum())
    if spec.finds_entities and spans > reachable:
        message = "Out of reach: %d of %d gold entities are wider than %d words (model.max_width)."
        log.warning(message, spans - reachable, spans, spec.max_width)
    pairs = [
        (index, *entities[r.head].span, *entities[r.tail].span)
        for index, document in enumerate(corpus.documents)
        if (entities := document.entities)
        for r in document.relations or []
    ]
    if missed := int((candidates.find("relation", pairs) < 0).sum()):
        message = "Out of reach: %d of %d gold relations join distant spans, or a span to itself."
        log.warning(message, missed, len(pairs))
