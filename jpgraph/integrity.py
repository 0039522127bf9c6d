"""Telling whether a stored folder is whole, and whether this release can read it."""

import hashlib
import json
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, RootModel
from xxhash import xxh3_128

from jpgraph.errors import InputError, located
from jpgraph.files import read_json

FORMAT_VERSION = 1
CHECKSUMS = "checksums.json"


def _readable(version: int) -> int:
    if version > FORMAT_VERSION:
        raise ValueError(
            f"a newer jpgraph wrote this, and this one reads up to format {FORMAT_VERSION}. "
            "Upgrade jpgraph"
        )
    return version


type FormatVersion = Annotated[int, AfterValidator(_readable)]


def seal(folder: Path) -> None:
    """Record the checksum of every file. They catch accidents, and are no signature."""
    sums = {path.relative_to(folder).as_posix(): _checksum(path) for path in _files(folder)}
    (folder / CHECKSUMS).write_text(json.dumps(sums, indent=2), encoding="utf-8")


def verify(folder: Path) -> None:
    """Name the first file that differs from what was sealed. An unsealed folder passes."""
    if not (folder / CHECKSUMS).exists():
        return
    present = {path.relative_to(folder).as_posix(): path for path in _files(folder)}
    for name, expected in read_json(folder / CHECKSUMS, RootModel[dict[str, str]]).root.items():
        if name not in present or _checksum(present[name]) != expected:
            fault = "damaged or altered" if name in present else "missing"
            raise InputError(
                f"{folder / name} is {fault}. Restore it, or delete {folder} and make it again. "
                f"If you meant the change, delete {folder / CHECKSUMS}."
            )


def _files(folder: Path) -> list[Path]:
    return sorted(p for p in folder.rglob("*") if p.is_file() and p != folder / CHECKSUMS)


def _checksum(path: Path) -> str:
    with located(path), path.open("rb") as file:
        return hashlib.file_digest(file, xxh3_128).hexdigest()
