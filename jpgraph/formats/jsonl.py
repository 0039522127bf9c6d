"""jpgraph's own JSON Lines: one document a line, with character offsets."""

import logging
import re
from collections.abc import Iterable, Iterator

from pydantic import BaseModel

from jpgraph.document import Document, Entity, Relation, Span
from jpgraph.formats.records import Record, json_lines, parse_each, present

log = logging.getLogger(__name__)

_INSIDE_WORD = re.compile("[A-Za-z]{2}")


class _Line(BaseModel):
    text: str
    id: str | int | None = None
    entities: list[Entity] | None = None
    relations: list[Relation] | None = None
    words: list[Span] | None = None
    sentences: list[Span] | None = None
    entities_given: bool = False


def parse(text: str) -> Iterator[Document]:
    unread: set[str] = set()

    def document(record: Record) -> Document:
        line = _Line.model_validate(record)
        for key, kind in (("entities", Entity), ("relations", Relation)):
            unread.update(*(item.keys() - kind.__slots__ for item in record.get(key) or []))
        return Document(**vars(line), extra=_extra(record))

    documents = list(parse_each(text, document))
    _check_convention(documents)
    if unread:
        log.warning("Left out these keys of entities and relations: %s.", ", ".join(sorted(unread)))
    return iter(documents)


def serialize(documents: Iterable[Document]) -> str:
    return json_lines(map(_record, documents))


def _check_convention(documents: list[Document]) -> None:
    """Token offsets fit within the text too, but then most entities end in the middle of a word."""
    ends = [d.text[e.end - 1 : e.end + 1] for d in documents for e in d.entities or []]
    if 2 * sum(bool(_INSIDE_WORD.fullmatch(pair)) for pair in ends) > len(ends):
        log.warning("Most entities end inside a word. Offsets must count characters, not tokens.")


def _extra(record: Record) -> Record:
    return {key: value for key, value in record.items() if key not in _Line.model_fields}


def _record(document: Document) -> Record:
    record = present(
        id=document.id,
        text=document.text,
        entities=document.entities and [_fields(entity) for entity in document.entities],
        relations=document.relations and [_fields(relation) for relation in document.relations],
        words=document.words,
        sentences=document.sentences,
        entities_given=document.entities_given or None,
    )
    return record | _extra(document.extra)


def _fields(item: Entity | Relation) -> Record:
    return present(**{name: getattr(item, name) for name in item.__slots__})
