"""A document as self-contained HTML: its spans highlighted, and its relations as arcs."""

from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise
from zlib import crc32

from markupsafe import Markup

from jpgraph.document import Document, Entity, Relation

type Hue = Callable[[str], int]
"""A label's place on the colour wheel, in degrees."""

MAX_CHARACTERS = 5_000
MAX_ARCS = 60

_PIECE = Markup(
    '<mark {} style="background:hsl({} 75% 60% / .3);color:inherit;padding:.1em 0">{}</mark>'
)
_TAG = Markup(
    '<sub {} style="color:hsl({} 70% 38%);font-size:.65em;font-weight:700;margin:0 .3em;'
    'line-height:0;unicode-bidi:isolate">{}</sub>'
)
_END = Markup(
    '<span style="grid-row:{};grid-column:{}/span 2;margin:0 .2em;padding:.1em .5em;'
    'border-radius:.3em;text-align:center;background:hsl({} 75% 60% / .3)">{}</span>'
)
_ARC = Markup(
    '<span {data} style="grid-row:{top}/{bottom};grid-column:{left}/{right};position:relative;'
    "border:1.5px solid;border-bottom:0;border-radius:.8em .8em 0 0;padding:0 .7em .3em;"
    'margin:0 {inset}px;color:hsl({hue} 70% 38%);font-size:.85em;text-align:center">{label}'
    '<span style="position:absolute;bottom:-1px;{side}:-5px;border:4.5px solid transparent;'
    'border-top:7px solid;border-bottom:0"></span></span>'
)
_DIAGRAM = Markup(
    '<div dir="ltr" style="display:inline-grid;max-width:100%;overflow-x:auto;white-space:nowrap;'
    "grid-auto-rows:1.6em;vertical-align:bottom;margin:.4em 1.2em 0 0;font-size:.85em;"
    'line-height:1.4">{}</div>'
)
_TEXT = Markup(
    '<div dir="auto" style="white-space:pre-wrap;overflow-wrap:anywhere;line-height:1.8">{}</div>'
)


def draw(document: Document, hue: Hue = lambda label: crc32(label.encode()) % 360) -> Markup:
    """The text, and under it a diagram for each stretch of related entities."""
    text, entities, relations = (
        document.text[:MAX_CHARACTERS],
        document.entities or [],
        document.relations or [],
    )
    shown = [r for r in relations if max(entities[r.head].end, entities[r.tail].end) <= len(text)]
    parts = [_TEXT.format(Markup().join(_highlighted(text, entities, hue)))]
    parts += (
        _diagram(text, entities, group, hue) for group in _stretches(entities, shown[:MAX_ARCS])
    )
    if len(text) < len(document.text) or len(shown) > MAX_ARCS:
        note = Markup("<p><i>Only the first {:,} characters and {} relations are shown.</i></p>")
        parts.append(note.format(len(text), len(shown[:MAX_ARCS])))
    return Markup("<div>{}</div>").format(Markup().join(parts))


def _highlighted(text: str, entities: Sequence[Entity], hue: Hue) -> Iterator[str]:
    """Entities may nest or cross, so the text is cut at every edge and the marks are layered."""
    inside = sorted((e for e in entities if e.end <= len(text)), key=lambda e: e.end - e.start)
    for start, end in pairwise(sorted({0, len(text)}.union(*(e.span for e in inside)))):
        piece = text[start:end]
        for entity in inside:
            if entity.start <= start < entity.end:
                piece = _PIECE.format(_data(entity), hue(entity.label), piece)
        yield piece
        yield from (_TAG.format(_data(e), hue(e.label), e.label) for e in inside if e.end == end)


def _stretches(entities: Sequence[Entity], relations: Sequence[Relation]) -> list[list[Relation]]:
    def extent(relation: Relation) -> list[int]:
        return sorted(entities[end].start for end in (relation.head, relation.tail))

    groups: list[list[Relation]] = []
    reached = -1
    for relation in sorted(relations, key=extent):
        first, last = extent(relation)
        if first > reached:
            groups.append([])
        groups[-1].append(relation)
        reached = max(reached, last)
    return groups


def _diagram(text: str, entities: Sequence[Entity], relations: list[Relation], hue: Hue) -> Markup:
    """A grid in which each entity has two columns, so that an arc can end at its middle."""
    ends = sorted(
        {end for r in relations for end in (r.head, r.tail)}, key=lambda e: entities[e].span
    )
    middle = {end: 2 * place + 2 for place, end in enumerate(ends)}
    heights, arcs = [0] * (2 * len(ends) + 1), []
    for r in sorted(relations, key=lambda r: abs(middle[r.head] - middle[r.tail])):
        left, right = sorted((middle[r.head], middle[r.tail]))
        right = max(right, left + 1)
        level = 1 + max(heights[left:right])
        heights[left:right] = [level] * (right - left)
        arcs.append((r, left, right, level))
    floor = max(heights) + 1
    cells = [
        _ARC.format(
            data=_data(r),
            top=floor - level,
            bottom=floor,
            left=left,
            right=right,
            inset=max(0, 13 - 4 * level),
            hue=hue(r.label),
            label=r.label,
            side="left" if middle[r.tail] == left else "right",
        )
        for r, left, right, level in arcs
    ]
    for end in ends:
        e = entities[end]
        cells.append(_END.format(floor, middle[end] - 1, hue(e.label), text[e.start : e.end]))
    return _DIAGRAM.format(Markup().join(cells))


def _data(item: Entity | Relation) -> Markup:
    """The attributes by which a page can filter. Gold counts as certain."""
    score, title = (1, "") if item.score is None else (item.score, f" {item.score:.2f}")
    return Markup('data-label="{0}" data-score="{1}" title="{0}{2}"').format(
        item.label, score, title
    )
