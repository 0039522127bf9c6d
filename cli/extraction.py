"""Commands that annotate documents."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, echo

import jpgraph

from .options import (
    TO_HELP,
    Column,
    From,
    Input,
    OutFile,
    Ray,
    Scheme,
    UserRulesFile,
    protect_input,
)
from .tables import print_findings

# Several words and a closing mark, or a Chinese or Japanese one: no file is named like that.
_SENTENCE = re.compile(r"(\s.*[^./][.!?\u061f]+|[\u3002\uff01\uff1f])[\"')\u201d]*\s*$", re.DOTALL)


def predict(
    model: Annotated[str, Argument(metavar="MODEL", help="A model folder or a Hub name.")],
    source: Annotated[
        str | None,
        Argument(metavar="INPUT", help="A file, a folder, - for standard input, or a sentence."),
    ] = None,
    text: Annotated[str | None, Option(help="A text to read, in place of INPUT.")] = None,
    out: Annotated[Path | None, Option(help="The file to write, or else it prints.")] = None,
    to: Annotated[str | None, Option(metavar="FORMAT", help=TO_HELP)] = None,
    format: From = None,
    column: Column = None,
    scheme: Scheme = "bio",
    threshold: Annotated[
        float | None, Option(min=0, max=1, help="Keep only what scores at least this.")
    ] = None,
    keep_entities: Annotated[
        bool, Option("--keep-entities", help="Keep the input's entities, and add relations.")
    ] = False,
    device: Annotated[str, Option(help="cpu, cuda or mps.")] = "auto",
    precision: Annotated[
        Literal["auto", "bf16", "fp32"], Option(help="auto is bf16 where it is native.")
    ] = "auto",
    ray: Ray = None,
) -> None:
    """Find the entities and relations in documents, or in one sentence."""
    from jpgraph.files import STANDARD

    if (source is None) == (text is None):
        raise jpgraph.InputError('give either INPUT or --text "A sentence."')
    if source and source != "-" and not os.path.lexists(source):
        if _SENTENCE.search(source):
            text = source
        elif " " in source:
            raise jpgraph.InputError(f"{source}: no such file. If it is the text, use --text.")
    if text is None:
        protect_input(Path(source or ""), out or STANDARD, folder=to == "brat")
        documents = jpgraph.stream(source or "", format, column)
    else:
        documents = iter([jpgraph.Document(text)])

    def found() -> Iterator[jpgraph.Document]:
        # The model is slow to load, so a wrong input or output fails before that.
        first = next(documents)
        extractor = jpgraph.Extractor.from_pretrained(model, device, precision)
        yield from extractor.stream(chain([first], documents), keep_entities, threshold, ray)

    if text is not None and not (out or to):
        print_findings(*found())
        return
    totals: Counter[str] = Counter()
    jpgraph.write(_counted(found(), totals), out or STANDARD, to or "jsonl", scheme, predicted=True)
    echo(
        f"{totals['entities']} entities and {totals['relations']} relations "
        f"in {totals['documents']} documents" + (f": {out}" if out else ""),
        err=True,
    )


def export(
    source: Annotated[Path, Argument(metavar="PREDICTIONS", help="Annotated documents.")],
    to: Annotated[Literal["csv", "graphml", "neo4j"], Option(help="The graph's format.")],
    out: Annotated[
        Path, Option(help="A .graphml file, a .csv file of edges, or a folder for two tables.")
    ],
    format: From = None,
) -> None:
    """Merge the mentions of entities into a knowledge graph."""
    from jpgraph.knowledge import targets

    for path in targets(out, to):
        protect_input(source, path)
    graph = jpgraph.export(jpgraph.stream(source, format), out, to)
    echo(f"{len(graph.nodes)} nodes and {len(graph.edges)} edges: {out}", err=True)


def revise(
    source: Input,
    schema: Annotated[Path, Option(help="The schema, in a TOML file.")],
    out: OutFile,
    rules: UserRulesFile = None,
    format: From = None,
) -> None:
    """Apply the rules alone to scored documents, and record each change."""
    from jpgraph.atoms import labels_in
    from jpgraph.rules import CHANGES, FLAGS

    protect_input(source, out)
    documents = jpgraph.read(source, format)
    logic = jpgraph.Rules(
        jpgraph.Schema.load(schema), jpgraph.UserRules.load(rules) if rules else None
    )
    logic.check_labels(labels_in(documents))
    revised = jpgraph.revise(documents, logic)
    jpgraph.write(revised, out)
    earlier = sum(len(document.extra.get(CHANGES, [])) for document in documents)
    changes, flags = (sum(len(d.extra.get(key, [])) for d in revised) for key in (CHANGES, FLAGS))
    echo(
        f"{changes - earlier} changes and {flags} flagged sentences: {out}",
        err=True,
    )


def _counted(
    documents: Iterable[jpgraph.Document], totals: Counter[str]
) -> Iterator[jpgraph.Document]:
    for d in documents:
        totals.update(documents=1, entities=len(d.entities or []), relations=len(d.relations or []))
        yield d
