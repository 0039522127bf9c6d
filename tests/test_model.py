import re
import subprocess
import sys
from dataclasses import replace
from itertools import accumulate

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoConfig, AutoModel, AutoTokenizer

import jpgraph
from jpgraph import Document, Entity, InputError, Relation
from jpgraph.atoms import claims_of
from jpgraph.model.heads import SpanVector
from jpgraph.model.links import Internals
from jpgraph.model.pieces import spelled
from jpgraph.model.pooling import pool
from jpgraph.model.scoring import propose, rescore
from jpgraph.model.windows import windows
from jpgraph.segmentation import split_words


@pytest.fixture
def learn(tmp_path, settings):
    def learn(documents, overrides=None, **options):
        chosen = settings({"method": "supervised", "training": {"steps": 100}}, overrides or {})
        result = jpgraph.train(documents, [], tmp_path / "run", settings=chosen, **options)
        return jpgraph.Extractor.from_pretrained(result.model)

    return learn


def atoms(document):
    return set(claims_of(document))


def test_the_baseline_learns_its_training_data(extractor, labeled):
    tasks = jpgraph.evaluate(labeled, extractor.predict(labeled)).tasks
    assert tasks["entities"].micro.f1 > 90
    assert tasks["relations"].micro.f1 > 80


@pytest.mark.parametrize("heads", ["rich", "paper"])
def test_nesting_several_labels_and_a_last_word_are_all_learnt(learn, heads):
    spans = [(0, 10, "Animal"), (0, 3, "Place"), (16, 21, "Animal"), (16, 21, "Food")]
    relations = [Relation(0, 2, "eats"), Relation(0, 2, "hunts")]
    gold = Document(
        "Sea otters like krill", entities=[Entity(*s) for s in spans], relations=relations
    )
    (found,) = learn([gold], {"model": {"heads": heads}}).predict([gold.text])
    assert atoms(found) == atoms(gold)


def test_a_symmetric_relation_is_predicted_once(learn):
    entities = [Entity(0, 6, "Animal"), Entity(11, 14, "Animal")]
    gold = Document("wolves and elk", entities=entities, relations=[Relation(1, 0, "with")])
    schema = jpgraph.Schema.model_validate({"relations": {"with": {"symmetric": True}}})
    assert learn([gold], schema=schema).predict(gold.text)[0].triples() == [
        ("wolves", "with", "elk")
    ]


def test_entities_alone_are_learnt_beside_a_sentence_with_none(learn):
    gold = [
        Document("the elk", entities=[Entity(4, 7, "Animal")]),
        Document("heavy rain", entities=[]),
    ]
    found = learn(gold, {"training": {"batch_size": 1}}).predict(gold)
    assert [(atoms(d), d.relations) for d in found] == [(atoms(d), None) for d in gold]


def test_the_span_limit_follows_the_gold(learn):
    text = "a b c d e f g h i j k l"
    gold = Document(text, entities=[Entity(0, 21, "Long")])
    assert atoms(learn([gold]).predict(text)[0]) == atoms(gold)


def test_gold_out_of_reach_is_counted(learn, caplog):
    entities = [Entity(0, 10, "A"), Entity(36, 39, "A")]
    text = "Sea otters eat. It rains. It snows. Elk graze."
    gold = Document(text, entities=entities, relations=[Relation(0, 1, "r")])
    learn([gold], {"model": {"max_width": 1}, "training": {"steps": 1}})
    assert "1 of 2 gold entities" in caplog.text
    assert "1 of 1 gold relations" in caplog.text


def test_a_relation_across_neighbouring_sentences_is_learnt(learn):
    entities = [Entity(0, 6, "Animal"), Entity(22, 25, "Animal"), Entity(37, 42, "Food")]
    relations = [Relation(1, 0, "flees"), Relation(1, 2, "eats")]
    gold = Document("Wolves came near. The elk left. Some krill.", None, entities, relations)
    extractor = learn([gold])
    assert atoms(extractor.predict(gold.text)[0]) == atoms(gold)
    corpus = extractor.model.prepare([Document(gold.text)])
    scored = propose(extractor.model, corpus, 0.01)
    rescored = rescore(extractor.model, corpus, scored.candidates)
    np.testing.assert_allclose(rescored.scores["relation"], scored.scores["relation"], atol=1e-5)


