"""A second opinion on each pair, from what joins its two spans in the pretrained encoder.

Fine-tuned on a few hundred sentences, the pair head leans on who the two entities are. This view
is blind to that. It sees how the encoder's attention heads link the two spans, the words between
them, their distance and their types. Its mistakes therefore differ from the model's.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from jpgraph.candidates import NULL, UNKNOWN, Classes, Scored
from jpgraph.config import Settings
from jpgraph.model import ragged
from jpgraph.model.batches import Batch, by_length
from jpgraph.model.corpus import Corpus
from jpgraph.model.encoder import load_encoder
from jpgraph.model.hardware import choose_device, uses_bf16
from jpgraph.model.heads import DISTANCES, DROPOUT, between, distance
from jpgraph.model.scoring import PAIRS_AT_ONCE
from jpgraph.progress import progress

PROBE_STEPS = 400
PROBE_BATCH = 128
PROBE_RATE = 2e-3
BLOCK_NORM = 5.0
"""The typical length of each block of standardised features, whatever its size."""


def with_context(scored: Scored, corpus: Corpus, classes: Classes, settings: Settings) -> Scored:
    """Blend the view's probabilities into the pairs' scores, and add its features to theirs."""
    gold = torch.from_numpy(scored.candidates.gold(corpus.documents, classes)["relation"])
    labeled = gold != UNKNOWN
    if not labeled.any():
        return scored
    view = _View(scored, corpus, settings)
    seen = torch.zeros(len(corpus.owners), dtype=torch.bool).index_fill(
        0, view.homes[labeled], True
    )
    rows, *blocks = map(torch.cat, zip(*view.describe(seen), strict=True))
    torch.manual_seed(settings.seed)
    probe = _Probe(blocks, settings.model.hidden_size, classes.count("relation"))
    probe.fit(blocks, gold[rows])

    hidden = torch.empty(len(gold), settings.model.hidden_size)
    with torch.no_grad():
        hidden[rows] = probe.hidden(blocks)
        for rows, *blocks in view.describe(~seen):
            hidden[rows] = probe.hidden(blocks)
        logits = probe.classifier(hidden)
    # The geometric mean of two distributions is the softmax of their mean logits.
    own = torch.from_numpy(scored.scores["relation"]).clamp(min=1e-12).log()
    blended = ((own + logits) / 2).softmax(1)
    features = torch.cat(
        [F.normalize(torch.from_numpy(scored.features["relation"])), F.normalize(hidden)], 1
    )
    return replace(
        scored,
        scores=scored.scores | {"relation": blended.numpy()},
        features=scored.features | {"relation": features.numpy()},
    )


class _View:
    """The features of pairs, under the encoder as it was before fine-tuning."""

    def __init__(self, scored: Scored, corpus: Corpus, settings: Settings) -> None:
        self.device = choose_device(settings.device)
        self.bf16 = uses_bf16(self.device, settings.precision)
        encoder, self.word_pieces = load_encoder(settings.encoder, attention="eager")
        self.encoder = encoder.to(self.device)
        self.corpus = corpus
        self.spans = corpus.word_spans(scored.candidates)
        self.pairs = torch.from_numpy(scored.candidates.pairs)
        self.homes = torch.from_numpy(scored.candidates.sentences("relation"))
        self.types = F.normalize(torch.from_numpy(np.delete(scored.scores["entity"], NULL, 1)), p=1)

    @torch.no_grad()
    def describe(self, wanted: Tensor) -> Iterator[tuple[Tensor, ...]]:
        """In parts: the rows of the wanted sentences' pairs, then their blocks of features."""
        sentences = self.homes[wanted[self.homes]].unique()
        for chosen in progress(by_length(self.corpus.lengths[sentences]), "Reading contexts"):
            batch = Batch.build(self.corpus, sentences[chosen], self.word_pieces)
            with torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16):
                output = self.encoder(
                    **batch.inputs(self.device), output_hidden_states=True, output_attentions=True
                )
            states = output.hidden_states
            depths = [states[third * (len(states) - 1) // 3] for third in (1, 2, 3)]
            vectors = torch.cat(depths, dim=2).flatten(0, 1).float()
            attention = _AttentionSums(output.attentions)
            for rows in ragged.members(self.homes, batch.sentences).split(PAIRS_AT_ONCE):
                head, tail = (
                    batch.place(self.spans[side]).to(self.device) for side in self.pairs[rows].T
                )
                links = torch.cat([attention(head, tail), attention(tail, head)], dim=1)
                distances = F.one_hot(distance(head, tail), DISTANCES).cpu()
                discrete = torch.cat([distances, 2 * self.types[self.pairs[rows]].flatten(1)], 1)
                yield (
                    rows,
                    discrete,
                    links.cpu(),
                    *between(vectors, head, tail).cpu().chunk(len(depths), 1),
                )


class _AttentionSums:
    """How much each head of each layer attends from one span to another, on a log scale."""

    def __init__(self, attentions: tuple[Tensor, ...]) -> None:
        weights = torch.cat(attentions, dim=1).float().permute(0, 2, 3, 1)
        self.length = weights.shape[1]
        # A summed-area table gives the sum over any rectangle from its four corners.
        self.table = F.pad(weights, (0, 0, 1, 0, 1, 0)).cumsum_(1).cumsum_(2)

    def __call__(self, source: Tensor, target: Tensor) -> Tensor:
        row = source[:, 0] // self.length
        top, left = source[:, 0] % self.length, target[:, 0] % self.length
        bottom, right = source[:, 1] % self.length + 1, target[:, 1] % self.length + 1
        table = self.table
        total = table[row, bottom, right] - table[row, top, right]
        total -= table[row, bottom, left] - table[row, top, left]
        return (total / (bottom - top)[:, None]).clamp(min=0).add(1e-3).log()


class _Probe(nn.Module):
    """A small classifier over blocks of features. All but the first block are standardised."""

    def __init__(self, blocks: list[Tensor], hidden: int, classes: int) -> None:
        super().__init__()
        discrete, *dense = blocks
        self.center = torch.cat([torch.zeros(discrete.shape[1]), *(b.mean(0) for b in dense)])
        spreads = (
            b.std(0, correction=0).clamp(min=1e-2) * b.shape[1] ** 0.5 / BLOCK_NORM for b in dense
        )
        self.scale = torch.cat([torch.ones(discrete.shape[1]), *spreads])
        self.layer = nn.Sequential(
            nn.Dropout(DROPOUT), nn.Linear(len(self.scale), hidden), nn.GELU()
        )
        self.classifier = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(hidden, classes))

    def hidden(self, blocks: list[Tensor]) -> Tensor:
        return self.layer((torch.cat(blocks, dim=1) - self.center) / self.scale)

    def fit(self, blocks: list[Tensor], gold: Tensor) -> None:
        optimizer = torch.optim.AdamW(self.parameters(), PROBE_RATE, fused=True)
        for rows in torch.randint(len(gold), (PROBE_STEPS, PROBE_BATCH)):
            logits = self.classifier(self.hidden([block[rows] for block in blocks]))
            F.cross_entropy(logits, gold[rows], ignore_index=UNKNOWN).backward()
            optimizer.step()
            optimizer.zero_grad()
        self.eval()
