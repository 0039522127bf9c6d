import random

import pytest
from seqeval.metrics import classification_report

import jpgraph
from jpgraph import Document, Entity, InputError, Relation, evaluate

TEXT = "a b c d"


def document(labels, *relations):
    entities = [Entity(2 * i, 2 * i + 1, label) for i, label in enumerate(labels)]
    return Document(TEXT, entities=entities, relations=[Relation(*r) for r in relations])


def test_scores_match_a_count_by_hand():
    gold = document("PPO", (0, 1, "r"), (1, 2, "s"))
    found = document("POOO", (0, 1, "r"), (2, 1, "s"), (0, 3, "s"))
    tasks = evaluate([gold], [found]).tasks
    entities = tasks["entities"]
    assert (entities.micro.precision, entities.micro.recall) == pytest.approx((50, 200 / 3))
    assert entities.macro["f1"] == pytest.approx((200 / 3 + 50) / 2)
    assert tasks["relations"].micro.f1 == pytest.approx(40)
    assert tasks["strict_relations"].micro.f1 == 0


def test_a_symmetric_relation_counts_once_in_either_direction():
    gold, found = document("PP", (0, 1, "r")), document("PP", (1, 0, "r"), (0, 1, "r"))
    assert vars(evaluate([gold], [found], ["r"]).tasks["relations"].micro) == {
        "correct": 1,
        "predicted": 1,
        "gold": 1,
    }


def test_a_relation_whose_entity_was_never_proposed_is_missed():
    counts = evaluate([document("PP", (0, 1, "r"))], [document("P")]).tasks["relations"].micro
    assert (counts.gold, counts.recall) == (1, 0)


def test_unannotated_gold_does_not_count_against_a_prediction():
    result = evaluate([document("P"), Document(TEXT)], [document("P"), document("PP")])
    assert result.tasks["entities"].micro.f1 == 100


def test_spacing_that_a_token_format_added_does_not_matter():
    raw = Document("Hi, Ada.", entities=[Entity(4, 7, "P")])
    spaced = Document("Hi , Ada .", entities=[Entity(5, 8, "P")])
    assert evaluate([raw], [spaced]).tasks["entities"].micro.f1 == 100


@pytest.mark.parametrize("predicted", [[Document("other text")], [Document(TEXT)] * 2])
def test_predictions_for_other_documents_are_refused(predicted):
    with pytest.raises(InputError, match="gold file's own documents"):
        evaluate([document("P")], predicted)


@pytest.mark.parametrize(("case", "official"), [(1, 64.09), (2, 6.35)])
def test_the_semeval_measure_equals_the_official_scorer(data, case, official):
    folder = data / "semeval" / "scorer-cases"
    gold, found = (
        jpgraph.read(folder / f"{n}{case}.txt") for n in ("answer_key", "proposed_answer")
    )
    assert round(evaluate(gold, found).semeval_macro_f1, 2) == official


def test_entity_scores_equal_seqevals(data, tmp_path):
    blocks = (data / "conll03/dev.txt").read_text().strip().split("\n\n")
    rows = [[line.split() for line in block.splitlines()] for block in blocks]
    tags, rng = sorted({tag for block in rows for _, tag in block}), random.Random(0)
    noisy = [[(w, rng.choice(tags) if rng.random() < 0.05 else t) for w, t in b] for b in rows]
    (tmp_path / "found").write_text("\n\n".join("\n".join(map(" ".join, b)) for b in noisy))

    ours = evaluate(jpgraph.read(data / "conll03/dev.txt"), jpgraph.read(tmp_path / "found"))
    columns = ([[tag for _, tag in block] for block in blocks] for blocks in (rows, noisy))
    theirs = classification_report(*columns, output_dict=True)
    scores = ours.to_dict()["entities"]
    named = scores["by_type"] | {"micro avg": scores["micro"], "macro avg": scores["macro"]}
    for name, own in named.items():
        expected = [100 * theirs[name][m] for m in ("precision", "recall", "f1-score")]
        assert [own["precision"], own["recall"], own["f1"]] == pytest.approx(expected)
