"""The steps from a file to a dentition, as the bundle's inference config names them."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from monai.transforms import MapTransform
from scipy.ndimage import median_filter

from foveadent.arrays import Array
from foveadent.errors import Message, WrongViewError
from foveadent.panoramic import arch
from foveadent.panoramic.dentition import JAW_LANDMARKS, Dentition
from foveadent.panoramic.find_teeth import project_labels
from foveadent.panoramic.inferer import PanoramicPrediction
from foveadent.panoramic.notation import FDI_NUMBERS, MILK
from foveadent.provenance import ModelId
from foveadent.radiograph import Radiograph
from foveadent.radiograph.mount import find_films
from foveadent.radiograph.transform import radiograph_of

_LEAST_BELIEF = 0.5
# The tooth whose place must be shown for each of JAW_LANDMARKS to be there
_NEAREST_TOOTH = (46, 36, 46, 36, 15, 25)


class ToDentitiond(MapTransform):
    """Carries a prediction into the stored frame. Refuses what is no panoramic, if `check_view`."""

    def __init__(self, keys: str, model: ModelId) -> None:
        super().__init__(keys)
        self.model = model

    def __call__(self, data: Mapping[str, Any]) -> dict[str, Any]:
        result, radiograph = dict(data), radiograph_of(data["image"])
        for key in map(str, self.keys):
            result[key] = self._dentition(radiograph, data[key])
            if data.get("check_view", True):
                _check_view(radiograph, data[key].belief, result[key])
        return result

    def _dentition(self, radiograph: Radiograph, prediction: PanoramicPrediction) -> Dentition:
        shape, teeth = radiograph.pixels.shape, prediction.teeth
        window = arch.ARCH_WINDOW.resized(teeth.labels.shape[1])
        labels = project_labels(
            teeth.labels, arch.compose(prediction.frame, window.to_plane), shape
        )
        dentition = Dentition(
            (),
            labels,
            {},
            radiograph.source,
            (),
            self.model,
            prediction.mirrored,
            prediction.frame,
            prediction.registration,
            out_of_view=places_out_of_view(prediction.frame, shape, teeth.shown),
            turns=prediction.turns,
            negative=prediction.negative,
        ).with_labels(labels, teeth.scores, teeth.rivals)
        points = zip(JAW_LANDMARKS, prediction.jaw_points.tolist(), _NEAREST_TOOTH, strict=True)
        landmarks = {
            name: (x, y)
            for name, (x, y), fdi in points
            if arch.in_frame(np.array([x, y]), shape) and fdi not in dentition.out_of_view
        }
        dentition = replace(dentition, landmarks=landmarks)
        warnings = *radiograph.warnings, *_warnings(dentition, prediction.belief)
        return replace(dentition, warnings=warnings)


def _check_view(radiograph: Radiograph, belief: float, dentition: Dentition) -> None:
    """A mount of bitewings has two rows of teeth from side to side, and so deceives the locator."""
    if (films := len(find_films(radiograph.pixels))) > 1:
        cause = f"it is a mount of {films} films"
    elif radiograph.intraoral and dentition.extent != "whole":  # Some machines call all so.
        cause = "the file says that it is an intraoral film"
    elif belief < _LEAST_BELIEF:
        cause = _cause(radiograph)
    else:
        return
    raise WrongViewError(
        f"This is not a panoramic radiograph: {cause}.",
        code="not-a-panoramic",
        remedy="If it is one, skip the view check, and check every tooth.",
    )


def _cause(radiograph: Radiograph) -> str:
    if np.ptp(radiograph.pixels) == 0:
        return "the image is blank"
    if radiograph.is_colourful:
        return "it is in colour, like a photograph, and no jaws were found in it"
    return "no jaws were found, so it may be a cephalogram, a periapical, a bitewing or noise"


def _warnings(dentition: Dentition, belief: float) -> Iterator[str]:
    if belief < _LEAST_BELIEF:
        yield Message(
            "unrecognised-view",
            "The image was not recognised as a panoramic.",
            "Check every tooth.",
        )
    if not dentition.teeth:
        yield Message("no-teeth", "No teeth were found. The jaws may be edentulous.")
    if dentition.mirrored:
        yield Message(
            "mirrored", "Read as a mirror image: the patient's right is on the viewer's right."
        )
    if dentition.extent != "whole":
        part = "a part of the jaws" if dentition.extent == "part" else f"the {dentition.extent}"
        yield Message(
            "partial-jaws", f"The film shows only {part}. Other teeth are out of view, not absent."
        )
    if milk := [other.name for other in dentition.others if other.kind == MILK]:
        yield Message(
            "mixed-dentition",
            f"Milk teeth were found ({', '.join(milk)}), and numbers are less certain beside them.",
            "Check every tooth.",
        )
    if artificial := [other.name for other in dentition.others if other.kind != MILK]:
        yield Message(
            "prostheses",
            f"Not counted as teeth: {', '.join(artificial)}.",
            "Check them and their neighbours.",
        )
    if either := [f"{tooth.fdi} may be {tooth.rival}" for tooth in dentition.teeth if tooth.rival]:
        cause = f"Beside a gap, another numbering is about as likely: {', '.join(either)}."
        yield Message("ambiguous-teeth", cause, "Check those numbers.")
    if doubtful := [str(t.fdi) for t in dentition.teeth if t.is_doubtful and not t.rival]:
        yield Message(
            "uncertain-teeth",
            f"Check these FDI numbers, which are uncertain: {', '.join(doubtful)}.",
        )
    if missing := [name for name in JAW_LANDMARKS if name not in dentition.landmarks]:
        yield Message("missing-points", f"Outside the image, and so missing: {', '.join(missing)}.")


def places_out_of_view(frame: Array, shape: tuple[int, ...], shown: Array | None) -> frozenset[int]:
    """The FDI numbers of places beyond an image of `shape`, or where it shows no jaw.

    `shown` covers `ARCH_WINDOW`: the probability that the film shows the patient there.
    """
    is_shown = arch.in_frame(arch.apply(frame, arch.MEAN_CENTROIDS), shape)
    if shown is not None:
        to_cells = arch.inverse(arch.ARCH_WINDOW.resized(shown.shape[1]).to_plane)
        cells = arch.apply(to_cells, arch.MEAN_CENTROIDS).reshape(2, 16, 2).astype(np.float32)
        chances = cv2.remap(shown, cells, None, cv2.INTER_LINEAR)  # type: ignore[call-overload]
        chances = median_filter(chances, (1, 3), mode="nearest")
        # A lower third molar's place is so high that a lone maxilla's tuberosity can cover it.
        chances[:, [0, -1]] = np.minimum(chances[:, [0, -1]], chances[:, [1, -2]])
        is_shown &= chances.ravel() > 0.5
    return frozenset(np.array(FDI_NUMBERS)[~is_shown].tolist())
