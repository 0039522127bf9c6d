"""From scores to pseudo-labels: decode, apply the rules, and keep what is sure enough."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from jpgraph.candidates import NULL, UNKNOWN, ByTask, decode
from jpgraph.document import TASKS, Task
from jpgraph.labelers.evidence import Evidence
from jpgraph.labelers.pseudo_labels import KEPT, PseudoLabels
from jpgraph.rules import Verdict, change_record


@dataclass(frozen=True)
class Reading:
    """One class for each candidate, before any is rejected.

    Attributes:
        verdicts: For each sentence, that of its passage.
        changes: What the rules did.
        revised: Whether the rules changed each candidate's class.
    """

    evidence: Evidence
    scores: ByTask
    verdicts: list[Verdict]
    changes: list[dict[str, Any]]
    labels: ByTask
    revised: ByTask

    @classmethod
    def of(cls, evidence: Evidence, scores: ByTask, with_rules: bool) -> Self:
        candidates, classes = evidence.candidates, evidence.classes
        passages = decode(candidates, scores, classes, evidence.documents)
        owners, documents = passages.owners, evidence.documents
        claims = [
            {} if classes.fully_annotates(documents[owner]) else own
            for owner, own in zip(owners, passages.claims, strict=True)
        ]
        with_rules &= evidence.settings.rules.enabled
        verdicts = evidence.rules.revise(claims) if with_rules else list(map(Verdict, claims))
        changes = [
            {"document": owner, **change_record(change)}
            for owner, verdict in zip(owners, verdicts, strict=True)
            for change in verdict.changes
        ]
        before = candidates.classify(zip(owners, claims, strict=True), classes)
        after = candidates.classify(zip(owners, (v.claims for v in verdicts), strict=True), classes)
        revised = {task: before[task] != after[task] for task in TASKS}
        of_sentence = [verdicts[passage] for passage in passages.of_sentence]
        return cls(evidence, scores, of_sentence, changes, after, revised)

    def confidence(self, task: Task) -> NDArray[Any]:
        """The probability of each label or, where the rules chose it, its sentence's confidence."""
        own = np.take_along_axis(self.scores[task], self.labels[task][:, None], axis=1)[:, 0]
        of_sentence = self.sentence_confidence[self.evidence.candidates.sentences(task)]
        return np.where(self.revised[task], of_sentence, own)

    @property
    def sentence_confidence(self) -> NDArray[Any]:
        return np.array([verdict.confidence for verdict in self.verdicts], dtype=float)

    def confident_candidates(self) -> PseudoLabels:
        """Use every sentence, and mask the candidates under the thresholds.

        The surer half of a class is kept anyway. A weak teacher would otherwise teach only its
        easiest classes, and the model would unlearn the rest.
        """
        settings = self.evidence.settings.selection
        uncertain = {}
        for task in TASKS:
            labels, confidence = self.labels[task], self.confidence(task)
            needed = np.where(labels == NULL, settings.null_threshold, settings.threshold)
            unlabeled = pd.Series(confidence).where(self.evidence.gold[task] == UNKNOWN)
            medians = unlabeled.groupby(labels).transform("median").to_numpy()
            uncertain[task] = (confidence < np.fmin(needed, medians)) & ~self.revised[task]
        return self._pseudo_labels(uncertain, np.zeros_like(self.evidence.pool))

    def confident_sentences(self) -> PseudoLabels:
        """Use whole sentences: the most confident share, which grows to all by the last round."""
        evidence = self.evidence
        usable = np.flatnonzero(evidence.pool & np.array([not v.failure for v in self.verdicts]))
        # A sentence with no atoms has no lowest probability. Ranking those first would fill the
        # early rounds with them, so they join in the same proportion as the rest.
        empty = np.array([not self.verdicts[index].claims for index in usable], dtype=bool)
        left_out = np.ones_like(evidence.pool)
        for group in (usable[empty], usable[~empty]):
            ranked = group[np.argsort(-self.sentence_confidence[group], kind="stable")]
            count = math.ceil(len(group) * evidence.round / evidence.settings.rounds)
            left_out[ranked[:count]] = False
        return self._pseudo_labels(
            {task: np.zeros_like(self.revised[task]) for task in TASKS}, left_out
        )

    def _pseudo_labels(self, uncertain: ByTask, left_out: NDArray[np.bool_]) -> PseudoLabels:
        evidence, candidates = self.evidence, self.evidence.candidates
        failures = np.array([verdict.failure or KEPT for verdict in self.verdicts])
        reasons = np.where((failures == KEPT) & left_out, "uncertain", failures)
        confidence = {task: self.confidence(task) for task in TASKS}
        missing = self.labels["entity"][candidates.pairs] == NULL
        strays = self._strays(missing)
        near_misses = candidates.pairs[strays][missing[strays]]
        confidence["relation"][strays] = confidence["entity"][near_misses]
        tables = {}
        for task in TASKS:
            paired = task == "relation"
            causes = {
                "sentence": reasons[candidates.sentences(task)] != KEPT,
                KEPT: paired and strays,
                "argument": paired and missing.any(1),
                "unreached": self.scores[task].sum(1) == 0,
                "uncertain": uncertain[task] | (self.labels[task] == UNKNOWN),
            }
            columns = {
                "label": self.labels[task],
                "confidence": confidence[task],
                "source": np.where(self.revised[task], "rules", evidence.settings.method),
                "round": evidence.round,
                "rejected": np.select(list(map(np.asarray, causes.values())), list(causes), KEPT),
            }
            tables[task] = pd.DataFrame(columns)[evidence.gold[task] == UNKNOWN]
        sentences = pd.DataFrame({"confidence": self.sentence_confidence, "rejected": reasons})
        return PseudoLabels(tables, sentences[evidence.pool], self.changes)

    def _strays(self, missing: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Which pairs join an entity and a near miss, given which of their spans are null.

        Such a pair is null whatever the pair head thinks, and teaches that head to check its
        arguments. A pair of two near misses teaches nothing new.
        """
        reached = self.scores["entity"].sum(1)[self.evidence.candidates.pairs].all(1)
        return (missing.sum(1) == 1) & reached
