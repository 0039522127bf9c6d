import json
import shutil
from dataclasses import replace

import pytest
from filelock import FileLock
from safetensors.numpy import load_file

import jpgraph
from jpgraph import InputError
from jpgraph.labelers import PseudoLabels
from jpgraph.run import Run

LATER = {"round-1/labels", "round-1/weights", "model"}


def stamps(run):
    return {
        p.parent.relative_to(run).as_posix(): p.stat().st_mtime_ns for p in run.rglob("origin.json")
    }


def contents(run):
    return {
        path: path.read_bytes()
        for path in run.rglob("*")
        if path.is_file() and path.name != ".lock"
    }


@pytest.fixture
def redo(run, labeled, unlabeled, settings):
    """Repeat the finished run with some changes, and name the artefacts that were written."""

    def redo(overrides=None, **options):
        before = stamps(run)
        inputs = {"labeled": labeled, "unlabeled": unlabeled} | options
        jpgraph.train(out=run, settings=settings(overrides or {}), **inputs)
        return {name for name, time in stamps(run).items() if before.get(name) != time}

    return redo


@pytest.mark.parametrize(
    ("change", "redone"),
    [
        ({}, set()),
        ({"retraining": {"steps": 2}}, {"round-1/weights", "model"}),
        ({"propagation": {"coupling": 0}}, LATER),
        ({"graph": {"neighbors": 3}}, {"round-1/graph", *LATER}),
        ({"rules": {"enabled": False}}, {"baseline", *LATER}),
        (
            {"rounds": 2},
            {"model", *(f"round-2/{n}" for n in ("candidates", "graph", "labels", "weights"))},
        ),
    ],
)
def test_a_changed_setting_redoes_only_what_depends_on_it(redo, change, redone):
    assert redo(change) == redone


@pytest.mark.parametrize(
    "method", ["jointprop", "asper", "self-training", "curriculum", "tri-training"]
)
def test_every_method_labels_the_pool_from_the_same_baseline(redo, run, method):
    assert "round-0/weights" not in redo({"method": method, "rounds": 1, "propagation": {"c": 0.5}})
    table = PseudoLabels.load(run / "round-1/labels").tables["entity"]
    assert method in set(table["source"])
    assert (table["label"][table["rejected"] == ""] > 0).any()


def test_supervised_delivers_the_baseline(redo, run):
    assert redo({"method": "supervised"}) == {"model"}
    assert len({(run / n / "heads.safetensors").read_bytes() for n in ("model", "baseline")}) == 1


def test_without_propagation_or_rules_the_default_is_self_training(redo, run):
    off = {"propagation": {"entities": False, "relations": False}}
    tables = []
    for overrides in (off, {"method": "self-training"}):
        redo(overrides | {"rules": {"enabled": False}, "selection": {"threshold": 0.5}})
        tables.append(
            PseudoLabels.load(run / "round-1/labels").tables["entity"].drop(columns="source")
        )
    assert tables[0].equals(tables[1])


def test_the_paper_preset_builds_its_graph_on_raw_span_vectors(
    tmp_path, labeled, unlabeled, settings
):
    jpgraph.train(labeled, unlabeled, tmp_path, settings=settings(preset="paper"))
    graph = jpgraph.load_graph(tmp_path)
    assert (graph["entity"].x.shape[1], graph["relation"].x.shape[1]) == (3 * 32, 3 * 3 * 32)


def test_every_stage_runs_in_bf16(tmp_path, labeled, unlabeled, settings):
    result = jpgraph.train(
        labeled, unlabeled, tmp_path, test=labeled, settings=settings({"precision": "bf16"})
    )
    assert result.scores["model"]["entities"]["micro"]["f1"] > 70


@pytest.mark.parametrize("task", ["entities", "relations"])
def test_a_single_task_goes_through_every_stage(tmp_path, labeled, settings, task):
    change = {"relations": None} if task == "entities" else {"entities_given": True}
    gold, pool, _ = jpgraph.split([replace(d, **change) for d in labeled], 0.5, 0)
    result = jpgraph.train(gold, pool, tmp_path, test=gold, settings=settings())
    assert next(iter(result.scores["model"])) == task
    assert result.scores["model"][task]["micro"]["f1"] > 70


@pytest.mark.parametrize(("given", "shift"), [(False, 1.5), (True, 0)])
def test_only_near_misses_leave_a_retrained_model_a_shift(
    tmp_path, labeled, settings, given, shift
):
    gold, pool, _ = jpgraph.split([replace(d, entities_given=given) for d in labeled], 0.25, 0)
    result = jpgraph.train(gold, pool, tmp_path, settings=settings({"training": {"steps": 2}}))
    assert jpgraph.Extractor.from_pretrained(result.model).decoding.null_shifts["relation"] == shift


