"""Fused AdamW with a schedule, over fp32 masters of the weights that compute in bf16."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

import torch
from torch import Tensor, nn

from jpgraph.config import TrainingSettings
from jpgraph.model.span_model import SpanModel

WARM_UP = 0.1
MAX_NORM = 1.0


class Optimizer:
    """Updates the heads and the encoder's top layers, with a rate that rises and then falls."""

    def __init__(
        self,
        model: SpanModel,
        masters: dict[Tensor, Tensor],
        settings: TrainingSettings,
        steps: int,
    ) -> None:
        encoder = _unfreeze_top(model.encoder, settings.frozen_layers)
        self.model = model
        self.masters = {weight: masters[weight] for weight in encoder if weight in masters}
        groups = [
            {"params": [masters.get(w, w) for w in encoder], "lr": settings.encoder_rate},
            {"params": list(model.heads.parameters()), "lr": settings.head_rate},
        ]
        self.adam = torch.optim.AdamW(groups, fused=True)
        self.schedule = torch.optim.lr_scheduler.LambdaLR(
            self.adam,
            lambda step: min(
                (step + 1) / (WARM_UP * steps + 1), (1 - step / steps) / (1 - WARM_UP), 1
            ),
        )

    @torch.no_grad()
    def step(self) -> None:
        nn.utils.clip_grad_norm_(
            [w for group in self.adam.param_groups for w in group["params"]], MAX_NORM
        )
        self.adam.step()
        self.schedule.step()
        for weight, master in self.masters.items():
            weight.copy_(master)
        self.model.zero_grad()


@contextmanager
def master_weights(model: SpanModel) -> Iterator[dict[Tensor, Tensor]]:
    """Hold the encoder's matrices in bf16 for a while, and give the fp32 original of each.

    Autocast would allocate a copy of every matrix and every gradient in each step.
    """
    layers = [m for m in model.encoder.modules() if isinstance(m, nn.Linear) and model.bf16]
    masters: dict[Tensor, Tensor] = {layer.weight: layer.weight.data for layer in layers}

    def hand_over(weight: Tensor) -> None:
        """Freeing each gradient at once lets the next one reuse its memory."""
        master, gradient = masters[weight], cast(Tensor, weight.grad)
        master.grad = gradient.float() if master.grad is None else master.grad.copy_(gradient)
        weight.grad = None

    hooks = []
    for weight, master in masters.items():
        weight.data = master.bfloat16()
        hooks.append(weight.requires_grad_().register_post_accumulate_grad_hook(hand_over))
    try:
        yield masters
    finally:
        for hook, (weight, master) in zip(hooks, masters.items(), strict=True):
            hook.remove()
            weight.data, master.grad = master, None


def _unfreeze_top(encoder: nn.Module, frozen_share: float) -> list[nn.Parameter]:
    """Freeze the embeddings and the lowest layers, and return what is left to train."""
    stacks = [module for module in encoder.modules() if isinstance(module, nn.ModuleList)]
    layers = max(stacks, key=len)
    encoder.requires_grad_(False)
    top = layers[int(frozen_share * len(layers)) :].requires_grad_(True)
    return list(top.parameters())
