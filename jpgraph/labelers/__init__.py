"""The methods. Each is a function from a round's evidence to its pseudo-labels."""

from collections.abc import Callable
from importlib import import_module

from jpgraph.config import Method
from jpgraph.labelers.evidence import Evidence
from jpgraph.labelers.pseudo_labels import PseudoLabels

__all__ = ["Evidence", "PseudoLabels", "labeler"]

_MODULES: dict[Method, str] = {
    "jpgraph": "propagated",
    "jointprop": "propagated",
    "asper": "asper",
    "self-training": "self_training",
    "curriculum": "curriculum",
    "tri-training": "tri_training",
}


def labeler(method: Method) -> Callable[[Evidence], PseudoLabels]:
    """A method's labeler, imported only now because some need an encoder and most do not."""
    return import_module(f"{__name__}.{_MODULES[method]}").label