def test_an_entity_and_a_relation_across_the_cut_of_a_long_sentence_are_learnt(learn):
    text = "a " * 44 + "elk eat sea otters and krill" + " b" * 40
    entities = [Entity(88, 91, "Animal"), Entity(92, 106, "Long"), Entity(111, 116, "Food")]
    gold = Document(text, entities=entities, relations=[Relation(0, 2, "eats")])
    extractor = learn([gold])
    assert 45 < extractor.model.prepare([gold]).sentence_bounds[1] + 1 < 48
    assert atoms(extractor.predict(text)[0]) == atoms(gold)


@given(
    st.lists(st.lists(st.integers(1, 8), min_size=1, max_size=30), max_size=6), st.integers(0, 2)
)
def test_windows_fit_and_give_every_word_one_home(sentences, reach):
    sizes, bounds = sum(sentences, []), list(accumulate(map(len, sentences), initial=0))  # noqa: RUF017
    found = list(windows(bounds, sizes, 16, reach))
    stops = [0, *(window.stop for window in found)]
    assert set(bounds) <= set(stops)
    for start, window in zip(stops, found, strict=False):
        assert window.begin <= start < window.stop <= window.span_end <= window.end
        assert sum(sizes[window.begin : window.end]) <= 16


def test_pre_split_words_are_read_like_raw_text_but_never_divided(extractor):
    text, words = "the sea-otters eat", [(0, 3), (4, 14), (15, 18)]
    split, raw = (extractor.model.prepare([Document(text, words=w)]) for w in (words, None))
    assert split.words.tolist() == raw.words.tolist()
    spans = propose(extractor.model, split, 0).candidates.spans
    assert {*spans[:, 1:].flatten()} == {0, 3, 4, 14, 15, 18}


def test_an_entity_inside_a_pre_split_word_grows_to_fill_it(extractor, labeled):
    raw, entity = next(
        (found, entity)
        for found in extractor.predict([document.text for document in labeled])
        for entity in found.entities
        if found.text[entity.end] in ".,"
    )
    words = [match.span() for match in re.finditer(r"\S+", raw.text)]
    found = extractor.predict(Document(raw.text, words=words))[0]
    assert (entity.start, entity.end + 1, entity.label) in {
        (*e.span, e.label) for e in found.entities
    }


def test_a_model_of_given_pairs_asks_for_its_entities(learn):
    pair = Document(
        "elk and krill", entities=[Entity(0, 3, "e"), Entity(8, 13, "e")], entities_given=True
    )
    extractor = learn([replace(pair, relations=[Relation(1, 0, "r")])])
    assert extractor.predict(pair)[0].triples() == [("krill", "r", "elk")]
    with pytest.raises(InputError, match="only relates given entities"):
        extractor.predict("elk and krill")


def test_given_entities_are_kept_and_gain_relations(extractor, labeled):
    found = extractor.predict(labeled, keep_entities=True)
    assert [d.entities for d in found] == [d.entities for d in labeled]
    assert jpgraph.evaluate(labeled, found).tasks["relations"].micro.f1 > 80


def test_an_inputs_own_gold_does_not_reach_the_prediction(extractor, labeled):
    assert extractor.predict(labeled) == extractor.predict([d.text for d in labeled])


def test_a_blank_text_gets_an_empty_result_in_its_place(extractor, labeled):
    first, _, last = extractor.predict(["", labeled[0].text, " \n"])
    assert [first, last] == [Document(t, entities=[], relations=[]) for t in ("", " \n")]
    assert extractor.predict([""]) == [first]
    assert extractor.predict([]) == []


def test_a_result_does_not_depend_on_its_batch(extractor, labeled):
    together = extractor.predict(labeled)
    assert [atoms(extractor.predict(d)[0]) for d in labeled] == list(map(atoms, together))


def test_all_of_a_text_longer_than_the_window_is_read(extractor):
    text = "sea otters crack open urchins " * 60 + "z" * 5000
    corpus = extractor.model.prepare([Document(text)])
    assert corpus.lengths.max() <= 60
    assert corpus.sentence_bounds[-1] == 301
    assert max(entity.end for entity in extractor.predict(text)[0].entities) > 1700


def test_every_word_has_a_piece_and_none_is_a_control_token(extractor):
    word_pieces = extractor.model.word_pieces
    pieces = word_pieces.encode({"\u200b", "\u00ad", "[SEP]"})
    assert all(pieces.values())
    assert word_pieces.tokenizer.sep_token_id not in pieces["[SEP]"]


