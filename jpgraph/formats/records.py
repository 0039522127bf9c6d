"""JSON records, whether a file holds them one a line or in an array."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from jpgraph.document import Document
from jpgraph.errors import InputError, located
from jpgraph.formats.limits import NESTING, check_annotations, check_size
from jpgraph.formats.source import PIECE, Source

type Record = dict[str, Any]

_CONTENT = re.compile(r"\S")
_SURROGATE_ESCAPE = re.compile(r"\\ud[89a-f]", re.IGNORECASE)
_LONGEST_TOKEN = len(r"\ud83d\ude00")
_ANNOTATION_KEYS = "entities", "relations", "spans", "label", "labels", "result"
_TOO_DEEP = f"the JSON is nested too deeply: the limit is {NESTING} levels."

_decode = json.JSONDecoder().raw_decode
_encode = json.JSONEncoder(ensure_ascii=False).encode


def records(source: Source) -> Iterator[tuple[str, Record]]:
    """Each record, after its place in the file. An array too is read one record at a time."""
    scanner = _Scanner(source)
    while start := scanner.peek():
        if start != "[":
            yield scanner.record(f"line {scanner.line}")
            continue
        scanner.at += 1
        number = 0
        while scanner.peek() != "]":
            number += 1
            yield scanner.record(f"record {number}")
            if scanner.peek() == ",":
                scanner.at += 1
            elif scanner.peek() != "]":
                raise InputError(f"record {number}: not valid JSON (no , or ] follows). Add it.")
        scanner.at += 1


def parse_each(source: Source, convert: Callable[[Record], Document]) -> Iterator[Document]:
    for where, record in records(source):
        source.place = where
        with located(where):
            document = convert(record)
        yield document


def json_line(item: Record) -> str:
    return _encode(item) + "\n"


def json_lines(items: Iterable[Record]) -> str:
    return "".join(map(json_line, items))


def json_array(items: Iterable[Record]) -> Iterator[str]:
    yield "[\n"
    for index, item in enumerate(items):
        yield (",\n" if index else "") + _encode(item)
    yield "\n]\n"


def present(**fields: object) -> Record:
    """The fields that are not `None`."""
    return {key: value for key, value in fields.items() if value is not None}


class _Scanner:
    """A window on the text that grows until it holds the next record."""

    def __init__(self, source: Source) -> None:
        self.source, self.window, self.at = source, "", 0
        self.line = 1  # Of the position `at`.
        self.column = 0  # Of the window's start.

    def peek(self) -> str:
        """Move to the next character that is not white space. At the end there is none."""
        while not (content := _CONTENT.search(self.window, self.at)):
            self._move(len(self.window))
            if not self._widen():
                return ""
        self._move(content.start())
        return content[0]

    def record(self, where: str) -> tuple[str, Record]:
        try:
            with located(where):
                return where, self._record()
        except json.JSONDecodeError as error:
            lines = self.window.count("\n", self.at, error.pos)
            column = error.colno + (self.column if error.lineno == 1 else 0)
            place = f"line {self.line + lines}, column {column}"
            if place.partition(",")[0] != where:
                # The decoder runs past the end of a truncated line before it notices.
                place = f"{where} (noticed at {place})"
            raise InputError(f"{place}: not valid JSON ({error.msg}). Fix the record.") from None

    def _record(self) -> Record:
        value, end = self._value()
        if not isinstance(value, dict):
            raise InputError("a record must be a JSON object, in braces.")
        check_size(end - self.at)
        check_annotations(_annotations_in(value))
        if self.window.count("[", self.at, end) + self.window.count("{", self.at, end) > NESTING:
            _check_nesting(value)
        if _SURROGATE_ESCAPE.search(self.window, self.at, end):
            _encode(value).encode()  # Fails on half a character.
        self._move(end)
        return value

    def _value(self) -> tuple[Any, int]:
        while True:
            try:
                return _decode(self.window, self.at)
            except json.JSONDecodeError as error:
                at_the_edge = error.pos >= len(self.window) - _LONGEST_TOKEN
                if not ((at_the_edge or "Unterminated" in error.msg) and self._widen()):
                    raise
            except RecursionError:
                raise InputError(_TOO_DEEP) from None
            except ValueError:
                raise InputError("a number has too many digits. Put it in quotes.") from None

    def _move(self, to: int) -> None:
        self.line += self.window.count("\n", self.at, to)
        self.at = to

    def _widen(self) -> bool:
        unread = len(self.window) - self.at
        check_size(unread)
        if not (more := self.source.take(max(PIECE, unread))):
            return False
        line_start = self.window.rfind("\n", 0, self.at) + 1
        self.column = self.at - line_start + (0 if line_start else self.column)
        self.window, self.at = self.window[self.at :] + more, 0
        return True


def _annotations_in(record: Record) -> int:
    """A count for any of the formats, which spares the slow work of validating too many."""
    versions = record.get("annotations")  # Label Studio's, each with its results.
    holders = [record, *(versions if isinstance(versions, list) else [])]
    lists = (h.get(key) for h in holders if isinstance(h, dict) for key in _ANNOTATION_KEYS)
    return sum(len(items) for items in lists if isinstance(items, list))


def _check_nesting(record: Record) -> None:
    level: list[Any] = [record]
    for _ in range(NESTING):
        children = (c for v in level for c in (v.values() if isinstance(v, dict) else v))
        if not (level := [child for child in children if isinstance(child, dict | list)]):
            return
    raise InputError(_TOO_DEEP)
