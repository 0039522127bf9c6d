"""Gathering a run's charts and samples, and filling in the page."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from jpgraph.candidates import NULL
from jpgraph.document import TASKS
from jpgraph.drawing import draw
from jpgraph.errors import InputError
from jpgraph.files import write_text
from jpgraph.knowledge import KnowledgeGraph
from jpgraph.run import Artefact, Run
from jpgraph.views.inspection import label_statistics
from jpgraph.views.naming import class_names, phrase, sentence_at
from jpgraph.views.report import quality
from jpgraph.views.report.charts import Palette
from jpgraph.views.report.maps import map_charts
from jpgraph.views.report.network import network_chart
from jpgraph.views.round import Round

MAX_SENTENCES = 300
MAX_CHANGES = 200
MAX_FACTS = 200
MAX_MERGED = 5_000
"""The most sentences behind the knowledge graph."""


def report(run: str | Path, out: str | Path) -> None:
    """Write the page. Its size does not grow with the run, as it shows samples of what is large."""
    opened = Run.load(Path(run))
    if Path(out).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{out}: a report is a web page. Give a name that ends in .html.")
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    templates.filters["n"] = "{:,}".format
    page = templates.get_template("page.html").render(
        name=opened.path.resolve().name,
        settings=opened.settings,
        round=_round(Round.last(run)) if opened.settings.last_round else None,
        held_out=_held_out(opened),
        plotly=Markup(get_plotlyjs()),
    )
    write_text(Path(out), page)


def _held_out(run: Run) -> dict[str, Any] | None:
    if not run.has(Artefact("evaluation")):
        return None
    from jpgraph.stages.publish import score_models  # This imports the encoder's library.

    scores = score_models(run)
    part = "test" if "test" in scores else "dev"
    gold = run.documents(part)
    sample = quality.sample_of(gold)
    return {
        "part": part,
        "documents": len(gold),
        "sampled": len(sample),
        "scores": quality.score_charts(scores[part]),
        "errors": quality.error_charts(run, sample),
    }


def _round(round: Round) -> dict[str, Any]:
    classes = round.evidence.classes
    palette = Palette([name for task in TASKS for name in class_names(classes, task)[NULL + 1 :]])
    pool = np.flatnonzero(round.pool).tolist()
    sentences = round.annotated(_sample(pool, MAX_SENTENCES), round.taught)
    merged = round.annotated(_sample(range(len(round.sentences)), MAX_MERGED), round.taught)
    knowledge = KnowledgeGraph.of(merged)
    facts = sorted(knowledge.edges, key=lambda edge: (-edge.count, -(edge.score or 1)))
    return {
        "number": round.evidence.round,
        "labeled": len(round.sentences) - len(pool),
        "unlabeled": len(pool),
        "candidates": sum(len(round.labels[task]) for task in round.tasks),
        "statistics": label_statistics(round.pseudo),
        "tasks": round.tasks,
        "types": {task: sorted(classes.names(task)) for task in round.tasks},
        "maps": [chart for task in round.tasks for chart in map_charts(round, task, palette)],
        "revisions": quality.revision_charts(round),
        "sentences": [draw(document, palette.hue) for document in sentences],
        "changes": [_change(round, c) for c in _sample(round.pseudo.changes, MAX_CHANGES)],
        "merged": len(merged),
        "knowledge": knowledge,
        "facts": facts[:MAX_FACTS],
        "network": [network_chart(knowledge, palette)] if facts else [],
    }


def _change(round: Round, change: dict[str, Any]) -> dict[str, Any]:
    documents, key = round.evidence.documents, np.r_[change["document"], *change["spans"]]
    return change | {"text": phrase(documents, key), "sentence": sentence_at(documents, key)}


def _sample[T](items: Sequence[T], size: int) -> list[T]:
    """In their order, and the same each time."""
    return [
        items[index]
        for index in sorted(random.Random(0).sample(range(len(items)), min(size, len(items))))
    ]
