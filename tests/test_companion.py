import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import jpgraph
from jpgraph import Document, InputError, Settings
from jpgraph.config import SMALL_ENCODER
from jpgraph.model.fitting import new_model
from jpgraph.model.panel import Panel


@pytest.fixture
def short_sighted(encoder, tmp_path):
    """The tiny encoder, with a window of 12 pieces."""
    config = Path(shutil.copytree(encoder, tmp_path / "short")) / "tokenizer_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"model_max_length": 12}))
    return str(config.parent)


@pytest.mark.parametrize(
    ("chosen", "expected"),
    [
        ({}, SMALL_ENCODER),
        ({"companion": "none"}, None),
        ({"encoder": "FacebookAI/xlm-roberta-base"}, None),
        ({"encoder": "FacebookAI/xlm-roberta-base", "companion": "mine"}, "mine"),
        ({"method": "self-training"}, None),
        ({"method": "jointprop"}, None),
    ],
)
def test_only_the_default_encoder_and_method_get_a_companion_unasked(chosen, expected):
    companion = Settings.resolve(chosen).for_companion()
    assert (companion and companion.encoder) == expected


def test_a_companion_adds_its_features_and_leaves_the_scores(extractor, unlabeled):
    model = extractor.model
    alone = Panel(model, None).describe(unlabeled, "hidden")
    doubled = Panel(model, model).parcel().opened().describe(unlabeled, "hidden")
    for task, own in alone.features.items():
        unit = own / np.linalg.norm(own.astype(float), axis=1, keepdims=True)
        np.testing.assert_allclose(doubled.features[task], np.hstack([unit, unit]), atol=2e-3)
        np.testing.assert_allclose(doubled.scores[task], alone.scores[task], atol=1e-5)


def test_what_a_companions_windows_cannot_hold_has_no_second_view(
    extractor, labeled, settings, short_sighted
):
    companion = new_model(extractor.model.spec, settings({"encoder": short_sighted}))
    texts = [Document(document.text) for document in labeled]
    scored = Panel(extractor.model, companion).describe(texts, "hidden")
    seen = np.hsplit(scored.features["relation"], 2)[1].any(1)
    offsets = scored.candidates.keys("relation")[:, 1:]
    lengths = np.ptp(offsets, axis=1)
    assert seen[lengths.argmin()]
    assert not seen[lengths.argmax()]


def test_a_panel_describes_text_without_candidates(extractor):
    scored = Panel(extractor.model, extractor.model).describe(
        [Document("and", entities=[], entities_given=True)], "hidden"
    )
    assert [features.shape for features in scored.features.values()] == [(0, 64), (0, 128)]


def test_a_companion_widens_the_graph_and_leaves_the_baseline(
    run, labeled, unlabeled, settings, short_sighted
):
    width, weights = jpgraph.load_graph(run)["entity"].x.shape[1], run / "round-0/weights"
    trained = weights.stat().st_mtime_ns
    jpgraph.train(labeled, unlabeled, run, settings=settings({"companion": short_sighted}))
    assert jpgraph.load_graph(run)["entity"].x.shape[1] == 2 * width
    assert weights.stat().st_mtime_ns == trained


def test_a_missing_companion_is_refused_before_any_training(tmp_path, labeled, unlabeled, settings):
    with pytest.raises(InputError, match="companion=none"):
        jpgraph.train(
            labeled, unlabeled, tmp_path / "run", settings=settings({"companion": str(tmp_path)})
        )
    assert not (tmp_path / "run/round-0").exists()
