"""ASPER (Le, Cao and Son, 2023): the preferred answer set of each sentence, surest first."""

from jpgraph.labelers.evidence import Evidence
from jpgraph.labelers.pseudo_labels import PseudoLabels
from jpgraph.labelers.selection import Reading


def label(evidence: Evidence) -> PseudoLabels:
    return Reading.of(evidence, evidence.scores, with_rules=True).confident_sentences()
