"""CoNLL columns: a token first on each line, its tag last, and a blank line between sentences."""

import logging
import re
from collections.abc import Iterable, Iterator
from typing import Literal

from jpgraph.document import Document
from jpgraph.errors import InputError, located
from jpgraph.formats.limits import check_size
from jpgraph.formats.source import Source
from jpgraph.formats.tokens import join, tokenize

log = logging.getLogger(__name__)

type Scheme = Literal["bio", "iob1", "bioes", "bilou"]
type _Row = list[str]

_TAG = re.compile(r"O|[BIESLU]-.+")
_COLUMN = re.compile(r"[^ \t]+")  # A token may hold other white space, such as a no-break space.
_DOCUMENT_START = "-DOCSTART-"
_SINGLE_AND_LAST: dict[Scheme, tuple[str, str]] = {
    "bio": ("B", "I"),
    "iob1": ("B", "I"),
    "bioes": ("S", "E"),
    "bilou": ("U", "L"),
}


def columns_of(line: str) -> _Row | None:
    """The line's columns, if it is a token with a tag."""
    columns = _COLUMN.findall(line)
    return columns if len(columns) > 1 and _TAG.fullmatch(columns[-1]) else None


def parse(source: Source) -> Iterator[Document]:
    """Read any of the tag schemes. Before the first `-DOCSTART-`, each sentence is a document."""
    sentences: list[list[_Row]] = [[]]
    has_documents, size = False, 0
    for number, line in source.numbered_lines():
        begins, blank = line.startswith(_DOCUMENT_START), not line.strip()
        if begins or (blank and not has_documents):
            if any(sentences):
                yield _document([rows for rows in sentences if rows])
            sentences, size = [[]], 0
            has_documents |= begins
        elif blank:
            sentences += [[]] if sentences[-1] else []
        elif row := columns_of(line):
            sentences[-1].append(row)
            check_size(size := size + len(line))
        elif not line.startswith("#"):
            raise InputError(
                f"line {number}: expected a token and then a tag such as O or B-PER, "
                f"but found {line!r:.60}."
            )
    if any(sentences):
        yield _document([rows for rows in sentences if rows])


def serialize(documents: Iterable[Document], scheme: Scheme = "bio") -> Iterator[str]:
    """Documents are marked from the first one that has several sentences."""
    marker, relations = "", 0
    for number, document in enumerate(documents, start=1):
        with located(f"document {number}"):
            sentences = _sentences(document, scheme)
        if len(sentences) > 1:
            marker = f"{_DOCUMENT_START} O\n\n"
        relations += len(document.relations or [])
        yield marker + "".join(sentences)
    if relations:
        log.warning("CoNLL columns cannot hold relations: %d left out.", relations)


def _document(sentences: list[list[_Row]]) -> Document:
    joined = join([[row[0] for row in rows] for rows in sentences])
    entities = []
    offset = 0
    for rows in sentences:
        for first, stop, label in _chunks([row[-1] for row in rows]):
            entities.append(joined.entity(offset + first, offset + stop, label, "token offsets"))
        offset += len(rows)
    columns = [row[1:-1] for rows in sentences for row in rows]
    extra = {"conll_columns": columns} if any(columns) else {}
    return Document(**vars(joined), entities=entities, extra=extra)


def _chunks(tags: list[str]) -> Iterator[tuple[int, int, str]]:
    """One rule reads every scheme: I, E and L extend an open chunk of their type or begin one."""
    first, open_label = 0, ""
    for position, tag in enumerate([*tags, "O"]):
        prefix, _, label = tag.partition("-")
        if not (prefix in "IEL" and label == open_label):
            if open_label:
                yield first, position, open_label
            first, open_label = position, label
        if prefix in "ESLU":
            yield first, position + 1, label
            open_label = ""


def _sentences(document: Document, scheme: Scheme) -> list[str]:
    tokenized = tokenize(document)
    tokens = [token for sentence in tokenized.sentences for token in sentence]
    labels = [entity.label for entity in document.entities or []]
    if broken := [text for text in tokens + labels if not re.fullmatch(r"[^ \t\r\n]+", text)]:
        raise InputError(f"{broken[0]!r} does not fit in one column. Write it as jsonl.")

    single, last = _SINGLE_AND_LAST[scheme]
    tags = ["O"] * len(tokens)
    for (first, stop), label in sorted(zip(tokenized.ranges, labels, strict=True)):
        if set(tags[first:stop]) != {"O"}:
            raise InputError("CoNLL tags cannot hold overlapping entities. Write it as jsonl.")
        prefixes = [single] if stop - first == 1 else ["B", *"I" * (stop - first - 2), last]
        follows_its_type = first not in tokenized.offsets and tags[first - 1][2:] == label
        if scheme == "iob1" and not follows_its_type:
            prefixes[0] = "I"
        tags[first:stop] = [f"{prefix}-{label}" for prefix in prefixes]

    columns = document.extra.get("conll_columns", [])
    if len(columns) != len(tokens):
        columns = [[]] * len(tokens)
    rows = [" ".join([a, *b, c]) + "\n" for a, b, c in zip(tokens, columns, tags, strict=True)]
    return [
        "".join(rows[offset : offset + len(sentence)]) + "\n"
        for offset, sentence in zip(tokenized.offsets, tokenized.sentences, strict=True)
    ]
