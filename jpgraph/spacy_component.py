"""A spaCy pipeline component: `nlp.add_pipe("jpgraph", config={"model": "run/model"})`.

spaCy imports this module whenever it starts, so the model's code loads only on use.
"""

from collections.abc import Iterable, Iterator
from itertools import batched
from typing import TYPE_CHECKING, NamedTuple, cast

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import filter_spans

from jpgraph.document import Document

if TYPE_CHECKING:
    from jpgraph.extractor import Extractor

SPANS = "jpgraph"


class SpanRelation(NamedTuple):
    head: Span
    label: str
    tail: Span
    score: float | None


class Component:
    """Sets `doc.spans["jpgraph"]` and `doc._.relations`, and adds to `doc.ents`."""

    def __init__(self, extractor: Extractor, threshold: float | None) -> None:
        self.extractor, self.threshold = extractor, threshold
        Doc.set_extension("relations", getter=_relations, force=True)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        for batch in batched(docs, batch_size, strict=False):
            found = self.extractor.predict([doc.text for doc in batch], threshold=self.threshold)
            yield from map(_annotate, batch, found, strict=True)


@Language.factory(
    "jpgraph",
    default_config={"threshold": None, "device": "auto"},
    assigns=["doc.ents", "doc.spans", "doc._.relations"],
)
def make_component(
    nlp: Language,  # noqa: ARG001  (spaCy passes these two by name.)
    name: str,  # noqa: ARG001
    model: str,
    threshold: float | None,
    device: str,
) -> Component:
    from jpgraph.extractor import Extractor

    return Component(Extractor.from_pretrained(model, device), threshold)


def _annotate(doc: Doc, found: Document) -> Doc:
    entities = found.entities or []
    # An entity may end inside one of spaCy's tokens, and then takes all of that token.
    spans = [doc.char_span(e.start, e.end, e.label, alignment_mode="expand") for e in entities]
    # Plain values in the group's attributes survive `Doc.to_bytes` and other processes.
    attrs = {
        "scores": [entity.score for entity in entities],
        "relations": [(r.head, r.label, r.tail, r.score) for r in found.relations or []],
    }
    group = doc.spans[SPANS] = SpanGroup(
        doc, name=SPANS, attrs=attrs, spans=cast(list[Span], spans)
    )
    free = [span for span in group if not any(token.ent_type for token in span)]
    doc.set_ents(filter_spans(free), default="unmodified" if doc.ents else "outside")
    return doc


def _relations(doc: Doc) -> list[SpanRelation]:
    if SPANS not in doc.spans:
        return []
    group = doc.spans[SPANS]
    return [
        SpanRelation(group[head], label, group[tail], score)
        for head, label, tail, score in group.attrs["relations"]
    ]
