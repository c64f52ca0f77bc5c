"""Takes a picture of one intraoral film, or of a mount, to scans and their embeddings."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import Path

import cv2
import numpy as np
import torch

from foveadent.arrays import Array
from foveadent.bundles.weights import load_weights
from foveadent.errors import Message, WrongViewError, listed
from foveadent.files.hashes import remembered_sha256
from foveadent.foid.intraoral.network import WEIGHTS, IntraoralNetwork
from foveadent.foid.intraoral.placing import Placed, place
from foveadent.foid.intraoral.poses import look_at
from foveadent.foid.network import FoidNetwork
from foveadent.foid.patches import CutPatchesd
from foveadent.foid.scan import TEETH, WIDTH, Scan
from foveadent.imaging.intensity import stretched
from foveadent.panoramic import arch
from foveadent.panoramic.notation import FDI_NUMBERS
from foveadent.provenance import ModelId
from foveadent.radiograph import Radiograph
from foveadent.radiograph.mount import Box, find_films

NAME = "foid-intraoral"
MOST_FILMS = 40

_LONGEST_SIDE = 800
# A cephalogram can pass for a film of one or two teeth, with a belief of up to 0.8.
_LEAST_BELIEF, _LEAST_BELIEF_IF_FEW, _FEW_TEETH = 0.6, 0.85, 2
_SAME_FILM = 0.95
_TURNED_OVER = np.array([[-1.0, 0, WIDTH - 1], [0, 1, 0]])


@dataclass(frozen=True)
class IntraoralFilms:
    """Each of `films` is laid in the common frame in every way that may be right, the likeliest
    first. `belief` is that the picture holds intraoral films.
    """

    films: tuple[tuple[Placed, ...], ...] = field(repr=False)
    belief: float
    warnings: tuple[str, ...]


class IntraoralReader:
    """The networks are those of the bundle `model`, and are loaded when they are first needed."""

    def __init__(self, model: Path | str, panoramic: FoidNetwork, cut: CutPatchesd) -> None:
        self._model, self._panoramic, self._cut = Path(model), panoramic, cut

    @cached_property
    def model(self) -> ModelId:
        return ModelId(NAME, remembered_sha256(self._model / WEIGHTS))

    @cached_property
    def network(self) -> IntraoralNetwork:
        network = IntraoralNetwork(self._panoramic.encoder)
        load_weights(network, self._model, WEIGHTS)
        return network.to(self._panoramic.device)

    def read(self, radiograph: Radiograph, *, mirror: bool, check_view: bool) -> IntraoralFilms:
        """A film of a mount that shows no tooth is left out, with a warning."""
        boxes = find_films(radiograph.pixels)
        if len(boxes) > MOST_FILMS:
            cause = f"It is a mount of {len(boxes)} films, and the limit is {MOST_FILMS}."
            raise WrongViewError(cause, code="not-intraoral", remedy="Cut it up.")
        films, beliefs, warnings = [], [], list(radiograph.warnings)
        for box in boxes:
            placed, belief, is_turned_over = self._film(radiograph, box, mirror)
            beliefs.append(belief)
            films.append(placed if not check_view or _is_film(placed, belief) else ())
            if films[-1] and is_turned_over:
                cause = "A film fits its region only as a mirror image, and was turned over."
                warnings.append(Message("mirrored", cause, "Check the region."))
        if not any(films):
            raise WrongViewError(
                "This is not an intraoral film with teeth: none were found in it.",
                code="not-intraoral",
            )
        if blank := [number for number, film in enumerate(films, 1) if not film]:
            cause = f"Of the mount's {len(films)} films, these show no teeth: {listed(blank, 18)}."
            warnings.append(Message("films-left-out", cause, "Compare those by eye."))
        if not radiograph.region:
            cause = "No region was given, so the jaw, the side and the tooth numbers are a guess."
            warnings.append(Message("region-guessed", cause, "Give the region if you know it."))
        return IntraoralFilms(
            tuple(filter(None, films)), min(beliefs), tuple(dict.fromkeys(warnings))
        )

    def find(self, radiograph: Radiograph, scan: Scan) -> Array | None:
        """The affine map from a `scan` to the picture that it was made of. It keeps none."""
        teeth = frozenset(np.compress(scan.present[:TEETH], FDI_NUMBERS).tolist())
        for region, mirror in ((radiograph.region, False), (teeth, False), (frozenset(), True)):
            found = self.read(replace(radiograph, region=region), mirror=mirror, check_view=False)
            for other, to_film in chain(*found.films):
                box = Box.around(other.pixels)
                ours, theirs = (
                    cv2.resize(Box.around(e.pixels).of(e.pixels), (48, 48)) for e in (scan, other)
                )
                if cv2.matchTemplate(ours, theirs, cv2.TM_CCOEFF_NORMED).item() > _SAME_FILM:
                    shift = np.subtract(box, Box.around(scan.pixels)).reshape(2, 2).mean(0)
                    return arch.compose(to_film, np.column_stack([np.eye(2), shift]))
        return None

    @torch.inference_mode()
    def embed(self, scan: Scan) -> tuple[Array, Array]:
        """The embedding and the attention, laid out as a panoramic's. Every tooth weighs alike."""
        patches = self._cut({"scan": scan})["patches"]
        attention = (scan.present / scan.present.sum()).astype(np.float32)
        vectors = np.zeros((len(patches), self.network.encoder.features), np.float32)
        shown = torch.from_numpy(patches[scan.present]).to(self._panoramic.device)
        vectors[scan.present] = self.network(shown).cpu().numpy()
        return (vectors * np.sqrt(attention)[:, None]).ravel(), attention

    def _film(
        self, radiograph: Radiograph, box: Box, mirror: bool
    ) -> tuple[tuple[Placed, ...], float, bool]:
        whole = box.of(radiograph.pixels)
        size = np.ceil(np.multiply(box.sides, min(_LONGEST_SIDE / max(box.sides), 1))).astype(int)
        pixels = stretched(cv2.resize(whole, size.tolist(), interpolation=cv2.INTER_AREA))
        look = look_at(self.network.segmenter, pixels, radiograph.region)
        to_picture = np.vstack([arch.resizing(pixels.shape, whole.shape), [0, 0, 1]])
        to_picture[:2, 2] += box[:2]
        found = filter(
            None, (place(1 - pixels if look.negative else pixels, p) for p in look.poses)
        )
        placed = [Placed(scan, arch.compose(to_picture[:2], to_film)) for scan, to_film in found]
        if mirror and not radiograph.region:
            placed = [
                Placed(scan.mirrored(), arch.compose(to, _TURNED_OVER)) for scan, to in placed
            ]
        is_turned_over = bool(placed) and look.poses[0].orientation.mirrored and not mirror
        return tuple(placed), look.belief, is_turned_over


def _is_film(placed: tuple[Placed, ...], belief: float) -> bool:
    teeth = placed[0].scan.present.sum() if placed else 0
    return belief >= (_LEAST_BELIEF if teeth > _FEW_TEETH else _LEAST_BELIEF_IF_FEW)


def reader_of(
    model: Path | str, panoramic: FoidNetwork, cut: CutPatchesd
) -> IntraoralReader | None:
    """None for a bundle that has not learned intraoral films."""
    return IntraoralReader(model, panoramic, cut) if Path(model, WEIGHTS).exists() else None
