"""A run's documents, with all that training must not see taken out."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from jpgraph.document import Document
from jpgraph.errors import InputError
from jpgraph.segmentation import segment

log = logging.getLogger(__name__)

DISTINCTIVE_LENGTH = 12
"""A sentence with fewer characters than this can recur in unrelated documents."""


@dataclass(frozen=True)
class Inputs:
    labeled: Sequence[Document]
    unlabeled: Sequence[Document] = ()
    dev: Sequence[Document] = ()
    test: Sequence[Document] = ()

    def cleaned(self) -> "Inputs":
        """Strip the unlabelled documents of gold, and drop those with test text in them.

        Where only relations are learnt, their entities are input and not gold.
        """
        self._check()
        finds_entities = any(d.entities and not d.entities_given for d in self.labeled)
        pool = [
            replace(d.unannotated(keep_entities=not finds_entities), extra={})
            for d in self.unlabeled
        ]
        if not finds_entities and any(d.entities is None for d in [*self.labeled, *pool]):
            raise InputError(
                "the labelled data relates given entities, so every document needs its entities "
                "too. Give the unlabelled data as semeval, or as jsonl with entities."
            )
        if not self.test:
            return replace(self, unlabeled=pool)
        held_out = set().union(*map(_passages, self.test))
        unseen = [document for document in pool if held_out.isdisjoint(_passages(document))]
        if len(unseen) < len(pool):
            log.warning(
                "Left out %d unlabelled documents that share text with the test set.",
                len(pool) - len(unseen),
            )
        if shared := sum(not held_out.isdisjoint(_passages(document)) for document in self.labeled):
            log.warning(
                "%d labelled documents share text with the test set, and inflate its scores.",
                shared,
            )
        return replace(self, unlabeled=unseen)

    def _check(self) -> None:
        if not any(d.relations or (d.entities and not d.entities_given) for d in self.labeled):
            raise InputError(
                "the labelled data has nothing to learn from. Give annotated documents."
            )
        for name, documents in (("dev", self.dev), ("test", self.test)):
            if documents and all(d == d.unannotated() for d in documents):
                raise InputError(f"the {name} data has no annotations. Give annotated documents.")


def _passages(document: Document) -> set[str]:
    """The whole text and its longer sentences, without white space."""
    segments = segment(document)
    words = ["".join(document.text[start:end].split()) for start, end in segments.words]
    sentences = ("".join(words[first:stop]) for first, stop in pairwise(segments.bounds))
    return {"".join(words), *(s for s in sentences if len(s) >= DISTINCTIVE_LENGTH)}
