"""Reading a run folder, and writing to it so that finished work is never damaged."""

import hashlib
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from jpgraph.checkpoints import Checkpoints
from jpgraph.config import Settings
from jpgraph.document import Document
from jpgraph.errors import InputError, located
from jpgraph.files import new_folder, read_json, write_text
from jpgraph.formats import jsonl
from jpgraph.formats.source import Source, pieces_of
from jpgraph.integrity import seal, verify
from jpgraph.rules import Rules, UserRules, learn_schema
from jpgraph.run.artefacts import Artefact, fingerprints
from jpgraph.run.inputs import Inputs
from jpgraph.run.manifest import Manifest
from jpgraph.run.origin import ORIGIN, Origin
from jpgraph.schema import Schema

MANIFEST = "manifest.json"
CHECKPOINTS = ".checkpoints"
ARTEFACT_PATTERNS = ("round-*/*", "baseline", "model", "companion", "estimate", "evaluation")

_COMMANDS = {"candidates": "encode", "graph": "graph", "labels": "propagate"}


@dataclass
class Run:
    """A run folder, with the set-up that this process wants for it.

    The set-up reaches the disk only with the first artefact, so a command that fails early
    leaves the folder as it was.

    Attributes:
        unsaved: Inputs that are not yet in the folder.
        replaces: Whether the folder's earlier artefacts go when this set-up is saved.
    """

    path: Path
    manifest: Manifest
    unsaved: Inputs | None = None
    replaces: bool = False
    _verified: set[Artefact] = field(default_factory=set, init=False)

    @classmethod
    def load(cls, path: Path) -> Run:
        if not (path / MANIFEST).is_file():
            raise InputError(
                f"{path} is not a run folder. Start one with `jpgraph encode` or `jpgraph run`."
            )
        return cls(path, read_json(path / MANIFEST, Manifest))

    @property
    def settings(self) -> Settings:
        return self.manifest.settings

    @cached_property
    def rules(self) -> Rules:
        """The user's schema, or else the run's own, which the user may have edited."""
        schema, own = self.manifest.given_schema, self.path / "schema.toml"
        if schema is None:
            reuse = own.exists() and not self.replaces
            schema = Schema.load(own) if reuse else learn_schema(self.documents("labeled"))
        file = self.manifest.user_rules
        user = UserRules.parse(file.text, file.name) if file else None
        return Rules(schema, user, self.settings.rules.budget)

    def corpus(self, count: int | None = None) -> list[Document]:
        """The first documents that candidates refer to: the labelled ones, then the unlabelled."""
        return list(islice(chain(self.stream("labeled"), self.stream("unlabeled")), count))

    def documents(self, name: str) -> list[Document]:
        return list(self.stream(name))

    def stream(self, name: str) -> Iterator[Document]:
        if self.unsaved:
            yield from getattr(self.unsaved, name)
            return
        path = self.path / "inputs" / f"{name}.jsonl"
        with located(path), path.open("rb") as file:
            if hashlib.file_digest(file, "sha256").hexdigest() != self.manifest.inputs[name]:
                raise InputError("it has been altered. Repeat `jpgraph run` with the run's data.")
        with path.open(encoding="utf-8", newline="") as text:
            yield from jsonl.parse(Source(pieces_of(text)))

    def has(self, artefact: Artefact) -> bool:
        """Whether the artefact is there, and was made from today's settings and inputs."""
        folder = self.path / artefact.name
        if self.replaces or not (folder / ORIGIN).is_file():
            return False
        if artefact not in self._verified:
            if read_json(folder / ORIGIN, Origin).fingerprint(artefact) != self._prints[artefact]:
                return False
            verify(folder)
            self._verified.add(artefact)
        return True

    def missing(self) -> list[Artefact]:
        """What is left to make, in order."""
        return [artefact for artefact in self._prints if not self.has(artefact)]

    def folder(self, artefact: Artefact) -> Path:
        """Where a finished artefact is."""
        if not self.has(artefact):
            missing = self.missing()[0]
            command = _COMMANDS.get(missing.kind, "retrain" if missing.round else "encode")
            arguments = "with the run's data" if command == "encode" else f"on {self.path}"
            raise InputError(
                f"{self.path / missing.name} is missing or out of date. "
                f"Run `jpgraph {command}` {arguments} first."
            )
        return self.path / artefact.name

    @contextmanager
    def writing(self, artefact: Artefact) -> Iterator[Path]:
        """An empty folder that becomes the artefact, in one step, if the block succeeds."""
        started = time.perf_counter()
        with new_folder(self.path / artefact.name, beside=self.path / MANIFEST) as folder:
            yield folder
            self.manifest.timings[artefact.name] = round(time.perf_counter() - started, 2)
            origin = Origin(manifest=self.manifest, rules=self.rules.schema)
            text = origin.model_dump_json(indent=2, exclude={"manifest": {"timings"}})
            (folder / ORIGIN).write_text(text, encoding="utf-8")
            seal(folder)
            self.save()
        self.drop_checkpoints()

    def checkpoints(self, artefact: Artefact) -> Checkpoints:
        """The work on an artefact that outlasts an interruption."""
        folder = self.path / CHECKPOINTS / self._prints[artefact]
        return Checkpoints(folder, self.settings.checkpoint_seconds)

    def drop_checkpoints(self) -> None:
        """Keep those of the work that is still to do."""
        if (folder := self.path / CHECKPOINTS).exists():
            wanted = {self.checkpoints(artefact).folder for artefact in self.missing()}
            present = set(folder.iterdir())
            for stale in present - wanted if present & wanted else [folder]:
                shutil.rmtree(stale)

    def save(self) -> None:
        schema, given = self.path / "schema.toml", self.manifest.given_schema
        if self.replaces:
            for pattern in ARTEFACT_PATTERNS:
                for origin in list(self.path.glob(f"{pattern}/{ORIGIN}")):
                    shutil.rmtree(origin.parent)
            if schema.exists() and (not given or Schema.load(schema) != given):
                schema.unlink()
        wanted = {artefact.name for artefact in self._prints}
        self.manifest.timings = {n: t for n, t in self.manifest.timings.items() if n in wanted}
        # The manifest goes first, since it is what marks the folder as a run that can resume.
        write_text(self.path / MANIFEST, self.manifest.model_dump_json(indent=2))
        if not schema.exists():
            write_text(schema, learn_schema(self.documents("labeled")).to_toml())
        if self.unsaved:
            for name, documents in vars(self.unsaved).items():
                write_text(self.path / "inputs" / f"{name}.jsonl", jsonl.serialize(documents))
        self.unsaved, self.replaces = None, False

    @cached_property
    def _prints(self) -> dict[Artefact, str]:
        return fingerprints(self.manifest, self.rules.schema)
