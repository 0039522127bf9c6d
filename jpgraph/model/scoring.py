"""Running a trained model over a corpus: propose spans, prune them, pair them and score both."""

from collections.abc import Iterable
from functools import partial
from typing import Literal, NamedTuple

import torch
from torch import Tensor

from jpgraph.candidates import NULL, Candidates, Scored
from jpgraph.document import TASKS, Task
from jpgraph.model import ragged
from jpgraph.model.batches import Batch
from jpgraph.model.corpus import Corpus
from jpgraph.model.heads import Encoding
from jpgraph.model.inference import each_batch
from jpgraph.model.pruning import Pruner
from jpgraph.model.span_model import SpanModel

PAIRS_AT_ONCE = 2048

type Features = Literal["hidden", "raw"]


class _Part(NamedTuple):
    """Some candidates of one task."""

    table: Tensor
    scores: Tensor
    features: Tensor

    @classmethod
    def join(cls, parts: Iterable[_Part]) -> _Part:
        with torch.autocast("cpu", enabled=False):  # It knows only one kind of half precision.
            return cls(*map(torch.cat, zip(*parts, strict=True)))

    def take(self, rows: Tensor) -> _Part:
        return _Part(*(column[rows] for column in self))


def propose(
    model: SpanModel, corpus: Corpus, floor: float, features: Features | None = None
) -> Scored:
    """Find and score the candidates of a corpus that has at least one sentence.

    `floor` is the probability of being an entity that a span needs.
    Asking for `features` also keeps the near misses that a graph needs.
    """
    pruner = Pruner(corpus, model.spec.max_width, floor, near_misses=features is not None)
    read = partial(_propose_batch, model, pruner, features)
    parts = each_batch(model, corpus, torch.arange(len(corpus.owners)), read)
    found = _Part.join(spans for spans, _ in parts)
    order = found.table[:, 0].argsort(stable=True)
    renumbered = order.argsort().split([len(spans.table) for spans, _ in parts])
    within = [
        pairs._replace(table=rows[pairs.table])
        for rows, (_, pairs) in zip(renumbered, parts, strict=True)
    ]
    found = found.take(order)
    related = _Part.join(within + _score_crossing(model, corpus, found.table, features))
    related = related.take(related.table.amin(1).argsort(stable=True))
    table = found.table[:, [0, 3, 4]].contiguous()
    return Scored(
        Candidates(corpus.owners.numpy(), table.numpy(), related.table.numpy()),
        {"entity": found.scores.numpy(), "relation": related.scores.numpy()},
        {"entity": found.features.numpy(), "relation": related.features.numpy()},
    )


def rescore(
    model: SpanModel, corpus: Corpus, candidates: Candidates, features: Features | None = None
) -> Scored:
    """What this model makes of another model's candidates.

    Its windows may be shorter. A candidate that none of them holds gets zeros.
    """
    spans, pairs = corpus.word_spans(candidates), torch.from_numpy(candidates.pairs)
    homes = {"entity": spans[:, 0].contiguous(), "relation": spans[pairs, 0].amin(1)}
    stops = {"entity": spans[:, 2], "relation": spans[pairs, 2].amax(1)}

    def held(task: Task, batch: Batch) -> Tensor:
        rows = ragged.members(homes[task], batch.sentences)
        return rows[stops[task][rows] <= corpus.windows[homes[task][rows], 1]]

    def read(batch: Batch, encoding: Encoding) -> tuple[_Part, _Part]:
        rows = held("entity", batch)
        placed = batch.place(spans[rows]).to(model.device)
        hidden = model.heads.span_hidden(encoding.vectors, placed)
        scores = model.probabilities("entity", hidden)
        own = _Part(rows, scores, _span_features(model, encoding, placed, hidden, features))
        rows = held("relation", batch)
        related = _score_pairs(model, batch, encoding, spans, pairs[rows], features)
        return own, related._replace(table=rows)

    # With no candidate at all, one sentence still gives the results their shapes.
    sentences = homes["entity"].unique() if len(spans) else torch.tensor([0])
    parts = zip(*each_batch(model, corpus, sentences, read), strict=True)
    scored = Scored(candidates, {}, {})
    for task, (rows, *columns) in zip(TASKS, map(_Part.join, parts), strict=True):
        scored.scores[task], scored.features[task] = (
            column.new_zeros(len(homes[task]), column.shape[1]).index_copy(0, rows, column).numpy()
            for column in columns
        )
    return scored


def _propose_batch(
    model: SpanModel, pruner: Pruner, features: Features | None, batch: Batch, encoding: Encoding
) -> tuple[_Part, _Part]:
    """The spans, as (sentence, first word, stop, start, end, whether paired), and their pairs."""
    tried = pruner.spans(batch.sentences)
    placed = batch.place(tried.read).to(model.device)
    hidden = model.heads.span_hidden(encoding.vectors, placed)
    scores = model.probabilities("entity", hidden)
    kept, paired = pruner.prune(tried, scores[:, NULL + 1 :].sum(1))

    spans = tried.meant[kept]
    stored = _span_features(model, encoding, placed[kept], hidden[kept], features)
    paired &= model.spec.classes.count("relation") > 1
    table = torch.column_stack([spans, tried.offsets[kept], paired])
    arguments = paired.nonzero()[:, 0]
    pairs = arguments[ragged.ordered_pairs(spans[arguments, 0])]
    return (
        _Part(table, scores[kept], stored),
        _score_pairs(model, batch, encoding, spans, pairs, features),
    )


def _score_crossing(
    model: SpanModel, corpus: Corpus, table: Tensor, features: Features | None
) -> list[_Part]:
    """Pairs across sentences take a second reading, once the later sentence's spans are known."""
    spans, arguments = table[:, :3], table[:, -1].nonzero()[:, 0]
    pairs = arguments[corpus.crossing_pairs(spans[arguments])]
    homes = spans[pairs, 0].amin(1)

    def read(batch: Batch, encoding: Encoding) -> _Part:
        own = pairs[ragged.members(homes, batch.sentences)]
        return _score_pairs(model, batch, encoding, spans, own, features)

    return each_batch(model, corpus, homes.unique(), read)


def _score_pairs(
    model: SpanModel,
    batch: Batch,
    encoding: Encoding,
    spans: Tensor,
    pairs: Tensor,
    features: Features | None,
) -> _Part:
    parts = []
    for some in pairs.split(PAIRS_AT_ONCE):
        placed, local = (rows.to(model.device) for rows in batch.place_pairs(spans, some))
        hidden = model.heads.pair_hidden(encoding, placed, local)
        scores = model.probabilities("relation", hidden)
        if features == "raw":
            hidden = model.heads.pair_vector(encoding.vectors, placed, local)
        parts.append(_Part(some, scores, _stored(hidden, features)))
    return _Part.join(parts)


def _span_features(
    model: SpanModel, encoding: Encoding, placed: Tensor, hidden: Tensor, features: Features | None
) -> Tensor:
    if features == "raw":
        hidden = model.heads.span_vector(encoding.vectors, placed)
    return _stored(hidden, features)


def _stored(hidden: Tensor, features: Features | None) -> Tensor:
    return hidden.half().cpu() if features else torch.empty(len(hidden), 0)
