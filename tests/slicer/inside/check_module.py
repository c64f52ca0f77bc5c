"""Run by test_extension.py, in Slicer's own environment, against the real server."""

import json
import os
import sys
import time
from pathlib import Path

import desktop
import Foveadent
import numpy as np
import pytest
import qt
import slicer
from FoveadentLib import nrrd, volumes
from FoveadentLib.client import Client, Image
from PySide6 import QtCore, QtTest, QtWidgets

FOLDER, ADDRESS = Path(os.environ["CHECK_FOLDER"]), os.environ["CHECK_SERVER"]
PICTURES = Path(os.environ.get("CHECK_PICTURES", FOLDER))
APPLICATION = QtWidgets.QApplication([])


class User:
    def __init__(self):
        self.window = QtWidgets.QWidget()
        QtWidgets.QVBoxLayout(self.window)
        self.module = Foveadent.FoveadentWidget(qt.Proxy(self.window))
        self.module.setup()
        self.module.connection.address.text = ADDRESS
        self.window.resize(480, 900)
        self.window.show()
        self.panel = self.module.tracing

    @property
    def status(self):
        return self.module.connection.status.text

    def button(self, text):
        return next(b for b in self.window.findChildren(QtWidgets.QPushButton) if b.text() == text)

    def click(self, text, *, wait=True):
        QtTest.QTest.mouseClick(self.button(text), QtCore.Qt.LeftButton)
        if wait:
            self.wait()

    def wait(self):
        while self.module.connection.jobs:
            APPLICATION.processEvents()
            time.sleep(0.002)

    def open(self, name):
        return desktop.load_volume(FOLDER / f"{name}.dcm", {"name": name})

    def trace(self, name="plain"):
        self.open(name)
        self.click("Auto-landmark")
        return self.panel.current

    def drag(self, name, pixel):
        tracing = self.panel.current
        index = tracing.markups.GetControlPointIndexByLabel(name)
        tracing.markups.SetNthControlPointPosition(index, *volumes.to_scene(tracing.volume, pixel))
        tracing.markups.InvokeEvent(tracing.markups.PointEndInteractionEvent)
        self.wait()

    def row(self, name):
        table = self.panel.table
        rows = [[table.item(r, c).text() for c in range(2)] for r in range(table.rowCount)]
        return dict(rows).get(name)

    def screenshot(self, name):
        APPLICATION.processEvents()
        self.window.grab().save(str(PICTURES / name))


@pytest.fixture
def user(monkeypatch):
    crashes = []
    monkeypatch.setattr(sys, "excepthook", lambda _, error, __: crashes.append(error))
    yield (user := User())
    user.module.cleanup()
    for node in slicer.util.getNodesByClass("vtkMRMLDisplayableNode"):
        if not node.GetHideFromEditors():
            desktop.scene.RemoveNode(node)
    if crashes:
        raise crashes[0]


def test_the_self_test():
    Foveadent.FoveadentTest().runTest()


@pytest.mark.parametrize("name", ["plain", "calibrated", "unequal", "negative", "shifted"])
def test_points_and_measurements_are_the_command_lines(user, name):
    tracing, expected = user.trace(name), json.loads((FOLDER / f"results/{name}.json").read_text())
    written = desktop.logics["Markups"].LoadMarkups(str(FOLDER / f"results/{name}.mrk.json"))
    written = desktop.scene.GetNodeByID(written)
    for index, point in enumerate(expected["landmarks"]):
        assert tracing.markups.GetNthControlPointLabel(index) == point["name"]
        for node in (tracing.markups, written):
            pixel = volumes.to_pixel(tracing.volume, node.GetNthControlPointPosition(index))
            assert pixel == pytest.approx([point["x"], point["y"]], abs=0.1)
    values = [
        {m["name"]: m["value"] for m in each["measurements"]}
        for each in (tracing.analysis, expected)
    ]
    assert values[0] == pytest.approx(values[1], abs=0.01)
    assert tracing.analysis["spacing_mm"] == expected["spacing_mm"]


def test_the_slice_shows_points_rings_and_lines(user):
    user.trace()
    user.screenshot("cephalometry.png")
    pixels = desktop.render(PICTURES / "slice.png").astype(int)
    for colour in [(255, 210, 63), (92, 200, 255)]:  # Bone and planes
        assert (np.abs(pixels - colour).max(axis=-1) < 12).sum() > 200


def test_the_table_follows_a_drag_and_undo_takes_it_back(user):
    tracing = user.trace()
    before, (x, y) = user.row("SNA"), tracing.points()["N"]
    user.drag("S", (x - 600, y))
    user.drag("A", (x, y + 500))
    assert user.row("SNA") == "90.0°"
    user.click("Auto-landmark")
    assert tracing.by_hand() == {
        "S": pytest.approx([x - 600, y], abs=0.01),
        "A": pytest.approx([x, y + 500], abs=0.01),
    }
    for _ in range(3):
        user.click("Undo")
    assert user.row("SNA") == before


