import copy

import pytest
import torch
from torch import nn

from foveadent.training.muon import Muon, orthogonalised


@pytest.mark.parametrize("shape", [(8, 40), (40, 8)])
def test_singular_values_are_brought_near_one(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0)) * 50
    assert (torch.linalg.svdvals(orthogonalised(matrix)) - 1).abs().max() < 0.35


def test_it_learns_and_a_restored_run_goes_on_alike():
    torch.manual_seed(0)
    teacher, first, second = (nn.Conv2d(4, 4, 3) for _ in range(3))
    images = torch.randn(8, 4, 8, 8)

    def train(network, optimizer, steps):
        for _ in range(steps):
            optimizer.zero_grad()
            (loss := (network(images) - teacher(images).detach()).square().mean()).backward()
            optimizer.step()
        return loss.item()

    optimizer, restored = (Muon(each.parameters(), 0.02, 0.0) for each in (first, second))
    start = train(first, optimizer, 5)
    second.load_state_dict(first.state_dict())
    restored.load_state_dict(copy.deepcopy(optimizer.state_dict()))
    assert train(first, optimizer, 100) == train(second, restored, 100) < start / 20
