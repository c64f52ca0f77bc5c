"""Takes films and their simulated second exposures through the real pipeline, and keeps them."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.random import Generator

from foveadent import __version__
from foveadent.arrays import Array
from foveadent.bundles import shipped_bundle
from foveadent.bundles.weights import model_id
from foveadent.errors import InputError
from foveadent.files.atomic import replacing
from foveadent.files.hashes import file_sha256
from foveadent.files.names import make_private_folder
from foveadent.foid import packing
from foveadent.foid.cohort import Film
from foveadent.foid.describer import Describer
from foveadent.foid.evaluation import intraoral_exposure
from foveadent.foid.evaluation.parts import one_jaw, one_side
from foveadent.foid.evaluation.second_exposure import Condition, second_exposure
from foveadent.foid.matching.keypoints import Keypoints, find_keypoints
from foveadent.foid.scan import Scan
from foveadent.panoramic.atlas.templates import BUNDLE as NUMBERING
from foveadent.panoramic.notation import FDI_NUMBERS
from foveadent.radiograph import Radiograph, read_radiograph

_CACHE_FORMAT = 4

# What a query can be, beside the simulated second exposures of `Condition`
REAL = "real"  # The films themselves, each against all the others
REAL_SIDE, REAL_JAW, REAL_FRAGMENT = "real-side", "real-jaw", "real-fragment"
REAL_FILMS = (REAL, REAL_SIDE, REAL_JAW, REAL_FRAGMENT)
OPPOSITE_SIDES = "opposite-sides"  # Each left side, mirrored, against all the right sides
# A simulated periapical among panoramics: upright and with its region, or any way up and without
PERIAPICAL_IN_REGION, PERIAPICAL = "periapical-in-region", "periapical"
BITEWINGS = "bitewings"  # A second exposure's panoramic among two simulated bitewings of everyone
AMONG_BITEWINGS = "periapical-among-bitewings"
REAL_WINDOWS = "real-windows"  # Three teeth of a film, among all the other films
INTRAORAL = (PERIAPICAL_IN_REGION, PERIAPICAL, BITEWINGS, AMONG_BITEWINGS, REAL_WINDOWS)
CONDITIONS = (*REAL_FILMS, OPPOSITE_SIDES, *map(str, Condition), *INTRAORAL)
_KINDS = (
    *Condition,
    *REAL_FILMS,
    "right",
    "left",
    *INTRAORAL,
)  # Their places seed the simulations.
_WINDOWS = [tuple(10 * q + n for n in run) for q in range(1, 5) for run in ((1, 2, 3), (5, 6, 7))]
_BEHIND_THE_CANINES = [fdi for fdi in FDI_NUMBERS if 4 <= fdi % 10 <= 7]
NO_SUCH_TEETH = "It lacks the teeth for such a film."

Arrays = dict[str, Array]


@dataclass(frozen=True)
class Sample:
    """One image's features, in a file. If the pipeline refused the image, `refusal` says why."""

    film: Film
    file: Path

    @cached_property
    def refusal(self) -> str:
        return str(self.read("refusal"))

    @property
    def scan(self) -> Scan:
        return self.scans()[0]

    @cached_property
    def ways(self) -> list[int]:
        """For each of its films, the number of ways in which that may lie."""
        return list(self.read("ways").tolist())

    def scans(self, film: int = 0) -> list[Scan]:
        names = (f"scan-{film}-{way}" for way in range(self.ways[film]))
        return [packing.unpack_scan(self.read(name).tobytes()) for name in names]

    def keypoints(self, film: int = 0) -> Keypoints:
        return packing.unpack_keypoints(self.read(f"keypoints-{film}").tobytes())

    @cached_property
    def treatment(self) -> tuple[set[int], set[int]] | None:
        """The teeth that a simulation extracted, and those that it restored."""
        with np.load(self.file) as arrays:
            if "lost" not in arrays:
                return None
            return set(arrays["lost"].tolist()), set(arrays["restored"].tolist())

    def read(self, name: str) -> Array:
        with np.load(self.file) as arrays:
            return np.asarray(arrays[name])


