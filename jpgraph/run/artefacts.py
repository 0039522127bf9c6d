"""Each artefact's place in a run folder, and what it depends on."""

from typing import Literal, NamedTuple

from jpgraph.run.manifest import Manifest, digest
from jpgraph.schema import Schema

type Kind = Literal[
    "candidates",
    "graph",
    "labels",
    "weights",
    "companion",
    "estimate",
    "baseline",
    "model",
    "evaluation",
]


class Artefact(NamedTuple):
    """A folder that one step writes. The baseline's weights are those of round 0."""

    kind: Kind
    round: int | None = None

    @property
    def name(self) -> str:
        return self.kind if self.round is None else f"round-{self.round}/{self.kind}"


def fingerprints(manifest: Manifest, schema: Schema) -> dict[Artefact, str]:
    """For every artefact of a finished run, a hash of the settings and inputs behind it."""
    s, inputs = manifest.settings, manifest.inputs

    def shifts(round: int) -> object:
        return [s.decoding.shifts(round, finds_entities) for finds_entities in (True, False)]

    logic = schema, manifest.user_rules, s.rules
    weights = digest(inputs["labeled"], schema.symmetric, *s.baseline)
    prints = {Artefact("weights", 0): weights}
    second_view = None
    if companion := s.for_companion():
        prints[Artefact("companion")] = second_view = digest(weights, companion.encoder)
    for round in range(1, s.last_round + 1):
        encoding = shifts(round - 1), s.graph.features, s.memory, second_view
        latest = digest(weights, inputs["unlabeled"], encoding)
        prints[Artefact("candidates", round)] = latest
        if s.uses_graph:
            prints[Artefact("graph", round)] = latest = digest(latest, s.graph)
        particular = {
            "asper": s.rounds,
            "curriculum": s.rounds,
            "tri-training": s.retraining,
            "self-training": None,
        }.get(s.method, s.propagation)
        prints[Artefact("labels", round)] = latest = digest(
            latest, s.method, particular, s.selection, logic
        )
        prints[Artefact("weights", round)] = weights = digest(latest, s.retraining)

    held_out = None
    if manifest.estimates:
        held_out = digest(prints[Artefact("weights", 0)], s.decoding.baseline, logic)
        prints[Artefact("estimate")] = held_out
    published = {Artefact("baseline"): 0, Artefact("model"): s.last_round}
    for artefact, round in published.items():
        source = prints[Artefact("weights", round)]
        prints[artefact] = digest(source, shifts(round), logic, inputs["dev"], held_out)
    prints[Artefact("evaluation")] = digest([prints[a] for a in published], inputs["test"])
    return prints
