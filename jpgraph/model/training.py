"""The training loop, which can be interrupted, and shared between processes."""

import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import islice

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor

from jpgraph.checkpoints import Checkpoints
from jpgraph.config import TrainingSettings
from jpgraph.model import team
from jpgraph.model.batches import Batch, shuffled
from jpgraph.model.corpus import Corpus
from jpgraph.model.hardware import repeatable
from jpgraph.model.loss import JointLoss, Targets
from jpgraph.model.optimizer import Optimizer
from jpgraph.model.span_model import SpanModel
from jpgraph.model.swapping import Mentions
from jpgraph.parcel import Parcel
from jpgraph.progress import progress

log = logging.getLogger(__name__)

CHECKPOINT = "training"
STEPS_PER_SWAP = 10


def train(
    model: SpanModel,
    corpus: Corpus,
    targets: Targets,
    settings: TrainingSettings,
    steps: int,
    checkpoints: Checkpoints | None = None,
) -> None:
    """Fine-tune `model` in place. Randomness comes from torch's global generator."""
    batches = list(islice(_epochs(targets.sentences, corpus.lengths, settings.batch_size), steps))
    course = _Course(corpus, targets, settings, batches, int(torch.randint(2**31, ())))
    saved = checkpoints and checkpoints.find(CHECKPOINT)
    state = load_file(saved) if saved else {}
    if team.size() > 1:
        team.send(partial(_help, course, model.parcel(), state))

    last = time.monotonic()
    for optimizer in course.steps(model, state):
        if checkpoints and time.monotonic() - last >= checkpoints.interval:
            with checkpoints.writing(CHECKPOINT) as path:
                save_file(optimizer.state(), path)
            last = time.monotonic()


@dataclass(frozen=True)
class _Course:
    """A whole training. Each step has its own seed, so that any step can be the first."""

    corpus: Corpus
    targets: Targets
    settings: TrainingSettings
    batches: list[Tensor]
    seed: int

    def steps(self, model: SpanModel, state: dict[str, Tensor]) -> Iterator[Optimizer]:
        """Train from `state`, if it is not empty, and pause after each step."""
        settings, pieces, rank = self.settings, model.word_pieces, team.rank()
        loss = JointLoss(model, self.corpus, self.targets, settings.relation_weight)
        mentions = Mentions.of(self.corpus, loss.spans, loss.distributions["entity"])

        @lru_cache(maxsize=1)
        def text(period: int) -> Corpus:
            torch.manual_seed(self.seed + 2**31 + period)
            return mentions.swapped(settings.swapping, pieces.room)

        optimizer = Optimizer(model.train(), settings, len(self.batches))
        if state:
            optimizer.restore(state)
            state.clear()
            log.info("Going on from step %d of %d.", optimizer.done, len(self.batches))
        steps = range(optimizer.done, len(self.batches))
        for step in steps if rank else progress(steps, "Training"):
            corpus = text(step // STEPS_PER_SWAP) if settings.swapping else self.corpus
            torch.manual_seed(self.seed + step * team.size() + rank)
            sentences, weight = _share(self.batches[step])
            batch = _masked(Batch.build(corpus, sentences, pieces), settings.masking, pieces.mask)
            with repeatable(model.device):
                with model.autocast():
                    value = weight * loss(batch)
                value.backward()
            optimizer.step()
            yield optimizer
        model.eval()


def _help(course: _Course, model: Parcel[SpanModel], state: dict[str, Tensor]) -> None:
    for _ in course.steps(model.opened(), state):
        pass


def _share(sentences: Tensor) -> tuple[Tensor, float]:
    """This process's part of a batch, and the weight that makes the sum of the parts a mean."""
    if len(sentences) < team.size():
        return sentences, 1 / (len(sentences) * team.size())
    return sentences[team.rank() :: team.size()], 1 / len(sentences)


def _epochs(sentences: Tensor, lengths: Tensor, size: int) -> Iterator[Tensor]:
    while True:
        yield from shuffled(sentences, lengths, size)


def _masked(batch: Batch, share: float, mask: int) -> Batch:
    """Hide some pieces, so that the model must learn from context and not only from words."""
    hidden = batch.content[torch.rand(len(batch.content)) < share]
    return replace(batch, ids=batch.ids.flatten().index_fill(0, hidden, mask).view_as(batch.ids))
