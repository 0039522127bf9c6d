"""Making each sentence's claims consistent (ASPER), with a record of every change."""

import difflib
import logging
import os
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain, count
from typing import Literal, NamedTuple

from jpgraph.atoms import Atom, Belief, Claims, extent
from jpgraph.config import RuleSettings
from jpgraph.rules.facts import claim_facts, runners_up, schema_facts
from jpgraph.rules.solver import Answer, Failure, solve, solve_independent
from jpgraph.rules.user_rules import ENCODING, UserRules
from jpgraph.schema import Schema

log = logging.getLogger(__name__)

ATOMS_PER_BATCH = 300
MAX_ATOMS = 2_000
"""A sentence with more atoms than this is over budget before it is grounded."""


class Change(NamedTuple):
    action: Literal["added", "removed"]
    atom: Atom
    rule: str


@dataclass(frozen=True)
class Verdict:
    """A sentence's claims after the rules or, if there is a `failure`, as they came."""

    claims: Claims
    changes: list[Change] = field(default_factory=list)
    failure: Failure | None = None

    @property
    def confidence(self) -> float:
        """The lowest probability among the accepted atoms."""
        return _lowest(self.claims)

    def keeping(self, claims: Claims) -> Verdict:
        """The same verdict on fewer or rescored claims. With none left, nothing breaks a rule."""
        return Verdict(claims, self.changes, self.failure if claims else None)


@dataclass(frozen=True)
class Rules:
    """A schema, and optionally a user's own rules."""

    schema: Schema = field(default_factory=Schema)
    user: UserRules | None = None
    budget: int = RuleSettings().budget

    def check_labels(self, labels: Collection[str]) -> None:
        """Report the labels that the rules mention but the data does not have."""
        mentioned = self.schema.labels()
        if self.user:
            self.user.check_quotes(labels)
            mentioned |= self.user.labels()
        by_folded = {label.casefold(): label for label in labels}
        for label in sorted(mentioned.difference(labels)):
            close = difflib.get_close_matches(label.casefold(), by_folded, n=1)
            hint = f" Did you mean {by_folded[close[0]]!r}?" if close else ""
            log.warning("The rules mention the unknown label %r.%s", label, hint)

    def revise(self, sentences: Sequence[Claims]) -> list[Verdict]:
        """For each sentence, the consistent claims of highest preference."""
        verdicts = [
            Verdict(s, failure="over budget" if len(s) > MAX_ATOMS else None) for s in sentences
        ]
        pending = [i for i, claims in enumerate(sentences) if 0 < len(claims) <= MAX_ATOMS]
        batches = list(self._batches([sentences[index] for index in pending]))
        # clingo releases the interpreter lock, but a user's parsed rules cannot be shared.
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            solve_each = map if self.user else pool.map
            answers = chain.from_iterable(solve_each(self._solve_together, batches))
            for index, answer in zip(pending, answers, strict=True):
                if answer.failure or answer.changes:
                    verdicts[index] = self._verdict(sentences[index], answer)
        return verdicts

    @cached_property
    def _program(self) -> str:
        return ENCODING + "".join(schema_facts(self.schema))

    def _batches(self, sentences: list[Claims]) -> Iterator[list[Claims]]:
        """Starting clingo costs more than a sentence does. A user's rules see one at a time."""
        batch: list[Claims] = []
        size = 0
        for claims in sentences:
            batch.append(claims)
            size += len(claims)
            if self.user or size >= ATOMS_PER_BATCH:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def _solve_alone(self, claims: Claims, without: int | None = None) -> Answer:
        statements = self.user.statements if self.user else []
        rules = [rule for index, (_, rule) in enumerate(statements) if index != without]
        return solve(self._program + "".join(claim_facts(claims)), rules, self.budget)

    def _solve_together(self, sentences: list[Claims]) -> list[Answer]:
        """Lay the sentences end to end, so that no rule can join two, and solve them as one."""
        if len(sentences) == 1:
            return [self._solve_alone(sentences[0])]
        extents = [extent(claims) for claims in sentences]
        origins = list(accumulate((end - start for start, end in extents[:-1]), initial=0))
        shifts = [origin - start for origin, (start, _) in zip(origins, extents, strict=True)]
        facts = chain.from_iterable(map(claim_facts, sentences, count(), shifts))
        joint = solve_independent(self._program + "hopeful." + "".join(facts), self.budget)
        if joint.failure:
            half = len(sentences) // 2
            return self._solve_together(sentences[:half]) + self._solve_together(sentences[half:])
        answers = [Answer({}) for _ in sentences]
        for atom, rule in joint.changes.items():
            index = bisect_right(origins, atom.spans[0][0]) - 1
            spans = tuple((a - shifts[index], b - shifts[index]) for a, b in atom.spans)
            answers[index].changes[Atom(atom.label, spans)] = rule
        return answers

    def _verdict(self, claims: Claims, answer: Answer) -> Verdict:
        if answer.failure:
            return Verdict(claims, failure=answer.failure)
        reasons = self._reasons(claims, answer)
        changes = [Change("removed", atom, reasons[atom]) for atom in claims if atom in reasons]
        added = [atom for atom in reasons if atom not in claims]

        accepted: Claims = {}
        for atom, belief in claims.items():
            if atom not in reasons:
                accepted[atom] = belief
                continue
            others = runners_up(claims, atom)
            for label in others:
                if Atom(label, atom.spans) in added:
                    rest = {name: p for name, p in others.items() if name != label}
                    rest[atom.label] = belief.score or 0
                    accepted[Atom(label, atom.spans)] = Belief(others[label], rest)

        inferred = Belief(_lowest(accepted))
        symmetric = self.schema.symmetric
        for atom in added:
            if atom in accepted or not (atom.label in symmetric and atom.reversed() in accepted):
                accepted.setdefault(atom, inferred)
                changes.append(Change("added", atom, reasons[atom]))
        return Verdict(accepted, changes)

    def _reasons(self, claims: Claims, answer: Answer) -> dict[Atom, str]:
        """The rule behind each change.

        That is a built-in rule that names it, or else the rule behind the label that it replaces,
        or else the user's first rule without which it would not happen.
        """
        replaced = {a.spans: rule for a, rule in answer.changes.items() if rule and a in claims}
        reasons = {
            atom: rule or (None if atom in claims else replaced.get(atom.spans))
            for atom, rule in answer.changes.items()
        }
        for index, (where, _) in enumerate(self.user.statements if self.user else []):
            if all(reasons.values()):
                break
            remaining = self._solve_alone(claims, without=index).changes
            reasons |= {a: where for a, rule in reasons.items() if not rule and a not in remaining}
        return {atom: rule or "preference" for atom, rule in reasons.items()}


def _lowest(claims: Claims) -> float:
    return min((belief.score for belief in claims.values() if belief.score is not None), default=1)
