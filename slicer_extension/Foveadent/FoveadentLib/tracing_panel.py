"""The Cephalometry tab."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import qt
import slicer

from FoveadentLib import panel, volumes
from FoveadentLib.client import Image, UserError
from FoveadentLib.tracing import Tracing


class TracingPanel:
    def __init__(self, connection: panel.Connection) -> None:
        self._connection, button = connection, connection.button
        self._tracings: dict[Any, Tracing] = {}  # By the volume itself, since Slicer reuses ids
        self._images: dict[Any, Image] = {}
        self._measuring = self._outdated = False
        self.strategy = panel.choice("uncertainty", "random")
        self.any_view = qt.QCheckBox("Skip the view check")
        self.point = panel.choice()
        self.ruler_mm = qt.QDoubleSpinBox()
        self.ruler_mm.setRange(1, 500)
        self.ruler_mm.value, self.ruler_mm.suffix = 10, " mm"
        self.approver = panel.text_field("Your name")
        self.summary = panel.plain_label()
        self.table = panel.table("Measurement", "Value", "90%", "Norm", "Off by")
        self.widget = panel.rows_of(
            [button("Auto-landmark", self._auto_landmark), self.any_view],
            [button("Next sample", self._next_sample), self.strategy],
            [
                button("Next doubtful point", self._next_doubtful),
                button("Undo", lambda: self.current.undo()),
            ],
            [self.point, button("Mark absent", self._mark_absent), button("Place", self._place)],
            [button("Calibrate by two clicks", self._calibrate), self.ruler_mm],
            [self.summary],
            [self.table],
            [button("Submit", self._submit), button("Save the report", self._save_report)],
            [self.approver, button("Approve and send", self._approve)],
        )
        self.ruler_mm.connect("valueChanged(double)", lambda _: self._set_ruler())
        connection.selector.connect("currentNodeChanged(vtkMRMLNode*)", lambda _: self._list())

    @property
    def current(self) -> Tracing:
        tracing = self._tracing_of(self._connection.volume)
        if tracing is None:
            raise UserError("Click Auto-landmark first.")
        return tracing

    def forget(self) -> None:
        for tracing in self._tracings.values():
            tracing.release()
        self._tracings.clear()
        self._images.clear()
        self._list()

    def _tracing_of(self, volume: Any) -> Tracing | None:
        tracing = self._tracings.get(volume)
        return tracing if tracing and tracing.is_in_scene else None

    def _auto_landmark(self) -> None:
        """A second click keeps the points that the user has set, and places the rest by them."""
        volume = self._connection.volume
        earlier = self._tracing_of(volume)
        image = self._images.get(volume)
        image = image if image and (earlier or image.id) else volumes.image_of(volume)
        params = {
            "fixed": earlier.by_hand() if earlier else {},
            "check_view": not self.any_view.checked,
        }
        self._connection.ask(
            "Tracing",
            lambda client: client.trace(image, **params),
            lambda result: self._show(volume, image, result),
        )

    def _show(self, volume: Any, image: Image, result: dict[str, Any]) -> None:
        if not volume.GetScene():
            raise UserError("The image was closed before its tracing came.")
        self._images[volume] = image
        if tracing := self._tracing_of(volume):
            tracing.take(result)
        else:
            if stale := self._tracings.pop(volume, None):
                stale.remove()
            self._tracings[volume] = Tracing(volume, result, self._measure)
        self._show_only(volume)
        self._connection.say(
            "Drag the red points first. A ring holds the true point nine times in ten."
        )
        self._measure()

    def _show_only(self, volume: Any) -> None:
        """Radiographs all lie in one plane, so another's points would seem to be this one's."""
        for closed in [each for each in self._tracings if not each.GetScene()]:
            self._tracings.pop(closed).set_visible(False)
            self._images.pop(closed, None)
        for tracing in self._tracings.values():
            tracing.set_visible(tracing.volume is volume)

    def _next_sample(self) -> None:
        strategy = self.strategy.currentText
        self._connection.ask("Choosing", lambda client: client.next_sample(strategy), self._load)

    def _load(self, image: Image) -> None:
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "radiograph" + "".join(Path(image.name).suffixes[-2:]))
            file.write_bytes(image.content)
            try:
                volume = slicer.util.loadVolume(str(file), {"name": image.id, "singleFile": True})
            except RuntimeError as error:
                raise UserError(
                    f"Slicer cannot load {image.name}. Take the next sample."
                ) from error
        self._images[volume] = Image(id=image.id)
        self._connection.selector.setCurrentNode(volume)
        self._auto_landmark()

    def _measure(self) -> None:
        """One request at a time. Moves that come meanwhile are measured together after it."""
        tracing, self._outdated = self._tracing_of(self._connection.volume), self._measuring
        if tracing and not self._measuring:
            self._connection.guarded(lambda: self._request_measures(tracing))

    def _request_measures(self, tracing: Tracing) -> None:
        def show(analysis: dict[str, Any]) -> None:
            if tracing.is_in_scene:
                tracing.show(analysis)
                self._list()

        def go_on() -> None:
            self._measuring = False
            if self._outdated:
                self._measure()

        correction, self._measuring = tracing.correction(), True
        self._connection.ask("", lambda client: client.measure(correction), show)
        self._connection.jobs.after_latest(go_on)

    def _list(self) -> None:
        tracing = self._tracing_of(self._connection.volume)
        self._show_only(self._connection.volume)
        view = tracing.analysis.get("view") if tracing else None
        panel.fill(self.table, view["table"] if view else [])
        self.summary.text = (
            " ".join([view["summary"], *tracing.analysis["warnings"]]) if view else ""
        )
        chosen = self.point.currentText
        self.point.clear()
        self.point.addItems(
            list(dict.fromkeys([*tracing.points(), *view["addable"]])) if view else []
        )
        self.point.currentIndex = max(self.point.findText(chosen), 0)

    def _next_doubtful(self) -> None:
        name = self.current.next_doubtful()
        self.point.currentIndex = self.point.findText(name)
        self._connection.say(
            f"Check {name}: {self.current.analysis['view']['descriptions'].get(name, '')}"
        )

    def _mark_absent(self) -> None:
        self.current.mark_absent(self.point.currentText)

    def _place(self) -> None:
        if name := self.point.currentText:
            self.current.place(name)
            self._connection.say(f"Click where {name} is.")

    def _calibrate(self) -> None:
        self.current.start_ruler()
        self._set_ruler()
        self._connection.say("Click two marks on the ruler, and set the length between them.")

    def _set_ruler(self) -> None:
        if tracing := self._tracing_of(self._connection.volume):
            tracing.ruler_mm = self.ruler_mm.value
            self._measure()

    def _submit(self) -> None:
        image, correction = self._case()
        sha256 = correction["tracing"]["image_sha256"]
        self._connection.ask(
            "Submitting",
            lambda client: client.submit(image, sha256, correction["points"]),
            lambda id: self._connection.say(f"Submitted as {id}."),
        )

    def _save_report(self) -> None:
        image, correction = self._case()
        self._connection.save(
            "tracing.pdf", "PDF (*.pdf)", lambda client: client.report(image, correction)
        )

    def _approve(self) -> None:
        (image, correction), approver = self._case(), self.approver.text.strip()
        if not approver:
            raise UserError("Enter your name, to approve.")
        self._connection.ask(
            "Sending",
            lambda client: client.approve(image, correction, approver),
            lambda sent: self._connection.say(
                " ".join(["The archive has the verified report.", *sent["warnings"]])
            ),
        )

    def _case(self) -> tuple[Image, dict[str, Any]]:
        return self._images[self.current.volume], self.current.correction()
