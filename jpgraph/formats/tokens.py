"""The bridge between formats that count tokens and documents, which count characters."""

from dataclasses import dataclass
from itertools import accumulate, pairwise

from jpgraph.document import Document, Entity, Span
from jpgraph.errors import InputError
from jpgraph.segmentation import segment


@dataclass(frozen=True)
class Joined:
    """Tokens joined by spaces into a text."""

    text: str
    words: list[Span]
    sentences: list[Span]

    def entity(self, first: int, stop: int, label: str, convention: str) -> Entity:
        """The entity on a half-open range of tokens."""
        if not 0 <= first < stop <= len(self.words):
            raise InputError(
                f"the {label!r} entity at {first} does not fit the {len(self.words)} tokens. "
                f"Offsets must be {convention}, not character offsets."
            )
        return Entity(self.words[first][0], self.words[stop - 1][1], label)


def join(sentences: list[list[str]]) -> Joined:
    tokens = [token for sentence in sentences for token in sentence]
    starts = accumulate((len(token) + 1 for token in tokens), initial=0)
    words = [(start, start + len(token)) for start, token in zip(starts, tokens, strict=False)]
    bounds = accumulate(map(len, sentences), initial=0)
    spans = [
        (words[first][0], words[stop - 1][1]) for first, stop in pairwise(bounds) if stop > first
    ]
    return Joined(" ".join(tokens), words, spans)


@dataclass(frozen=True)
class Tokenized:
    """A document as sentences of tokens.

    Attributes:
        offsets: The document-level index of each sentence's first token.
        ranges: Each entity's half-open range of document-level tokens.
        homes: Each entity's sentence.
    """

    sentences: list[list[str]]
    offsets: list[int]
    ranges: list[Span]
    homes: list[int]


def tokenize(document: Document, join_relations: bool = False) -> Tokenized:
    segments = segment(document, join_relations)
    tokens = [document.text[start:end] for start, end in segments.words]
    spans = [entity.span for entity in document.entities or []]
    return Tokenized(
        sentences=[tokens[first:stop] for first, stop in pairwise(segments.bounds)] or [[]],
        offsets=segments.bounds[:-1] or [0],
        ranges=[segments.covering(span) for span in spans],
        homes=[segments.sentence_of(span) for span in spans],
    )
