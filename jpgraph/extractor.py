"""A model with its rules: text in, entities and relations out."""

import logging
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from huggingface_hub import ModelHubMixin, snapshot_download
from pydantic import BaseModel

from jpgraph.candidates import ByTask, Candidates, Scored, decode, shifted
from jpgraph.chunking import chunks
from jpgraph.cluster import on_ray
from jpgraph.config import Precision, RuleSettings
from jpgraph.document import Document, Task
from jpgraph.errors import InputError, located
from jpgraph.evaluation import evaluate
from jpgraph.evaluation.calibration import Calibration
from jpgraph.files import new_folder, read_json
from jpgraph.integrity import seal, verify
from jpgraph.model.scoring import propose
from jpgraph.model.span_model import SpanModel
from jpgraph.model.spec import ModelSpec
from jpgraph.parcel import Parcel
from jpgraph.rules import CHANGES, FLAGS, Rules, UserRules, Verdict, apply_verdicts
from jpgraph.schema import Schema

log = logging.getLogger(__name__)

type Texts = str | Document | Iterable[str | Document]

TUNED_SHIFTS = (-1.0, 0.0, 1.0, 2.0, 3.0)

KEPT_SHIFT = 1.0
"""Added to the relations' null shift where the entities are kept, and so beyond doubt."""


class Decoding(BaseModel):
    """How scores become annotations. A higher null shift finds more, less precisely."""

    null_shifts: dict[Task, float]
    rules: RuleSettings = RuleSettings()
    calibration: Calibration = Calibration()


