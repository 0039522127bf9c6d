"""A text with its entities and relations."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal

from pydantic import StringConstraints

from jpgraph.errors import InputError, located

type Span = tuple[int, int]
"""Half-open offsets into a text, in code points."""

type Label = Annotated[str, StringConstraints(strip_whitespace=True)]
"""A label. One that is read from a file loses the spaces around it."""

type Task = Literal["entity", "relation"]
TASKS: tuple[Task, Task] = ("entity", "relation")

_CONTENT = re.compile(r"\S")


@dataclass(frozen=True, slots=True)
class Entity:
    """A labelled span. `alternatives` maps runner-up labels to their scores."""

    start: int
    end: int
    label: Label
    score: float | None = None
    alternatives: dict[str, float] | None = None

    @property
    def span(self) -> Span:
        return self.start, self.end


@dataclass(frozen=True, slots=True)
class Relation:
    """A labelled, directed pair. `head` and `tail` index the document's entities."""

    head: int
    tail: int
    label: Label
    score: float | None = None
    alternatives: dict[str, float] | None = None


@dataclass(frozen=True, slots=True)
class Document:
    """A text and what is known about it.

    For `entities` and `relations`, `None` means "not annotated" and `[]` means "there are none".

    Attributes:
        words: The corpus's own words, if it has them.
        sentences: The corpus's own sentences, if it has them.
        entities_given: The entities are input, as in SemEval. They are not all that the text
            holds, so they are neither learnt nor hidden.
        extra: Fields that jpgraph carries from input to output without reading them.
        annotated: For a text annotated only in part, the stretches that were. The rest of it is
            unlabelled.
    """

    text: str
    id: str | int | None = None
    entities: list[Entity] | None = None
    relations: list[Relation] | None = None
    words: list[Span] | None = None
    sentences: list[Span] | None = None
    entities_given: bool = False
    extra: dict[str, Any] = field(default_factory=dict)
    annotated: list[Span] | None = None

    def __post_init__(self) -> None:
        _check_characters("the text", self.text)
        _check_segments("words", self.words or [], len(self.text))
        _check_segments("sentences", self.sentences or [], len(self.text))
        entities = self.entities or []
        for index, entity in enumerate(entities):
            if not 0 <= entity.start < entity.end <= len(self.text):
                raise InputError(
                    f"entity {index} spans {entity.start} to {entity.end}, but the text has "
                    f"{len(self.text)} characters. Use half-open character offsets, start < end."
                )
            if not _CONTENT.search(self.text, entity.start, entity.end):
                raise InputError(f"entity {index} covers only white space. Check its offsets.")
            _check_labels(f"entity {index}", entity)
        for index, relation in enumerate(self.relations or []):
            if not (0 <= relation.head < len(entities) and 0 <= relation.tail < len(entities)):
                raise InputError(
                    f"relation {index} joins entities {relation.head} and {relation.tail}, but "
                    f"there are {len(entities)}. Head and tail index the entity list from 0."
                )
            _check_labels(f"relation {index}", relation)
        if self.annotated is not None:
            _check_stretches(self, self.annotated)

    def annotates(self, task: Task) -> bool:
        """Whether it gives the answer to a task. Given entities are part of the question."""
        if task == "entity":
            return self.entities is not None and not self.entities_given
        return self.relations is not None

    @property
    def labeled(self) -> bool:
        """Whether it is annotated, even if only to say that there is nothing in it."""
        return self.annotates("entity") or self.annotates("relation")

    @property
    def scored(self) -> bool:
        """Whether an annotation has a score, as those of a model do."""
        items: list[Entity | Relation] = [*(self.entities or []), *(self.relations or [])]
        return any(item.score is not None for item in items)

    def triples(self) -> list[tuple[str, str, str]]:
        """Each relation as (head text, label, tail text)."""
        names = [self.text[e.start : e.end] for e in self.entities or []]
        return [(names[r.head], r.label, names[r.tail]) for r in self.relations or []]

    def unannotated(self, keep_entities: bool = False) -> Document:
        """A copy without annotations. Entities stay if they are given, or on request."""
        keep = keep_entities or self.entities_given
        entities = self.entities if keep else None
        return replace(self, entities=entities, relations=None, annotated=None)

    def _repr_html_(self) -> str:
        """How a notebook shows it."""
        from jpgraph.drawing import draw

        return str(draw(self))


def _check_characters(name: str, text: str) -> None:
    if not text.isascii():
        with located(name):
            text.encode()


def _check_stretches(document: Document, stretches: list[Span]) -> None:
    _check_segments("annotated", stretches, len(document.text))
    starts, entities = [start for start, _ in stretches], document.entities or []
    pairs = [(entities[r.head], entities[r.tail]) for r in document.relations or []]
    for one, other in [*zip(entities, entities, strict=True), *pairs]:
        start, end = min(one.start, other.start), max(one.end, other.end)
        home = bisect_right(starts, start) - 1
        if home < 0 or end > stretches[home][1]:
            raise InputError(
                f"the annotation from {start} to {end} is not within one of the annotated "
                'stretches. Widen "annotated", or remove it if all of the text is annotated.'
            )


def _check_segments(name: str, segments: list[Span], length: int) -> None:
    previous = 0
    for index, (start, end) in enumerate(segments):
        if not previous <= start <= end <= length:
            raise InputError(
                f"{name}[{index}] is [{start}, {end}]. Give {name} as character offsets in "
                f"order, without overlap, within the text's {length} characters."
            )
        previous = end


def _check_labels(name: str, item: Entity | Relation) -> None:
    for label, score in [(item.label, item.score), *(item.alternatives or {}).items()]:
        _check_characters(name, label)
        if not label.strip() or "\0" in label:
            raise InputError(f"{name} has the label {label!r}. Give it a name.")
        if score is not None and not 0 <= score <= 1:
            raise InputError(f"{name} has the score {score}. Give a probability from 0 to 1.")
