"""A pretrained encoder under the span and pair heads, and its folder on disk."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any, Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from jpgraph.config import Precision
from jpgraph.document import Document, Task
from jpgraph.errors import InputError
from jpgraph.model.batches import Batch
from jpgraph.model.corpus import Corpus
from jpgraph.model.dense import Dense
from jpgraph.model.dropout import ByteDropout
from jpgraph.model.encoder import load_encoder, quiet
from jpgraph.model.hardware import choose_device, uses_bf16
from jpgraph.model.heads import Encoding, Heads
from jpgraph.model.links import Internals
from jpgraph.model.pieces import CASES
from jpgraph.model.spec import ModelSpec
from jpgraph.parcel import Parcel


class SpanModel(nn.Module):
    def __init__(
        self,
        encoder: str | Path,
        spec: ModelSpec,
        device: str = "auto",
        precision: Precision = "auto",
        trained: bool = False,
    ) -> None:
        """Put new heads on an encoder, which is a hub name or a folder.

        A `trained` one is part of a model folder, from which nothing is unpickled.
        """
        super().__init__()
        self.spec, self.precision = spec, precision
        self.cpu_only = device == "cpu"
        self.device = choose_device(device)
        self.bf16 = uses_bf16(self.device, precision)
        self.encoder, self.word_pieces = load_encoder(encoder, spec.reads_links, trained)
        _use_fast_layers(self.encoder, torch.bfloat16 if self.bf16 else torch.float32)
        config = self.encoder.config
        self.heads = Heads(
            config.hidden_size, config.num_hidden_layers * config.num_attention_heads, spec
        )
        if self.word_pieces.uncased:
            # Capitals mark names, so an encoder whose tokenizer drops them gets them back.
            size = self.encoder.get_input_embeddings()(torch.tensor(0)).numel()
            self.heads.cases = nn.Embedding.from_pretrained(torch.zeros(CASES, size), freeze=False)
        self.to(self.device).eval()

    @classmethod
    def load(cls, folder: Path, device: str = "auto", precision: Precision = "auto") -> Self:
        model = cls(folder / "encoder", ModelSpec.load(folder), device, precision, trained=True)
        try:
            model.heads.load_state_dict(load_file(folder / "heads.safetensors"))
        except (OSError, SafetensorError, RuntimeError) as error:
            raise InputError(f"{folder}: heads.safetensors is damaged ({error}).") from None
        return model

    def save(self, folder: Path) -> None:
        with quiet():
            self.encoder.save_pretrained(folder / "encoder")
        self.word_pieces.tokenizer.save_pretrained(folder / "encoder")
        save_file(self.heads.state_dict(), folder / "heads.safetensors")
        self.spec.save(folder)

    @property
    def placement(self) -> dict[str, Any]:
        """The options that load this model in another process, which has its own hardware."""
        return {"device": "cpu" if self.cpu_only else "auto", "precision": self.precision}

    def parcel(self) -> Parcel[SpanModel]:
        return Parcel.of(self.save, partial(SpanModel.load, **self.placement))

    def blend(self, origin: SpanModel, share: float) -> None:
        """Keep only `share` of the way that training has moved the weights from `origin`."""
        for own, old in zip(self.state_dict().values(), origin.state_dict().values(), strict=True):
            if own.is_floating_point():
                own.lerp_(old, 1 - share)
        self.eval()  # The layers drop their working copies.

    def prepare(self, documents: Sequence[Document]) -> Corpus:
        return Corpus.build(documents, self.word_pieces, self.spec.reach)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16)

    def forward(self, batch: Batch) -> Encoding:
        links = self.spec.reads_links
        embedded = self.encoder.get_input_embeddings()(batch.ids.to(self.device))
        if self.heads.cases is not None:
            embedded = embedded + self.heads.cases(batch.cases.to(self.device))
        output = self.encoder(
            inputs_embeds=embedded,
            attention_mask=batch.attended.to(self.device, torch.long),
            output_hidden_states=links,
            output_attentions=links,
        )
        internals = Internals.of(output.hidden_states, output.attentions) if links else None
        return Encoding(output.last_hidden_state.flatten(0, 1).float(), internals)

    def probabilities(self, task: Task, hidden: Tensor) -> Tensor:
        """[candidates, classes] On the CPU."""
        return self.heads.logits(task, hidden).mean(0).softmax(1).cpu()


def _use_fast_layers(encoder: nn.Module, dtype: torch.dtype) -> None:
    """The parameters and their names stay as they are, so the encoder is saved as it came."""
    for name, module in list(encoder.named_modules()):
        if type(module) is nn.Linear:
            encoder.set_submodule(name, Dense(module, dtype))
        elif type(module) is nn.Dropout:
            encoder.set_submodule(name, ByteDropout(module.p))
