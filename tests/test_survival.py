"""Killed runs, full disks, damaged files, and folders of other releases."""

import json
import multiprocessing
import os
import random
import resource
import shutil
import signal
import sys
from itertools import count
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

import jpgraph
from jpgraph import InputError
from jpgraph.model.optimizer import Optimizer
from jpgraph.run import Run
from jpgraph.stages import encode

FORMAT_1 = Path(__file__).parent / "formats" / "1"
CHANGES_FILES = {"open", "os.mkdir", "os.rename", "os.link", "os.remove", "os.rmdir"}
KILLS = 20


@pytest.fixture
def train(labeled, unlabeled, settings, monkeypatch):
    """A short run with every source of noise, several shards, and a checkpoint at each step."""
    monkeypatch.setattr("jpgraph.chunking.DOCUMENTS_AT_ONCE", 8)
    noisy = {"steps": 6, "masking": 0.2, "swapping": 0.5}
    chosen = {"estimate": True, "checkpoint_seconds": 0, "training": noisy, "retraining": noisy}
    return lambda out: jpgraph.train(labeled[:8], unlabeled, out, settings=settings(chosen))


def outcome(run):
    """Every file but the manifest, which holds timings."""
    paths = (p for p in run.rglob("*") if p.is_file() and p.name not in ("manifest.json", ".lock"))
    return {path.relative_to(run): path.read_bytes() for path in paths}


def in_child(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join()
    return child.exitcode


def watch_files(folder, action):
    """Call `action` with the number of each change to a file in `folder`, just before it."""
    numbers = count()

    def hook(event, arguments):
        if event in CHANGES_FILES and not (event == "open" and arguments[2] & 3 == os.O_RDONLY):
            path = str(arguments[0])
            if path.startswith(str(folder)) or not path.startswith("/"):
                action(next(numbers))

    sys.addaudithook(hook)


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.skipif(torch.cuda.is_available(), reason="CUDA does not survive a fork")
def test_runs_that_are_killed_at_random_points_end_as_an_undisturbed_one(train, tmp_path):
    train(tmp_path / "undisturbed")
    expected, total = outcome(tmp_path / "undisturbed"), multiprocessing.Value("i")

    def counted():
        watch_files(tmp_path / "counted", lambda number: setattr(total, "value", number))
        train(tmp_path / "counted")

    assert in_child(counted) == 0
    for point in random.Random(0).sample(range(total.value), KILLS):
        out = tmp_path / str(point)

        def killed(out=out, point=point):
            watch_files(out, lambda n: n == point and os.kill(os.getpid(), signal.SIGKILL))
            train(out)

        assert in_child(killed) == -signal.SIGKILL
        train(out)
        assert outcome(out) == expected, f"killed at change {point} of {total.value}"


@pytest.mark.parametrize(
    ("owner", "name", "calls"), [(Optimizer, "step", 6 + 4 + 6), (encode, "_score", 3)]
)
def test_ctrl_c_loses_only_the_step_or_the_shard_in_hand(
    train, tmp_path, monkeypatch, owner, name, calls
):
    original, numbers = getattr(owner, name), count(1)

    def interrupted(*arguments):
        if next(numbers) == 3:
            raise KeyboardInterrupt
        return original(*arguments)

    monkeypatch.setattr(owner, name, interrupted)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path)
    train(tmp_path)
    assert next(numbers) - 1 == calls + 1
    assert not (tmp_path / ".checkpoints").exists()


