"""Time the rules on a model's real predictions, and on long generated sentences."""

import json
import random
import time
from collections.abc import Sequence
from itertools import permutations
from pathlib import Path
from typing import Annotated

import typer

import jpgraph
from benchmarks import machine
from benchmarks.corpora import CORPORA
from jpgraph.atoms import Atom, Belief, Claims, claims_of
from jpgraph.extractor import Decoding
from jpgraph.files import write_text

ROOT = Path(__file__).parent
TYPES = "Peop", "Org", "Loc", "Other"


def crowded_sentence(schema: jpgraph.Schema, seed: int, size: int = 40) -> Claims:
    """Entities with runners-up, a fifth of them overlapping, and a relation for every entity.

    A quarter of the relations take no notice of their arguments' types.
    """
    rng = random.Random(seed)

    def belief(others: Sequence[str]) -> Belief:
        score = rng.uniform(0.5, 0.99)
        return Belief(score, {rng.choice(others): 0.6 * (1 - score)})

    spans = [(10 * i, 10 * i + (15 if rng.random() < 0.2 else 8)) for i in range(size)]
    types = {span: rng.choice(TYPES) for span in spans}
    claims = {Atom(t, (span,)): belief([o for o in TYPES if o != t]) for span, t in types.items()}
    pairs = list(permutations(spans, 2))
    for label in rng.choices(list(schema.relations), k=size):
        roles = schema.relations[label].allowed()
        fitting = [
            (h, t) for h, t in pairs if types[h] in roles["head"] and types[t] in roles["tail"]
        ]
        pair = rng.choice(fitting if fitting and rng.random() < 0.75 else pairs)
        pairs.remove(pair)
        claims[Atom(label, pair)] = belief([other for other in schema.relations if other != label])
    return claims


def timed(rules: jpgraph.Rules, sentences: list[Claims]) -> tuple[float, int, int]:
    """The median seconds of three passes, and the sentences that were changed and that failed."""
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        verdicts = rules.revise(sentences)
        seconds.append(time.perf_counter() - start)
    return (
        sorted(seconds)[1],
        sum(bool(v.changes) for v in verdicts),
        sum(bool(v.failure) for v in verdicts),
    )


def main(
    model: Annotated[Path, typer.Argument(help="A model trained on CoNLL04.")],
    out: Path = ROOT / "results" / "rules.json",
) -> None:
    """Revise the model's raw predictions for CoNLL04's training set, under the example schema."""
    rules = jpgraph.Rules(jpgraph.Schema.load(ROOT.parent / "examples" / "conll04.toml"))
    loaded = jpgraph.Extractor.from_pretrained(model)
    off = Decoding.model_validate(loaded.decoding.model_dump() | {"rules": {"enabled": False}})
    found = jpgraph.Extractor(loaded.model, rules, off).predict(CORPORA["conll04"].read("train"))
    seconds, changed, failed = timed(rules, list(map(claims_of, found)))
    crowded = [timed(rules, [crowded_sentence(rules.schema, seed)]) for seed in range(20)]
    result = {
        "commit": machine.commit(),
        "hardware": machine.hardware(),
        "conll04": {
            "sentences": len(found),
            "changed": changed,
            "failed": failed,
            "sentences_per_second": round(len(found) / seconds),
        },
        "forty_entities": {
            "sentences": len(crowded),
            "failed": sum(failures for _, _, failures in crowded),
            "slowest_seconds": round(max(crowded)[0], 3),
        },
    }
    write_text(out, json.dumps(result, indent=1) + "\n")
    typer.echo(json.dumps(result, indent=1))


if __name__ == "__main__":
    typer.run(main)
