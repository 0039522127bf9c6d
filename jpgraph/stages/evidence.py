"""Reading back what the encode stage wrote."""

from jpgraph.candidates import Scored
from jpgraph.labelers import Evidence
from jpgraph.model.spec import ModelSpec
from jpgraph.run import Artefact, Run

GRAPH_FILE = "graph.safetensors"


def load_evidence(run: Run, round: int) -> Evidence:
    scored = Scored.load(run.folder(Artefact("candidates", round)) / "candidates.safetensors")
    teacher = run.folder(Artefact("weights", round - 1))
    return Evidence(
        documents=run.corpus,
        classes=ModelSpec.load(teacher).classes,
        candidates=scored.candidates,
        scores=scored.scores,
        features=scored.features,
        rules=run.rules,
        settings=run.settings,
        round=round,
        teacher=teacher,
        graph=run.path / Artefact("graph", round).name / GRAPH_FILE,
    )
