"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

Input = Annotated[
    Path, Argument(metavar="INPUT", help="A file, a folder, a zip, or - for standard input.")
]
RunFolder = Annotated[Path, Argument(metavar="RUN", help="A run folder.")]
OutFile = Annotated[Path, Option("--out", help="The file to write, or - for standard output.")]
From = Annotated[
    str | None,
    Option("--from", metavar="FORMAT", help="The input's format, if it is not recognised."),
]
Column = Annotated[
    str | None, Option(metavar="NAME", help="The CSV column or the JSON key that holds the text.")
]
TO_HELP = "jsonl, label-studio, doccano, prodigy, brat, dygie, spert, conll or semeval."
AsJson = Annotated[bool, Option("--json", help="Print JSON instead of tables.")]
Scheme = Annotated[
    Literal["bio", "iob1", "bioes", "bilou"], Option(help="The tag scheme, for conll output.")
]
UserRulesFile = Annotated[Path | None, Option("--rules", help="Your own rules, in a .lp file.")]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting, as in graph.neighbors=10."),
]
Ray = Annotated[
    str | None,
    Option(metavar="ADDRESS", help='Spread the text over a Ray cluster, or "local" to start one.'),
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace what the output already holds.")]


def protect_input(source: Path, out: Path, folder: bool = False) -> None:
    """Refuse an output that would replace the input. `folder` says that it may be a folder."""
    from jpgraph.errors import InputError
    from jpgraph.files import STANDARD

    if out == STANDARD:
        return
    if out.is_dir() and not folder:
        raise InputError(f"{out} is a folder. Give --out the name of a file.")
    if out.exists() and source.exists() and out.samefile(source):
        raise InputError(f"{out} is the input, which would be lost. Choose another --out.")
    if source.is_dir() and out.resolve().is_relative_to(source.resolve()):
        raise InputError(f"{out} would become part of the input {source}. Choose another --out.")
