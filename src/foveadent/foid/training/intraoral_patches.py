"""Makes a panoramic's patches look as they might on an intraoral film, and teaches the encoder."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
import torch
from monai.transforms import Compose
from numpy.random import Generator
from torch import Tensor

from foveadent.arrays import Array
from foveadent.foid import augmentations
from foveadent.foid.augmentations import EachPatch, extent, pixel_places, resampled, towards_bite
from foveadent.foid.intraoral.network import IntraoralNetwork
from foveadent.foid.network import PatchEncoder
from foveadent.foid.scan import OTHER_SIDE, TEETH
from foveadent.foid.training.views import Views
from foveadent.panoramic.training.exposure import blurred, blurred_widely, resized
from foveadent.training.processes import mixed_precision

_TEMPERATURE = 0.07
_PULL = 2.0  # The weight of the plain cosine with the target, beside the discrimination's 1
_OPPOSITE = 0.25  # The share of targets from the other side of the mouth, which shares no pixel


class _OtherBeam(EachPatch):
    """Foreshortens and shears, and moves each tooth by itself, so that they overlap differently."""

    def _changed(self, patches: Tensor, labels: Tensor, fdi: Tensor) -> tuple[Tensor, Tensor]:
        x, y = pixel_places(patches)
        moves = (self._normal((256,)) * 1.2).gather(1, labels.flatten(1).long()).view_as(patches)
        is_tooth = (labels > 0).float()
        apart = blurred_widely(moves * is_tooth, 2) / (blurred_widely(is_tooth, 2) + 0.1)
        across, down, shear, turn, right, lower = self._normal((6, 1, 1)).unbind(1)
        x, y = (
            x * (0.07 * across).exp() + 0.09 * shear * y,
            y * (0.09 * down).exp() + 0.05 * turn * x,
        )
        return resampled(patches, labels, x + 1.5 * right + apart, y + 3 * lower)


class _OtherBone(EachPatch):
    """Takes away the ghost shadows and the coarse texture, and gives a finer one."""

    def _changed(self, patches: Tensor, labels: Tensor, fdi: Tensor) -> tuple[Tensor, Tensor]:
        in_bone = 1 - blurred((labels > 0).float(), 1.2).mul(2).clamp(max=1)
        smooth = blurred(patches, 1.5)
        detail = (patches - smooth) * in_bone * self._uniform(0, 1)
        ghost = (smooth - blurred_widely(patches, 4)) * in_bone * self._uniform(-0.2, 0.7)
        grain = blurred(self._normal(patches.shape[1:]), 0.7) * self._uniform(0, 0.08)
        bands = resized(self._normal((14, 2)), patches.shape[1:]) * self._uniform(0, 0.04)
        return patches - detail - ghost + grain * (0.4 + 0.6 * in_bone) + bands, labels


class _FilmEdges(EachPatch):
    """Leaves what a periapical or a bitewing shows, and 0 around it. Lengths are in pixels."""

    def _changed(self, patches: Tensor, labels: Tensor, fdi: Tensor) -> tuple[Tensor, Tensor]:
        x, y = pixel_places(patches)
        depth = towards_bite(y, fdi)
        edge = extent(depth, labels == fdi)[1].clamp(10, 34)
        from_edge = edge - depth + self._uniform(-0.2, 0.2) * x
        is_bitewing = self._uniform(0, 1) < 0.4
        apical = torch.where(is_bitewing, self._uniform(24, 44), self._uniform(50, 90))
        coronal = torch.where(is_bitewing, 99, self._uniform(0, 16))
        width = self._uniform(45, 105)
        along = x + self._uniform(-0.15, 0.15) * y + (width - 8) * self._uniform(0, 1) + 4
        shown = (from_edge < apical) & (from_edge > -coronal) & (along > 0) & (along < width)
        return patches.clamp(min=1 / 255) * shown, labels


class PatchObjective:
    """A tooth on a simulated film must get the vector that the `panoramic` encoder, which learns
    nothing, gives it. The same place in everyone else's mouth is what it is told from.

    `vary_people` changes both views alike. Without it the encoder would learn the people by heart.
    """

    def __init__(
        self,
        network: IntraoralNetwork,
        panoramic: PatchEncoder,
        views: Views,
        vary_people: Compose,
        batch: int,
    ) -> None:
        self._network, self._panoramic, self._views = network, panoramic.eval(), views
        self._vary_people, self._batch = vary_people, batch
        self._device = next(network.parameters()).device
        self._teeth = np.argwhere(views.present[:, :TEETH])
        self._person = np.zeros(len(views.present), int)
        for person, scans in enumerate(views.people):
            self._person[list(scans)] = person
        self._to_film = Compose(
            [
                augmentations.RandDentalArtifactd(0.1),
                augmentations.RandOpposingJawd(pixel_size=4.4),
                _OtherBeam(),
                _OtherBone(0.8),
                augmentations.RandOtherMachined(),
                _FilmEdges(),
            ]
        )

    def __call__(self, rng: Generator) -> Iterator[Tensor]:
        yield self._measure(rng)["loss"]

    def validate(self, seed: int) -> dict[str, float]:
        """The loss of one batch, and the share of its teeth that found their own."""
        return {k: float(v) for k, v in self._measure(np.random.default_rng(seed)).items()}

    def _measure(self, rng: Generator) -> dict[str, Tensor]:
        scans, slots = self._teeth[rng.integers(len(self._teeth), size=self._batch)].T
        crosses = (rng.random(self._batch) < _OPPOSITE) & self._views.present[
            scans, OTHER_SIDE[slots]
        ]
        shared, own = rng.integers(2**31, size=2).tolist()
        film, target = (
            self._vary_people.set_random_state(shared)(self._stored(scans, each))
            for each in (slots, np.where(crosses, OTHER_SIDE[slots], slots))
        )
        film = self._to_film.set_random_state(own)(film)
        with mixed_precision(self._device):
            vectors = self._network(self._inner(film["patches"])).float()
            with torch.no_grad():
                targets = self._panoramic(self._inner(target["patches"])).float()
        near = np.stack([slots, OTHER_SIDE[slots]], 1)
        rivals = torch.einsum("nd,snkd->nsk", vectors, self._everyone[:, near]).flatten(1)
        is_theirs = (self._person[scans, None] == self._person).repeat(2, axis=1)
        cosines = (vectors * targets).sum(1, keepdim=True)
        logits = torch.cat(
            [cosines, rivals.masked_fill(torch.from_numpy(is_theirs).to(self._device), -9)], 1
        )
        loss = -(logits / _TEMPERATURE).log_softmax(1)[:, 0] + _PULL * (1 - cosines[:, 0])
        return {"loss": loss.mean(), "accuracy": (logits.argmax(1) == 0).float().mean()}

    @cached_property
    def _everyone(self) -> Tensor:
        """The panoramic vectors (scans, teeth, features), which are 0 where there is no tooth."""
        vectors = torch.zeros(
            len(self._person), TEETH, self._panoramic.features, device=self._device
        )
        with torch.no_grad():
            for some in np.array_split(self._teeth, 1 + len(self._teeth) // 64):
                patches = self._inner(self._stored(*some.T)["patches"])
                vectors[some[:, 0], some[:, 1]] = self._panoramic(patches)
        return vectors

    def _stored(self, scans: Array, slots: Array) -> dict[str, Tensor]:
        views = self._views
        arrays = (
            views.patches[scans, slots] / np.float32(255),
            views.labels[scans, slots],
            views.numbers[slots],
        )
        tensors = (torch.from_numpy(each).to(self._device) for each in arrays)
        return dict(zip(("patches", "labels", "numbers"), tensors, strict=True))

    def _inner(self, patches: Tensor) -> Tensor:
        inner = slice(self._views.margin, -self._views.margin)
        return patches[:, inner, inner]
