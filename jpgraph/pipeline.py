"""The stages in order, for as many rounds as the settings ask."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jpgraph.config import Settings
from jpgraph.document import Document
from jpgraph.rules import UserRules
from jpgraph.run import Artefact, Inputs, Run, start_run
from jpgraph.schema import Schema
from jpgraph.stages.encode import encode, train_baseline
from jpgraph.stages.graph import connect
from jpgraph.stages.propagate import label
from jpgraph.stages.publish import publish, score_models
from jpgraph.stages.retrain import retrain


@dataclass(frozen=True)
class Result:
    """A finished run.

    Attributes:
        baseline: The folder of the model trained on the labelled data alone.
        model: The folder of the final model.
        scores: The evaluations of "baseline" and "model", if there was a test set.
    """

    baseline: Path
    model: Path
    scores: dict[str, Any] | None


def train(
    labeled: Sequence[Document],
    unlabeled: Sequence[Document | str],
    out: str | Path,
    *,
    dev: Sequence[Document] = (),
    test: Sequence[Document] = (),
    settings: Settings | None = None,
    schema: Schema | None = None,
    rules: UserRules | None = None,
    overwrite: bool = False,
) -> Result:
    """Run every stage into the folder `out`, skipping the work that it already holds."""
    pool = [Document(item) if isinstance(item, str) else item for item in unlabeled]
    inputs = Inputs(labeled, pool, dev, test)
    with start_run(Path(out), inputs, settings or Settings(), schema, rules, overwrite) as run:
        return complete(run)


def complete(run: Run) -> Result:
    train_baseline(run)
    for round in range(1, run.settings.last_round + 1):
        encode(run, round)
        if run.settings.uses_graph:
            connect(run, round)
        label(run, round)
        retrain(run, round)
    return _finish(run)


def begin_round(run: Run) -> None:
    """The encode stage of the first round that is not finished."""
    train_baseline(run)
    if run.current_round:
        encode(run, run.current_round)


def end_round(run: Run) -> Result | None:
    """The retrain stage of that round and, if it is the last, the run's result."""
    round = run.current_round
    if round:
        retrain(run, round)
    return _finish(run) if round == run.settings.last_round else None


def _finish(run: Run) -> Result:
    """Publish both models and score them."""
    baseline, model = Artefact("baseline"), Artefact("model")
    publish(run, baseline, 0)
    publish(run, model, run.settings.last_round)
    return Result(run.folder(baseline), run.folder(model), score_models(run))
