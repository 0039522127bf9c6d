"""Schemas and claims as facts for encoding.lp, and its atoms back again."""

import math
from collections.abc import Iterator
from functools import lru_cache

import clingo

from jpgraph.atoms import Atom, Claims
from jpgraph.errors import InputError
from jpgraph.schema import Schema

COST_SCALE = 10_000
"""Costs are integers: this many make one nat."""

MIN_PROBABILITY = 1e-6
SIGNATURES = {("entity", 3), ("relation", 5)}


@lru_cache(maxsize=4096)
def quoted(label: str) -> str:
    """A label as a string constant, whatever characters it holds."""
    return str(clingo.String(label))


def schema_facts(schema: Schema) -> Iterator[str]:
    switches = {"flat": schema.overlap, "uncrossed": schema.crossing, "one_way": schema.two_way}
    yield from (f"{name}." for name, permitted in switches.items() if not permitted)
    for label, kind in schema.relations.items():
        name = quoted(label)
        for role, types in kind.allowed().items():
            yield from (f"allowed({name},{role},{quoted(type_)})." for type_ in types)
        if kind.symmetric:
            yield f"symmetric({name})."
        if kind.transitive:
            yield f"chain({name},{name},{name})."
    for chain in schema.chains:
        yield f"chain({quoted(chain.first)},{quoted(chain.second)},{quoted(chain.implies)})."


def claim_facts(claims: Claims, sentence: int = 0, shift: int = 0) -> Iterator[str]:
    """One sentence's facts, with `shift` added to every offset.

    A candidate takes its label, one runner-up, or none, with whatever probability is left.
    """
    for place, atom in enumerate(sorted(claims, key=lambda a: (a.spans, a.label), reverse=True), 1):
        score, alternatives = claims[atom]
        offsets = ",".join([f"{start + shift},{end + shift}" for start, end in atom.spans])
        term = f"{atom.task}({quoted(atom.label)},{offsets})"
        if score is None:
            yield f"given({term})."
            continue
        others = runners_up(claims, atom)
        cost = _cost(score, 1 - score - sum(others.values()))
        yield f"scored({term},{sentence},{round(1000 * score)},{cost},{2 * place * place})."
        for label, p in others.items():
            yield f"runner_up({term},{atom.task}({quoted(label)},{offsets}),{_cost(score, p)})."
        if alternatives is None and atom.task == "entity":
            yield f"retypable({offsets})."


def runners_up(claims: Claims, atom: Atom) -> dict[str, float]:
    """An atom's alternatives, less those that are claims in their own right."""
    alternatives = claims[atom].alternatives or {}
    return {n: p for n, p in alternatives.items() if Atom(n, atom.spans) not in claims}


def parse_atom(term: clingo.Symbol) -> Atom:
    try:
        label, *numbers = term.arguments
        offsets = [number.number for number in numbers]
        if (term.name, 1 + len(offsets)) in SIGNATURES:
            return Atom(label.string, tuple(zip(offsets[::2], offsets[1::2], strict=True)))
    except RuntimeError, ValueError:
        pass
    raise InputError(
        f"a rule derived ok({term}). "
        'Derive entity("Label", B, E) or relation("Label", B, E, B2, E2).'
    )


def _cost(probability: float, instead: float) -> int:
    ratio = max(probability, MIN_PROBABILITY) / max(instead, MIN_PROBABILITY)
    return round(COST_SCALE * math.log(ratio))
