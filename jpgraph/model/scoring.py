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
from jpgraph.model.span_model import SpanModel
from jpgraph.progress import progress

SPARE_SPANS, SPANS_PER_WORD, MAX_SPANS = 4, 0.5, 96
"""Together they bound the spans that are paired in a sentence, since pairs grow as the square."""

NEAR_MISSES_PER_WORD = 0.25
"""The best spans by this measure become nodes however unlikely, so that null has examples."""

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

    Spans whose probability of being an entity reaches `floor` are kept and paired. Where a
    document has entities, those are candidates, and only those are paired.
    Asking for `features` also keeps the near misses that a graph needs.
    """
    has_entities = corpus.sentence_flags([d.entities is not None for d in corpus.documents])
    given = corpus.sentence_flags([d.entities_given for d in corpus.documents])
    words = corpus.sentence_bounds.diff()
    room = (SPARE_SPANS + SPANS_PER_WORD * words).clamp(max=MAX_SPANS)
    quota = words * (NEAR_MISSES_PER_WORD if features else 0)
    known_homes = corpus.known[:, 0].contiguous()
    parts: dict[Task, list[_Part]] = {task: [] for task in TASKS}
    count = 0
    with model.autocast():
        for batch, encoding in _encoded(model, corpus):
            rows = ragged.members(known_homes, batch.sentences)
            known = corpus.known[rows]
            searched = ~(given if features else has_entities)[batch.sentences]
            found = corpus.all_spans(batch.sentences[searched], model.spec.max_width)
            found = found[~torch.isin(corpus.span_keys(found), corpus.span_keys(known))]
            spans = torch.cat([known, found])
            offsets = torch.cat([corpus.known_offsets[rows], corpus.offsets(found)])

            placed = batch.place(spans).to(model.device)
            hidden = model.heads.span_hidden(encoding.vectors, placed)
            scores = model.probabilities("entity", hidden)
            sentence, is_known = spans[:, 0], torch.arange(len(spans)) < len(known)
            likelihood = scores[:, NULL + 1 :].sum(1)
            rank = ragged.ranks(sentence, likelihood)
            likely = (likelihood >= floor) & (rank < room[sentence])
            paired = torch.where(has_entities[sentence], is_known, likely)
            kept = (paired | likely | (rank < quota[sentence])).nonzero()[:, 0]
            kept = kept[corpus.span_keys(spans[kept]).argsort()]

            placed, hidden = placed[kept], hidden[kept]
            if features == "raw":
                hidden = model.heads.span_vector(encoding.vectors, placed)
            table = torch.cat([spans[kept, :1], offsets[kept]], dim=1)
            parts["entity"].append(_Part(table, scores[kept], _stored(hidden, features)))

            arguments = (paired[kept] & (model.spec.classes.count("relation") > 1)).nonzero()[:, 0]
            pairs = ragged.ordered_pairs(sentence[kept][arguments])
            for chunk in pairs.split(PAIRS_AT_ONCE):
                inputs = placed[arguments], chunk.to(model.device)
                hidden = model.heads.pair_hidden(encoding, *inputs)
                scores = model.probabilities("relation", hidden)
                if features == "raw":
                    hidden = model.heads.pair_vector(encoding.vectors, *inputs)
                part = _Part(arguments[chunk] + count, scores, _stored(hidden, features))
                parts["relation"].append(part)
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
                local = torch.searchsorted(own, pairs[rows]).to(model.device)
                hidden = model.heads.pair_hidden(encoding, placed, local)
                scores["relation"][rows] = model.probabilities("relation", hidden)
    return {task: scores[task].numpy() for task in TASKS}


def _encoded(model: SpanModel, corpus: Corpus) -> Iterator[tuple[Batch, Encoding]]:
    for sentences in progress(by_length(corpus.lengths), "Encoding"):
        batch = Batch.build(corpus, sentences, model.word_pieces)
        yield batch, model(batch)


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
