"""Fused AdamW with a schedule, over the fp32 weights behind the encoder's working copies."""

import torch
from torch import Tensor, nn

from jpgraph.config import TrainingSettings
from jpgraph.model import team
from jpgraph.model.dense import Dense
from jpgraph.model.span_model import SpanModel

WARM_UP = 0.1
MAX_NORM = 1.0

BASE_WIDTH, ENCODER_RATE, HEAD_RATE = 768, 5e-5, 3e-4
MAX_ENCODER_RATE, MAX_HEAD_RATE = 2e-4, 1e-3


class Optimizer:
    """Updates the heads and the encoder's top layers, with a rate that rises and then falls."""

    def __init__(self, model: SpanModel, settings: TrainingSettings, steps: int) -> None:
        top = _unfreeze_top(model.encoder, settings.frozen_layers)
        self.matrices = [module for module in top.modules() if isinstance(module, Dense)]
        self.model, self.steps, self.done = model, steps, 0
        self.rates = _peak_rates(settings, model.encoder.config.hidden_size)
        groups = [{"params": list(part.parameters())} for part in (top, model.heads)]
        self.adam = torch.optim.AdamW(groups, fused=True)
        largest = max((layer.weight.numel() for layer in self.matrices), default=0)
        self.scratch = torch.empty(largest, device=model.device)

    @torch.no_grad()
    def step(self) -> None:
        """Memory traffic bounds this, so each matrix is finished while it is in the cache."""
        rising = (self.done + 1) / (WARM_UP * self.steps + 1)
        falling = (1 - self.done / self.steps) / (1 - WARM_UP)
        for group, peak in zip(self.adam.param_groups, self.rates, strict=True):
            group["lr"] = peak * min(rising, falling, 1)

        weights = [w for group in self.adam.param_groups for w in group["params"]]
        matrices = [layer for layer in self.matrices if layer.has_gradient]
        gradients = [w.grad for w in weights if w.grad is not None]
        gradients += [layer.gradient for layer in matrices]
        team.add_up(gradients)
        norm = torch.stack([gradient.norm().float() for gradient in gradients]).norm()
        self._update(weights, norm)
        for layer in matrices:
            scratch = self.scratch[: layer.weight.numel()].view_as(layer.weight)
            layer.weight.grad, layer.has_gradient = scratch.copy_(layer.gradient), False
            self._update([layer.weight], norm)
            layer.working.copy_(layer.weight)
        self.done += 1

    def state(self) -> dict[str, Tensor]:
        """All that the steps so far have changed, in the model and here."""
        tensors = self.model.state_dict(keep_vars=True).items()
        state = {
            f"model/{name}": tensor.detach()
            for name, tensor in tensors
            if tensor.requires_grad or not isinstance(tensor, nn.Parameter)
        }
        for index, moments in self.adam.state_dict()["state"].items():
            state |= {f"adam/{index}/{name}": moment for name, moment in moments.items()}
        return state | {"done": torch.tensor(self.done)}

    def restore(self, state: dict[str, Tensor]) -> None:
        weights, adam = {}, self.adam.state_dict()
        for key, tensor in state.items():
            match key.split("/"):
                case "model", name:
                    weights[name] = tensor
                case "adam", index, name:
                    adam["state"].setdefault(int(index), {})[name] = tensor.clone()
        self.model.load_state_dict(weights, strict=False)
        self.adam.load_state_dict(adam)
        self.done = int(state["done"])

    def _update(self, weights: list[Tensor], norm: Tensor) -> None:
        """Adam passes over the weights that have no gradient."""
        nn.utils.clip_grads_with_norm_(weights, MAX_NORM, norm)
        self.adam.step()
        for weight in weights:
            weight.grad = None


def _peak_rates(settings: TrainingSettings, width: int) -> tuple[float, float]:
    """The encoder's and the heads'. A narrow encoder learns too little at a base-size one's."""
    encoder, head, scale = settings.encoder_rate, settings.head_rate, (BASE_WIDTH / width) ** 2
    return (
        min(scale * ENCODER_RATE, MAX_ENCODER_RATE) if encoder == "auto" else encoder,
        min(max(scale, 1) * HEAD_RATE, MAX_HEAD_RATE) if head == "auto" else head,
    )


def _unfreeze_top(encoder: nn.Module, frozen_share: float) -> nn.Module:
    """Freeze the embeddings and the lowest layers, and return what is left to train."""
    stacks = [module for module in encoder.modules() if isinstance(module, nn.ModuleList)]
    layers = max(stacks, key=len)
    encoder.requires_grad_(False)
    return layers[int(frozen_share * len(layers)) :].requires_grad_(True)
