"""One experiment: a corpus, a share of its labels, a method and a seed."""

import logging
import shutil
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np

import jpgraph
from benchmarks import machine
from benchmarks.corpora import CORPORA, Pool, spoiled
from jpgraph.annotators import subject
from jpgraph.candidates import NULL
from jpgraph.config import parse_assignments
from jpgraph.evaluation import Counts
from jpgraph.labelers import PseudoLabels
from jpgraph.run import Artefact, Inputs, Run, start_run
from jpgraph.stages.evidence import load_evidence

UPPER_BOUND = "gold"
"""The pseudo-method that trains on the unlabelled part's hidden gold too."""


@dataclass(frozen=True)
class Cell:
    corpus: str
    fraction: float
    method: str
    seed: int
    assignments: tuple[str, ...] = ()
    pool: Pool = "own"
    preset: str | None = None

    @classmethod
    def of(cls, result: dict[str, Any]) -> Self:
        return cls(**{f.name: result[f.name] for f in fields(cls) if f.name in result})

    @property
    def name(self) -> str:
        return "_".join([self.corpus, f"{self.fraction:g}", *self.variant, f"seed{self.seed}"])

    @property
    def variant(self) -> list[str]:
        pool = [] if self.pool == "own" else [f"pool={self.pool}"]
        preset = [f"preset={self.preset}"] if self.preset else []
        return [self.method, *preset, *self.assignments, *pool]

    @property
    def settings(self) -> jpgraph.Settings:
        method = "supervised" if self.method == UPPER_BOUND else self.method
        # The estimate costs time, and changes only the scores that predictions carry.
        chosen = {"method": method, "seed": self.seed, "estimate": False}
        return jpgraph.Settings.resolve(
            chosen, parse_assignments(self.assignments), preset=self.preset
        )

    def measure(self, runs: Path, parts: list[Literal["dev", "test"]]) -> dict[str, Any]:
        """Train, or resume training, and score both models. No run is given a dev set."""
        logging.basicConfig(format="%(message)s")
        logging.getLogger("jpgraph").setLevel(logging.INFO)
        commit, corpus, folder = machine.commit(), CORPORA[self.corpus], runs / self.name
        labeled, unlabeled, hidden = corpus.split(self.fraction, self.seed)
        if self.method == UPPER_BOUND:
            labeled, unlabeled = labeled + hidden, []
        elif self.method == "supervised":
            unlabeled = []
        else:
            shared = Cell(self.corpus, self.fraction, "supervised", self.seed)
            unlabeled = spoiled(unlabeled, self.pool, self.seed)
            if not folder.exists() and shared.settings.baseline == self.settings.baseline:
                jpgraph.train(labeled, [], runs / shared.name, settings=shared.settings)
                _borrow_baseline(
                    Run.load(runs / shared.name), folder, Inputs(labeled, unlabeled), self.settings
                )
        result = jpgraph.train(labeled, unlabeled, folder, settings=self.settings)
        run = Run.load(folder)

        scores: dict[str, Any] = {}
        for name, model in (("baseline", result.baseline), ("model", result.model)):
            extractor = jpgraph.Extractor.from_pretrained(model)
            for part in parts:
                gold = corpus.read(part)
                evaluation = jpgraph.evaluate(gold, extractor.predict(gold), corpus.symmetric)
                scores.setdefault(part, {})[name] = _headline(evaluation.to_dict())
        return vars(self) | {
            "commit": commit,
            "hardware": machine.hardware(),
            "seconds": round(sum(run.manifest.timings.values())),
            "peak_gigabytes": _peak_gigabytes(folder),
            "settings": self.settings.model_dump(),
            "scores": scores,
            "pseudo_labels": _pseudo_label_quality(run, hidden)
            if run.settings.last_round and self.pool == "own"
            else None,
        }


def _borrow_baseline(source: Run, folder: Path, inputs: Inputs, settings: jpgraph.Settings) -> None:
    """Start a run with another's baseline, and with the time that it took."""
    name = Artefact("weights", 0).name
    with start_run(folder, inputs, settings) as run:
        run.manifest.timings[name] = source.manifest.timings[name]
        run.save()
        shutil.copytree(source.path / name, folder / name)


def _peak_gigabytes(folder: Path) -> float:
    """The most memory of any process that worked on this run, since a later one only scores."""
    record = folder.with_name(f"{folder.name}.peak")
    peak = max(machine.peak_gigabytes(), float(record.read_text()) if record.exists() else 0)
    record.write_text(str(peak))
    return peak


def _headline(evaluation: dict[str, Any]) -> dict[str, float]:
    figures: dict[str, float] = {}
    for task, scores in evaluation.items():
        if isinstance(scores, dict):
            figures |= {task: scores["micro"]["f1"], f"{task}_macro": scores["macro"]["f1"]}
        else:
            figures[task] = scores
    return {name: round(value, 2) for name, value in figures.items()}


def _pseudo_label_quality(run: Run, hidden: list[jpgraph.Document]) -> dict[str, Any]:
    """The last round's kept labels against the hidden gold, and the recall that pruning leaves."""
    evidence = load_evidence(run, run.settings.last_round)
    pseudo = PseudoLabels.load(run.folder(Artefact("labels", evidence.round)))
    # The run leaves out the pool's copies of labelled texts.
    by_subject = {subject(document): document for document in hidden}
    hidden = [by_subject[subject(document)] for document in run.documents("unlabeled")]
    truth = evidence.candidates.gold(run.documents("labeled") + hidden, evidence.classes)
    labels = pseudo.with_gold(evidence.gold)
    totals = {
        "entity": sum(
            len({e.span for e in d.entities or []}) for d in hidden if not d.entities_given
        ),
        "relation": sum(len({(r.head, r.tail) for r in d.relations or []}) for d in hidden),
    }
    quality: dict[str, Any] = {}
    for task, table in pseudo.tables.items():
        if totals[task]:
            found, expected = labels[task][table.index], truth[task][table.index]
            kept = found > NULL
            counts = Counts(int(np.sum(kept & (found == expected))), int(kept.sum()), totals[task])
            quality[task] = {
                "precision": round(counts.precision, 2),
                "recall": round(counts.recall, 2),
                "candidate_recall": round(100 * int(np.sum(expected != NULL)) / totals[task], 2),
            }
    return quality
