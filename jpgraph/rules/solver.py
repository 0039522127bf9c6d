"""One call to clingo: ground a program and find its optimal answer set."""

import math
from collections.abc import Sequence
from itertools import count
from typing import Literal, NamedTuple

import clingo
from clingo.ast import AST, ProgramBuilder

from jpgraph.atoms import Atom
from jpgraph.rules.facts import parse_atom

type Failure = Literal["unsatisfiable", "over budget"]

CONFLICTS_PER_CORE = 100

MAX_GROUND_RULES = 200_000
"""Where the grounding of a program with users' rules is stopped, since it may never end."""


class Answer(NamedTuple):
    """The atoms that the optimum adds or rejects, each with the built-in rule behind it, if any."""

    changes: dict[Atom, str | None]
    failure: Failure | None = None


class Strategy(NamedTuple):
    """One of clingo's ways to optimise, and the share of the budget's conflicts that it gets."""

    name: str
    share: float = 1


QUICK = Strategy("usc,pmres,disjoint", 0.15)
"""The fastest on small conflicts, however many. On a tangle it stalls, so it is soon given up."""

THOROUGH = Strategy("usc,oll,stratify"), Strategy("bb,hier")


def solve(program: str, user_rules: Sequence[AST], budget: int) -> Answer:
    """Optimise within `budget` conflicts, a limit that unlike time is the same on every run."""
    for strategy in (QUICK, *THOROUGH):
        if (answer := _search(program, user_rules, budget, strategy)).failure != "over budget":
            break
    return answer


def solve_independent(program: str, budget: int) -> Answer:
    """For many sentences at once, whose conflicts core-guided search settles one by one."""
    return _search(program, [], budget, QUICK)


def _search(program: str, user_rules: Sequence[AST], budget: int, strategy: Strategy) -> Answer:
    conflicts = math.ceil(strategy.share * budget)
    # Merging equivalent atoms (--eq) takes longer than it saves on programs this easy.
    control = clingo.Control(
        [f"--opt-strategy={strategy.name}", f"--solve-limit={conflicts}", "--eq=0", "--warn=none"]
    )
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
    cores = count(1)

    def on_core(_bound: Sequence[int]) -> None:
        # clingo's limit counts conflicts, and finding a core may take none.
        if next(cores) * CONFLICTS_PER_CORE > conflicts:
            control.interrupt()

    result = control.solve(on_model=lambda m: shown.append(m.symbols(shown=True)), on_unsat=on_core)
    if result.interrupted:
        return Answer({}, "over budget")
    if result.unsatisfiable:
        return Answer({}, "unsatisfiable")
    if not result.exhausted:
        return Answer({}, "over budget")

    changes: dict[Atom, str | None] = {}
    for symbol in sorted(shown[-1]):  # `changed` sorts before `why`.
        term, *why = symbol.arguments
        atom = parse_atom(term)
        changes[atom] = changes.get(atom) or (why[0].string if why else None)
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
