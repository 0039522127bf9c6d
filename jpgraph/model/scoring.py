"""Running a trained model over a corpus: propose spans, prune them, pair them and score both."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from jpgraph.candidates import NULL, ByTask, Candidates, Scored
from jpgraph.document import TASKS, Task
from jpgraph.model import ragged
from jpgraph.model.batches import Batch, by_length
from jpgraph.model.corpus import Corpus
from jpgraph.model.heads import Encoding
from jpgraph.model.pruning import Pruner
from jpgraph.model.span_model import SpanModel
from jpgraph.progress import progress

PAIRS_AT_ONCE = 2048

Features = Literal["hidden", "raw"]


class _Part(NamedTuple):
    """One batch's candidates of one task."""

    table: Tensor
    scores: Tensor
    features: Tensor


@torch.no_grad()
def propose(
    model: SpanModel, corpus: Corpus, floor: float, features: Features | None = None
) -> Scored:
    """Find and score the candidates of a corpus that has at least one sentence.

    `floor` is the probability of being an entity that a span needs.
    Asking for `features` also keeps the near misses that a graph needs.
    """
    pruner = Pruner(corpus, model.spec.max_width, floor, near_misses=features is not None)
    has_relations = model.spec.classes.count("relation") > 1
    parts: dict[Task, list[_Part]] = {task: [] for task in TASKS}
    count = 0
    with model.autocast():
        for batch, encoding in _encoded(model, corpus):
            spans, offsets, is_known = pruner.spans(batch.sentences)
            placed = batch.place(spans).to(model.device)
            hidden = model.heads.span_hidden(encoding.vectors, placed)
            scores = model.probabilities("entity", hidden)
            kept, paired = pruner.prune(spans, is_known, scores[:, NULL + 1 :].sum(1))

            sentences, placed, hidden = spans[kept, 0], placed[kept], hidden[kept]
            if features == "raw":
                hidden = model.heads.span_vector(encoding.vectors, placed)
            table = torch.column_stack([sentences, offsets[kept]])
            parts["entity"].append(_Part(table, scores[kept], _stored(hidden, features)))

            arguments = (paired & has_relations).nonzero()[:, 0]
            for pairs in ragged.ordered_pairs(sentences[arguments]).split(PAIRS_AT_ONCE):
                scored = _score_pairs(model, encoding, placed[arguments], pairs, features)
                parts["relation"].append(_Part(arguments[pairs] + count, *scored))
            count += len(kept)
    return _in_sentence_order(corpus, parts)


@torch.no_grad()
def rescore(model: SpanModel, corpus: Corpus, candidates: Candidates) -> ByTask:
    """This model's class probabilities for another model's candidates."""
    spans, pairs = corpus.word_spans(candidates), torch.from_numpy(candidates.pairs)
    homes = {task: torch.tensor(candidates.sentences(task)) for task in TASKS}
    scores = {t: torch.empty(len(homes[t]), model.spec.classes.count(t)) for t in TASKS}
    with model.autocast():
        for batch, encoding in _encoded(model, corpus):
            own = ragged.members(homes["entity"], batch.sentences)
            placed = batch.place(spans[own]).to(model.device)
            hidden = model.heads.span_hidden(encoding.vectors, placed)
            scores["entity"][own] = model.probabilities("entity", hidden)
            for rows in ragged.members(homes["relation"], batch.sentences).split(PAIRS_AT_ONCE):
                local = torch.searchsorted(own, pairs[rows])
                scores["relation"][rows], _ = _score_pairs(model, encoding, placed, local, None)
    return {task: scores[task].numpy() for task in TASKS}


def _encoded(model: SpanModel, corpus: Corpus) -> Iterator[tuple[Batch, Encoding]]:
    for sentences in progress(by_length(corpus.lengths), "Encoding"):
        batch = Batch.build(corpus, sentences, model.word_pieces)
        yield batch, model(batch)


def _score_pairs(
    model: SpanModel, encoding: Encoding, spans: Tensor, pairs: Tensor, features: Features | None
) -> tuple[Tensor, Tensor]:
    pairs = pairs.to(model.device)
    hidden = model.heads.pair_hidden(encoding, spans, pairs)
    scores = model.probabilities("relation", hidden)
    if features == "raw":
        hidden = model.heads.pair_vector(encoding.vectors, spans, pairs)
    return scores, _stored(hidden, features)


def _stored(hidden: Tensor, features: Features | None) -> Tensor:
    return hidden.float().cpu() if features else torch.empty(len(hidden), 0)


def _in_sentence_order(corpus: Corpus, parts: dict[Task, list[_Part]]) -> Scored:
    spans, pairs = (_Part(*map(torch.cat, zip(*parts[task], strict=True))) for task in TASKS)
    span_order = spans.table[:, 0].argsort(stable=True)
    renumbered = span_order.argsort()[pairs.table]
    pair_order = renumbered[:, 0].argsort(stable=True)
    candidates = Candidates(
        corpus.owners.numpy(), spans.table[span_order].numpy(), renumbered[pair_order].numpy()
    )
    return Scored(
        candidates,
        {"entity": spans.scores[span_order].numpy(), "relation": pairs.scores[pair_order].numpy()},
        {
            "entity": spans.features[span_order].numpy(),
            "relation": pairs.features[pair_order].numpy(),
        },
    )
