"""Fine-tuning, beside a plain loop over the same encoder."""

import random

import torch

import jpgraph
from benchmarks.corpora import CORPORA
from benchmarks.speed.measuring import clock, compared, isolated
from benchmarks.timings import Row
from jpgraph.model.fitting import fit_gold, model_spec
from jpgraph.model.hardware import choose_device

SENTENCES, BATCH, WARM_UP = 160, 8, 2


def compare(encoder: str) -> list[Row]:
    documents = random.Random(0).sample(CORPORA["conll04"].read("train"), SENTENCES)
    rows = {
        "Plain fp32 loop, batches of 8": isolated(plain_loop, documents, encoder),
        "jpgraph": isolated(ours, documents, encoder),
    }
    return compared(rows, rate=True)


def plain_loop(documents: list[jpgraph.Document], encoder: str) -> Row:
    """One epoch of token classification with fused AdamW, after a few steps that are not timed."""
    from transformers import AutoModelForTokenClassification, AutoTokenizer

    tokenizer, device = AutoTokenizer.from_pretrained(encoder), choose_device()
    model = AutoModelForTokenClassification.from_pretrained(encoder, num_labels=9)
    optimizer = torch.optim.AdamW(model.to(device).train().parameters(), lr=5e-5, fused=True)

    def epoch(texts: list[str]) -> float:
        start = clock()
        for first in range(0, len(texts), BATCH):
            batch = tokenizer(texts[first : first + BATCH], padding=True, return_tensors="pt")
            batch["labels"] = torch.zeros_like(batch["input_ids"])
            model(**batch.to(device)).loss.backward()
            optimizer.step()
            optimizer.zero_grad()
        return clock() - start

    texts = [document.text for document in documents]
    epoch(texts[: WARM_UP * BATCH])
    return {"Sentences a second": len(texts) / epoch(texts)}


def ours(documents: list[jpgraph.Document], encoder: str) -> Row:
    """Five epochs of the whole joint model, with the time to load it and set up."""

    def fit(steps: int) -> float:
        training = {"steps": steps, "batch_size": BATCH}
        settings = jpgraph.Settings.resolve({"encoder": encoder, "training": training})
        start = clock()
        fit_gold(documents, model_spec(documents, settings.model, ()), settings)
        return clock() - start

    fit(WARM_UP)
    return {"Sentences a second": 5 * len(documents) / fit(5 * len(documents) // BATCH)}
