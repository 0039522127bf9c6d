"""Progress bars on standard error."""

from collections.abc import Iterable, Sequence

from rich.console import Console
from rich.progress import track

console = Console(stderr=True)


def progress[T](items: Sequence[T], description: str) -> Iterable[T]:
    """Iterate with a bar, if there is a terminal to show it and more than one step to show."""
    if not console.is_terminal or len(items) < 2:
        return items
    return track(items, description, console=console, transient=True)
