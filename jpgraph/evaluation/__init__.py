"""Scoring predictions against gold."""

from jpgraph.evaluation.scores import Counts, Evaluation, TaskScores, evaluate

__all__ = ["Counts", "Evaluation", "TaskScores", "evaluate"]
