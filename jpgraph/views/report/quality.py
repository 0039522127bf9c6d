"""The charts of scores, and the confusion matrices."""

import random
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
import plotly.graph_objects as go

from jpgraph.atoms import claims_of
from jpgraph.candidates import NULL, UNKNOWN
from jpgraph.document import TASKS, Document, Span, Task
from jpgraph.evaluation.alignment import aligned
from jpgraph.run import Artefact, Run
from jpgraph.views.naming import NONE, class_names
from jpgraph.views.report.charts import GREY, Chart, chart, literal, named_axis
from jpgraph.views.round import Round

MAX_CHARACTERS = 80_000
"""About 600 sentences. The final model reads a sample of a larger held-out set."""

TITLES: dict[Task, str] = {"entity": "Entities", "relation": "Relations"}
MODELS = {"baseline": ("Labelled only", GREY), "model": ("Final model", "#2b6cd4")}


def score_charts(scores: Mapping[str, Any]) -> list[Chart]:
    """F1 by type, given the evaluations of both models."""
    charts = []
    for title in TITLES.values():
        if (task := title.lower()) not in scores["model"]:
            continue
        by_model = {model: scores[model][task] for model in MODELS}
        types = sorted({name for own in by_model.values() for name in own["by_type"]})
        bars = []
        for model, own in by_model.items():
            f1 = [own["micro"]["f1"], *(own["by_type"].get(n, {"f1": 0})["f1"] for n in types)]
            name, colour = MODELS[model]
            bars.append(
                go.Bar(
                    x=f1,
                    name=name,
                    marker_color=colour,
                    orientation="h",
                    texttemplate="%{x:.1f}",
                    textposition="outside",
                    cliponaxis=False,
                    hoverinfo="skip",
                )
            )
        xaxis = {
            "range": [0, 118],
            "tickvals": [0, 25, 50, 75, 100],
            "automargin": True,
            "fixedrange": True,
            "title": "F1",
        }
        yaxis = named_axis(["All (micro)", *types], autorange="reversed")
        charts.append(chart(title, bars, xaxis=xaxis, yaxis=yaxis, height=130 + 42 * len(types)))
    return charts


def sample_of(documents: Sequence[Document]) -> list[Document]:
    shuffled = random.Random(0).sample(documents, len(documents))
    return shuffled[
        : bisect_left(list(accumulate(len(d.text) for d in shuffled)), MAX_CHARACTERS) + 1
    ]


def error_charts(run: Run, gold: Sequence[Document]) -> list[Chart]:
    """The gold against the final model's predictions."""
    from jpgraph.extractor import Extractor  # Only this part of a report needs the encoder.

    settings = run.settings
    model = Extractor.from_pretrained(
        run.folder(Artefact("model")), settings.device, settings.precision
    )
    counts = confusions(gold, model.predict(gold), run.rules.schema.symmetric)
    return [
        _matrix(TITLES[task], counts[task], "Gold", "Predicted") for task in TASKS if counts[task]
    ]


def confusions(
    gold: Sequence[Document], predicted: Sequence[Document], symmetric: Collection[str]
) -> dict[Task, Counter[tuple[str, str]]]:
    """How often each gold label met each predicted one, on the same span or pair."""
    counts: dict[Task, Counter[tuple[str, str]]] = {task: Counter() for task in TASKS}
    for pair in aligned(gold, predicted):
        sides: dict[tuple[Span, ...], tuple[set[str], set[str]]] = {}
        for side, document in enumerate(pair):
            for atom in claims_of(document):
                spans = tuple(sorted(atom.spans)) if atom.label in symmetric else atom.spans
                sides.setdefault(spans, (set(), set()))[side].add(atom.label)
        for spans, labels in sides.items():
            if pair[0].annotates(task := TASKS[len(spans) - 1]):
                expected, found = (" + ".join(sorted(held)) or NONE for held in labels)
                counts[task][expected, found] += 1
    return counts


def revision_charts(round: Round) -> list[Chart]:
    """The classifier's likeliest class against the pseudo-label that was kept."""
    charts = []
    for task in round.tasks:
        before, after = round.evidence.scores[task].argmax(1), round.taught[task]
        rows = (round.evidence.gold[task] == UNKNOWN) & (after != UNKNOWN)
        rows &= (before != NULL) | (after != NULL)
        names = np.array(class_names(round.evidence.classes, task), dtype=object)
        if counts := Counter(zip(names[before[rows]], names[after[rows]], strict=True)):
            charts.append(_matrix(TITLES[task], counts, "Classifier", "Pseudo-label"))
    return charts


def _matrix(title: str, counts: Counter[tuple[str, str]], rows: str, columns: str) -> Chart:
    """Shaded by each cell's share of its row, so that rare types show too."""
    names = [*sorted({name for pair in counts for name in pair} - {NONE}), NONE]
    cells = np.array([[counts[row, column] for column in names] for row in names])
    heatmap = go.Heatmap(
        z=(cells / cells.sum(1, keepdims=True).clip(1)).round(3).tolist(),
        text=[[str(count or "") for count in row] for row in cells],
        hovertext=[[literal(f"{row} → {column}") for column in names] for row in names],
        hoverinfo="text",
        texttemplate="%{text}",
        colorscale=[[0, "#f5f7fb"], [1, "#2b6cd4"]],
        zmin=0,
        zmax=1,
        showscale=False,
        xgap=2,
        ygap=2,
    )
    return chart(
        title,
        [heatmap],
        xaxis=named_axis(names, title=columns),
        yaxis=named_axis(names, title=rows, autorange="reversed"),
        height=150 + 34 * len(names),
    )
