"""Curriculum labelling (Cascante-Bonilla et al., 2021): a growing share of the surest sentences.

The method's settings restart the model in each round.
"""

from jpgraph.labelers.evidence import Evidence
from jpgraph.labelers.pseudo_labels import PseudoLabels
from jpgraph.labelers.selection import Reading


def label(evidence: Evidence) -> PseudoLabels:
    return Reading.of(evidence, evidence.scores, with_rules=False).confident_sentences()
