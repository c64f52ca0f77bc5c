"""FoID's network: a CNN encodes each patch, and a transformer without positions weighs them."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from foveadent.foid.scan import KEY_POINTS


class PatchEncoder(nn.Module):
    """Takes (n, rows, columns) to unit vectors (n, `features`).

    `backbone` is any timm CNN, cut after its feature map number `stage`. The map is pooled to a
    `grid`, not to a point, because where a root or a filling lies is what tells people apart.
    `pretrained` downloads ImageNet weights.
    """

    def __init__(
        self, backbone: str, stage: int, grid: tuple[int, int], features: int, pretrained: bool
    ) -> None:
        import timm  # Slow to import

        super().__init__()
        self.features = features
        trunk: Any = timm.create_model(
            backbone, pretrained=pretrained, in_chans=1, features_only=True, out_indices=[stage]
        ).to(memory_format=torch.channels_last)
        self.trunk, channels = trunk, trunk.feature_info.channels()[0]
        self.head = nn.Sequential(
            nn.AdaptiveAvgPool2d(tuple(grid)),
            nn.Flatten(),
            nn.Linear(channels * grid[0] * grid[1], features, bias=False),
            nn.BatchNorm1d(features, affine=False),
        )

    def forward(self, patches: Tensor) -> Tensor:
        return functional.normalize(self.unscaled(patches))

    def unscaled(self, patches: Tensor) -> Tensor:
        """The vectors with their lengths, which tell how distinctive a patch is."""
        return self.head(self.trunk(_even_contrast(patches[:, None]))[0])


class KeyPointAttention(nn.Module):
    """Weighs patch vectors (scans, patches, `features`), in any order and number, and keeps each.

    The transformer starts at equal weights, which is all that it gives with no `layers`.
    """

    def __init__(self, features: int, *, width: int, layers: int) -> None:
        super().__init__()
        self.narrow, self.blocks = nn.Linear(features, width), _transformer(width, layers)
        self.logit = nn.Linear(width, 1, bias=False)
        nn.init.zeros_(self.logit.weight)

    def forward(self, vectors: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """Returns unit embeddings, and attention (scans, patches) that is 0 on absent patches."""
        tokens = self.narrow(vectors)
        for block in self.blocks:
            tokens = block(tokens, src_key_padding_mask=~present)
        logits = self.logit(functional.layer_norm(tokens, tokens.shape[-1:]))[..., 0]
        logits = (logits * bool(self.blocks)).masked_fill(~present, -torch.inf)
        roots = (logits.log_softmax(1) / 2).exp()
        return (roots[..., None] * functional.normalize(vectors, dim=2)).flatten(1), roots.square()


class Aggregator(nn.Module):
    """Pools patch vectors (scans, patches, `features`), in any order and number, into one.

    The transformer gives each patch a weight and a correction. Both start at nothing, so it
    starts as mean pooling, which is all that it does with no `layers`.
    """

    centre: Tensor

    def __init__(self, features: int, *, width: int, layers: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(features))
        self.whitening = nn.Parameter(torch.eye(features), requires_grad=False)
        self.narrow = nn.Linear(features, width)
        self.blocks = _transformer(width, layers)
        self.widen = nn.Linear(width, 1 + features)
        nn.init.zeros_(self.widen.weight)
        nn.init.zeros_(self.widen.bias)

    def whiten(self, vectors: Tensor) -> Tensor:
        return functional.normalize((vectors - self.centre) @ self.whitening, dim=-1)

    def forward(self, whitened: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """Returns unit embeddings, and attention (scans, patches) that is 0 on absent patches."""
        logits = torch.zeros_like(whitened[..., 0])
        if self.blocks:
            spread = whitened.shape[-1] ** 0.5
            tokens = self.narrow(whitened * spread)
            for block in self.blocks:
                tokens = block(tokens, src_key_padding_mask=~present)
            output = self.widen(functional.layer_norm(tokens, tokens.shape[-1:]))
            logits, whitened = output[..., 0], whitened + 0.1 * output[..., 1:] / spread
        attention = logits.masked_fill(~present, -torch.inf).softmax(1)
        return functional.normalize((attention[..., None] * whitened).sum(1)), attention


class FoidNetwork(nn.Module):
    """Takes patches (scans, patches, rows, columns), all zero where absent, to their embeddings.

    A `pooled` embedding is one vector of `features`. Otherwise it has such a vector for each of
    its `slots`, end to end, whose squared length is that key point's attention.
    """

    def __init__(self, encoder: PatchEncoder, *, width: int, layers: int, pooled: bool) -> None:
        super().__init__()
        self.encoder, self.slots = encoder, 1 if pooled else len(KEY_POINTS)
        self.features = self.slots * encoder.features
        kind = Aggregator if pooled else KeyPointAttention
        self.aggregator: Any = kind(encoder.features, width=width, layers=layers)

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def forward(self, patches: Tensor) -> Tensor:
        return self.attend(patches)[0]

    def attend(self, patches: Tensor) -> tuple[Tensor, Tensor]:
        """Each scan's embedding and attention."""
        present = patches.flatten(2).any(2)
        # Skipping the absent patches is quicker, but an exported graph has fixed shapes.
        if torch.compiler.is_exporting():
            vectors = self.encode(patches.flatten(0, 1)).unflatten(0, present.shape)
        else:
            vectors = patches.new_zeros(*present.shape, self.encoder.features)
            vectors[present] = self.encode(patches[present])
        return self.aggregator(vectors, present)

    def encode(self, patches: Tensor) -> Tensor:
        """Takes (n, rows, columns) to what the aggregator takes of each."""
        if self.slots > 1:
            return self.encoder.unscaled(patches)
        return self.aggregator.whiten(self.encoder(patches))


def _transformer(width: int, layers: int) -> nn.ModuleList:
    return nn.ModuleList(
        nn.TransformerEncoderLayer(width, 4, 2 * width, 0.0, batch_first=True, norm_first=True)
        for _ in range(layers)
    )


def _even_contrast(patches: Tensor) -> Tensor:
    """Removes shading, and keeps bright metal from drowning the anatomy beside it."""
    detail = patches - local_mean(patches)
    return detail / (local_mean(detail.abs()) + 0.02)


def local_mean(patches: Tensor) -> Tensor:
    """Over 11 by 11 pixels, or as many of them as the patch has. Pooling takes much longer."""
    down, across = (_averaging(side, patches.device) for side in patches.shape[-2:])
    with torch.autocast(patches.device.type, enabled=False):
        return down @ patches.float() @ across.T


def _averaging(side: int, device: torch.device) -> Tensor:
    places = torch.arange(side, device=device)
    near = ((places[:, None] - places).abs() <= 5).float()
    return near / near.sum(1, keepdim=True)
