"""Which spans are scored, which of them become candidates, and which of those are paired."""

from typing import NamedTuple

import torch
from torch import Tensor

from jpgraph.model import ragged
from jpgraph.model.corpus import Corpus

SPARE_SPANS, SPANS_PER_WORD, MAX_SPANS = 4, 0.5, 96
"""Together they bound the spans that are paired in a sentence, since pairs grow as the square."""

NEAR_MISSES_PER_WORD = 0.25
"""The best spans by this measure become nodes however unlikely, so that null has examples."""


class Spans(NamedTuple):
    """The spans to score.

    Attributes:
        read: [spans, 3] What the model scores, as (sentence, first word, stop).
        meant: [spans, 3] The candidate that each stands for.
        offsets: [spans, 2] That candidate's characters.
        is_known: [spans] Whether it is one of its document's entities.
    """

    read: Tensor
    meant: Tensor
    offsets: Tensor
    is_known: Tensor


class Pruner:
    """Keeps the spans whose probability of being an entity reaches `floor`.

    Where a document has entities, those are kept, and only those are paired. Where it has its
    own words, a span that divides one stands for the whole: the model may find "Ada" where the
    document has only "Ada.".
    """

    def __init__(self, corpus: Corpus, max_width: int, floor: float, near_misses: bool) -> None:
        self.corpus, self.max_width, self.floor = corpus, max_width, floor
        self.homes = corpus.known[:, 0].contiguous()
        self.annotated = corpus.sentence_flags([d.entities is not None for d in corpus.documents])
        given = corpus.sentence_flags([d.entities_given for d in corpus.documents])
        self.searched = ~(given if near_misses else self.annotated)
        words = corpus.sentence_bounds.diff()
        self.room = (SPARE_SPANS + SPANS_PER_WORD * words).clamp(max=MAX_SPANS)
        self.quota = words * (NEAR_MISSES_PER_WORD if near_misses else 0)

    def spans(self, sentences: Tensor) -> Spans:
        corpus, rows = self.corpus, ragged.members(self.homes, sentences)
        known = corpus.known[rows]
        found = corpus.other_spans(sentences[self.searched[sentences]], self.max_width, known)
        whole = corpus.widened(found)
        home, first, stop = whole.unbind(1)
        fits = (first >= corpus.sentence_bounds[home]) & (stop <= corpus.span_ends[home])
        offsets = torch.cat([corpus.known_offsets[rows], corpus.offsets(whole[fits])])
        return Spans(
            read=torch.cat([known, found[fits]]),
            meant=torch.cat([known, whole[fits]]),
            offsets=offsets,
            is_known=torch.arange(len(offsets)) < len(known),
        )

    def prune(self, spans: Spans, likelihood: Tensor) -> tuple[Tensor, Tensor]:
        """The rows to keep, in the order of the text, and whether each of them is paired."""
        sentence, keys = spans.meant[:, 0], self.corpus.span_keys(spans.meant)
        is_best = ragged.ranks(keys, likelihood + 2 * spans.is_known) == 0
        rank = ragged.ranks(sentence, likelihood.where(is_best, -1))
        likely = (likelihood >= self.floor) & (rank < self.room[sentence])
        paired = torch.where(self.annotated[sentence], spans.is_known, likely)
        kept = (is_best & (paired | likely | (rank < self.quota[sentence]))).nonzero()[:, 0]
        kept = kept[keys[kept].argsort()]
        return kept, paired[kept]
