"""A run's documents, with all that training must not see taken out."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace

from jpgraph.document import Document
from jpgraph.errors import InputError

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Inputs:
    labeled: Sequence[Document]
    unlabeled: Sequence[Document] = ()
    dev: Sequence[Document] = ()
    test: Sequence[Document] = ()

    def cleaned(self) -> "Inputs":
        """Strip the unlabelled documents of gold, and drop those that are in the test set.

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
        held_out = {_letters(document) for document in self.test}
        unseen = [document for document in pool if _letters(document) not in held_out]
        if len(unseen) < len(pool):
            log.warning(
                "Left out %d unlabelled documents that are in the test set.",
                len(pool) - len(unseen),
            )
        if shared := sum(_letters(document) in held_out for document in self.labeled):
            log.warning(
                "%d labelled documents are in the test set too, and inflate its scores.", shared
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


def _letters(document: Document) -> str:
    return "".join(document.text.split())