def test_absent_added_and_doubtful_points(user):
    tracing = user.trace()
    user.click("Next doubtful point")
    worst = max(tracing.result["landmarks"], key=lambda point: point["radius_px"])["name"]
    assert user.panel.point.currentText == worst
    assert tracing.markups.GetNthControlPointSelected(
        tracing.markups.GetControlPointIndexByLabel(worst)
    )
    user.panel.point.currentText = "A"
    user.click("Mark absent")
    assert (user.row("SNA"), "A" in tracing.points()) == (None, False)
    user.click("Auto-landmark")
    assert "A" not in tracing.points()
    user.panel.point.currentText = "Prn"
    user.click("Place")
    interaction = desktop.application.GetInteractionNode()
    assert interaction.GetCurrentInteractionMode() == interaction.Place
    user.drag("Prn", (1750, 1400))
    assert user.row("Upper lip to E-line")


def test_two_clicks_on_a_ruler_set_the_scale(user):
    tracing = user.trace()
    user.click("Calibrate by two clicks")
    user.panel.ruler_mm.value = 45
    for pixel in [(100, 100), (400, 500)]:
        tracing.ruler.AddControlPoint(volumes.to_scene(tracing.volume, pixel))
    user.wait()
    assert "0.09 mm a pixel, from a ruler" in user.panel.summary.text


@pytest.mark.parametrize("is_sample", [False, True])
def test_a_moved_point_goes_to_the_server_and_comes_back(user, is_sample, tmp_path):
    user.click("Next sample") if is_sample else user.trace("shifted")
    user.drag("S", (812.5, 1003.25))
    user.click("Submit")
    id = user.status.removeprefix("Submitted as ").removesuffix(".")
    label = Client(ADDRESS)._request("GET", "/datastore/label", {"label": id, "tag": "final"})[1]
    (tmp_path / "back.mrk.json").write_bytes(label)
    back = desktop.scene.GetNodeByID(
        desktop.logics["Markups"].LoadMarkups(str(tmp_path / "back.mrk.json"))
    )
    assert volumes.to_pixel(
        user.panel.current.volume, back.GetNthControlPointPosition(0)
    ) == pytest.approx([812.5, 1003.25])


def test_the_report_the_approval_and_too_early_a_training(user, tmp_path, monkeypatch):
    user.trace()
    monkeypatch.setattr(qt.QFileDialog, "getSaveFileName", lambda *_: str(tmp_path / "a.pdf"))
    user.click("Save the report")
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    user.panel.approver.text = "E"
    user.click("Approve and send")
    assert user.status == "The archive has the verified report."
    user.module.tabs.currentIndex = 2
    user.click("Refresh")
    assert user.module.training.versions.item(0, 1).text() == "in service"
    user.click("Train")
    assert "6 patients" in user.status
    user.screenshot("training.png")


def test_edited_pixels_are_sent_bare_and_get_no_scale(user):
    volume = user.open("plain")
    slicer.util.arrayFromVolume(volume)[0, :50] = 0
    slicer.util.arrayFromVolumeModified(volume)
    assert volumes.image_of(volume).name == volumes.BARE_PIXELS
    user.click("Auto-landmark")
    assert (len(user.panel.current.points()), user.panel.current.analysis["spacing_mm"]) == (
        19,
        None,
    )


def test_a_click_returns_at_once_and_a_missing_server_says_how_to_start_one(user):
    user.open("plain")
    user.module.connection.address.text = os.environ["CHECK_NO_SERVER"]
    user.click("Auto-landmark", wait=False)
    assert (user.status, user.button("Auto-landmark").isEnabled()) == ("Tracing…", False)
    user.wait()
    assert (
        "foveadent serve --studies" in user.status,
        user.button("Auto-landmark").isEnabled(),
    ) == (True, True)


def test_identification(user):
    panel, user.module.tabs.currentIndex = user.module.identity, 1
    volume = user.open("ante")
    user.click("Number the teeth")
    desktop.render(PICTURES / "teeth.png", (1200, 650))
    teeth = panel._teeth[volume]
    found = nrrd.decode_labels(
        Client(ADDRESS).number_teeth(Image("a", (FOLDER / "ante.dcm").read_bytes()))[1]
    )[0]
    assert teeth.corrections() is None
    segmentation = teeth.node.GetSegmentation()
    segmentation.RemoveSegment(segmentation.GetSegmentIdBySegmentName("15"))
    segmentation.GetSegment(segmentation.GetSegmentIdBySegmentName("14")).SetName("15")
    assert teeth.corrections() == nrrd.encode(
        np.where(found == 14, 15, found * (found != 15)).astype(np.uint8)
    )
    panel.person.text = "<i>P17"
    user.click("Enrol as")
    assert user.status.startswith("<i>P17: enrolled")

    user.open("post")
    user.click("Find matches, as")
    panel.examiner.text, panel.verdict.currentText = "E", "probable"
    user.click("View side by side")
    user.click("Record the conclusion")
    assert [panel.candidates.item(0, column).text() for column in (0, 2, 3)] == [
        "<i>P17",
        "yes",
        "probable",
    ]
    assert panel.picture.visible
    qt.unwrapped(panel.picture).grab().save(str(PICTURES / "side_by_side.png"))
    user.screenshot("identification.png")
