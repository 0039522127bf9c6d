"""The run folder: its manifest, its inputs and its artefacts."""

from jpgraph.run.artefacts import Artefact
from jpgraph.run.folder import Run, open_run, start_run
from jpgraph.run.inputs import Inputs

__all__ = ["Artefact", "Inputs", "Run", "open_run", "start_run"]
