"""From raw text to triples, beside the bare encoder and GLiNER."""

import os
import tempfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal
from unittest import mock

import torch

import jpgraph
from benchmarks.corpora import CORPORA
from benchmarks.speed.measuring import compared, isolated, median_seconds
from benchmarks.timings import Row
from jpgraph.config import Precision
from jpgraph.model.hardware import choose_device

WITHOUT_AVX512 = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
GLINER_LABELS = ["person", "organization", "location", "other"]


def compare(model: Path, student: Path | None, corpus: str) -> list[Row]:
    """On a corpus's test sentences. The models must be CoNLL04's for their F1 to be given."""
    documents = CORPORA[corpus].read("test")
    texts = [d.text[start:end] for d in documents for start, end in d.sentences or []]
    gold, encoder = documents if corpus == "conll04" else None, model / "encoder"
    rows = {"Bare encoder, fp32, batches of 32": isolated(bare_encoder, texts, encoder)}
    if choose_device().type == "cpu":
        if gold and find_spec("gliner"):
            rows["GLiNER, torch"] = isolated(gliner, texts, encoder, "torch")
            rows["GLiNER, ONNX int8"] = isolated(gliner, texts, encoder, "onnx")
        with mock.patch.dict(os.environ, WITHOUT_AVX512):
            rows["jpgraph, fp32, AVX2 only"] = isolated(ours, texts, gold, model, "fp32")
    rows["jpgraph"] = isolated(ours, texts, gold, model, "auto")
    if student:
        rows["jpgraph, distilled"] = isolated(ours, texts, gold, student, "auto")
    return compared(rows, rate=True)


def ours(
    texts: list[str], gold: list[jpgraph.Document] | None, model: Path, precision: Precision
) -> Row:
    extractor = jpgraph.Extractor.from_pretrained(model, precision=precision)
    row = _rate(extractor.predict, texts)
    if gold:
        tasks = jpgraph.evaluate(gold, extractor.predict(texts)).tasks
        row |= {"E": tasks["entities"].micro.f1, "R": tasks["relations"].micro.f1}
    return row


def bare_encoder(texts: list[str], encoder: Path) -> Row:
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(encoder), AutoModel.from_pretrained(encoder)
    model.to(device := choose_device())

    @torch.inference_mode()
    def encode(texts: list[str]) -> None:
        for first in range(0, len(texts), 32):
            batch = tokenizer(texts[first : first + 32], padding=True, return_tensors="pt")
            model(**batch.to(device))

    return _rate(encode, texts)


def gliner(texts: list[str], encoder: Path, runtime: Literal["torch", "onnx"]) -> Row:
    """Entities alone, with untrained heads, and with the help of texts sorted by length.

    The threshold keeps those heads from finding anything, which would cost time to decode.
    """
    from gliner import GLiNER

    model: Any = GLiNER.from_config({"model_name": str(encoder)})
    if runtime == "onnx":
        with tempfile.TemporaryDirectory() as folder:
            model.save_pretrained(folder)
            exported = Path(model.export_to_onnx(folder, quantize=True)["quantized_path"])
            model = GLiNER.from_pretrained(
                folder, load_onnx_model=True, onnx_model_file=exported.name
            )
    return _rate(
        lambda texts: model.inference(sorted(texts, key=len), GLINER_LABELS, threshold=1.0), texts
    )


def _rate(predict: Callable[[list[str]], object], texts: list[str]) -> Row:
    predict(texts[:8])
    return {"Sentences a second": len(texts) / median_seconds(lambda: predict(texts))}