def test_gold_in_the_pool_changes_nothing(tmp_path, labeled, settings):
    gold, pool, hidden = jpgraph.split(labeled, 0.5, 0)
    hidden[0] = replace(hidden[0], relations=None)  # As a CoNLL file would have it.
    models = [
        jpgraph.train(gold, documents, tmp_path / name, settings=settings()).model
        for name, documents in (("stripped", pool), ("annotated", hidden))
    ]
    assert len({(model / "heads.safetensors").read_bytes() for model in models}) == 1


def test_test_documents_are_kept_out_of_the_graph(redo, run, unlabeled):
    redo(test=[jpgraph.Document(f"It rained all day. {unlabeled[0].text}", entities=[])])
    assert Run.load(run).documents("unlabeled") == unlabeled[1:]


def test_a_dev_set_tunes_the_thresholds_and_trains_nothing(redo, run, labeled):
    poor = {"decoding": {"retrained": {"entity": -10}}}
    assert redo(poor, dev=labeled) == {"baseline", "model", "evaluation"}
    assert json.loads((run / "model/decoding.json").read_text())["null_shifts"]["entity"] >= -1


def test_an_edit_to_the_learnt_schema_is_kept_and_obeyed(redo, run, labeled):
    (run / "schema.toml").write_text('[relations.eats]\nhead = ["Place"]\ntail = ["Place"]\n')
    assert redo() == {"baseline", *LATER}
    found = jpgraph.Extractor.from_pretrained(run / "model").predict(labeled, keep_entities=True)
    assert {r.label for d in found for r in d.relations} == {"found_in"}


def test_a_users_rules_travel_with_the_model(redo, run, labeled):
    redo(rules=jpgraph.UserRules.parse(':- ok(entity("Plant", _, _)).'))
    found = jpgraph.Extractor.from_pretrained(run / "model").predict(labeled)
    assert {e.label for d in found for e in d.entities} == {"Animal", "Place"}


def test_a_run_on_other_data_is_replaced_only_on_request(redo, run, labeled):
    before = contents(run)
    with pytest.raises(InputError, match="holds a run on other data"):
        redo(labeled=labeled[:5])
    assert contents(run) == before
    redo({"method": "supervised"}, labeled=labeled[:5], overwrite=True)
    assert set(stamps(run)) == {"round-0/weights", "baseline", "model"}


def test_a_new_pool_keeps_the_baseline_and_an_edited_schema(redo, run, unlabeled):
    (run / "schema.toml").write_text("overlap = true")
    assert "round-0/weights" not in redo(unlabeled=unlabeled[:5], overwrite=True)
    assert (run / "schema.toml").read_text() == "overlap = true"


def test_a_folder_of_other_files_is_refused(tmp_path, labeled, settings):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="is not a run"):
        jpgraph.train(labeled, [], tmp_path, settings=settings())


def test_an_unknown_encoder_damages_nothing(redo, run, tmp_path):
    before = contents(run)
    with pytest.raises(InputError, match="cannot load the encoder"):
        redo({"encoder": str(tmp_path / "absent")})
    assert contents(run) == before


def test_an_interrupted_stage_leaves_the_earlier_artefact(redo, run, monkeypatch):
    def interrupt(_self, folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    before = contents(run)
    monkeypatch.setattr(PseudoLabels, "save", interrupt)
    with pytest.raises(KeyboardInterrupt):
        redo({"propagation": {"c": 0.1}})
    assert contents(run) == before


def test_a_second_process_is_refused(redo, run):
    with FileLock(run / ".lock"), pytest.raises(InputError, match="another process"):
        redo()


def test_without_unlabelled_text_the_final_model_is_the_baseline(tmp_path, labeled, settings):
    result = jpgraph.train(labeled, [], tmp_path, settings=settings({"training": {"steps": 2}}))
    for name in ("heads.safetensors", "decoding.json"):
        assert (result.model / name).read_bytes() == (result.baseline / name).read_bytes()


def test_a_pool_smaller_than_the_gold_moves_the_model_in_proportion(
    run, labeled, unlabeled, monkeypatch, settings
):
    def moved():
        old, new = (load_file(run / f"round-{n}/weights/heads.safetensors") for n in (0, 1))
        return new["span_layer.weight"] - old["span_layer.weight"]

    share = sum(len(d.text) for d in unlabeled) / sum(len(d.text) for d in labeled)
    shifts = json.loads((run / "model/decoding.json").read_text())["null_shifts"]
    assert shifts["entity"] == pytest.approx(2 * (1 - share))
    partly = moved()
    shutil.rmtree(run / "round-1/weights")
    monkeypatch.setattr("jpgraph.stages.retrain.trust", lambda _: 1)
    jpgraph.train(labeled, unlabeled, run, settings=settings())
    assert partly.any()
    assert partly == pytest.approx(share * moved(), abs=1e-6)
