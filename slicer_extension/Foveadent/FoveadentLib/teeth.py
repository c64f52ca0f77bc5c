"""A panoramic's teeth as segments, which the user can repaint and rename."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import slicer
from vtk.util import numpy_support

from FoveadentLib import nrrd, volumes
from FoveadentLib.client import UserError


class Teeth:
    """A segment's name is its FDI number."""

    def __init__(self, volume: Any, result: dict[str, Any], label_map: bytes) -> None:
        volumes.require_size(volume, result["size"])
        self.volume = volume
        self._found, colours = nrrd.decode_labels(label_map)
        self.node = volumes.add_node(volume, "vtkMRMLSegmentationNode", "teeth")
        self.node.SetReferenceImageGeometryParameterFromVolumeNode(volume)
        self.node.GetDisplayNode().SetOpacity2DFill(0.15)
        if colours:
            logic = slicer.vtkSlicerSegmentationsModuleLogic
            logic.ImportLabelmapToSegmentationNode(self._oriented(self._found), self.node)
        for _, segment in self._segments():
            segment.SetName(str(segment.GetLabelValue()))
            segment.SetColor(colours[segment.GetLabelValue()])

    def corrections(self) -> bytes | None:
        """The label map, if the user has changed it."""
        labels, names = np.zeros_like(self._found), set()
        for id, segment in self._segments():
            name = segment.GetName().strip()
            if not re.fullmatch("[1-4][1-8]", name) or name in names:
                raise UserError(f"Give the segment {name!r} an FDI number of its own, 11 to 48.")
            names.add(name)
            labels[self._mask(id)] = int(name)
        return None if np.array_equal(labels, self._found) else nrrd.encode(labels)

    def _mask(self, id: str) -> np.ndarray:
        own, full = slicer.vtkOrientedImageData(), slicer.vtkOrientedImageData()
        self.node.GetBinaryLabelmapRepresentation(id, own)
        reference = self._oriented(self._found)
        resample = slicer.vtkOrientedImageDataResample
        if own.IsEmpty() or not resample.ResampleOrientedImageToReferenceOrientedImage(
            own, reference, full
        ):
            return np.zeros(self._found.shape, bool)
        return (
            numpy_support.vtk_to_numpy(full.GetPointData().GetScalars()).reshape(self._found.shape)
            > 0
        )

    def _segments(self) -> list[tuple[str, Any]]:
        segmentation = self.node.GetSegmentation()
        return [(id, segmentation.GetSegment(id)) for id in segmentation.GetSegmentIDs()]

    def _oriented(self, labels: np.ndarray) -> Any:
        image = slicer.vtkOrientedImageData()
        image.SetDimensions(labels.shape[1], labels.shape[0], 1)
        image.GetPointData().SetScalars(numpy_support.numpy_to_vtk(labels.ravel(), deep=True))
        image.SetImageToWorldMatrix(volumes.ijk_to_ras(self.volume))
        return image
