"""Reading and writing documents. Each format is a module with `parse` and `serialize`."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from jpgraph.document import Document
from jpgraph.errors import InputError, located
from jpgraph.files import read_text, write_text
from jpgraph.formats import conll, dygie, jsonl, records, semeval, spert, text

PARSERS: dict[str, Callable[[str], Iterator[Document]]] = {
    "jsonl": jsonl.parse,
    "dygie": dygie.parse,
    "spert": spert.parse,
    "conll": conll.parse,
    "semeval": semeval.parse,
    "text": text.parse,
}

_JSON_START = re.compile(r'\s*(\[\s*)?\{\s*["\'}]|\s*\[\s*\]\s*$')
_LINES_TO_RECOGNISE = 50


def read(path: str | Path, format: str | None = None) -> list[Document]:
    """Read a file of documents. Its format is recognised from its content, unless named."""
    path = Path(path)
    if format is not None and format not in PARSERS:
        raise InputError(f"cannot read {format!r}. Choose from: {', '.join(PARSERS)}.")
    content = read_text(path)
    with located(path):
        if "\0" in content:
            raise InputError("not UTF-8 text (it holds NUL bytes). Save it as UTF-8.")
        documents = list(PARSERS[format or _recognise(content, path.suffix.lower())](content))
        if not documents:
            raise InputError("the file is empty. Give one with at least one document.")
    return documents


def serializer(format: str, scheme: conll.Scheme = "bio") -> Callable[[Sequence[Document]], str]:
    """The function that turns documents into a file's text. `scheme` applies to CoNLL."""
    serializers: dict[str, Callable[[Sequence[Document]], str]] = {
        "jsonl": jsonl.serialize,
        "dygie": dygie.serialize,
        "spert": spert.serialize,
        "conll": partial(conll.serialize, scheme=scheme),
        "semeval": semeval.serialize,
    }
    if format not in serializers:
        raise InputError(f"cannot write {format!r}. Choose from: {', '.join(serializers)}.")
    return serializers[format]


def write(
    documents: Sequence[Document],
    path: str | Path,
    format: str = "jsonl",
    scheme: conll.Scheme = "bio",
) -> None:
    """Write documents to a file, which is replaced only once all of them are written."""
    write_text(Path(path), serializer(format, scheme)(documents))


def _recognise(content: str, suffix: str) -> str:
    lines = content.lstrip()[:20_000].splitlines()
    lines = [line for line in lines if line.strip()][:_LINES_TO_RECOGNISE]
    # Judging by most lines lets a damaged file reach its own parser, which names the damage.
    mostly_json = 2 * sum(line.startswith('{"') for line in lines) > len(lines)
    if suffix in (".json", ".jsonl") or _JSON_START.match(content) or mostly_json:
        return _recognise_json(content)
    if semeval.recognises(lines):
        return "semeval"
    rows = [line for line in lines if not line.startswith("#")]
    if suffix == ".conll" or 2 * sum(map(conll.is_row, rows)) > len(rows):
        return "conll"
    return "text"


def _recognise_json(content: str) -> str:
    for where, record in records.records(content):
        for key, format in (("text", "jsonl"), ("tokens", "spert"), ("sentences", "dygie")):
            if key in record:
                return format
        raise InputError(
            f'{where}: expected the key "text" (jsonl), "tokens" (spert) or "sentences" (dygie).'
        )
    return "jsonl"
