"""One cephalogram's points in the scene, as the user edits them."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import slicer

from FoveadentLib import volumes
from FoveadentLib.client import UserError
from FoveadentLib.lines import Lines

_CHANGES = "PointModifiedEvent", "PointRemovedEvent", "PointPositionUndefinedEvent"
_EDITS = "PointEndInteractionEvent", "PointPositionDefinedEvent", "PointRemovedEvent"


class Tracing:
    """`result` is the model's answer. `on_change` is called as a point or the ruler moves."""

    def __init__(
        self, volume: Any, result: dict[str, Any], on_change: Callable[[], None] = lambda: None
    ) -> None:
        volumes.require_size(volume, result["size"])
        self.volume, self._on_change, self._lines = volume, on_change, Lines(volume)
        self.markups = volumes.add_node(volume, "vtkMRMLMarkupsFiducialNode", "landmarks")
        display = self.markups.GetDisplayNode()
        display.SetColor(0.31, 0.66, 1.0)
        display.SetSelectedColor(1.0, 0.3, 0.24)  # Markups have two colours. This is for doubt.
        display.SetGlyphScale(1.0)
        display.SetTextScale(2.5)
        self.ruler: Any = None
        self.ruler_mm = 10.0
        self.result, self.analysis = result, result
        self._history: list[dict[str, list[float]]] = []
        self._visited: list[str] = []
        self._writing = False
        self._observers = [self._observe(self.markups, name, self._changed) for name in _CHANGES]
        self._observers += [self._observe(self.markups, name, self._remember) for name in _EDITS]
        self.take(result)

    @property
    def is_in_scene(self) -> bool:
        return bool(self.markups.GetScene() and self.volume.GetScene())

    def take(self, result: dict[str, Any]) -> None:
        """Shows a new answer of the model. A point that the user took away stays away."""
        absent = (
            {p["name"] for p in self.result["landmarks"]} - {*self.points()}
            if self._history
            else ()
        )
        self.result = self.analysis = result
        for name in (*(point["name"] for point in result["landmarks"]), *result["missing"]):
            self._index(name)
        self._write(
            {p["name"]: [p["x"], p["y"]] for p in result["landmarks"] if p["name"] not in absent}
        )

    def points(self) -> dict[str, list[float]]:
        """The placed points, in pixels."""
        return dict(self._placed(self.markups))

    def by_hand(self) -> dict[str, list[float]]:
        own = {p["name"] for p in self.analysis["landmarks"] if p["radius_px"] is None}
        return {name: at for name, at in self.points().items() if name in own}

    def correction(self) -> dict[str, Any]:
        """What the server's analysis routes take."""
        names = [name for name, _ in self._placed(self.markups)]
        if len(set(names)) < len(names):
            raise UserError("Two points have one name. Rename or delete one in the Markups module.")
        ends = [at for _, at in self._placed(self.ruler)] if self.ruler else []
        ruler = (
            {"start": ends[0], "end": ends[1], "length_mm": self.ruler_mm}
            if len(ends) == 2
            else None
        )
        return {"tracing": self.result, "points": self.points(), "ruler": ruler}

    def show(self, analysis: dict[str, Any]) -> None:
        self.analysis, self._writing = analysis, True
        for index in range(self.markups.GetNumberOfControlPoints()):
            name = self.markups.GetNthControlPointLabel(index)
            self.markups.SetNthControlPointSelected(index, name in analysis["view"]["flagged"])
            self.markups.SetNthControlPointDescription(
                index, analysis["view"]["descriptions"].get(name, "")
            )
        self._writing = False
        self._lines.show(analysis["view"]["lines"])

    def next_doubtful(self) -> str:
        """Centres the views on the least certain point that has not been visited."""
        placed = self.points()
        order = [
            name for name in self.analysis.get("view", {}).get("doubtful", []) if name in placed
        ]
        if not order:
            raise UserError("You have placed every point yourself.")
        if set(order) <= set(self._visited):
            self._visited.clear()
        self._visited.append(name := next(name for name in order if name not in self._visited))
        position = [0.0] * 3
        self.markups.GetNthControlPointPositionWorld(self._index(name), position)
        for view in slicer.util.getNodesByClass("vtkMRMLSliceNode"):
            view.JumpSliceByCentering(*position)
        return name

    def mark_absent(self, name: str) -> None:
        self._write({other: at for other, at in self.points().items() if other != name})

    def place(self, name: str) -> None:
        """The user's next click in a view puts the point there."""
        self.mark_absent(name)
        self.markups.SetControlPointPlacementStartIndex(self._index(name))
        _start_placing(self.markups)

    def start_ruler(self) -> None:
        """The user's next two clicks are its ends."""
        if not self.ruler or not self.ruler.GetScene():
            self.ruler = volumes.add_node(self.volume, "vtkMRMLMarkupsLineNode", "ruler")
            self.ruler.GetDisplayNode().SetPropertiesLabelVisibility(
                False
            )  # Slicer's length is not ours.
            events = (*_CHANGES, "PointPositionDefinedEvent")
            self._observers += [self._observe(self.ruler, name, self._changed) for name in events]
        self.ruler.RemoveAllControlPoints()
        _start_placing(self.ruler)

    def undo(self) -> None:
        self._remember()
        if len(self._history) < 2:
            raise UserError("There is nothing to undo.")
        self._history.pop()
        self._write(self._history.pop())

    def release(self) -> None:
        for node, tag in self._observers:
            node.RemoveObserver(tag)

    def remove(self) -> None:
        self.release()
        for node in self._nodes():
            node.GetScene().RemoveNode(node)

    def set_visible(self, visible: bool) -> None:
        for node in self._nodes():
            node.SetDisplayVisibility(visible)

    def _nodes(self) -> list[Any]:
        nodes = self.markups, self.ruler, *self._lines.models.values()
        return [node for node in nodes if node and node.GetScene()]

    def _write(self, points: dict[str, list[float]]) -> None:
        self._writing = True
        for name in {*self.points()} - {*points}:
            self.markups.UnsetNthControlPointPosition(self._index(name))
        for name, pixel in points.items():
            self.markups.SetNthControlPointPosition(
                self._index(name), *volumes.to_scene(self.volume, pixel)
            )
        self._writing = False
        self._remember()

    def _index(self, name: str) -> int:
        """The point is listed, unplaced, if it is new."""
        if (index := self.markups.GetControlPointIndexByLabel(name)) < 0:
            was_writing, self._writing = self._writing, True
            index = self.markups.AddControlPoint([0, 0, 0], name)
            self.markups.UnsetNthControlPointPosition(index)
            self._writing = was_writing
        return index

    def _placed(self, node: Any) -> list[tuple[str, list[float]]]:
        return [
            (
                node.GetNthControlPointLabel(i),
                volumes.to_pixel(self.volume, node.GetNthControlPointPosition(i)),
            )
            for i in range(node.GetNumberOfControlPoints())
            if node.GetNthControlPointPositionStatus(i) == node.PositionDefined
        ]

    def _changed(self) -> None:
        if not self._writing:
            self._on_change()

    def _remember(self) -> None:
        if not self._writing and self._history[-1:] != [self.points()]:
            self._history.append(self.points())
            self._on_change()

    @staticmethod
    def _observe(node: Any, event: str, action: Callable[[], None]) -> tuple[Any, int]:
        return node, node.AddObserver(
            getattr(slicer.vtkMRMLMarkupsNode, event), lambda *_: action()
        )


def _start_placing(node: Any) -> None:
    scene = node.GetScene()
    selection = scene.GetNodeByID("vtkMRMLSelectionNodeSingleton")
    selection.SetReferenceActivePlaceNodeClassName(node.GetClassName())
    selection.SetActivePlaceNodeID(node.GetID())
    scene.GetNodeByID("vtkMRMLInteractionNodeSingleton").SwitchToSinglePlaceMode()
