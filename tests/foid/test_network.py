from dataclasses import replace

import pytest
import torch

from foveadent.bundles import shipped_bundle
from foveadent.bundles.weights import load_weights
from foveadent.errors import InputError
from foveadent.foid.describer import load_describer
from foveadent.foid.metadata import read_settings
from foveadent.foid.network import local_mean
from foveadent.foid.ranking import both_ways

ARCHITECTURE = read_settings(shipped_bundle("foid")).architecture
CLOSE = {"atol": 1e-4, "rtol": 0}


@pytest.fixture(scope="module")
def network():
    return load_weights(ARCHITECTURE.network(), shipped_bundle("foid")).requires_grad_(False)


@pytest.fixture
def patches():
    return torch.rand(1, 38, *ARCHITECTURE.patch_size, generator=torch.Generator().manual_seed(0))


def by_key_point(embedding):
    return embedding.unflatten(1, (-1, ARCHITECTURE.features))


def test_the_transformer_knows_no_positions(network, patches):
    embedding, attention = network.attend(patches)
    other, reversed_ = network.attend(patches.flip(1))
    torch.testing.assert_close(by_key_point(embedding), by_key_point(other).flip(1), **CLOSE)
    torch.testing.assert_close(attention, reversed_.flip(1), **CLOSE)


def test_an_absent_patch_has_no_say(network, patches):
    patches[:, 20:] = 0
    (embedding, attention), (fewer, _) = network.attend(patches), network.attend(patches[:, :20])
    torch.testing.assert_close(by_key_point(embedding)[:, :20], by_key_point(fewer), **CLOSE)
    assert not by_key_point(embedding)[0, 20:].any()
    assert not attention[0, 20:].any()


def test_a_vectors_squared_length_is_its_attention(network, patches):
    embedding, attention = network.attend(patches)
    torch.testing.assert_close(by_key_point(embedding).square().sum(2), attention, **CLOSE)
    assert attention.max() > 1.05 * attention.min()


def test_turning_a_film_over_only_swaps_its_sides(ufba):
    describer = load_describer()
    scan = describer.scan(ufba["val"][0])[0]
    swapped, described = both_ways(describer, scan)[1], describer.describe(scan.mirrored())
    assert swapped.embedding @ described.embedding > 0.995


def test_the_papers_encoder_can_be_chosen():
    paper = replace(ARCHITECTURE, backbone="inception_resnet_v2", stage=4, grid=(1, 1), pooled=True)
    assert paper.network().eval()(torch.rand(1, 2, 160, 112)).shape == (1, paper.features)


@pytest.mark.parametrize("name", ["no_such_net", "hf-hub:timm/resnet18.a1_in1k"])
def test_a_backbone_is_one_that_timm_itself_has(name):
    with pytest.raises(InputError, match="no model named"):
        replace(ARCHITECTURE, backbone=name)


@pytest.mark.parametrize("size", [(88, 56), (13, 30)])
def test_the_local_mean_is_the_pooling_that_released_weights_were_trained_with(size):
    patches = torch.rand(3, 1, *size, generator=torch.Generator().manual_seed(0))
    pooled = torch.nn.functional.avg_pool2d(patches, 11, 1, 5, count_include_pad=False)
    torch.testing.assert_close(local_mean(patches), pooled)
