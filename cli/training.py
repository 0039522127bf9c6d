"""Commands that train: the whole pipeline, and each of its stages."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Context, Option, echo

import jpgraph

from .options import Assignments, Column, From, Overwrite, Ray, RunFolder, UserRulesFile
from .startup import import_pyg_alone
from .tables import print_before_and_after, print_scores, print_table

if TYPE_CHECKING:
    from jpgraph.pipeline import Result
    from jpgraph.run import Run

METHODS = "jpgraph, jointprop, asper, self-training, curriculum, tri-training or supervised."


def run(
    context: Context,
    labeled: Annotated[Path, Option(help="Annotated documents.")],
    out: Annotated[Path, Option(metavar="RUN", help="The run folder.")],
    unlabeled: Annotated[
        Path | None,
        Option(help="Raw text, besides what nobody annotated in --labeled. Any gold is ignored."),
    ] = None,
    dev: Annotated[Path | None, Option(help="Annotated documents to tune thresholds on.")] = None,
    test: Annotated[Path | None, Option(help="Annotated documents to score the models on.")] = None,
    encoder: Annotated[str | None, Option(help="A Hugging Face name or a folder.")] = None,
    method: Annotated[str | None, Option(help=METHODS)] = None,
    preset: Annotated[
        str | None, Option(help="fast: a smaller encoder. paper: Jointprop's literal recipe.")
    ] = None,
    rounds: Annotated[int | None, Option(help="How often to label and retrain.")] = None,
    seed: Annotated[int | None, Option(help="Seeds the training.")] = None,
    schema: Annotated[Path | None, Option(help="A TOML schema. By default one is learnt.")] = None,
    rules: UserRulesFile = None,
    config: Annotated[Path | None, Option(help="Settings, in a TOML file.")] = None,
    assignments: Assignments = None,
    format: From = None,
    column: Column = None,
    ray: Ray = None,
    overwrite: Overwrite = False,
) -> None:
    """Train a model through all four stages. Repeat the command to resume."""
    from jpgraph.config import parse_assignments
    from jpgraph.files import read_toml
    from jpgraph.run import Inputs, start_run

    flags = {"encoder": encoder, "method": method, "rounds": rounds, "seed": seed, "ray": ray}
    settings = jpgraph.Settings.resolve(
        read_toml(config) if config else {},
        {name: value for name, value in flags.items() if value is not None},
        parse_assignments(assignments or []),
        preset=preset,
    )
    raw = None if unlabeled == labeled else unlabeled
    inputs = Inputs(
        jpgraph.read(labeled, format, None if raw else column),
        jpgraph.read(raw, column=column) if raw else [],
        *(jpgraph.read(path, format) if path else [] for path in (dev, test)),
    )
    given = jpgraph.Schema.load(schema) if schema else None
    user = jpgraph.UserRules.load(rules) if rules else None
    with start_run(out, inputs, settings, given, user, overwrite) as started:
        if context.info_name == "encode":
            from jpgraph.stages.encode import encode, train_baseline
            from jpgraph.stages.forecast import forecast

            forecast(started)
            train_baseline(started)
            if settings.last_round:
                encode(started, round=1)
        else:
            from jpgraph.pipeline import complete

            _report(complete(started))


def graph(folder: RunFolder, assignments: Assignments = None) -> None:
    """Join the candidates in a graph."""
    with _opened(folder, assignments) as opened:
        if opened.settings.uses_graph:
            import_pyg_alone()
            from jpgraph.stages.graph import connect

            connect(opened, round=1)
        else:
            echo(f"The method {opened.settings.method} needs no graph.", err=True)


def propagate(
    folder: RunFolder,
    solver: Annotated[
        Literal["auto", "closed-form", "cg", "power"] | None,
        Option(help="How to find the fixed point."),
    ] = None,
    assignments: Assignments = None,
) -> None:
    """Propagate labels, apply the rules, and select pseudo-labels."""
    chosen = [f"propagation.solver={solver}"] if solver else []
    with _opened(folder, [*(assignments or []), *chosen]) as opened:
        if opened.settings.last_round:
            if opened.settings.uses_graph:
                import_pyg_alone()
            from jpgraph.stages.propagate import label

            label(opened, round=1)
        else:
            echo(f"The method {opened.settings.method} needs no pseudo-labels.", err=True)


def retrain(folder: RunFolder, assignments: Assignments = None) -> None:
    """Train on the gold and the pseudo-labels, then go through any further rounds."""
    from jpgraph.run import Artefact

    with _opened(folder, assignments) as opened:
        opened.folder(
            Artefact("labels", 1) if opened.settings.last_round else Artefact("weights", 0)
        )
        from jpgraph.pipeline import complete

        _report(complete(opened))


def distill(
    folder: RunFolder,
    out: Annotated[Path, Option(metavar="MODEL", help="The new model's folder.")],
    encoder: Annotated[str | None, Option(help="A small encoder. By default, MiniLM-L6.")] = None,
    assignments: Assignments = None,
) -> None:
    """Train a small, fast model on the final model's labels for the run's text."""
    from jpgraph.config import parse_assignments
    from jpgraph.run import Run

    overrides, test = parse_assignments(assignments or []), Run.load(folder).documents("test")
    student = jpgraph.distill(folder, out, encoder, overrides)
    if test:
        symmetric = student.rules.schema.symmetric
        print_scores("Test", jpgraph.evaluate(test, student.predict(test), symmetric).to_dict())
    echo(f"The model is in {out}")


def demo(
    out: Annotated[Path, Option(metavar="RUN", help="The run folder.")] = Path("jpgraph-demo"),
) -> None:
    """Train on a small bundled corpus, and extract triples from new sentences."""
    from jpgraph.demo import NEW_SENTENCES, train_demo

    result = train_demo(out)
    _report(result)
    echo("On so small a test set, a gain or a loss of a few points is noise.")
    found = jpgraph.Extractor.from_pretrained(result.model).predict(NEW_SENTENCES)
    echo("\nFrom these new sentences:\n\n" + "\n".join(f"  {text}" for text in NEW_SENTENCES))
    print_table(["Head", "Relation", "Tail"], [triple for d in found for triple in d.triples()])


def _opened(folder: Path, assignments: list[str] | None) -> AbstractContextManager[Run]:
    from jpgraph.config import parse_assignments
    from jpgraph.run import open_run

    return open_run(folder, parse_assignments(assignments or []))


def _report(result: Result) -> None:
    if result.estimate and result.estimate.documents:
        echo(
            f"Estimate: a quicker model, trained without {result.estimate.documents} of the "
            "labelled documents and without the raw text, scores this on them."
        )
        print_scores("Held out", result.estimate.scores)
    if result.dev_scores:
        print_before_and_after("Dev F1, tuned on", result.dev_scores)
    if result.scores:
        print_before_and_after("Test F1", result.scores)
    echo(f"The model is in {result.model}")
