"""The sentences that are most worth annotating next."""

import heapq
import logging
from collections.abc import Hashable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from jpgraph.annotators import subject
from jpgraph.candidates import NULL, UNKNOWN
from jpgraph.document import Document, Task
from jpgraph.errors import InputError
from jpgraph.graph import build_graph, read_graph
from jpgraph.views.round import Round

log = logging.getLogger(__name__)

OVERHEAD = 20
"""What taking up any sentence costs an annotator, in characters read."""


def suggest(run: str | Path, count: int) -> list[Document]:
    """The unlabelled sentences that would teach the most for their length, best first.

    Each carries the run's labels for it, with their scores, for an annotator to correct.
    """
    if count < 1:
        raise InputError(f"the count is {count}. Ask for one sentence or more.")
    round = Round.last(run)
    chosen = list(islice(_ranked(round), count))
    if not chosen:
        raise InputError(f"{run} has no unlabelled sentence. Give `jpgraph run` some raw text.")
    if len(chosen) < count:
        log.warning("The run has only %d distinct unlabelled sentences.", len(chosen))
    return round.annotated(chosen, round.labels)


def greedy_cover(
    reach: sparse.csr_array, doubt: NDArray[Any], costs: NDArray[Any]
) -> Iterator[int]:
    """Every row of `reach`, in the order that settles the most doubt for its cost.

    Args:
        reach: [sentences, nodes] The share of each node's doubt that a sentence would settle.
        doubt: [nodes] What is settled leaves less for similar sentences, so the picks are diverse.
    """
    doubt = doubt.copy()
    queue = list(zip((-(reach @ doubt) / costs).tolist(), range(len(costs)), strict=True))
    heapq.heapify(queue)
    while queue:
        _, row = heapq.heappop(queue)
        own = slice(*reach.indptr[row : row + 2])
        nodes, shares = reach.indices[own], reach.data[own]
        # A gain can only fall, so one that still leads the others' older gains is the best.
        entry = -float(shares @ doubt[nodes] / costs[row]), row
        if queue and entry > queue[0]:
            heapq.heappush(queue, entry)
        else:
            doubt[nodes] *= 1 - shares
            yield row


def _ranked(round: Round) -> Iterator[int]:
    sentences, pool = round.sentences, np.flatnonzero(round.pool)
    # A sentence that was annotated since may still stand in a longer, unlabelled document.
    seen = {_subject(round, sentence) for sentence in np.flatnonzero(~round.pool).tolist()}
    doubt = np.concatenate([_doubt(round, task) for task in round.tasks])
    costs = OVERHEAD + sentences.extents[:, 2] - sentences.extents[:, 1]
    for row in greedy_cover(_reach(round)[pool], doubt, costs[pool]):
        sentence = int(pool[row])
        if (shown := _subject(round, sentence)) not in seen:
            seen.add(shown)
            yield sentence


def _subject(round: Round, sentence: int) -> Hashable:
    document = round.evidence.documents[round.sentences.extents[sentence, 0]]
    return subject(document) if document.entities_given else round.sentences.text(sentence).strip()


def _doubt(round: Round, task: Task) -> NDArray[Any]:
    """The chance that the classifier is wrong about each node. Each task has the same total."""
    evidence = round.evidence
    doubt = (1 - evidence.scores[task].max(1)) * (evidence.gold[task] == UNKNOWN)
    if task == "relation":
        # A pair's scores assume that both of its spans are entities.
        gold = evidence.gold["entity"]
        is_entity = np.where(gold == UNKNOWN, 1 - evidence.scores["entity"][:, NULL], gold != NULL)
        doubt *= is_entity[evidence.candidates.pairs].prod(1)
    return doubt / max(doubt.sum(), 1e-12)


def _reach(round: Round) -> sparse.csr_array:
    """A sentence settles its own nodes, and their neighbours as far as they are alike."""
    evidence = round.evidence
    if evidence.settings.uses_graph:
        graph = read_graph(evidence.graph)
    else:
        graph = build_graph(
            evidence.candidates, evidence.features, evidence.scores, evidence.settings.graph
        )
    blocks = []
    for task in round.tasks:
        homes, edges = round.sentences.homes[task], graph[task, "similar", task]
        source, target = edges.edge_index.numpy()
        # An edge that both of its ends chose has twice the Gaussian weight.
        shares = np.concatenate([np.ones(len(homes), np.float32), edges.edge_weight.numpy() / 2])
        places = np.concatenate([homes, homes[source]]), np.r_[: len(homes), target]
        blocks.append(sparse.csr_array((shares, places), (len(round.sentences), len(homes))))
    return sparse.hstack(blocks, format="csr").minimum(1)
