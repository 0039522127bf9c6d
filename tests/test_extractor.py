import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import count, islice
from unittest import mock

import pytest
import torch
from scipy.special import logit

import jpgraph
from jpgraph.atoms import claims_of
from jpgraph.extractor import Decoding


def atoms(documents):
    return [set(claims_of(document)) for document in documents]


def test_a_stream_yields_before_its_input_ends(extractor, labeled, monkeypatch):
    monkeypatch.setattr("jpgraph.chunking.CHARACTERS_AT_ONCE", 100)
    endless = (labeled[index % len(labeled)].text for index in count())
    assert atoms(islice(extractor.stream(endless), 9)) == atoms(extractor.predict(labeled[:9]))


def test_a_relation_is_surer_between_kept_entities(extractor, labeled):
    shifts = {"entity": 0, "relation": -6}  # So that null holds all the doubt.
    plain = replace(extractor, decoding=Decoding(null_shifts=shifts))
    found = next(document for document in plain.predict(labeled) if document.relations)
    (kept,) = plain.predict(found, keep_entities=True)
    assert kept.triples()[0] == found.triples()[0]
    assert logit(kept.relations[0].score) == pytest.approx(
        logit(found.relations[0].score) + 1, abs=0.2
    )


def test_several_threads_find_what_one_does(extractor, labeled, monkeypatch):
    monkeypatch.setattr("jpgraph.model.batches.CPU_PIECES", 30)
    alone = extractor.predict(labeled)
    torch.set_num_threads(2)
    try:
        assert extractor.predict(labeled) == alone
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(1)


def test_what_is_pushed_to_the_hub_loads_again(extractor, labeled, tmp_path):
    with mock.patch("huggingface_hub.hub_mixin.HfApi") as api:
        api().create_repo().repo_id = "lab/animals"
        api().upload_folder = lambda folder_path, **_: shutil.copytree(folder_path, tmp_path / "up")
        extractor.push_to_hub("lab/animals")
    assert "library_name: jpgraph" in (tmp_path / "up" / "README.md").read_text()
    with mock.patch("jpgraph.extractor.snapshot_download", return_value=tmp_path / "up") as fetch:
        loaded = jpgraph.Extractor.from_pretrained("lab/animals", precision="fp32", revision="v1")
    fetch.assert_called_once_with("lab/animals", revision="v1")
    assert loaded.predict(labeled) == extractor.predict(labeled)


def test_a_distilled_model_agrees_with_its_teacher(cli, finished, encoder, labeled, tmp_path):
    out, teacher = tmp_path / "small", jpgraph.Extractor.from_pretrained(finished / "model")
    cli("distill", finished, "--encoder", encoder, "--out", out, "--set", "distillation.steps=400")
    found = jpgraph.Extractor.from_pretrained(out).predict(labeled)
    tasks = jpgraph.evaluate(teacher.predict(labeled), found).tasks
    assert tasks["entities"].micro.f1 > 80
    assert tasks["relations"].micro.f1 > 50
    assert "not empty" in cli("distill", finished, "--out", out, code=2).stderr


@pytest.mark.parametrize("command", ["graph", "propagate"])
def test_the_graph_stages_do_not_import_transformers(run, command):
    shutil.rmtree(run / "round-1" / ("graph" if command == "graph" else "labels"))
    code = "import sys, jpgraph_cli.app as a; a.app(standalone_mode=False); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, command, run], text=True).split()
    assert "torch_geometric" in modules
    assert not [name for name in modules if name.startswith("transformers")]
