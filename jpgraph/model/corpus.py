"""Documents as flat tensors of sentences, words and pieces."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Self

import numpy as np
import torch
from torch import Tensor

from jpgraph.candidates import Candidates
from jpgraph.document import Document, Span
from jpgraph.model import ragged
from jpgraph.model.pieces import WordPieces, case_of, spelled
from jpgraph.model.windows import windows
from jpgraph.segmentation import segment


@dataclass(frozen=True)
class Corpus:
    """Documents, ready for the encoder. Sentences, words and pieces are numbered throughout.

    A sentence that is too long for the encoder counts as several, whose windows overlap.

    Attributes:
        owners: [sentences] The document of each sentence.
        sentence_bounds: [sentences + 1] The first word of each sentence.
        windows: [sentences, 2] The words that the encoder reads for each.
        span_ends: [sentences] The word before which its spans end.
        words: [words, 2] Each word's offsets in its document's text.
        wholes: [words, 2] The first word and the stop of the document's own word that holds each.
        word_bounds: [words + 1] The first piece of each word.
        pieces: [pieces] Their ids.
        cases: [pieces] How each one's word is capitalised.
        known: [entities, 3] The documents' own entities as spans (sentence, first word, stop).
        known_offsets: [entities, 2] The same in characters, as the documents give them.
    """

    documents: Sequence[Document]
    owners: Tensor
    sentence_bounds: Tensor
    windows: Tensor
    span_ends: Tensor
    words: Tensor
    wholes: Tensor
    word_bounds: Tensor
    pieces: Tensor
    cases: Tensor
    known: Tensor
    known_offsets: Tensor

    @classmethod
    def build(cls, documents: Sequence[Document], word_pieces: WordPieces, reach: int) -> Self:
        segmented = [segment(document, own_words=False) for document in documents]
        spellings = [
            list(spelled(d.text, s.words)) for d, s in zip(documents, segmented, strict=True)
        ]
        vocabulary = word_pieces.encode(set(chain.from_iterable(spellings)))

        sentences: list[tuple[int, ...]] = []
        known, outer, base = [], [], 0
        for index, (document, segments) in enumerate(zip(documents, segmented, strict=True)):
            sizes = [len(vocabulary[word]) for word in spellings[index]]
            own = list(windows(segments.bounds, sizes, word_pieces.room, reach))
            for span in sorted({entity.span for entity in document.entities or []}):
                first, stop = segments.covering(span)
                home = bisect_right(own, first, key=lambda window: window.stop)
                if stop <= own[home].span_end:
                    known.append((len(sentences) + home, base + first, base + stop, *span))
            sentences += [(index, *(base + word for word in window)) for window in own]
            outer += _outer_edges(document, segments.words)
            base += len(sizes)

        pieces = [vocabulary[word] for word in chain.from_iterable(spellings)]
        counts = _tensor(list(map(len, pieces)))
        cases = _tensor(list(map(cache(case_of), chain.from_iterable(spellings))))
        table, entities = _tensor(sentences).reshape(-1, 5), _tensor(known).reshape(-1, 5)
        return cls(
            documents=documents,
            owners=table[:, 0].contiguous(),
            sentence_bounds=torch.cat([_tensor([0]), table[:, 1]]),
            windows=table[:, 2:4],
            span_ends=table[:, 4],
            words=_tensor([word for s in segmented for word in s.words]).reshape(-1, 2),
            wholes=_wholes(_tensor(outer).reshape(-1, 2).bool()),
            word_bounds=torch.cat([_tensor([0]), counts.cumsum(0)]),
            pieces=_tensor(list(chain.from_iterable(pieces))),
            cases=cases.repeat_interleave(counts),
            known=entities[:, :3],
            known_offsets=entities[:, 3:],
        )

    @property
    def lengths(self) -> Tensor:
        """[sentences] The number of pieces in each one's window."""
        return self.word_bounds[self.windows].diff()[:, 0]

    def sentence_flags(self, flags: Sequence[bool]) -> Tensor:
        """Spread one flag for each document over its sentences."""
        return torch.tensor(flags, dtype=torch.bool)[self.owners]

    def other_spans(self, sentences: Tensor, max_width: int, listed: Tensor) -> Tensor:
        """[spans, 3] The sentences' spans that are not `listed`: (sentence, first word, stop)."""
        begin, end = self.sentence_bounds[sentences], self.sentence_bounds[sentences + 1]
        first = ragged.ranges(begin, end - begin)
        sentence = sentences.repeat_interleave(end - begin)
        room = (self.span_ends[sentence] - first).clamp(max=max_width)
        columns = sentence.repeat_interleave(room), first.repeat_interleave(room)
        spans = torch.stack([*columns, ragged.ranges(first + 1, room)], dim=1)
        return spans[~torch.isin(self.span_keys(spans), self.span_keys(listed))]

    def widened(self, spans: Tensor) -> Tensor:
        """The spans, grown until they divide none of their documents' own words."""
        first, stop = self.wholes[spans[:, 1], 0], self.wholes[spans[:, 2] - 1, 1]
        return torch.stack([spans[:, 0], first, stop], dim=1)

    def span_keys(self, spans: Tensor) -> Tensor:
        """One integer for each span, which sorts by position."""
        return spans[:, 1] * (len(self.words) + 1) + spans[:, 2]

    def offsets(self, spans: Tensor) -> Tensor:
        """[spans, 2] Character offsets of spans of words."""
        return torch.stack([self.words[spans[:, 1], 0], self.words[spans[:, 2] - 1, 1]], dim=1)

    def word_spans(self, candidates: Candidates) -> Tensor:
        """[spans, 3] The candidates' spans, counted in this corpus's sentences and words."""
        sentence, start, end = torch.from_numpy(candidates.spans).unbind(1)
        # Spacing the documents apart makes the offsets of all words one sorted sequence.
        stride = max(len(document.text) for document in self.documents) + 1
        shifts = (self.owners * stride).repeat_interleave(self.sentence_bounds.diff())
        shift = torch.from_numpy(candidates.owners)[sentence] * stride
        first = torch.searchsorted(self.words[:, 0] + shifts, start + shift)
        stop = torch.searchsorted(self.words[:, 1] + shifts, end + shift, right=True)
        home = torch.searchsorted(self.sentence_bounds, first, right=True) - 1
        return torch.stack([home, first, stop], dim=1)

    def crossing_pairs(self, spans: Tensor) -> Tensor:
        """[pairs, 2] Each span with those of later sentences that its window holds, both ways."""
        sentences = spans[:, 0].contiguous()
        ends = self.windows[sentences, 1]
        after = torch.searchsorted(sentences, sentences, right=True)
        beyond = torch.searchsorted(sentences, torch.searchsorted(self.sentence_bounds, ends))
        counts = beyond - after
        pairs = torch.stack([torch.repeat_interleave(counts), ragged.ranges(after, counts)], dim=1)
        pairs = pairs[spans[pairs[:, 1], 2] <= ends[pairs[:, 0]]]
        return torch.stack([pairs, pairs.flip(1)], dim=1).flatten(0, 1)

    def known_candidates(self) -> Candidates:
        """The documents' own entities, and every pair of them that shares a window."""
        spans = torch.cat([self.known[:, :1], self.known_offsets], dim=1)
        within = ragged.ordered_pairs(self.known[:, 0].contiguous())
        pairs = torch.cat([within, self.crossing_pairs(self.known)])
        pairs = pairs[pairs.amin(1).argsort(stable=True)]
        return Candidates(self.owners.numpy(), spans.numpy(), pairs.numpy())


def _outer_edges(document: Document, words: list[Span]) -> list[tuple[bool, bool]]:
    if not document.words:
        return [(True, True)] * len(words)
    starts, ends = map(set, zip(*document.words, strict=True))
    return [(start in starts, end in ends) for start, end in words]


def _wholes(outer: Tensor) -> Tensor:
    """From whether each word begins an own word, and ends one, to the nearest words that do."""
    numbers = torch.arange(len(outer))
    first = numbers.where(outer[:, 0], 0).cummax(0).values
    last = numbers.where(outer[:, 1], len(outer) - 1).flip(0).cummin(0).values.flip(0)
    return torch.stack([first, last + 1], dim=1)


def _tensor(values: Sequence[object]) -> Tensor:
    return torch.from_numpy(np.array(values, dtype=np.int64))
