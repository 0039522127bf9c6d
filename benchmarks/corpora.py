"""The benchmark corpora, in the folder that JPGRAPH_DATA names."""

import os
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import jpgraph
from jpgraph.splits import Split

VARIED = 0.25
FOREIGN_SHARE, COPIES = 0.8, 20

type Pool = Literal["own", "foreign", "copies"]


@dataclass(frozen=True)
class Corpus:
    """A folder with train, dev and test files.

    Attributes:
        symmetric: The relations that scoring counts once, in either direction.
        held_out: For a corpus without a dev file, how many training documents take its place.
        pool_share: The most of the training set that serves as unlabelled data.
    """

    name: str
    suffix: str
    symmetric: tuple[str, ...] = ()
    held_out: int = 0
    pool_share: float = 1.0

    def read(self, part: Literal["train", "dev", "test"]) -> list[jpgraph.Document]:
        if "JPGRAPH_DATA" not in os.environ:
            raise SystemExit("Set JPGRAPH_DATA to the folder of corpora: see docs/results.md.")
        folder = Path(os.environ["JPGRAPH_DATA"]) / self.name
        if part == "test" or not self.held_out:
            return jpgraph.read(folder / f"{part}{self.suffix}")
        documents = jpgraph.read(folder / f"train{self.suffix}")
        random.Random(0).shuffle(documents)  # The file's end is no fair sample of its classes.
        return documents[: -self.held_out] if part == "train" else documents[-self.held_out :]

    def split(self, fraction: float, seed: int) -> Split:
        train = self.read("train")
        labeled, unlabeled, hidden = jpgraph.split(train, fraction, seed)
        size = round(self.pool_share * len(train))
        return Split(labeled, unlabeled[:size], hidden[:size])


CORPORA = {
    corpus.name: corpus
    for corpus in (
        Corpus("conll04", ".json"),
        Corpus("scierc", ".json", symmetric=("COMPARE", "CONJUNCTION")),
        Corpus("conll03", ".txt"),
        Corpus("semeval", ".txt", held_out=800, pool_share=0.5),
        Corpus("ace05", ".json", symmetric=("PER-SOC",)),
    )
}


def spoiled(pool: list[jpgraph.Document], how: Pool, seed: int) -> list[jpgraph.Document]:
    """About as many documents, but mostly sentences of SciERC, or only a few and their copies."""
    if how == "copies":
        return pool[: len(pool) // COPIES] * COPIES
    if how == "foreign":
        abstracts = CORPORA["scierc"].read("train")
        sentences = [d.text[start:end] for d in abstracts for start, end in d.sentences or []]
        foreign = random.Random(seed).sample(sentences, round(FOREIGN_SHARE * len(pool)))
        return pool[len(foreign) :] + list(map(jpgraph.Document, foreign))
    return pool


def varied(texts: Sequence[str]) -> Iterator[str]:
    """The texts, and then endless copies, since no corpus here is as large as a user's pool.

    In a copy, `VARIED` of the longer words give way to others with the same capitals.
    """
    rng, split = random.Random(0), [text.split() for text in texts]
    stock = {
        title: [w for words in split for w in words if len(w) > 3 and w.istitle() == title]
        for title in (False, True)
    }
    yield from texts
    while True:
        for words in split:
            yield " ".join(
                rng.choice(stock[w.istitle()]) if len(w) > 3 and rng.random() < VARIED else w
                for w in words
            )
