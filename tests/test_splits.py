import pytest

from jpgraph import Document, Entity, InputError, split


def corpus(labels):
    return [
        Document(f"text {i}", i, [Entity(0, 4, label)], [], extra={"clusters": [1]})
        for i, label in enumerate(labels)
    ]


@pytest.mark.parametrize("seed", range(5))
def test_the_labelled_part_has_its_size_and_every_type(seed):
    labeled, _, hidden = split(corpus("A" * 97 + "BCD"), 0.05, seed)
    assert len(labeled) == 5
    assert {d.entities[0].label for d in labeled} == set("ABCD")
    assert sorted(d.id for d in labeled + hidden) == list(range(100))


def test_no_gold_is_left_in_the_unlabelled_part():
    _, unlabeled, hidden = split(corpus("AB" * 5), 0.2, 0)
    assert unlabeled == [Document(d.text, d.id) for d in hidden]


def test_given_entities_are_not_gold():
    pairs = [Document("a b", entities=[Entity(0, 1, "e")], relations=[], entities_given=True)] * 4
    assert {(len(d.entities), d.relations) for d in split(pairs, 0.5, 0).unlabeled} == {(1, None)}


def test_the_seed_decides_the_split():
    documents = corpus("AB" * 20)
    assert split(documents, 0.25, 1) == split(documents, 0.25, 1) != split(documents, 0.25, 2)


def test_a_percentage_is_refused():
    with pytest.raises(InputError, match=r"like 0\.1"):
        split(corpus("AB"), 10, 0)
