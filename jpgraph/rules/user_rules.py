"""Users' own rules: parsed, checked for slips, and confined to plain logic."""

import difflib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Self

import clingo
from clingo.ast import AST, ASTSequence, ASTType, parse_string

from jpgraph.errors import InputError
from jpgraph.files import read_text
from jpgraph.rules.facts import SIGNATURES

ENCODING = files(__package__).joinpath("encoding.lp").read_text(encoding="utf-8")

VOCABULARY = {("atom", 2), ("ok", 1), ("nok", 1), ("pi", 1), ("type_def", 3)}

_FORBIDDEN = re.compile(r"#\s*(script|include)")
_IGNORED = (ASTType.Comment, ASTType.ShowSignature, ASTType.ShowTerm, ASTType.Defined)


@dataclass(frozen=True)
class UserRules:
    """A file of rules.

    Attributes:
        statements: Each rule, after its place as `file:line`.
    """

    name: str
    text: str
    statements: list[tuple[str, AST]]

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return cls.parse(read_text(Path(path)), str(path))

    @classmethod
    def parse(cls, text: str, name: str = "rules.lp") -> Self:
        # The parser itself follows an #include, so this check cannot wait for its result.
        if found := _FORBIDDEN.search(text):
            line = text.count("\n", 0, found.start()) + 1
            raise InputError(f"{name}:{line}: #{found[1]} is not allowed, even in a comment.")
        if "\0" in text:
            raise InputError(f"{name}: not UTF-8 text (it holds NUL bytes). Save it as UTF-8.")
        statements = []
        for statement in _statements(text, name)[1:]:  # The first is the implicit `#program base`.
            where = f"{name}:{statement.location.begin.line}"
            if statement.ast_type == ASTType.Rule:
                statements.append((where, statement))
            elif statement.ast_type not in _IGNORED:
                raise InputError(f"{where}: only rules, facts and constraints are allowed.")
        rules = cls(name, text, statements)
        rules._check_predicates()
        rules._check_terms()
        return rules

    def labels(self) -> set[str]:
        """Every string in the rules."""
        labels: set[str] = set()
        for _, rule in self.statements:
            symbols = (node.symbol for node in _nodes(rule, ASTType.SymbolicTerm))
            labels.update(s.string for s in symbols if s.type == clingo.SymbolType.String)
        return labels

    def check_quotes(self, labels: Collection[str]) -> None:
        """Refuse a label without its quotes, which would be a variable that matches anything."""
        for where, rule in self.statements:
            names = [node.name for node in _nodes(rule, ASTType.Variable)]
            for name in names:
                if name in labels and names.count(name) == 1:
                    raise InputError(
                        f'{where}: {name} is a variable. For the label, write "{name}".'
                    )

    def _check_predicates(self) -> None:
        defined = {p for _, rule in self.statements for p in _predicates(rule.head)}
        used = {
            p for _, rule in self.statements for p in _predicates(*rule.body, *_conditions(rule))
        }
        known = [f"{name}/{arity}" for name, arity in VOCABULARY | (defined & used)]
        for where, rule in self.statements:
            for name, arity in sorted(_predicates(rule) - VOCABULARY):
                if (name, arity) in _internal_predicates():
                    problem = "is reserved by jpgraph. Choose another name."
                elif (name, arity) not in defined & used:
                    problem = f"is never {'used' if (name, arity) in defined else 'defined'}."
                    close = difflib.get_close_matches(f"{name}/{arity}", known, n=1)
                    problem += f" Did you mean {close[0]}?" if close else " Check its spelling."
                else:
                    continue
                raise InputError(f"{where}: the predicate {name}/{arity} {problem}")

    def _check_terms(self) -> None:
        for where, rule in self.statements:
            for node in _nodes(rule, ASTType.Function):
                signature = node.name, len(node.arguments)
                first = node.arguments[0] if node.arguments else None
                if signature in VOCABULARY and first and first.ast_type == ASTType.Function:
                    if (first.name, len(first.arguments)) not in SIGNATURES:
                        raise InputError(
                            f"{where}: {first} is not an atom. "
                            "Write entity(Label, B, E) or relation(Label, B, E, B2, E2)."
                        )
                elif signature in {*SIGNATURES, ("type_def", 3)} and not _can_be_label(first):
                    raise InputError(f"{where}: put the label {first} in double quotes.")


def _statements(text: str, name: str) -> list[AST]:
    statements: list[AST] = []
    errors: list[str] = []
    # The lexer reports a stray character byte by byte, which the binding cannot decode.
    code = re.sub(r'"(?:\\.|[^"\\\n])*"|%\*.*?\*%|%[^\n]*', _blanked, text, flags=re.DOTALL)
    if stray := re.search(r"[^\x00-\x7f]", code):
        line = text.count("\n", 0, stray.start()) + 1
        raise InputError(
            f"{name}:{line}: {stray[0]!r} may stand only within straight double quotes."
        )
    try:
        parse_string(text, statements.append, logger=lambda _, message: errors.append(message))
        control = clingo.Control(logger=lambda _, message: errors.append(message))
        control.add(text)
        control.ground([])  # Grounds nothing, but finds unsafe variables.
    except RuntimeError:
        raise InputError(re.sub(r"<(string|block)>", lambda _: name, errors[0]).strip()) from None
    return statements


def _blanked(match: re.Match[str]) -> str:
    return " " * len(match[0])


@cache
def _internal_predicates() -> set[tuple[str, int]]:
    return _predicates(*_statements(ENCODING, "encoding.lp")) - VOCABULARY


def _nodes(node: AST, kind: ASTType) -> Iterator[AST]:
    if node.ast_type == kind:
        yield node
    for key in node.child_keys:
        children = getattr(node, key)
        for child in children if isinstance(children, ASTSequence) else [children]:
            if child is not None:
                yield from _nodes(child, kind)


def _conditions(rule: AST) -> list[AST]:
    return [c for node in _nodes(rule.head, ASTType.ConditionalLiteral) for c in node.condition]


def _predicates(*nodes: AST) -> set[tuple[str, int]]:
    atoms = (atom for node in nodes for atom in _nodes(node, ASTType.SymbolicAtom))
    symbols = (plain.symbol for atom in atoms for plain in atom.unpool())
    return {(s.name, len(s.arguments)) for s in symbols if s.ast_type == ASTType.Function}


def _can_be_label(term: AST | None) -> bool:
    if term is not None and term.ast_type == ASTType.SymbolicTerm:
        return bool(term.symbol.type == clingo.SymbolType.String)
    return term is not None and term.ast_type in (ASTType.Variable, ASTType.Pool)