def test_a_damaged_checkpoint_is_named_and_not_used(train, tmp_path, monkeypatch, caplog):
    with monkeypatch.context() as patch:
        patch.setattr("jpgraph.model.span_model.SpanModel.save", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            train(tmp_path / "a")
    [checkpoint] = (tmp_path / "a").rglob("tensors.safetensors")
    checkpoint.write_bytes(checkpoint.read_bytes()[:-4] + b"\1\2\3\4")
    train(tmp_path / "a")
    train(tmp_path / "b")
    assert f"{checkpoint} is damaged" in caplog.text
    assert outcome(tmp_path / "a") == outcome(tmp_path / "b")


@pytest.mark.parametrize("size", [500, 100_000])
def test_a_run_that_found_no_room_says_so_and_goes_on_later(train, tmp_path, size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        with pytest.raises(InputError, match="File too large"):
            train(tmp_path / "a")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    train(tmp_path / "a")
    train(tmp_path / "b")
    assert outcome(tmp_path / "a") == outcome(tmp_path / "b")


@pytest.mark.parametrize("harm", ["truncate", "flip", "delete"])
@pytest.mark.parametrize(
    "name",
    [
        "round-0/weights/heads.safetensors",
        "round-1/candidates/shard-000000000.safetensors",
        "round-1/graph/graph.safetensors",
        "round-1/labels/entity.parquet",
        "model/encoder/model.safetensors",
        "model/schema.toml",
        "inputs/unlabeled.jsonl",
    ],
)
def test_a_damaged_artefact_is_named(cli, run, name, harm):
    content = (run / name).read_bytes()
    (run / name).unlink()
    if harm != "delete":
        (run / name).write_bytes(content[:-2] if harm == "truncate" else content[:-2] + b"\1\n")
    command = ["explain", run, "the"] if name.startswith("inputs") else ["retrain", run]
    assert str(run / name) in cli(*command, code=2).stderr
    if name.startswith("model"):
        with pytest.raises(InputError, match=Path(name).name):
            jpgraph.Extractor.from_pretrained(run / "model")


def test_a_model_that_was_changed_on_purpose_loads_without_its_checksums(run):
    (run / "model/schema.toml").write_text("overlap = true")
    (run / "model/checksums.json").unlink()
    assert jpgraph.Extractor.from_pretrained(run / "model").rules.schema.overlap


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_nothing_in_a_model_folder_is_unpickled_or_executed(run, monkeypatch):
    folder, trace = run / "model" / "encoder", run / "executed"
    (run / "model/checksums.json").unlink()
    (folder / "own.py").write_text(f"open({str(trace)!r}, 'w')")
    own = {"AutoConfig": "own.A", "AutoModel": "own.B"}
    edit(folder / "config.json", auto_map=own, attn_implementation="some/kernel")
    edit(folder / "tokenizer_config.json", auto_map={"AutoTokenizer": ["own.C", None]})
    edit(run / "model/jpgraph.json", heads="paper")
    with pytest.raises(InputError, match=r"heads\.safetensors"):  # So the encoder has loaded.
        jpgraph.Extractor.from_pretrained(run / "model")
    assert not trace.exists()

    for name in ("pytorch_model.bin", "adapter_model.bin"):
        torch.save(load_file(folder / "model.safetensors"), folder / name)
    (folder / "model.safetensors").unlink()
    monkeypatch.setattr(torch, "load", lambda *_, **__: pytest.fail("unpickled"))
    for changes in ({}, {"transformers_weights": "adapter_model.bin"}):
        edit(folder / "config.json", **changes)
        with pytest.raises(InputError, match="cannot load the encoder"):
            jpgraph.Extractor.from_pretrained(run / "model")


def test_a_newer_format_asks_for_an_upgrade(cli, run):
    for name in ("manifest.json", "model/jpgraph.json"):
        edit(run / name, format_version=2, settings={"novelty": 1})
    for command in (["graph", run], ["predict", run / "model", "--text", "Owls eat mice."]):
        assert "Upgrade jpgraph" in cli(*command, code=2).stderr


def test_a_model_of_format_1_predicts_what_it_did():
    expected = jpgraph.read(FORMAT_1 / "predicted.jsonl")
    extractor = jpgraph.Extractor.from_pretrained(FORMAT_1 / "run/model", precision="fp32")
    found = extractor.predict([document.text for document in expected])
    assert [d.triples() for d in found] == [d.triples() for d in expected] != [[]] * len(found)
    scores = [[e.score for d in documents for e in d.entities] for documents in (found, expected)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)


def test_a_run_of_format_1_is_whole_and_can_go_on(cli, tmp_path):
    run = shutil.copytree(FORMAT_1 / "run", tmp_path / "run")
    assert Run.load(run).missing() == []
    assert jpgraph.load_graph(run).validate()
    assert jpgraph.inspect(run)["pseudo_labels"]["entity"]["kept"] > 0
    cli("retrain", run, "--set", "rounds=2")
    assert jpgraph.inspect(run)["round"] == 2
