"""Plain text: each line that is not blank is a document."""

import re
from collections.abc import Iterator

from jpgraph.document import Document


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    # `splitlines` would also break at form feeds and Unicode separators, which belong to the text.
    return enumerate(re.split(r"\r\n|\r|\n", text), start=1)


def parse(text: str) -> Iterator[Document]:
    return (Document(line) for _, line in numbered_lines(text) if line.strip())
