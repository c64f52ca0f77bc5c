"""Draws the server's lines over a volume."""

from __future__ import annotations

from typing import Any

import vtk

from FoveadentLib import volumes


class Lines:
    """One model for each colour."""

    def __init__(self, volume: Any) -> None:
        self._volume = volume
        self.models: dict[str, Any] = {}

    def show(self, lines: list[dict[str, Any]]) -> None:
        for colour in {*self.models, *(line["colour"] for line in lines)}:
            points, cells, shape = vtk.vtkPoints(), vtk.vtkCellArray(), vtk.vtkPolyData()
            for line in (line["points"] for line in lines if line["colour"] == colour):
                ids = [points.InsertNextPoint(volumes.to_scene(self._volume, at)) for at in line]
                cells.InsertNextCell(len(ids), ids)
            shape.SetPoints(points)
            shape.SetLines(cells)
            self._model(colour).SetAndObservePolyData(shape)

    def _model(self, colour: str) -> Any:
        if colour not in self.models:
            model = self.models[colour] = volumes.add_node(
                self._volume, "vtkMRMLModelNode", "lines"
            )
            model.SetSelectable(False)
            display = model.GetDisplayNode()
            display.SetColor([part / 255 for part in bytes.fromhex(colour[1:])])
            display.SetVisibility2D(True)
            display.SetSliceDisplayModeToProjection()  # Lines in the slice do not cut it.
        return self.models[colour]
