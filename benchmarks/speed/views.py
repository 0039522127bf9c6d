"""The commands that view a run, on SciERC and on a run ten times its size."""

import tempfile
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

import jpgraph
from benchmarks import timings
from benchmarks.corpora import CORPORA, varied
from benchmarks.speed.commands import execute
from benchmarks.timings import Row
from jpgraph.config import SMALL_ENCODER
from jpgraph.run import Run

COPIES = 10


def train_tenfold(folder: Path) -> None:
    """All of SciERC's training set as gold, and nine varied copies of it as raw text."""
    corpus = CORPORA["scierc"]
    gold = corpus.read("train")
    pool = list(islice(varied([d.text for d in gold]), len(gold), COPIES * len(gold)))
    chosen = {
        "encoder": SMALL_ENCODER,
        "estimate": False,
        "training": {"steps": 800},
        "retraining": {"steps": 20},
    }
    jpgraph.train(
        gold, pool, folder, test=corpus.read("test"), settings=jpgraph.Settings.resolve(chosen)
    )


def measure(folder: Path) -> list[Row]:
    """Seconds from start to exit. `explain` is asked about the commonest gold entity."""
    run = Run.load(folder)
    names = Counter(d.text[e.start : e.end] for d in run.corpus() for e in d.entities or [])
    commands = {
        "inspect": [],
        "explain": [names.most_common(1)[0][0]],
        "suggest": ["--count", "100", "--out", "next.jsonl"],
        "audit": [],
        "report": ["--out", "report.html"],
    }
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as scratch:
        for command, options in commands.items():
            seconds, peak = execute([command, str(folder.resolve()), *options], scratch)
            size = {"Documents": len(run.corpus()), "Encoder": Path(run.settings.encoder).name}
            rows.append(size | {"Command": command, "Seconds": seconds, "Peak GB": peak})
    return rows


def main(
    run: Annotated[Path, typer.Argument(help="A finished run on SciERC.")],
    tenfold: Annotated[Path, typer.Argument(help="The larger run, which is trained if missing.")],
    results: Path = timings.FOLDER.parent / "views",
) -> None:
    """Time each command on both runs. The machine should be otherwise idle."""
    if not (tenfold / "evaluation").exists():
        train_tenfold(tenfold)
    timings.record("timings", measure(run) + measure(tenfold), results)


if __name__ == "__main__":
    typer.run(main)
