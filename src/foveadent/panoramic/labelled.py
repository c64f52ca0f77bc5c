"""A user's panoramics, each with its teeth labelled."""

from functools import partial
from pathlib import Path

from foveadent.arrays import Array
from foveadent.errors import InputError
from foveadent.labels.sidecars import Sidecars
from foveadent.panoramic.label_maps.coco import CocoLabels
from foveadent.panoramic.label_maps.segments import read_tooth_labels
from foveadent.radiograph import Radiograph, read_label_map, read_radiograph
from foveadent.training.dataset import NO_DATA, LabelledImage, Paths, as_paths, find_labelled

# Its labels are uint8 in the stored frame: FDI numbers, UNNUMBERED or 0.
TeethImage = LabelledImage[Array]


def labelled_teeth(images: Paths, labels: Paths) -> list[TeethImage]:
    """The labelled ones among `images`. `labels` are folders of label maps, or COCO files."""
    if not images or not labels:
        raise InputError(NO_DATA)
    sources: list[LabelMaps | CocoLabels] = [
        LabelMaps(path) if path.is_dir() else CocoLabels(path) for path in as_paths(labels)
    ]

    def read(path: Path) -> tuple[Radiograph, Array]:
        source, *others = (each for each in sources if each.covers(path))
        if others:
            cause = "Two of the label files have an image of this name. Rename one."
            raise InputError(cause, code="labelled-twice")
        radiograph = read_radiograph(path)
        return radiograph, source.teeth(path, radiograph)

    return [LabelledImage(path, partial(read, path)) for path in find_labelled(images, sources)]


class LabelMaps(Sidecars):
    """A folder with a label map named like each image."""

    preferred = ".seg.nrrd"  # Beside it, a folder of results has pictures and points.

    def covers(self, image: Path) -> bool:
        return self.find(image) is not None

    def read(self, image: Path, shape: tuple[int, ...]) -> Array:
        labels = read_label_map(file := self._file(image))
        if labels.shape != shape:
            cause = f"{file.name} and its image differ in size. Label the file itself."
            raise InputError(cause, code="label-map-size")
        return labels

    def teeth(self, image: Path, radiograph: Radiograph) -> Array:
        return read_tooth_labels(self._file(image), radiograph)

    def _file(self, image: Path) -> Path:
        if (file := self.find(image)) is None:
            raise InputError(
                "It has no label map of its name.",
                code="no-label-map",
                remedy="Add one, or train without label maps.",
            )
        return file
