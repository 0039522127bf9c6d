"""Reading text, TOML and JSON, and writing so that an interruption leaves nothing half-written."""

import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from jpgraph.errors import InputError, located

SCRATCH_PREFIX = ".partial-"

Model = TypeVar("Model", bound=BaseModel)


def read_text(path: Path) -> str:
    """A UTF-8 file's text, without its byte-order mark and with its line ends untouched."""
    with located(path):
        return path.read_bytes().decode("utf-8-sig")


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: not valid TOML: {error}") from None


def read_json(path: Path, model: type[Model]) -> Model:
    with located(path):
        return model.model_validate_json(path.read_bytes())


def write_text(path: Path, text: str) -> None:
    """Replace a file in one step. A link is followed, and a pipe or a device is written to."""
    with located(path):
        if path.exists() and not path.is_file():
            path.write_bytes(text.encode())
            return
        with _beside(path.resolve()) as scratch:
            (scratch / "new").write_bytes(text.encode())
            (scratch / "new").replace(path.resolve())


@contextmanager
def new_folder(path: Path, beside: Path | None = None) -> Iterator[Path]:
    """An empty folder that replaces `path` if the block succeeds, and vanishes if it fails.

    Until then it lies next to `beside`, or to `path`.
    """
    with _beside(beside or path) as scratch:
        (scratch / "new").mkdir()
        yield scratch / "new"
        path.parent.mkdir(exist_ok=True)
        if path.exists():
            path.rename(scratch / "old")
        (scratch / "new").rename(path)


@contextmanager
def _beside(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=path.parent) as scratch:
        yield Path(scratch)
