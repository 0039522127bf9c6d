"""Commands that annotate documents."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, echo

import jpgraph

from .options import From, Input, OutFile, Scheme, To, UserRulesFile, protect_input


def predict(
    model: Annotated[str, Argument(metavar="MODEL", help="A model folder or a Hub name.")],
    source: Input,
    out: OutFile,
    to: To = "jsonl",
    format: From = None,
    scheme: Scheme = "bio",
    keep_entities: Annotated[
        bool, Option("--keep-entities", help="Keep the input's entities, and add relations.")
    ] = False,
    device: Annotated[str, Option(help="cpu, cuda or mps.")] = "auto",
    precision: Annotated[
        Literal["auto", "bf16", "fp32"], Option(help="auto is bf16 where it is native.")
    ] = "auto",
) -> None:
    """Find the entities and relations in documents."""
    from jpgraph.files import write_text
    from jpgraph.formats import serializer

    protect_input(source, out)
    serialize = serializer(to, scheme)
    documents = jpgraph.read(source, format)
    found = jpgraph.Extractor.from_pretrained(model, device, precision).predict(
        documents, keep_entities
    )
    write_text(out, serialize(found))
    entities = sum(len(document.entities or []) for document in found)
    relations = sum(len(document.relations or []) for document in found)
    echo(
        f"{entities} entities and {relations} relations in {len(found)} documents: {out}", err=True
    )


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
