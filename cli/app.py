"""The Typer application. Commands import what they need when they run, so that it starts fast."""

import logging
import os
import sys
import warnings
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from . import data, extraction, training, views


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> Any:
        """Send logs to standard error, and turn bad input into a message and exit code 2."""
        from jpgraph.errors import InputError

        logger, handler = logging.getLogger("jpgraph"), logging.StreamHandler(sys.stderr)
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
        try:
            if "TORCHELASTIC_RUN_ID" in os.environ:
                from jpgraph.model.team import led

                return led(partial(super().invoke, ctx))
            return super().invoke(ctx)
        except InputError as error:
            typer.echo(f"Error: {error}", err=True)
            raise typer.Exit(2) from None
        finally:
            logger.removeHandler(handler)


app = typer.Typer(cls=_Commands, no_args_is_help=True, pretty_exceptions_enable=False)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(version("jpgraph"))
        raise typer.Exit


@app.callback()
def main(
    _version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Extract entities and relations, given a few annotated sentences and a lot of raw text."""
    # PyG sets this off when it is imported, and a user can do nothing about it.
    warnings.filterwarnings("ignore", "`torch.jit.script` is", FutureWarning)


def _register(panel: str, *commands: Callable[..., None]) -> None:
    for command in commands:
        app.command(rich_help_panel=panel)(command)


_STAGES = "Train one stage at a time"
_ENCODE_HELP = "Train on the labelled data, and write the candidates with their features."

_register("Train", training.demo, training.run, training.distill)
app.command("encode", help=_ENCODE_HELP, rich_help_panel=_STAGES)(training.run)  # The same options.
_register(_STAGES, training.graph, training.propagate, training.retrain)
_register("Look into a run", views.inspect, views.explain, views.suggest, views.audit, views.report)
_register("Extract", extraction.predict, extraction.export, extraction.revise)
_register("Data", data.check, data.evaluate, data.split, data.convert)
