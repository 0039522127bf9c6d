"""One call to clingo: ground a program and find its optimal answer set."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, TypeAlias

import clingo
from clingo.ast import AST, ProgramBuilder

from jpgraph.atoms import Atom
from jpgraph.rules.facts import parse_atom

Failure: TypeAlias = Literal["unsatisfiable", "over budget"]

MAX_GROUND_RULES = 200_000
"""Where the grounding of a program with users' rules is stopped, since it may never end."""


class Answer(NamedTuple):
    """The atoms that the optimum adds or rejects, each with the built-in rule behind it, if any."""

    changes: dict[Atom, str | None]
    failure: Failure | None = None


def solve(program: str, user_rules: Sequence[AST], budget: int) -> Answer:
    """Optimise within `budget` conflicts, a limit that unlike time is the same on every run."""
    # Core-guided search proves independent conflicts optimal one by one, so sentences batch well.
    options = ["--opt-strategy=usc,pmres,stratify", f"--solve-limit={budget}", "--warn=none"]
    control = clingo.Control(options)
    control.add(program)
    if user_rules:
        control.register_observer(_GroundingLimit())
        with ProgramBuilder(control) as builder:
            for rule in user_rules:
                builder.add(rule)
    try:
        control.ground([("base", [])])
    except _GroundingLimitError:
        return Answer({}, "over budget")

    shown: list[Sequence[clingo.Symbol]] = []
    result = control.solve(on_model=lambda model: shown.append(model.symbols(shown=True)))
    if result.unsatisfiable:
        return Answer({}, "unsatisfiable")
    if not result.exhausted:
        return Answer({}, "over budget")

    changes: dict[Atom, str | None] = {}
    for symbol in sorted(shown[-1]):  # `changed` sorts before `why`.
        term, *rule = symbol.arguments
        atom = parse_atom(term)
        changes[atom] = changes.get(atom) or (rule[0].string if rule else None)
    return Answer(changes)


class _GroundingLimitError(Exception):
    pass


class _GroundingLimit(clingo.Observer):
    def __init__(self) -> None:
        self.count = 0

    def rule(self, choice: bool, head: Sequence[int], body: Sequence[int]) -> None:  # noqa: ARG002
        self.count += 1
        if self.count == MAX_GROUND_RULES:
            raise _GroundingLimitError
