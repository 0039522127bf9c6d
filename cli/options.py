"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Input = Annotated[Path, Argument(metavar="INPUT", help="A file of documents.")]
RunFolder = Annotated[Path, Argument(metavar="RUN", help="A run folder.")]
OutFile = Annotated[Path, Option("--out", help="The file to write.")]
From = Annotated[
    str | None,
    Option("--from", metavar="FORMAT", help="The input's format, if it is not recognised."),
]
To = Annotated[str, Option("--to", metavar="FORMAT", help="jsonl, dygie, spert, conll or semeval.")]
Scheme = Annotated[
    Literal["bio", "iob1", "bioes", "bilou"], Option(help="The tag scheme, for conll output.")
]
UserRulesFile = Annotated[Path | None, Option("--rules", help="Your own rules, in a .lp file.")]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting, as in graph.neighbors=10."),
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace other work in the output folder.")]


def protect_input(source: Path, out: Path) -> None:
    from jpgraph.errors import InputError

    if out.is_dir():
        raise InputError(f"{out} is a folder. Give --out the name of a file.")
    if out.exists() and source.exists() and out.samefile(source):
        raise InputError(f"{out} is the input, which would be lost. Choose another --out.")
