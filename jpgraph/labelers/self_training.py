"""Self-training (Lee, 2013): the model's own confident predictions."""

from jpgraph.labelers.evidence import Evidence
from jpgraph.labelers.pseudo_labels import PseudoLabels
from jpgraph.labelers.selection import Reading


def label(evidence: Evidence) -> PseudoLabels:
    return Reading.of(evidence, evidence.scores, with_rules=False).confident_candidates()
