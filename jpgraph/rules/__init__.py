"""Answer-set rules that make predictions consistent (ASPER)."""

from jpgraph.rules.documents import CHANGES, FLAGS, apply_verdicts, change_record, revise
from jpgraph.rules.induction import learn_schema
from jpgraph.rules.revision import Change, Rules, Verdict
from jpgraph.rules.user_rules import UserRules

__all__ = [
    "CHANGES",
    "FLAGS",
    "Change",
    "Rules",
    "UserRules",
    "Verdict",
    "apply_verdicts",
    "change_record",
    "learn_schema",
    "revise",
]
