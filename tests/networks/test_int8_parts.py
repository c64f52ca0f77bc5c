import torch
from torch import nn

from foveadent.networks.int8_parts import Int8Parts, write_int8_parts

BATCH = torch.randn(5, 1, 16, 16, generator=torch.Generator().manual_seed(0))


def test_integer_files_run_only_for_the_weights_that_they_were_made_from(tmp_path):
    torch.manual_seed(0)
    trunk = nn.Sequential(nn.Conv2d(1, 8, 3), nn.ReLU(), nn.Conv2d(8, 4, 3))
    network, parts = nn.Sequential(trunk, nn.Flatten()).requires_grad_(False), {"0": lambda x: x}
    assert Int8Parts(tmp_path, parts).applied(network) is network
    write_int8_parts(network, parts, lambda: network(BATCH), tmp_path)
    integers = Int8Parts(tmp_path, parts)
    error = integers.applied(network)(BATCH) - network(BATCH)
    assert 0 < error.norm() < 0.05 * network(BATCH).norm()
    trunk[0].bias += 1
    assert integers.applied(network) is network
