"""Every setting, with its default. docs/settings.md says what each one does."""

import tomllib
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt

from jpgraph.document import Task
from jpgraph.errors import InputError, located

type Method = Literal[
    "jpgraph", "jointprop", "asper", "self-training", "curriculum", "tri-training", "supervised"
]
type Solver = Literal["auto", "closed-form", "cg", "power"]
type Precision = Literal["auto", "bf16", "fp32"]
type Share = Annotated[float, Field(ge=0, le=1)]
type Shift = Annotated[float, Field(ge=-10, le=10)]
type Overrides = Mapping[str, Any]

DEFAULT_ENCODER = "FacebookAI/roberta-base"
SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class _Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class ModelSettings(_Section):
    heads: Literal["rich", "paper"] = "rich"
    hidden_size: PositiveInt = 256
    max_width: PositiveInt | Literal["auto"] = "auto"


class NullShifts(_Section):
    entity: Shift
    relation: Shift


class DecodingSettings(_Section):
    baseline: NullShifts = NullShifts(entity=2.0, relation=1.5)
    retrained: NullShifts = NullShifts(entity=0.0, relation=1.5)
    retrained_given: Shift = 0.0

    def shifts(self, round: int, finds_entities: bool) -> dict[Task, float]:
        """The null shifts for a round's model, where round 0 is the baseline.

        A retrained model has learnt its teacher's shifts. Its pairs need one only to offset the
        near misses that it was taught as null, and given entities have no near misses.
        """
        shifts = self.retrained if round else self.baseline
        relation = self.retrained_given if round and not finds_entities else shifts.relation
        return {"entity": shifts.entity, "relation": relation}


class TrainingSettings(_Section):
    steps: PositiveInt | Literal["auto"] = "auto"
    batch_size: PositiveInt = 8
    encoder_rate: PositiveFloat | Literal["auto"] = "auto"
    head_rate: PositiveFloat | Literal["auto"] = "auto"
    frozen_layers: Share = 0.09
    masking: Share = 0.2
    swapping: Share = 0.5
    relation_weight: PositiveFloat = 0.5


class RetrainingSettings(_Section):
    steps: PositiveInt | Literal["auto"] = "auto"
    masking: Share = 0.2
    swapping: Share = 0.5
    gold_share: Annotated[float, Field(ge=0, lt=1)] = 0.25
    restart: bool = False


class DistillationSettings(_Section):
    steps: PositiveInt | Literal["auto"] = "auto"


class GraphSettings(_Section):
    features: Literal["hidden", "raw"] = "hidden"
    dimensions: PositiveInt | Literal["all"] = 64
    neighbors: PositiveInt = 10
    sigma: PositiveFloat | Literal["auto"] = "auto"


class PropagationSettings(_Section):
    c: Annotated[float, Field(ge=0, lt=1)] = 0.5
    coupling: Share = 0.2
    prior: Share = 1.0
    balance: Share = 0.0
    solver: Solver = "auto"
    tol: PositiveFloat = 1e-5
    entities: bool = True
    relations: bool = True

    @property
    def used_coupling(self) -> float:
        return self.coupling if self.entities and self.relations else 0.0


class SelectionSettings(_Section):
    threshold: Share = 0.5
    null_threshold: Share = 0.7


class RuleSettings(_Section):
    enabled: bool = True
    budget: PositiveInt = 100_000


class Settings(_Section):
    encoder: str = DEFAULT_ENCODER
    companion: str = "auto"
    method: Method = "jpgraph"
    rounds: PositiveInt = 1
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    estimate: bool = True
    device: str = "auto"
    precision: Precision = "auto"
    memory: PositiveFloat = 4.0
    ray: str = "off"
    checkpoint_seconds: Annotated[float, Field(ge=0)] = 120.0
    model: ModelSettings = ModelSettings()
    decoding: DecodingSettings = DecodingSettings()
    training: TrainingSettings = TrainingSettings()
    retraining: RetrainingSettings = RetrainingSettings()
    distillation: DistillationSettings = DistillationSettings()
    graph: GraphSettings = GraphSettings()
    propagation: PropagationSettings = PropagationSettings()
    selection: SelectionSettings = SelectionSettings()
    rules: RuleSettings = RuleSettings()

    @classmethod
    def resolve(cls, *overrides: Overrides, preset: str | None = None) -> Self:
        """Apply the method's own defaults, then a preset, then each of `overrides` in turn."""
        if preset is not None and preset not in PRESETS:
            raise InputError(f"unknown preset {preset!r}. Choose from: {', '.join(PRESETS)}.")
        layers = [PRESETS[preset] if preset else {}, *overrides]
        method = cls().updated(*layers).method
        return cls().updated(METHOD_DEFAULTS.get(method, {}), *layers)

    @property
    def uses_graph(self) -> bool:
        return self.method in ("jpgraph", "jointprop")

    @property
    def last_round(self) -> int:
        return 0 if self.method == "supervised" else self.rounds

    @property
    def baseline(self) -> tuple[object, ...]:
        """The settings that decide the baseline's weights."""
        return self.encoder, self.seed, self.precision, self.model, self.training

    def for_companion(self) -> Self | None:
        """The settings that train the companion, if the run has one.

        The small encoder reads English only, so "auto" pairs it with the default encoder alone.
        """
        automatic = SMALL_ENCODER if self.encoder == DEFAULT_ENCODER else "none"
        encoder = automatic if self.companion == "auto" else self.companion
        if encoder == "none" or not self.uses_graph:
            return None
        rates = {"encoder_rate": "auto", "head_rate": "auto"}
        return self.updated({"encoder": encoder, "training": rates})

    def updated(self, *overrides: Overrides) -> Self:
        with located("settings"):
            return self.model_validate(reduce(_merge, overrides, self.model_dump()))


# Whole sentences teach every miss as "none", so at the usual shifts each round would find less.
_GROWING_ROUNDS: Overrides = {
    "rounds": 3,
    "decoding": {"retrained": {"entity": 1.0, "relation": 1.9}},
}

METHOD_DEFAULTS: dict[Method, Overrides] = {
    "jointprop": {
        "companion": "none",
        "graph": {"neighbors": 20},
        "propagation": {"c": 0.99, "coupling": 0.0, "prior": 0.0, "balance": 0.65},
    },
    "asper": _GROWING_ROUNDS,
    "self-training": {"selection": {"threshold": 0.7}},
    "curriculum": {**_GROWING_ROUNDS, "retraining": {"restart": True}},
}

PRESETS: dict[str, Overrides] = {
    "fast": {"encoder": "distilbert/distilroberta-base"},
    "paper": {
        "method": "jointprop",
        "model": {"heads": "paper", "max_width": 8},
        "graph": {"features": "raw", "dimensions": "all", "neighbors": 50, "sigma": 2.0},
        "propagation": {"balance": 0.0},
    },
}


def parse_assignments(assignments: Iterable[str]) -> Overrides:
    """Turn `section.key=value` strings into nested overrides. A bare word is a string."""
    overrides: Overrides = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise InputError(f"--set {assignment}: write KEY=VALUE, as in graph.neighbors=10.")
        try:
            value = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            value = text
        for name in reversed(key.split(".")):
            value = {name: value}
        overrides = _merge(overrides, value)
    return overrides


def _merge(base: Overrides, changes: Overrides) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        nested = isinstance(value, Mapping) and isinstance(base.get(key), Mapping)
        merged[key] = _merge(base[key], value) if nested else value
    return merged
