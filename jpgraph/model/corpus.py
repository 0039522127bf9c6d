"""Documents as flat tensors of sentences, words and pieces."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, chain, pairwise
from typing import Self

import numpy as np
import torch
from torch import Tensor

from jpgraph.candidates import Candidates
from jpgraph.document import Document
from jpgraph.model import ragged
from jpgraph.model.pieces import WordPieces, spelled
from jpgraph.segmentation import Segments, segment


@dataclass(frozen=True)
class Corpus:
    """Documents, ready for the encoder. Sentences, words and pieces are numbered throughout.

    A sentence that is too long for the encoder is cut into several.

    Attributes:
        owners: [sentences] The document of each sentence.
        sentence_bounds: [sentences + 1] The first word of each sentence.
        words: [words, 2] Each word's offsets in its document's text.
        word_bounds: [words + 1] The first piece of each word.
        pieces: [pieces] Their ids.
        known: [entities, 3] The documents' own entities as spans (sentence, first word, stop).
        known_offsets: [entities, 2] The same in characters, as the documents give them.
    """

    documents: Sequence[Document]
    owners: Tensor
    sentence_bounds: Tensor
    words: Tensor
    word_bounds: Tensor
    pieces: Tensor
    known: Tensor
    known_offsets: Tensor

    @classmethod
    def build(cls, documents: Sequence[Document], word_pieces: WordPieces) -> Self:
        segmented = [segment(document) for document in documents]
        spellings = [
            list(spelled(d.text, s.words)) for d, s in zip(documents, segmented, strict=True)
        ]
        vocabulary = word_pieces.encode(set(chain.from_iterable(spellings)))

        owners: list[int] = []
        bounds, known = [0], []
        for index, (document, segments) in enumerate(zip(documents, segmented, strict=True)):
            sizes = [len(vocabulary[word]) for word in spellings[index]]
            offsets = sorted({entity.span for entity in document.entities or []})
            ranges = [segments.covering(span) for span in offsets]
            stops = list(_sentence_stops(segments, sizes, ranges, word_pieces.room))
            base = bounds[-1]
            for (first, stop), span in zip(ranges, offsets, strict=True):
                sentence = bisect_right(stops, first)
                if stop <= stops[sentence]:
                    known.append((len(owners) + sentence, base + first, base + stop, *span))
            owners += [index] * len(stops)
            bounds += [base + stop for stop in stops]

        pieces = [vocabulary[word] for word in chain.from_iterable(spellings)]
        entities = _tensor(known).reshape(-1, 5)
        return cls(
            documents=documents,
            owners=_tensor(owners),
            sentence_bounds=_tensor(bounds),
            words=_tensor([word for s in segmented for word in s.words]).reshape(-1, 2),
            word_bounds=_tensor(list(accumulate(map(len, pieces), initial=0))),
            pieces=_tensor(list(chain.from_iterable(pieces))),
            known=entities[:, :3],
            known_offsets=entities[:, 3:],
        )

    @property
    def lengths(self) -> Tensor:
        """[sentences] The number of pieces in each."""
        return self.word_bounds[self.sentence_bounds].diff()

    def sentence_flags(self, flags: Sequence[bool]) -> Tensor:
        """Spread one flag for each document over its sentences."""
        return torch.tensor(flags, dtype=torch.bool)[self.owners]

    def other_spans(self, sentences: Tensor, max_width: int, listed: Tensor) -> Tensor:
        """[spans, 3] The sentences' spans that are not `listed`: (sentence, first word, stop)."""
        begin, end = self.sentence_bounds[sentences], self.sentence_bounds[sentences + 1]
        first = ragged.ranges(begin, end - begin)
        room = (end.repeat_interleave(end - begin) - first).clamp(max=max_width)
        sentence = sentences.repeat_interleave(end - begin)
        columns = sentence.repeat_interleave(room), first.repeat_interleave(room)
        spans = torch.stack([*columns, ragged.ranges(first + 1, room)], dim=1)
        return spans[~torch.isin(self.span_keys(spans), self.span_keys(listed))]

    def span_keys(self, spans: Tensor) -> Tensor:
        """One integer for each span, which sorts by position."""
        return spans[:, 1] * (len(self.words) + 1) + spans[:, 2]

    def offsets(self, spans: Tensor) -> Tensor:
        """[spans, 2] Character offsets of spans of words."""
        return torch.stack([self.words[spans[:, 1], 0], self.words[spans[:, 2] - 1, 1]], dim=1)

    def word_spans(self, candidates: Candidates) -> Tensor:
        """[spans, 3] The candidates' spans, counted in words."""
        sentence, start, end = torch.from_numpy(candidates.spans).unbind(1)
        # Spacing the documents apart makes the offsets of all words one sorted sequence.
        stride = max(len(document.text) for document in self.documents) + 1
        shifts = (self.owners * stride).repeat_interleave(self.sentence_bounds.diff())
        shift = self.owners[sentence] * stride
        first = torch.searchsorted(self.words[:, 0] + shifts, start + shift)
        stop = torch.searchsorted(self.words[:, 1] + shifts, end + shift, right=True)
        return torch.stack([sentence, first, stop], dim=1)

    def known_candidates(self) -> Candidates:
        """The documents' own entities, and every pair of them that shares a sentence."""
        spans = torch.cat([self.known[:, :1], self.known_offsets], dim=1)
        pairs = ragged.ordered_pairs(self.known[:, 0].contiguous())
        return Candidates(self.owners.numpy(), spans.numpy(), pairs.numpy())


def _sentence_stops(
    segments: Segments, sizes: list[int], entities: list[tuple[int, int]], room: int
) -> Iterator[int]:
    """Where each sentence ends, with extra cuts, between entities if possible, to fit `room`."""
    totals = list(accumulate(sizes, initial=0))
    inside = {word for first, stop in entities for word in range(first + 1, stop)}
    for first, end in pairwise(segments.bounds):
        while totals[end] - totals[first] > room:
            furthest = bisect_right(totals, totals[first] + room) - 1
            first = next((cut for cut in range(furthest, first, -1) if cut not in inside), furthest)
            yield first
        yield end


def _tensor(values: Sequence[object]) -> Tensor:
    return torch.from_numpy(np.array(values, dtype=np.int64))
