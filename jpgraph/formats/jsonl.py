"""jpgraph's own JSON Lines: one document a line, with character offsets."""

from collections.abc import Iterable, Iterator

from pydantic import BaseModel, ConfigDict

from jpgraph.document import Document, Entity, Relation, Span
from jpgraph.formats.records import Record, json_lines, parse_each, present


class _Line(BaseModel):
    model_config = ConfigDict(extra="allow")

    text: str
    id: str | int | None = None
    entities: list[Entity] | None = None
    relations: list[Relation] | None = None
    words: list[Span] | None = None
    sentences: list[Span] | None = None
    entities_given: bool = False


def parse(text: str) -> Iterator[Document]:
    return parse_each(text, _document)


def serialize(documents: Iterable[Document]) -> str:
    return json_lines(map(_record, documents))


def _document(record: Record) -> Document:
    line = _Line.model_validate(record)
    return Document(**vars(line), extra=line.model_extra or {})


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
    return record | {key: v for key, v in document.extra.items() if key not in _Line.model_fields}


def _fields(item: Entity | Relation) -> Record:
    return present(**{name: getattr(item, name) for name in item.__slots__})
