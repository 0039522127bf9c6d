"""Beginning or continuing a run, in one process at a time."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

from filelock import FileLock, Timeout

from jpgraph.atoms import labels_in
from jpgraph.config import Overrides, Settings
from jpgraph.errors import InputError, located
from jpgraph.files import SCRATCH_PREFIX
from jpgraph.rules import UserRules
from jpgraph.run.folder import CHECKPOINTS, MANIFEST, Run
from jpgraph.run.inputs import Inputs
from jpgraph.run.manifest import Manifest, RulesFile, digest, file_digest
from jpgraph.schema import Schema

log = logging.getLogger(__name__)

LOCK = ".lock"
_SCRATCH_PLACES = "", "inputs/", f"{CHECKPOINTS}/*/"


@contextmanager
def start_run(
    path: Path,
    inputs: Inputs,
    settings: Settings,
    schema: Schema | None = None,
    user_rules: UserRules | None = None,
    overwrite: bool = False,
) -> Iterator[Run]:
    """Begin a run, or resume the one that the folder holds for the same data."""
    cleaned = inputs.cleaned()
    if settings.last_round and not cleaned.has_pool:
        log.warning("There is no unlabelled text, so the model learns from the annotations alone.")
        settings = settings.updated({"method": "supervised"})
    for key, name in settings.model_dump(include={"encoder", "companion"}).items():
        if name not in ("auto", "none") and Path(name).is_dir():
            settings = settings.updated({key: str(Path(name).resolve())})
    manifest = Manifest(
        settings=settings,
        identity=digest(file_digest(inputs.labeled), file_digest(inputs.unlabeled)),
        inputs={name: file_digest(documents) for name, documents in vars(cleaned).items()},
        given_schema=schema,
        user_rules=RulesFile(name=Path(user_rules.name).name, text=user_rules.text)
        if user_rules
        else None,
    )
    with _locked(path):
        earlier = Run.load(path).manifest if (path / MANIFEST).exists() else None
        resumes = earlier is not None and earlier.identity == manifest.identity
        if earlier and resumes:
            manifest.timings = earlier.timings
        elif not overwrite and {entry.name for entry in path.iterdir()} - {LOCK, CHECKPOINTS}:
            held = "a run on other data" if earlier else "files and is not a run"
            raise InputError(f"{path} holds {held}. Choose another folder, or pass --overwrite.")
        same_gold = earlier is not None and earlier.inputs["labeled"] == manifest.inputs["labeled"]
        run = Run(path, manifest, cleaned, replaces=not same_gold)
        run.rules.check_labels(labels_in(inputs.labeled))
        yield run
        run.save()
        run.drop_checkpoints()


@contextmanager
def open_run(path: Path, overrides: Overrides) -> Iterator[Run]:
    """Continue a run, with some of its settings changed."""
    Run.load(path)
    if "method" in overrides:
        raise InputError("a method brings its own settings. Repeat `jpgraph run` with --method.")
    with _locked(path):
        run = Run.load(path)
        run.manifest.settings = run.settings.updated(overrides)
        yield run
        run.save()
        run.drop_checkpoints()


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    lock = FileLock(path / LOCK, blocking=False)
    with located(path):
        path.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise InputError("another process is using this run. Wait for it to end.") from None
    try:
        for abandoned in chain(*(path.glob(f"{at}{SCRATCH_PREFIX}*") for at in _SCRATCH_PLACES)):
            shutil.rmtree(abandoned)
        yield
    finally:
        lock.release()
