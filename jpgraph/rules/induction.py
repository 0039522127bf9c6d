"""Learning a schema from gold, keeping only the rules that its counts support."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from jpgraph.atoms import Atom, claims_of
from jpgraph.document import Document, Span
from jpgraph.schema import Chain, RelationType, Schema

MAX_RISK = 0.08
"""The most that a rule may be expected to be wrong, as a share of the cases that it covers."""


def learn_schema(documents: Sequence[Document]) -> Schema:
    annotated = [set(claims_of(document)) for document in documents]
    entities = [sorted(a.spans[0] for a in atoms if a.task == "entity") for atoms in annotated]
    relations = [{atom for atom in atoms if atom.task == "relation"} for atoms in annotated]

    types = _argument_types(annotated)
    typed = len({a.label for atoms in annotated for a in atoms if a.task == "entity"}) > 1
    counts = Counter(atom.label for atoms in relations for atom in atoms)
    mirrored = Counter(a.label for atoms in relations for a in atoms if a.reversed() in atoms)
    symmetric = {label for label, n in counts.items() if _supported(n - mirrored[label], n)}
    chains = list(_chains(relations))
    transitive = {c.first for c in chains if c.first == c.second == c.implies}

    shared = [pair for spans in entities for pair in _overlaps(spans)]
    crossed = [(a, b) for a, b in shared if a[0] < b[0] and a[1] < b[1]]
    directed = [{a.spans for a in atoms if a.label not in symmetric} for atoms in relations]
    two_way = [pair for pairs in directed for pair in pairs if pair[::-1] in pairs]
    entity_count = sum(map(len, entities))
    return Schema(
        overlap=not _never(shared, entity_count),
        crossing=not _never(crossed, entity_count),
        two_way=not _never(two_way, sum(map(len, directed))),
        relations={
            label: RelationType(
                head=_closed(types[label, 0]) if typed else None,
                tail=_closed(types[label, 1]) if typed else None,
                symmetric=label in symmetric,
                transitive=label in transitive,
            )
            for label in sorted(counts)
        },
        chains=[c for c in chains if not c.first == c.second == c.implies],
    )


def _supported(exceptions: int, cases: int) -> bool:
    """Laplace's rule of succession gives the chance that the next case is an exception."""
    return (exceptions + 1) / (cases + 2) <= MAX_RISK


def _never(examples: Sequence[object], cases: int) -> bool:
    """A prohibition must not contradict any of the gold."""
    return not examples and _supported(0, cases)


def _closed(seen: list[set[str]]) -> list[str] | None:
    """The types that fill a role, given each document's, if no other is to be expected.

    By Good and Turing, the types seen only once estimate how often a new one turns up. Mentions in
    one document resemble each other, so it is documents that count.
    """
    types = Counter(chain.from_iterable(seen))
    return sorted(types) if _supported(sum(n == 1 for n in types.values()), len(seen)) else None


def _overlaps(spans: list[Span]) -> Iterator[tuple[Span, Span]]:
    """Each of the sorted spans with every later one that starts inside it."""
    for index, span in enumerate(spans):
        yield from ((span, later) for later in spans[index + 1 : bisect_left(spans, (span[1],))])


def _argument_types(annotated: list[set[Atom]]) -> dict[tuple[str, int], list[set[str]]]:
    """For each relation and role, the types that fill it in each document that has it."""
    types = defaultdict(list)
    for atoms in annotated:
        labels, own = defaultdict(set), defaultdict(set)
        for atom in atoms:
            labels[atom.spans].add(atom.label)
        for atom in atoms:
            for role, span in enumerate(atom.spans if atom.task == "relation" else ()):
                own[atom.label, role].update(labels[span,])
        for key, seen in own.items():
            types[key].append(seen)
    return types


def _chains(relations: list[set[Atom]]) -> Iterator[Chain]:
    paths: Counter[tuple[str, str]] = Counter()
    closed: Counter[tuple[str, str, str]] = Counter()
    for atoms in relations:
        leaving = defaultdict(list)
        for atom in atoms:
            leaving[atom.spans[0]].append(atom)
        for first in atoms:
            start, middle = first.spans
            for second in leaving[middle]:
                if (end := second.spans[1]) != start:
                    paths[first.label, second.label] += 1
                    direct = (a.label for a in leaving[start] if a.spans[1] == end)
                    closed.update((first.label, second.label, label) for label in direct)
    for (one, two, implies), count in sorted(closed.items()):
        if _supported(paths[one, two] - count, paths[one, two]):
            yield Chain(first=one, second=two, implies=implies)
