"""Sending a model to a process that may not see our files."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self


@dataclass(frozen=True)
class Parcel[T]:
    """The files of a folder, and the function that loads such a folder."""

    files: dict[str, bytes]
    load: Callable[[Path], T]

    @classmethod
    def of(cls, save: Callable[[Path], None], load: Callable[[Path], T]) -> Self:
        with TemporaryDirectory() as name:
            save(folder := Path(name))
            paths = filter(Path.is_file, folder.rglob("*"))
            return cls({p.relative_to(folder).as_posix(): p.read_bytes() for p in paths}, load)

    def opened(self) -> T:
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            for name, content in self.files.items():
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_bytes(content)
            return self.load(Path(folder))