def test_raw_and_pre_split_text_are_spelled_alike():
    raw, split = (
        "Booth, who (in 1865) shot Lincoln's box.",
        "Booth , who ( in 1865 ) shot Lincoln 's box .",
    )
    assert {"".join(spelled(text, split_words(text))) for text in (raw, split)} == {" " + raw}


def test_rescoring_candidates_repeats_their_scores(extractor, unlabeled):
    corpus = extractor.model.prepare(unlabeled)
    scored = propose(extractor.model, corpus, 0.01, "hidden")
    assert len(scored.candidates.pairs) > 0
    for task, scores in rescore(extractor.model, corpus, scored.candidates).scores.items():
        np.testing.assert_allclose(scores, scored.scores[task], atol=1e-5)


def test_the_span_vector_is_equation_1_and_its_projection_is_the_same_layer():
    torch.manual_seed(0)
    vectors, spans, module = (
        torch.randn(5, 3),
        torch.tensor([[1, 3, 0, 2]]),
        SpanVector(3, rich=True),
    )
    expected = torch.cat([vectors[1], vectors[3], vectors[1:4].mean(0), module.width.weight[1]])[
        None
    ]
    layer = torch.nn.Linear(module.size, 4)
    torch.testing.assert_close(module(vectors, spans), expected)
    torch.testing.assert_close(module.projected(layer, vectors, spans), layer(expected))


def test_attention_between_spans_is_the_mean_of_their_rows_sums():
    weights = torch.rand(2, 3, 6, 6, generator=torch.Generator().manual_seed(0))
    spans = torch.tensor([[1, 1], [7, 8], [9, 11]])
    found = Internals(None, weights.split([1, 2], dim=1)).attention_between(
        spans, torch.tensor([[1, 2]])
    )
    there, back = weights[1, :, 1:3, 3:6], weights[1, :, 3:6, 1:3]
    torch.testing.assert_close(
        found[0], (torch.cat([there.sum(2).mean(1), back.sum(2).mean(1)]) + 1e-3).log()
    )


@pytest.mark.parametrize(
    "kind", ["roberta", "distilbert", "mpnet", "modernbert", "deberta-v2", "albert"]
)
@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_other_architectures_learn_too(learn, encoder, labeled, tmp_path, kind, precision):
    tokenizer = AutoTokenizer.from_pretrained(encoder)
    sizes = {
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_attention_heads": 2,
        "num_hidden_layers": 2,
    }
    config = AutoConfig.for_model(kind, vocab_size=len(tokenizer), pad_token_id=0, **sizes)
    AutoModel.from_config(config).save_pretrained(tmp_path / kind)
    tokenizer.save_pretrained(tmp_path / kind)
    overrides = {"encoder": str(tmp_path / kind), "precision": precision, "training": {"steps": 40}}
    assert atoms(learn(labeled[1:2], overrides).predict(labeled[1].text)[0]) == atoms(labeled[1])


def test_a_saved_model_loads_offline_in_a_fresh_process(extractor, labeled, tmp_path, monkeypatch):
    extractor.save_pretrained(tmp_path / "model")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    code = "import jpgraph, sys; print(jpgraph.Extractor.from_pretrained(sys.argv[1], precision='fp32').predict(sys.argv[2])[0].triples())"  # noqa: E501
    output = subprocess.check_output(
        [sys.executable, "-c", code, tmp_path / "model", labeled[1].text], text=True
    )
    assert output.strip() == "[('giant panda', 'eats', 'bamboo')]"
    with pytest.raises(InputError, match="not empty"):
        extractor.save_pretrained(tmp_path / "model")


@pytest.mark.skipif(not torch.accelerator.is_available(), reason="there is no GPU")
def test_the_gpu_agrees_with_the_cpu(finished, labeled):
    cpu, gpu = (
        jpgraph.Extractor.from_pretrained(finished / "model", d, "fp32") for d in ("cpu", "auto")
    )
    assert list(map(atoms, gpu.predict(labeled))) == list(map(atoms, cpu.predict(labeled)))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_the_gpu_pools_and_passes_gradients_back_as_the_cpu_does():
    vectors = torch.randn(9, 4, generator=torch.Generator().manual_seed(0), requires_grad=True)
    ranges = torch.tensor([[0, 2, 5, 7, 8], [6, 9, 5, 3, 9]])  # The third and fourth are empty.
    results = []
    for device in ("cpu", "cuda"):
        pooled = pool(vectors.to(device), *ranges.to(device), "max").cpu()
        results.append((pooled, torch.autograd.grad(pooled.square().sum(), vectors)))
    torch.testing.assert_close(*results)
