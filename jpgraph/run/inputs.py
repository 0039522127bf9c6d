"""A run's documents, with all that training must not see taken out."""

import logging
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from jpgraph.chunking import chunks, parts
from jpgraph.document import Document
from jpgraph.errors import InputError
from jpgraph.overlap import HeldOut
from jpgraph.training_sets import training_sets

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Inputs:
    labeled: Sequence[Document]
    unlabeled: Sequence[Document] = ()
    dev: Sequence[Document] = ()
    test: Sequence[Document] = ()

    @property
    def has_pool(self) -> bool:
        """Whether anything is left to label: raw text, or the relations of some documents."""
        relates = any(document.relations for document in self.labeled)
        partial = relates and any(document.relations is None for document in self.labeled)
        return partial or any(document.text.strip() for document in self.unlabeled)

    def cleaned(self) -> Inputs:
        """Count each text once, strip the unlabelled ones of gold, and drop those with test text.

        Where only relations are learnt, their entities are input and not gold.
        """
        self._check()
        labeled, unlabeled = training_sets(self.labeled, self.unlabeled)
        finds_entities = any(d.entities and not d.entities_given for d in labeled)
        pool = [
            replace(d.unannotated(keep_entities=not finds_entities), extra={}) for d in unlabeled
        ]
        if not finds_entities and any(d.entities is None for d in [*labeled, *pool]):
            raise InputError(
                "the labelled data relates given entities, so every document needs its entities "
                "too. Give the unlabelled data as semeval, or as jsonl with entities."
            )
        pool = [part for document in self._unseen(labeled, pool) for part in parts(document)]
        if len(next(chunks(labeled + pool))) < len(labeled + pool):
            # The memory budget may leave out the end of a large pool.
            random.Random(0).shuffle(pool)
        return replace(self, labeled=labeled, unlabeled=pool)

    def _unseen(self, labeled: list[Document], pool: list[Document]) -> list[Document]:
        if not self.test:
            return pool
        held_out = HeldOut(self.test)
        unseen = [document for document in pool if not held_out.shares_text_with(document)]
        if len(unseen) < len(pool):
            log.warning(
                "Left out %d unlabelled documents that share text with the test set.",
                len(pool) - len(unseen),
            )
        if shared := sum(map(held_out.shares_text_with, labeled)):
            log.warning(
                "%d labelled documents share text with the test set, and inflate its scores.",
                shared,
            )
        return unseen

    def _check(self) -> None:
        if not any(d.relations or (d.entities and not d.entities_given) for d in self.labeled):
            raise InputError(
                "the labelled data has nothing to learn from. Give annotated documents."
            )
        for name, documents in (("dev", self.dev), ("test", self.test)):
            if documents and not any(d.labeled for d in documents):
                raise InputError(f"the {name} data has no annotations. Give annotated documents.")
