from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from jpgraph import Document, Rules, Schema, Settings, UserRules
from jpgraph.candidates import UNKNOWN, Candidates, Classes
from jpgraph.labelers import Evidence, PseudoLabels, labeler
from jpgraph.labelers.selection import Reading

SCHEMA = Schema.model_validate({"relations": {"r": {"head": ["P"], "tail": ["P"]}}})


def evidence(sentences, method, **settings):
    """Each sentence has two spans and a pair, with probabilities for (null, O, P) and (null, r)."""
    count = len(sentences)
    candidates = Candidates(
        np.arange(count),
        np.array([[s, start, start + 1] for s in range(count) for start in (0, 2)]),
        np.arange(2 * count).reshape(-1, 2),
    )
    scores = {
        "entity": np.array([p for sentence in sentences for p in sentence[:2]], dtype=float),
        "relation": np.array([sentence[2] for sentence in sentences], dtype=float),
    }
    classes = Classes(labels={"entity": [(), ("O",), ("P",)], "relation": [(), ("r",)]})
    chosen = Settings.resolve({"method": method}, settings)
    documents = [Document("a b")] * count
    return Evidence(
        documents, classes, candidates, scores, {}, Rules(SCHEMA), chosen, 1, Path(), Path()
    )


def sure(p):
    return [1 - p, 0, p], [0, 0, 1], [0, 1]


def taught(found, given):
    return {task: labels.tolist() for task, labels in found.with_gold(given.gold).items()}


def test_an_uncertain_label_is_masked_and_not_taught_as_null():
    sentences = [([0.3, 0.3, 0.4], [0, 0, 1], [0.55, 0.45]), ([0.99, 0, 0.01], [0, 0, 1], [1, 0])]
    given = evidence(sentences, "self-training")
    found = labeler("self-training")(given)
    assert taught(found, given) == {"entity": [UNKNOWN, 2, 0, 2], "relation": [UNKNOWN, 0]}
    assert found.tables["relation"]["rejected"].tolist() == ["uncertain", ""]


def test_a_pair_with_one_near_miss_is_null_and_one_with_two_is_masked():
    miss = [0.9, 0, 0.1]
    given = evidence([(miss, [0, 0, 1], [0, 1]), (miss, miss, [0, 1])], "self-training")
    found = labeler("self-training")(given)
    assert taught(found, given)["relation"] == [0, UNKNOWN]
    assert found.tables["relation"]["confidence"][0] == 0.9
    assert found.tables["relation"]["rejected"].tolist() == ["", "argument"]


def test_a_class_that_never_reaches_the_threshold_keeps_its_surer_half():
    sentences = [([0.3, p, 0.7 - p], [0, 0, 1], [1, 0]) for p in (0.41, 0.47, 0.43, 0.45)]
    given = evidence(sentences, "self-training")
    assert taught(labeler("self-training")(given), given)["entity"][::2] == [UNKNOWN, 1, UNKNOWN, 1]


def test_an_unreached_candidate_abstains():
    given = evidence([([0, 0, 0], [0, 0, 1], [0, 0])], "jointprop")
    found = Reading.of(given, given.scores, with_rules=False).confident_candidates()
    assert found.tables["entity"]["rejected"].tolist() == ["unreached", ""]


@pytest.mark.parametrize(("round", "kept"), [(1, [1]), (2, [1, 2]), (3, [0, 1, 2])])
def test_the_curriculum_grows_from_the_surest_sentence(round, kept):
    given = replace(evidence([sure(0.6), sure(0.9), sure(0.8)], "curriculum"), round=round)
    assert labeler("curriculum")(given).kept_sentences.tolist() == kept


@pytest.mark.parametrize(("enabled", "label", "source"), [(True, 2, "rules"), (False, 1, "asper")])
def test_asper_repairs_a_type_unless_the_rules_are_off(enabled, label, source):
    given = evidence([([0, 0.6, 0.4], [0, 0, 1], [0.1, 0.9])], "asper", rules={"enabled": enabled})
    first = labeler("asper")(given).tables["entity"].iloc[0]
    assert (first["label"], first["source"], first["round"]) == (label, source, 1)


def test_an_unsatisfiable_sentence_is_left_out_and_counted(tmp_path):
    given = evidence([sure(0.9), sure(0.7)], "asper", rounds=1)
    given = replace(given, rules=Rules(SCHEMA, UserRules.parse(":- atom(_, 700).")))
    labeler("asper")(given).save(tmp_path)
    found = PseudoLabels.load(tmp_path)
    assert found.summary()["sentence"] == {"kept": 1, "rejected": {"unsatisfiable": 1}}
    assert taught(found, given) == {"entity": [2, 2, UNKNOWN, UNKNOWN], "relation": [1, UNKNOWN]}
