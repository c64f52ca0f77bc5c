"""Jaw landmarks by SyN registration (ANTs) to one atlas, or to several."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from foveadent.arrays import Array
from foveadent.extras import require
from foveadent.files.temporary import temporary_folder
from foveadent.panoramic import arch
from foveadent.panoramic.atlas.templates import ATLAS_WINDOW, Atlas
from foveadent.panoramic.dentition import JAW_LANDMARKS, AtlasFit

# A stiff field: a mean has too little detail to justify a supple one.
_SYN = {
    "syn_metric": "CC",
    "syn_sampling": 4,
    "grad_step": 0.2,
    "flow_sigma": 9,
    "total_sigma": 1,
    "reg_iterations": (20, 0),
}
_NEIGHBOURHOOD = 12.0  # Pixels
_FUSION_SHARPNESS = 10.0
_WINDOW = arch.ArchWindow(208, 120, 1.25, centre_y=-7.0)
_SHADING = 4.0  # Pixels. Anything broader tells of the machine, not of the jaw.
_STIFFNESS = 0.002
_ROUNDS, _TRIALS, _BEST = 12, 70, 12


def import_ants() -> Any:
    require("syn")
    import ants

    return ants


def register_jaw(pixels: Array, frame: Array, atlases: Sequence[Atlas]) -> tuple[Array, AtlasFit]:
    """The six landmarks (6, 2) in an upright positive, and the first atlas's registration.

    Several atlases are fused point by point, each by how well it fits around that point.
    """
    target = arch.sample(pixels, arch.apply(frame, _WINDOW.grid()))
    results = [_register(target, atlas) for atlas in atlases]
    fits = np.array([_local_fit(result) for result in results])
    weights = np.exp(_FUSION_SHARPNESS * fits)[..., None]
    points = (weights * [result.points for result in results]).sum(axis=0) / weights.sum(axis=0)
    to_image = arch.compose(frame, _WINDOW.to_plane)
    return arch.apply(to_image, points), results[0]._replace(points=points)


def _register(target: Array, atlas: Atlas) -> AtlasFit:
    to_atlas = arch.compose(arch.inverse(ATLAS_WINDOW.to_plane), _WINDOW.to_plane)
    source = arch.sample(np.pad(atlas.pixels, 60, "edge"), arch.apply(to_atlas, _PIXELS) + 60)
    points = arch.apply(
        arch.inverse(to_atlas), np.array([atlas.landmarks[n] for n in JAW_LANDMARKS])
    )
    start = _prealign(target, source)
    positions = _warped(start, _PIXELS + _syn_field(target, _warped(source, start)))
    return AtlasFit(
        target, _warped(source, positions), positions - _PIXELS, _find_in(positions, points)
    )


def _syn_field(target: Array, source: Array) -> Array:
    """The displacement (rows, columns, 2) from each pixel of `target` to its match in `source`."""
    ants = import_ants()
    seen = np.isfinite(target)
    fixed, moving, mask = (
        ants.from_numpy(np.ascontiguousarray(pixels.T, dtype=np.float32))
        for pixels in (_detail(target), _detail(source), seen)
    )
    with temporary_folder() as folder:  # ANTs leaves its transforms behind.
        result = ants.registration(
            fixed,
            moving,
            "SyNOnly",
            initial_transform="Identity",
            outprefix=f"{folder}/",
            mask=mask,
            **_SYN,
        )
        return np.asarray(ants.image_read(result["fwdtransforms"][0]).numpy().swapaxes(0, 1))


def _local_fit(result: AtlasFit) -> Array:
    """The correlation of image and deformed atlas around each point."""
    seen = np.isfinite(result.target)
    first, second = _detail(result.target), _detail(np.where(seen, result.deformed_atlas, np.nan))
    distances = np.linalg.norm(_PIXELS - result.points[:, None, None], axis=-1)
    near = np.exp(-0.5 * np.square(distances / _NEIGHBOURHOOD))
    joint, *own = ((near * part).sum(axis=(1, 2)) for part in (first * second, first**2, second**2))
    return np.asarray(joint / np.sqrt(own[0] * own[1] + 1e-12))


def _modes() -> Array:
    """Displacements (modes, rows, columns, 2), each of about its usual size in pixels."""
    x, y = (_WINDOW.grid() / [100, 50]).transpose(2, 0, 1)
    one = np.ones_like(x)
    across = [one, 4 * x, 2 * y, 3 * x * y, 2.5 * x * x, 3 * x**3]
    down = [1.5 * one, 2 * x, 3 * y, 7 * (x * x - 0.15), 3 * x * x * y, 1.5 * y * y]
    modes = [np.dstack([m, 0 * m]) for m in across] + [np.dstack([0 * m, m]) for m in down]
    return np.array(modes, np.float32)


_MODES = _modes()
_PIXELS = arch.pixel_grid(_WINDOW.width, _WINDOW.height)


def _detail(pixels: Array) -> Array:
    """The image without its shading, with faint bone as strong as teeth. Zero where it is NaN."""
    known = np.isfinite(pixels).astype(np.float32)

    def local_mean(values: Array, sigma: float) -> Array:
        total, weight = (
            cv2.GaussianBlur(part, (0, 0), sigma) for part in (np.nan_to_num(values), known)
        )
        return np.asarray(total / np.maximum(weight, 1e-6))

    fine = pixels - local_mean(pixels, _SHADING)
    power = local_mean(fine**2, _SHADING) + 0.1 * np.nanmean(fine**2) + 1e-9
    return np.asarray(np.nan_to_num(fine / np.sqrt(power)), np.float32)


def _warped(pixels: Array, positions: Array) -> Array:
    return cv2.remap(pixels, positions, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]


def _prealign(target: Array, source: Array) -> Array:
    """For each pixel of `target`, its place (x, y) in `source`. Both are rasters of `_WINDOW`.

    It moves along the few ways in which panoramics differ most. An affine start is not enough:
    tipping the head bends the whole jaw into a smile or a frown, and moves the condyles farther
    than SyN can reach.
    """
    seen = np.isfinite(target[::2, ::2])
    fixed, moving = (cv2.GaussianBlur(_detail(pixels), (0, 0), 1.0) for pixels in (target, source))
    fixed, start = fixed[::2, ::2][seen], _PIXELS[::2, ::2][seen]
    modes = _MODES[:, ::2, ::2][:, seen]
    # A seeded cross-entropy search, since a descent stops at the first edge that it meets.
    rng, mean, spread = np.random.default_rng(0), np.zeros(len(modes)), np.ones(len(modes))
    for _ in range(_ROUNDS):
        trials = rng.normal(mean, spread, (_TRIALS, len(modes))).astype(np.float32)
        views = _warped(moving, start + np.tensordot(trials, modes, 1))
        fits = views @ fixed / (np.linalg.norm(views, axis=1) * np.linalg.norm(fixed) + 1e-9)
        best = trials[np.argsort(_STIFFNESS * np.square(trials).sum(axis=1) - fits)[:_BEST]]
        mean, spread = best.mean(axis=0), 0.7 * best.std(axis=0) + 0.3 * spread
    return np.asarray(_PIXELS + np.tensordot(mean, _MODES, 1), np.float32)


def _find_in(positions: Array, points: Array) -> Array:
    """The pixels (n, 2) at which the map `positions` reaches `points`."""
    misses = points[:, None] - positions.reshape(-1, 2)
    nearest = np.linalg.norm(misses, axis=-1).argmin(axis=1)
    return np.asarray(_PIXELS.reshape(-1, 2)[nearest] + misses[np.arange(len(points)), nearest])
