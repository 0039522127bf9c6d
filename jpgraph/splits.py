"""Dividing an annotated corpus into a small labelled part and an unlabelled rest."""

import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from jpgraph.atoms import claims_of
from jpgraph.document import Document, Task
from jpgraph.errors import InputError


class Split(NamedTuple):
    """`hidden` holds the documents of `unlabeled`, in the same order, with their gold."""

    labeled: list[Document]
    unlabeled: list[Document]
    hidden: list[Document]


def split(documents: Sequence[Document], fraction: float, seed: int) -> Split:
    """Draw a share of the documents at random, covering every label where the share allows."""
    if not 0 < fraction <= 1:
        raise InputError(f"the fraction is {fraction}. Give one above 0 and at most 1, like 0.1.")
    order = [i for i, document in enumerate(documents) if document.entities is not None]
    if not order:
        raise InputError("no document is annotated, so there is nothing to split.")
    random.Random(seed).shuffle(order)
    size = max(1, round(fraction * len(order)))

    labels = [{(atom.task, atom.label) for atom in claims_of(document)} for document in documents]
    chosen = set(order[:size])
    if len(set().union(*(labels[i] for i in chosen))) < len(set().union(*labels)):
        cover = _cover(order, labels)
        chosen = set(list(dict.fromkeys(cover + order))[:size])

    hidden = [document for i, document in enumerate(documents) if i not in chosen]
    # Extra fields can hold gold too, such as DyGIE's coreference clusters.
    unlabeled = [replace(document.unannotated(), extra={}) for document in hidden]
    return Split([documents[i] for i in sorted(chosen)], unlabeled, hidden)


def _cover(order: list[int], labels: Sequence[set[tuple[Task, str]]]) -> list[int]:
    """Few documents that hold every label: for the rarest one missing, the one that adds most."""
    counts = Counter(label for held in labels for label in held)
    missing = set(counts)
    cover = []
    while missing:
        rarest = min(missing, key=lambda label: (counts[label], label))
        holders = [i for i in order if rarest in labels[i]]
        cover.append(max(holders, key=lambda i: len(labels[i] & missing)))
        missing -= labels[cover[-1]]
    return cover