class Sampler:
    """Its files in `cache` depend on the weights that find teeth, but not on FoID's own."""

    def __init__(self, describer: Describer, cache: Path, *, seed: int, check_view: bool) -> None:
        self._describer, self._cache = describer, cache
        self._seed, self._check_view = seed, check_view
        numbering = model_id(NUMBERING, shipped_bundle(NUMBERING))
        self._version = __version__, _CACHE_FORMAT, numbering, check_view
        make_private_folder(cache)

    def original(self, film: Film, **said: Any) -> Sample:
        """`said` may be that it is `intraoral`, and its `region`."""
        settings = said and (said, self._intraoral_weights)
        return self._sample(
            film, lambda: self._features(read_radiograph(film.path), **said), settings
        )

    def queries(self, original: Sample, condition: str) -> list[Sample]:
        """What any condition but the opposite sides makes of a film."""

        def expose(rng: Generator) -> Arrays:
            kind = Condition.WHOLE if condition == BITEWINGS else Condition(condition)
            later = second_exposure(*self._labelled(original), rng, condition=kind)
            return {**self._features(later.pixels), "lost": later.lost, "restored": later.restored}

        def cut(rng: Generator) -> Arrays:
            (film, labels), (left, upper) = self._labelled(original), rng.random(2) < 0.5
            if condition != REAL_SIDE:
                film = one_jaw(film, labels, rng, upper=upper)[0]
            if condition != REAL_JAW:
                film = one_side(film, labels, left=left)
            return self._features(film)

        def periapical(rng: Generator) -> Arrays:
            among = _BEHIND_THE_CANINES if condition == AMONG_BITEWINGS else FDI_NUMBERS
            if not (film := intraoral_exposure.periapical(original.scan, among, rng)):
                raise InputError(NO_SUCH_TEETH)
            if condition == PERIAPICAL_IN_REGION:
                return self._features(film.pixels, region=film.teeth)
            turns, way = rng.integers(4), rng.choice([1, -1])
            return self._features(np.rot90(film.pixels[:, ::way], turns), intraoral=True)

        def window(teeth: tuple[int, ...], rng: Generator) -> Arrays:
            if not np.isin(teeth, original.scan.labels).all():
                raise InputError(NO_SUCH_TEETH)
            return self._features(intraoral_exposure.window(original.scan, teeth), region=teeth)

        if condition == REAL:
            return [original]
        if condition == REAL_WINDOWS:
            return [
                self._derived(original, partial(window, each), condition, each) for each in _WINDOWS
            ]
        if condition in (PERIAPICAL_IN_REGION, PERIAPICAL, AMONG_BITEWINGS):
            return [self._derived(original, periapical, condition)]
        kind = Condition.WHOLE if condition == BITEWINGS else condition
        return [self._derived(original, cut if condition in REAL_FILMS else expose, kind)]

    def side(self, original: Sample, *, left: bool) -> Sample:
        """One side, numbered by itself. The left is mirrored, and so passes for a right side."""

        def cut(rng: Generator) -> Arrays:
            part = one_side(*self._labelled(original), left=left)
            return self._features(part[:, :: -1 if left else 1])

        return self._derived(original, cut, "left" if left else "right")

    def bitewings(self, original: Sample) -> Sample:
        """One of each side, as records without a region."""

        def expose(rng: Generator) -> Arrays:
            made = [intraoral_exposure.bitewing(original.scan, rng, left=e) for e in (False, True)]
            if not (films := [each.pixels for each in made if each]):
                raise InputError(NO_SUCH_TEETH)
            readings: list[Sequence[Scan]] = []
            for film in films:
                with suppress(InputError):
                    readings += self._describer.read(Radiograph(film), intraoral=True).films
            if not readings:
                raise InputError("No teeth were found in its bitewings.", code="not-intraoral")
            return _packed([scans[:1] for scans in readings])

        return self._derived(original, expose, BITEWINGS)

    @cached_property
    def _intraoral_weights(self) -> object:
        return self._describer.intraoral and self._describer.intraoral.model

    def _labelled(self, original: Sample) -> tuple[Array, Array]:
        return read_radiograph(original.film.path).pixels, original.read("labels")

    def _derived(
        self, original: Sample, make: Callable[[Generator], Arrays], kind: str, *more: object
    ) -> Sample:
        def load() -> Arrays:
            own = int(file_sha256(original.film.path)[:12], 16)
            return make(np.random.default_rng([self._seed, _KINDS.index(kind), own]))

        settings = str(kind), self._seed, kind in INTRAORAL and self._intraoral_weights, more
        return original if original.refusal else self._sample(original.film, load, *settings)

    def _sample(
        self, film: Film, load: Callable[[], dict[str, Array]], *settings: object
    ) -> Sample:
        if not film.path.is_file():
            cause = f"{film.path} is no image, and holds none. Check its name."
            raise InputError(cause, code="no-image-file")
        key = repr((file_sha256(film.path), self._version, settings)).encode()
        file = self._cache / f"{hashlib.sha256(key).hexdigest()[:32]}.npz"
        if not file.is_file():
            try:
                arrays = load()
            except InputError as error:
                arrays = {"refusal": np.array(str(error))}
            with replacing(file, durable=False) as unfinished:
                np.savez_compressed(unfinished, **arrays)
        return Sample(film, file)

    def _features(self, image: Radiograph | Array, **said: Any) -> Arrays:
        film = image if isinstance(image, Radiograph) else Radiograph(np.ascontiguousarray(image))
        reading = self._describer.read(film, check_view=self._check_view, **said)
        if not reading.dentition:
            return _packed(reading.films)
        small = cv2.resize(film.pixels, (64, 36), interpolation=cv2.INTER_AREA).ravel()
        small = small - small.mean()
        thumbnail = small / max(float(np.linalg.norm(small)), 1e-6)
        return _packed(reading.films) | {"thumbnail": thumbnail, "labels": reading.dentition.labels}


def _packed(films: Sequence[Sequence[Scan]]) -> Arrays:
    """An intraoral film gets keypoints too, for the baseline."""
    packed = {
        f"keypoints-{n}": packing.pack_keypoints(find_keypoints(s[0])) for n, s in enumerate(films)
    }
    for film, scans in enumerate(films):
        packed |= {f"scan-{film}-{way}": packing.pack_scan(each) for way, each in enumerate(scans)}
    arrays = {name: np.frombuffer(raw, np.uint8) for name, raw in packed.items()}
    return {**arrays, "refusal": np.array(""), "ways": np.array(list(map(len, films)))}
