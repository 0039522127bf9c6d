"""JSON records, whether a file holds them one a line or in an array."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeAlias

from jpgraph.document import Document
from jpgraph.errors import InputError, located

Record: TypeAlias = dict[str, Any]

_CONTENT = re.compile(r"\S")
_SURROGATE_ESCAPE = re.compile(r"\\ud[89a-f]", re.IGNORECASE)


def records(text: str) -> Iterator[tuple[str, Record]]:
    """Each record, after its place in the file."""
    for line, value in _values(text):
        is_array = isinstance(value, list)
        for number, record in enumerate(value if is_array else [value], start=1):
            where = f"record {number}" if is_array else f"line {line}"
            if not isinstance(record, dict):
                raise InputError(f"{where}: a record must be a JSON object, in braces.")
            yield where, record


def parse_each(text: str, convert: Callable[[Record], Document]) -> Iterator[Document]:
    for where, record in records(text):
        with located(where):
            document = convert(record)
        yield document


def json_lines(items: Iterable[Record]) -> str:
    return "".join(json.dumps(item, ensure_ascii=False) + "\n" for item in items)


def present(**fields: object) -> Record:
    """The fields that are not `None`."""
    return {key: value for key, value in fields.items() if value is not None}


def _values(text: str) -> Iterator[tuple[int, Any]]:
    decoder = json.JSONDecoder()
    line, start, end = 1, 0, 0
    while content := _CONTENT.search(text, end):
        line += text.count("\n", start, content.start())
        start = content.start()
        try:
            value, end = decoder.raw_decode(text, start)
            if _SURROGATE_ESCAPE.search(text, start, end):
                json.dumps(value, ensure_ascii=False).encode()
        except json.JSONDecodeError as error:
            # The decoder runs past the end of a truncated line before it notices.
            where = f"line {error.lineno}, column {error.colno}"
            if error.lineno > line and text[start] == "{":
                where = f"line {line} (noticed at {where})"
            raise InputError(f"{where}: not valid JSON ({error.msg}). Fix the record.") from None
        except UnicodeEncodeError:
            raise InputError(f"line {line}: a \\u escape is half a character. Remove it.") from None
        except RecursionError:
            raise InputError(f"line {line}: the JSON is nested too deeply.") from None
        yield line, value
