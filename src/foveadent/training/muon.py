"""Muon (Jordan et al., 2024), which teaches a small CNN more in a step than AdamW does.

torch's own takes no convolutions, and works in bfloat16, which most CPUs only emulate.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

_MOMENTUM = 0.95
_QUINTIC = 3.4445, -4.775, 2.0315
_ADAM_SIZE = 0.2  # The usual size of AdamW's update, so that one rate serves both.


class Muon(torch.optim.AdamW):
    """Orthogonalises the updates of convolutions, and leaves the other weights to AdamW."""

    def __init__(self, weights: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(weights, lr, weight_decay=weight_decay, fused=True)

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is not None and weight.ndim == 4 and weight.shape[1] > 1:
                    weight.mul_(1 - group["lr"] * group["weight_decay"])
                    weight.sub_(self._update(weight, weight.grad), alpha=group["lr"])
                    weight.grad = None
        super().step()

    def _update(self, weight: Tensor, gradient: Tensor) -> Tensor:
        state = self.state[weight]
        if not state:  # AdamW restores only a state that has a step.
            state.update(step=torch.zeros(()), momentum=torch.zeros_like(weight))
        momentum = state["momentum"].lerp_(gradient, 1 - _MOMENTUM)
        matrix = orthogonalised(gradient.lerp(momentum, _MOMENTUM).flatten(1))
        return matrix.reshape(weight.shape) * (_ADAM_SIZE * max(matrix.shape) ** 0.5)


def orthogonalised(matrix: Tensor) -> Tensor:
    """Brings the singular values near 1, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        polynomial = gram.addmm(gram, gram, beta=_QUINTIC[1], alpha=_QUINTIC[2])
        matrix = matrix.addmm(polynomial, matrix, beta=_QUINTIC[0])
    return matrix
