import json
import re
import subprocess
import sys
from pathlib import Path

import pytest
import tomli_w

import jpgraph
from jpgraph.demo import FOLDER


@pytest.fixture
def options(tmp_path, labeled, unlabeled, settings):
    jpgraph.write(labeled, tmp_path / "labeled.jsonl")
    jpgraph.write(unlabeled, tmp_path / "unlabeled.jsonl")
    (tmp_path / "config.toml").write_text(tomli_w.dumps(settings().model_dump()))
    names = ("labeled.jsonl", "unlabeled.jsonl", "config.toml")
    return [part for name in names for part in (f"--{Path(name).stem}", tmp_path / name)]


def imported(*arguments):
    code = "import sys, jpgraph_cli.app as a; a.app(standalone_mode=False); print(*sys.modules)"
    return subprocess.check_output([sys.executable, "-c", code, *arguments], text=True).split()


def test_help_and_convert_import_no_heavy_library(tmp_path):
    heavy = {"torch", "numpy", "pandas", "spacy", "networkx"}
    assert heavy.isdisjoint(imported("--help"))
    convert = "convert", FOLDER / "test.jsonl", "--to", "prodigy", "--out", tmp_path / "out"
    assert heavy.isdisjoint(imported(*convert))


def test_propagate_loads_no_encoder(run):
    modules = imported("propagate", run, "--solver", "power")
    assert "jpgraph.labelers.propagated" in modules
    assert "transformers.modeling_utils" not in modules


def test_the_stages_in_order_give_the_model_of_one_run(cli, options, run, tmp_path):
    out, options = tmp_path / "staged", [*options, "--rounds", 2]
    assert "not a run folder" in cli("graph", out, code=2).stderr
    cli("encode", *options, "--out", out, "--test", FOLDER / "test.jsonl")
    for early in ("propagate", "retrain"):
        assert "Run `jpgraph graph`" in cli(early, out, code=2).stderr
    assert "--method" in cli("graph", out, "--set", "method=asper", code=2).stderr
    cli("graph", out)
    cli("propagate", out)
    assert "Labelled only" in cli("retrain", out).stdout
    cli("run", *options, "--out", run)
    assert len({(folder / "model/heads.safetensors").read_bytes() for folder in (out, run)}) == 1


def test_set_overrides_a_flag_which_overrides_the_config(cli, options, run):
    cli("run", *options, "--out", run, "--method", "supervised", "--rounds", 4, "--set", "rounds=5")
    saved = json.loads((run / "manifest.json").read_text())["settings"]
    assert (saved["method"], saved["rounds"], saved["model"]["hidden_size"]) == (
        "supervised",
        5,
        32,
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "graph.neighbours=3"], "graph.neighbours: unknown key"),
        (["--set", "rounds"], "KEY=VALUE"),
        (["--method", "magic"], "'self-training'"),
        (["--preset", "magic"], "unknown preset"),
        (["--dev", "absent.jsonl"], "absent.jsonl: No such file"),
        (["--test", FOLDER / "unlabeled.txt"], "no annotations"),
        (["--labeled", FOLDER / "unlabeled.txt"], "nothing to learn"),
        (["--schema", FOLDER / "unlabeled.txt"], "not valid TOML"),
        (["--set", "device=tpu"], "no device 'tpu'"),
    ],
)
def test_bad_input_exits_with_2_and_a_short_message(cli, options, tmp_path, arguments, message):
    result = cli("run", *options, "--out", tmp_path / "out", *arguments, code=2)
    assert message in result.stderr
    assert not result.stdout


@pytest.mark.parametrize("format", ["jsonl", "dygie", "spert"])
def test_predictions_can_be_scored_in_any_format(cli, finished, labeled, tmp_path, format):
    gold, found = tmp_path / "gold", tmp_path / "found"
    jpgraph.write(labeled, gold)
    cli("predict", finished / "baseline", gold, "--out", found, "--to", format)
    scores = json.loads(cli("evaluate", gold, found, "--json").stdout)
    assert scores["entities"]["micro"]["f1"] > 90
    assert "found_in" in cli("evaluate", gold, found).stdout


def test_an_output_never_replaces_its_input(cli, finished, labeled, tmp_path):
    jpgraph.write(labeled, gold := tmp_path / "gold")
    cli("predict", finished / "model", gold, "--out", gold, code=2)
    assert jpgraph.read(gold) == labeled


def test_split_repeats_itself_but_does_not_replace_another_split(cli, tmp_path):
    command = "split", FOLDER / "labeled.jsonl", "--fraction", 0.1, "--out", tmp_path
    cli(*command)
    cli(*command)
    assert "--overwrite" in cli(*command, "--seed", 1, code=2).stderr
    assert [len(jpgraph.read(path)) for path in sorted(tmp_path.iterdir())] == [54, 6, 54]


def test_revise_applies_a_schema(cli, tmp_path):
    entities = [jpgraph.Entity(0, 3, "A", 0.6), jpgraph.Entity(0, 1, "A", 0.9)]
    jpgraph.write([jpgraph.Document("a b", entities=entities)], tmp_path / "in")
    (tmp_path / "schema").write_text("overlap = false")
    cli("revise", tmp_path / "in", "--schema", tmp_path / "schema", "--out", tmp_path / "out")
    assert jpgraph.read(tmp_path / "out")[0].entities == entities[1:]


def test_the_demo_prints_scores_and_triples(cli, settings, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "jpgraph.demo.SETTINGS",
        settings({"device": "cpu", "training": {"steps": 300}, "retraining": {"steps": 150}}),
    )
    monkeypatch.setattr(
        "jpgraph.demo.NEW_SENTENCES", ["The giant panda lives on little else but bamboo."]
    )
    output = " ".join(cli("demo", "--out", tmp_path).stdout.split())
    assert re.search(r"Final model Gain Gold \S+ Entities( -?[\d.]+){3} 55 ", output)
    assert "giant panda eats bamboo" in output
