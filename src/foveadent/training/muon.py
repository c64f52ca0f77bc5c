"""Muon (Jordan et al. 2024) for convolutions, with AdamW for everything else.

PyTorch's own Muon takes matrices only and computes in bfloat16, which most CPUs emulate slowly.
"""

from typing import Any

import torch
from torch import Tensor, nn

_MOMENTUM = 0.9
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


class Muon(torch.optim.AdamW):
    """Orthogonalises the updates of hidden convolutions, scaled to the size of AdamW's."""

    def __init__(self, network: nn.Module, lr: float, weight_decay: float = 0.05) -> None:
        hidden = [p for p in network.parameters() if _is_hidden_convolution(p)]
        rest = [p for p in network.parameters() if not _is_hidden_convolution(p)]
        groups = [{"params": rest, "weight_decay": 0.0}, {"params": hidden}]
        super().__init__(groups, lr=lr, betas=(0.9, 0.98), weight_decay=weight_decay)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        group = self.param_groups[1]
        for weight in group["params"]:
            if weight.grad is None:
                continue
            state = self.state[weight]
            if not state:
                state.update(step=torch.zeros(()), momentum=torch.zeros_like(weight))
            state["momentum"].lerp_(weight.grad, 1 - _MOMENTUM)
            matrix = weight.grad.lerp(state["momentum"], _MOMENTUM).flatten(1)
            update = _orthogonalised(matrix).reshape(weight.shape)
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.add_(update, alpha=-group["lr"] * 0.2 * max(matrix.shape) ** 0.5)
            weight.grad = None  # So that AdamW passes over it.
        return super().step(closure)


def _is_hidden_convolution(weight: Tensor) -> bool:
    return weight.ndim == 4 and min(weight.shape[:2]) >= 16


def _orthogonalised(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    a, b, c = _NEWTON_SCHULZ
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(4):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
