"""Runs the bundle's networks on a radiograph."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from monai.inferers import Inferer

from foveadent.arrays import Array
from foveadent.errors import InputError
from foveadent.imaging.intensity import stretched
from foveadent.networks.int8_parts import Int8Parts
from foveadent.networks.view_head import Estimate
from foveadent.networks.voting import Votes
from foveadent.panoramic import arch
from foveadent.panoramic.arch import Orientation
from foveadent.panoramic.atlas.registration import import_ants, register_jaw
from foveadent.panoramic.atlas.templates import load_atlas, load_atlases
from foveadent.panoramic.dentition import AtlasFit
from foveadent.panoramic.find_teeth import FoundTeeth, find_teeth
from foveadent.panoramic.networks.locator import FilmPose
from foveadent.panoramic.networks.segmenter import ToothMaps
from foveadent.radiograph import Radiograph
from foveadent.radiograph.transform import over_batches

JAW_METHODS = ("network", "syn", "multi-atlas")
_IN_INTEGERS: dict[str, Any] = {
    "locator": lambda *flat: Estimate(Votes(*flat[:-2]), *flat[-2:]),
    "segmenter": ToothMaps,
}
_MIRRORING_EXIF = (2, 4, 5, 7)
_LONGEST_SIDE = 1400  # The networks see nothing finer.
_SHORTEST_SIDE = 32  # Stretched to a square, a thinner strip can pass for a jaw.
_UPRIGHT_BONUS = 1.0  # In sure teeth, for the pose as stored, since most films are stored upright


@dataclass(frozen=True)
class PanoramicPrediction:
    """`teeth` lie in the arch's window. `frame` and `jaw_points` give pixels as stored."""

    teeth: FoundTeeth
    frame: Array
    jaw_points: Array
    mirrored: bool
    negative: bool
    belief: float  # That the image is a panoramic
    registration: AtlasFit | None
    turns: int = 0


class _Reading(NamedTuple):
    """The image in one pose, and what was found in it."""

    orientation: Orientation
    pixels: Array
    belief: float
    teeth: FoundTeeth
    frame: Array

    @property
    def support(self) -> float:
        return sum(self.teeth.scores.values()) + _UPRIGHT_BONUS * (self.orientation.turns == 0)


class PanoramicInferer(Inferer):
    """Turns the image upright, finds the arch, numbers its teeth, and places the jaw landmarks.

    `int8` is a bundle whose integer files are used, if they are those of the network's weights.
    """

    def __init__(self, jaw: str = "network", int8: Path | str | None = None) -> None:
        self._int8 = Int8Parts(int8, _IN_INTEGERS) if int8 else None
        if jaw not in JAW_METHODS:
            cause = f"The jaw method must be one of: {', '.join(JAW_METHODS)}."
            raise InputError(cause, code="unknown-jaw-method")
        self._atlases = []
        if jaw != "network":
            import_ants()
            self._atlases = [load_atlas()] if jaw == "syn" else list(load_atlases())

    @over_batches
    def __call__(self, inputs: Any, network: Any, mirror: bool = False) -> PanoramicPrediction:
        """`mirror` swaps the sides that the file would otherwise be taken to have."""
        small = _reduced(inputs.pixels)
        network = self._int8.applied(network) if self._int8 else network
        poses = network.locator.likely_poses(small)

        def read(pose: FilmPose) -> _Reading:
            orientation = Orientation(pose.turns, mirror != _file_says_mirrored(inputs, pose.turns))
            pixels = orientation.displayed(1 - small if pose.negative else small)
            jaw = network.locator.find_jaw(pixels)
            found = find_teeth(network.segmenter, pixels, jaw.frame)
            return _Reading(orientation, pixels, jaw.belief, *found)

        orientation, pixels, belief, teeth, frame = max(map(read, poses), key=lambda r: r.support)
        points, registration = (
            register_jaw(pixels, frame, self._atlases)
            if self._atlases
            else (network.locator.look_at_jaw(pixels, frame).points, None)
        )
        to_stored = arch.compose(
            arch.resizing(small.shape, inputs.pixels.shape), orientation.to_stored(small.shape)
        )
        return PanoramicPrediction(
            teeth,
            arch.compose(to_stored, frame),
            arch.apply(to_stored, points),
            orientation.mirrored,
            poses[0].negative,
            belief if min(small.shape) >= _SHORTEST_SIDE else 0.0,
            registration,
            orientation.turns,
        )


def _file_says_mirrored(radiograph: Radiograph, turns: int) -> bool:
    """Whether the file puts the patient's left on the viewer's left, once it has been turned."""
    letters = radiograph.patient_orientation or ("", "")
    to_left = [("L" in axis) - ("R" in axis) for axis in letters]
    across = (np.linalg.matrix_power(arch.QUARTER_TURN, turns) @ to_left)[0]
    return bool(across < 0) if across else radiograph.exif_orientation in _MIRRORING_EXIF


def _reduced(pixels: Array) -> Array:
    zoom = min(_LONGEST_SIDE / max(pixels.shape), 1)
    size = [max(round(side * zoom), 2) for side in pixels.shape[::-1]]
    return stretched(np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)))
