"""Progress bars on standard error."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")

console = Console(stderr=True)


def progress(items: Sequence[T], description: str) -> Iterable[T]:
    """Iterate with a bar, if there is a terminal to show it and more than one step to show."""
    if not console.is_terminal or len(items) < 2:
        return items
    return track(items, description, console=console, transient=True)