@dataclass(frozen=True)
class Extractor(ModelHubMixin, library_name="jpgraph", tags=["ner", "relation-extraction"]):
    """Finds entities and relations that obey a schema.

    >>> extractor = Extractor.from_pretrained("run/model")
    >>> extractor.predict(["Ada works for Acme."])[0].triples()
    [('Ada', 'works_for', 'Acme')]
    """

    model: SpanModel
    rules: Rules
    decoding: Decoding

    def __new__(cls, *_fields: object, **_named: object) -> Self:
        """The mixin would record the fields in a config.json, but each has its own file."""
        return object.__new__(cls)

    @classmethod
    def from_pretrained(  # type: ignore[override]
        cls, name: str | Path, device: str = "auto", precision: Precision = "auto", **hub: Any
    ) -> Self:
        """Load a model folder, or download one. `hub` takes `revision`, `token` and the like."""
        folder = Path(name) if Path(name).exists() else _download(str(name), hub)
        ModelSpec.load(folder)  # A newer format is the better explanation of any other fault.
        verify(folder)
        model = SpanModel.load(folder, device, precision)
        decoding = read_json(folder / "decoding.json", Decoding)
        user = UserRules.load(folder / "rules.lp") if (folder / "rules.lp").exists() else None
        return cls(
            model, Rules(Schema.load(folder / "schema.toml"), user, decoding.rules.budget), decoding
        )

    def save_pretrained(  # type: ignore[override]
        self, folder: str | Path, *, config: None = None, model_card_kwargs: Any = None
    ) -> None:
        """Write a self-contained model, with a model card, into a folder that is new or empty."""
        require_empty(Path(folder))
        with new_folder(Path(folder)) as scratch:
            super().save_pretrained(scratch, config=config, model_card_kwargs=model_card_kwargs)

    def _save_pretrained(self, save_directory: Path) -> None:
        self.model.save(save_directory)
        save_decoding(save_directory, self.decoding, self.rules)
        seal(save_directory)

    def predict(
        self,
        texts: Texts,
        keep_entities: bool = False,
        threshold: float | None = None,
        ray: str | None = None,
    ) -> list[Document]:
        """One annotated document for each text, in order.

        A document's own annotations are ignored, except that its entities stay, and only
        relations are added, if they are given or if `keep_entities` is set.
        What scores below `threshold` is left out. `ray` is "local" or a cluster's address.
        """
        return list(self.stream(texts, keep_entities, threshold, ray))

    def stream(
        self,
        texts: Texts,
        keep_entities: bool = False,
        threshold: float | None = None,
        ray: str | None = None,
    ) -> Iterator[Document]:
        """The documents of `predict` as they are made, in bounded memory."""
        if threshold is not None and not 0 <= threshold <= 1:
            raise InputError(f"the threshold is {threshold}. Give a probability from 0 to 1.")
        items = [texts] if isinstance(texts, str | Document) else texts
        documents = (Document(item) if isinstance(item, str) else item for item in items)
        inputs = (self._inputs(chunk, keep_entities) for chunk in chunks(documents))
        work = partial(Extractor._extract, threshold=threshold or 0)
        results: Iterable[list[Document]] = (work(self, chunk) for chunk in inputs)
        if ray:
            load = partial(Extractor.from_pretrained, **self.model.placement)
            parcel = Parcel.of(self._save_pretrained, load)
            results = on_ray(ray, work, parcel, inputs, not self.model.cpu_only)
        flagged = 0
        for found in results:
            flagged += sum(len(document.extra.get(FLAGS, [])) for document in found)
            yield from found
        if flagged:
            log.warning("%d sentences could not be made to obey the rules: see %r.", flagged, FLAGS)

    def tuned(self, dev: Sequence[Document]) -> Self:
        """A copy with the null shifts of the best F1 on annotated documents, calibrated on them."""
        documents = self._inputs(dev, keep_entities=False)
        scored = self._score(documents, max(*TUNED_SHIFTS, self.decoding.null_shifts["entity"]))

        def total_f1(extractor: Self) -> float:
            found = extractor._annotate(documents, scored)
            tasks = evaluate(dev, found, self.rules.schema.symmetric).tasks
            return sum(tasks[name].micro.f1 for name in ("entities", "relations") if name in tasks)

        best = self._with(calibration=Calibration())
        for task in self.decoding.null_shifts:
            choices = (best.decoding.null_shifts | {task: shift} for shift in TUNED_SHIFTS)
            best = max(best, *(best._with(null_shifts=shifts) for shifts in choices), key=total_f1)
        found = best._annotate(documents, scored)
        return best._with(calibration=Calibration.fit(dev, found, self.rules.schema.symmetric))

    def _with(self, **decoding: object) -> Self:
        return replace(self, decoding=self.decoding.model_copy(update=decoding))

    def _inputs(self, texts: Iterable[Document], keep_entities: bool) -> list[Document]:
        relates_only = not self.model.spec.finds_entities
        documents = []
        for document in texts:
            if relates_only and document.entities is None and document.text.strip():
                raise InputError(
                    f"this model only relates given entities, and {document.text!r:.40} has none. "
                    "Give documents with entities, as jsonl or semeval."
                )
            extra = {key: value for key, value in document.extra.items() if key != CHANGES}
            documents.append(
                replace(document.unannotated(keep_entities or relates_only), extra=extra)
            )
        return documents

    def _extract(self, documents: list[Document], threshold: float) -> list[Document]:
        scored = self._score(documents, self.decoding.null_shifts["entity"])
        return self._annotate(documents, scored, threshold)

    def _score(self, documents: list[Document], entity_shift: float) -> Scored | None:
        corpus = self.model.prepare(documents)
        # Below this probability, no entity class can beat the shifted null.
        floor = 1 / (1 + math.exp(entity_shift))
        return propose(self.model, corpus, floor) if len(corpus.owners) else None

    def _annotate(
        self, documents: list[Document], scored: Scored | None, threshold: float = 0
    ) -> list[Document]:
        classes = self.model.spec.classes
        owners, verdicts = [], []
        if scored:
            scores = shifted(scored.scores, self._shifts(documents, scored.candidates))
            passages = decode(scored.candidates, scores, classes, documents)
            owners, claims = passages.owners, passages.claims
            verdicts = (
                self.rules.revise(claims)
                if self.decoding.rules.enabled
                else list(map(Verdict, claims))
            )
        calibrated = (v.keeping(self.decoding.calibration(v.claims, threshold)) for v in verdicts)
        found = apply_verdicts(documents, owners, calibrated)
        if classes.count("relation") == 1:
            return [replace(document, relations=document.relations or None) for document in found]
        return found

    def _shifts(self, documents: list[Document], candidates: Candidates) -> ByTask:
        """A model that finds entities has learnt to doubt a pair's arguments, even kept ones."""
        kept = (
            np.array([d.entities is not None for d in documents]) & self.model.spec.finds_entities
        )
        extra = KEPT_SHIFT * kept[candidates.owners[candidates.sentences("relation")]]
        own = self.decoding.null_shifts
        return {"entity": np.array(own["entity"]), "relation": own["relation"] + extra}


def save_decoding(folder: Path, decoding: Decoding, rules: Rules) -> None:
    """Write all of an extractor but its model."""
    (folder / "decoding.json").write_text(decoding.model_dump_json(indent=2), "utf-8")
    (folder / "schema.toml").write_text(rules.schema.to_toml(), "utf-8")
    if rules.user:
        (folder / "rules.lp").write_text(rules.user.text, "utf-8")


def require_empty(folder: Path) -> None:
    with located(folder):
        if folder.exists() and any(folder.iterdir()):
            raise InputError("the folder is not empty. Choose another.")


def _download(name: str, options: dict[str, Any]) -> Path:
    try:
        return Path(snapshot_download(name, **options))
    except OSError, ValueError:
        raise InputError(
            f"{name} is neither a folder nor a model on the Hugging Face Hub. "
            "Give a model folder, such as RUN/model."
        ) from None
