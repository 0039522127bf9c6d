"""What a consistent set of entities and relations looks like."""

from pathlib import Path
from typing import Self

import tomli_w
from pydantic import BaseModel, ConfigDict, model_validator

from jpgraph.errors import located
from jpgraph.files import read_toml


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class RelationType(_Strict):
    """The entity labels that each argument may have (any, if `None`), and the relation's logic."""

    head: list[str] | None = None
    tail: list[str] | None = None
    symmetric: bool = False
    transitive: bool = False

    @model_validator(mode="after")
    def _allows_something(self) -> Self:
        if [] in (self.head, self.tail):
            raise ValueError("list at least one entity label, or leave the key out to allow any")
        return self

    def allowed(self) -> dict[str, list[str]]:
        """The labels allowed in each restricted role. Symmetric roles share their labels."""
        if self.symmetric:
            either = sorted({*self.head, *self.tail}) if self.head and self.tail else None
            return {"head": either, "tail": either} if either else {}
        return {role: v for role, v in (("head", self.head), ("tail", self.tail)) if v}


class Chain(_Strict):
    """`first(a, b)` and `second(b, c)` imply `implies(a, c)`."""

    first: str
    second: str
    implies: str


class Schema(_Strict):
    """Rules about labels. The default schema allows everything.

    Attributes:
        overlap: May entities share words? This covers nesting and several labels on one span.
        crossing: May they share words without one lying inside the other?
        two_way: May a pair have directed relations in both directions?
    """

    overlap: bool = True
    crossing: bool = True
    two_way: bool = True
    relations: dict[str, RelationType] = {}
    chains: list[Chain] = []

    @classmethod
    def load(cls, path: str | Path) -> Self:
        content = read_toml(Path(path))
        with located(path):
            return cls.model_validate(content)

    def to_toml(self) -> str:
        switches = self.model_dump(include={"overlap", "crossing", "two_way"})
        return tomli_w.dumps(switches | self.model_dump(exclude_defaults=True))

    @property
    def symmetric(self) -> list[str]:
        return sorted(label for label, kind in self.relations.items() if kind.symmetric)

    def labels(self) -> set[str]:
        """Every entity and relation label that the schema mentions."""
        labels = set(self.relations)
        for kind in self.relations.values():
            labels.update(kind.head or [], kind.tail or [])
        for chain in self.chains:
            labels.update((chain.first, chain.second, chain.implies))
        return labels
