import json

import pandas as pd
import pytest

import jpgraph
from benchmarks.cell import Cell
from benchmarks.corpora import CORPORA, spoiled
from benchmarks.curves import learning_curves, matching_share
from benchmarks.tables import figures, markdown


def test_methods_share_a_baseline_and_the_bound_sees_the_hidden_gold(
    tmp_path, monkeypatch, labeled, settings
):
    for part in ("train", "dev"):
        jpgraph.write(labeled, tmp_path / "conll04" / f"{part}.json")
    monkeypatch.setenv("JPGRAPH_DATA", str(tmp_path))
    monkeypatch.setattr("benchmarks.machine.commit", lambda: "")
    monkeypatch.setattr(
        Cell,
        "settings",
        property(lambda cell: settings({"method": cell.method.replace("gold", "supervised")})),
    )
    _, own, bound = (
        Cell("conll04", 0.25, m, 0).measure(tmp_path / "runs", ["dev"])
        for m in ("supervised", "self-training", "gold")
    )

    stamps = {
        path.stat().st_mtime_ns
        for path in tmp_path.glob("runs/*_s[eu]*_seed0/round-0/weights/origin.json")
    }
    assert len(stamps) == 1
    assert (
        bound["scores"]["dev"]["model"]["entities"] > 90 > own["scores"]["dev"]["model"]["entities"]
    )
    assert (
        0
        < own["pseudo_labels"]["entity"]["recall"]
        <= own["pseudo_labels"]["entity"]["candidate_recall"]
    )


def test_the_table_gives_the_mean_and_the_deviation_over_seeds(tmp_path):
    for seed, f1 in enumerate([70, 72, 74]):
        scores = {"test": {"baseline": {"entities": 60}, "model": {"entities": f1}}}
        result = vars(Cell("c", 0.1, "asper", seed)) | {"scores": scores}
        (tmp_path / f"c_seed{seed}.json").write_text(json.dumps(result))
    rows = [" ".join(row.split()) for row in markdown("test", tmp_path).splitlines()[2:]]
    assert rows == [
        "| c | 10% | asper | 72.0 ± 2.0 | 3 |",
        "| c | 10% | supervised | 60.0 ± 0.0 | 3 |",
    ]


def test_results_from_another_machine_change_neither_the_baseline_nor_its_cost(tmp_path):
    for method, seed, device, figure in [
        ("asper", 0, "H100", 60),
        ("asper", 1, "cpu", 120),
        ("jpgraph", 0, "cpu", 180),
    ]:
        cell = Cell("c", 0.1, method, seed)
        result = vars(cell) | {
            "scores": {"test": {"baseline": {"entities": figure}, "model": {"entities": 0}}},
            "hardware": {"device": device, "threads": 1, "bf16": True},
            "seconds": figure,
            "peak_gigabytes": 1,
        }
        (tmp_path / f"{cell.name}.json").write_text(json.dumps(result))
    scores, cost = (figures(t, tmp_path).set_index(["Method", "seed"]) for t in ("test", "cost"))
    assert scores["E"]["supervised"].to_dict() == {0: 180, 1: 120}
    assert cost["Minutes"].to_dict() == {("asper, GPU", 0): 1, ("asper", 1): 2, ("jpgraph", 0): 3}


def test_published_figures_follow_ours_at_the_shares_that_were_measured(tmp_path):
    for corpus, fraction in [("conll03", 0.05), ("conll03", 0.3), ("semeval", 0.1)]:
        task = "relations" if corpus == "semeval" else "entities"
        cell = Cell(corpus, fraction, "gold", 0)
        result = vars(cell) | {"scores": {"test": {"model": {task: 90}}}}
        (tmp_path / f"{cell.name}.json").write_text(json.dumps(result))
    first, second = markdown("test", tmp_path).split("\n\n")
    assert [" ".join(row.split()) for row in first.splitlines()[2:]] == [
        "| conll03 | 5% | gold | 90.0 | 1 |",
        "| conll03 | 5% | *Jointprop* | 87.68 | |",
        "| conll03 | 30% | gold | 90.0 | 1 |",
        "| conll03 | 30% | *Jointprop* | 90.87 | |",
    ]
    assert second.split()[1:10:2] == ["Corpus", "Labels", "Method", "R", "Splits"]


@pytest.mark.usefixtures("data")
def test_a_spoiled_pool_keeps_its_size():
    pool = CORPORA["conll04"].split(0.1, 0).unlabeled
    own = {document.text for document in pool}
    foreign, copies = ([d.text for d in spoiled(pool, how, 0)] for how in ("foreign", "copies"))
    assert (len(foreign), sum(text in own for text in foreign)) == (830, 166)
    assert (len(copies), len(set(copies))) == (820, 41)


@pytest.mark.parametrize(("f1", "share"), [(55, 0.1), (60, 0.2), (65, 0.8), (49, None), (71, None)])
def test_the_baseline_matches_a_score_between_its_measured_shares(f1, share):
    baseline = pd.Series({0.05: 50, 0.2: 60, 0.4: 58, 1.6: 70})
    assert matching_share(baseline, f1) == pytest.approx(share)


def test_the_plot_marks_the_labels_that_the_baseline_needs_on_the_first_split(tmp_path):
    runs = [("c", 0.05, 0, 50), ("c", 0.05, 1, 0), ("c", 0.2, 0, 60), ("one share", 0.1, 0, 70)]
    for corpus, fraction, seed, f1 in runs:
        scores = {"test": {"baseline": {"entities": f1}, "model": {"entities": f1 + 5}}}
        cell = Cell(corpus, fraction, "jpgraph", seed)
        (tmp_path / f"{cell.name}.json").write_text(json.dumps(vars(cell) | {"scores": scores}))
    [panel] = learning_curves(figures("test", tmp_path)).axes
    assert [list(line.get_ydata()) for line in panel.lines] == [[55, 65], [50, 60]]
    assert [note.get_text() for note in panel.texts] == ["10%"]


def test_the_plot_says_why_one_share_is_not_enough():
    scores = pd.DataFrame([{"Corpus": "c", "Labels": 0.1, "seed": 0, "E": 50, "R": 40}])
    with pytest.raises(ValueError, match="two shares"):
        learning_curves(scores.assign(Method="jpgraph"))
