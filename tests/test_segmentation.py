from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from jpgraph import Document, Entity, Relation
from jpgraph.segmentation import segment


def sentences(document, **options):
    segments = segment(document, **options)
    words = [document.text[start:end] for start, end in segments.words]
    return [" ".join(words[first:stop]) for first, stop in pairwise(segments.bounds)]


def test_offsets_count_code_points_after_an_emoji():
    assert sentences(Document("😀 Dr. Lee's firm grew 3.5%. It won.")) == [
        "😀 Dr . Lee ' s firm grew 3.5 % .",
        "It won .",
    ]


def test_no_sentence_ends_inside_an_entity():
    text = "We saw Hello! Dolly twice. It rained."
    assert len(sentences(Document(text, entities=[Entity(7, 19, "Show")]))) == 2


def test_relations_join_sentences_only_on_request():
    entities = [Entity(0, 3, "A"), Entity(9, 12, "A")]
    document = Document("Ada ran. Bob sat.", entities=entities, relations=[Relation(0, 1, "r")])
    assert (len(sentences(document)), len(sentences(document, join_relations=True))) == (2, 1)


@given(st.text())
def test_words_cover_everything_but_white_space(text):
    assert "".join("".join(sentences(Document(text))).split()) == "".join(text.split())
