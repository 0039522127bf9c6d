"""Reading text, TOML and JSON, and writing so that an interruption leaves nothing half-written."""

import os
import shutil
import sys
import tempfile
import tomllib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from gzip import GzipFile
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZIP_DEFLATED, ZipFile

from pydantic import BaseModel

from jpgraph.errors import InputError, failures_of, lack_of_space, located

SCRATCH_PREFIX = ".partial-"

STANDARD = Path("-")
"""Stands for standard input or standard output."""


def read_text(path: Path) -> str:
    """A UTF-8 file's text, without its byte-order mark and with its line ends untouched."""
    with located(path):
        return path.read_bytes().decode("utf-8-sig")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None


def read_json[Model: BaseModel](path: Path, model: type[Model]) -> Model:
    with located(path):
        return model.model_validate_json(path.read_bytes())


def write_text(path: Path, text: str | Iterable[str], member: str | None = None) -> None:
    """Replace a file in one step, once all the pieces of its text have come.

    A link is followed, and a pipe, a device or standard output is written to. A name that ends
    in .gz is packed, and so is one in .zip if `member` names the file inside.
    """
    with failures_of(path), ExitStack() as stack:
        file: Any = stack.enter_context(_replacing(path))
        if path.suffix == ".gz":
            file = stack.enter_context(GzipFile("", "wb", 6, file, mtime=0))
        elif path.suffix == ".zip" and member:
            archive = stack.enter_context(ZipFile(file, "w", ZIP_DEFLATED))
            file = stack.enter_context(archive.open(member, "w", force_zip64=True))
        file.writelines(map(str.encode, [text] if isinstance(text, str) else text))


def share(source: str | Path, target: str | Path) -> None:
    """Copy a file. Tensors, which are large and never edited, are linked where that is possible."""
    if Path(source).suffix == ".safetensors":
        with suppress(OSError):
            os.link(source, target)
            return
    shutil.copy(source, target)


@contextmanager
def new_folder(path: Path, beside: Path | None = None) -> Iterator[Path]:
    """An empty folder that replaces `path` if the block succeeds, and vanishes if it fails.

    Until then it lies next to `beside`, or to `path`.
    """
    with lack_of_space(path), _beside(beside or path) as scratch:
        (scratch / "new").mkdir()
        yield scratch / "new"
        path.parent.mkdir(exist_ok=True)
        if path.exists():
            path.rename(scratch / "old")
        (scratch / "new").rename(path)


@contextmanager
def _replacing(path: Path) -> Iterator[BinaryIO]:
    if path == STANDARD:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif path.exists() and not path.is_file():
        with path.open("wb") as file:
            yield file
    else:
        with _beside(path.resolve()) as scratch:
            with (scratch / "new").open("wb") as file:
                yield file
            (scratch / "new").replace(path.resolve())


@contextmanager
def _beside(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=path.parent) as scratch:
        yield Path(scratch)
