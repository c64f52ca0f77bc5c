"""The 3D Slicer module. It is a client of `foveadent serve`, and installs nothing."""

import numpy as np
import qt
import slicer
from FoveadentLib.identity_panel import IdentityPanel
from FoveadentLib.panel import Connection
from FoveadentLib.tracing import Tracing
from FoveadentLib.tracing_panel import TracingPanel
from FoveadentLib.training_panel import TrainingPanel
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)

NOTICE = "Research software, not a medical device. Check every point."


class Foveadent(ScriptedLoadableModule):
    def __init__(self, parent: object) -> None:
        ScriptedLoadableModule.__init__(self, parent)
        self.parent.title = "Foveadent"
        self.parent.categories = ["Dental"]
        self.parent.dependencies = ["Markups", "Segmentations"]
        self.parent.contributors = ["The foveadent authors"]
        self.parent.acknowledgementText = "After Gilmour and Ray (2020), and Liang et al. (2021)."
        self.parent.helpText = (
            "Traces lateral cephalograms and matches panoramic radiographs. Start a server with "
            f"<code>foveadent serve --studies FOLDER</code> first. {NOTICE}"
        )


class FoveadentWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        ScriptedLoadableModuleWidget.setup(self)
        self.connection = Connection()
        self.tracing = TracingPanel(self.connection)
        self.identity = IdentityPanel(self.connection)
        self.training = TrainingPanel(self.connection)
        self.tabs = qt.QTabWidget()
        self.tabs.addTab(self.tracing.widget, "Cephalometry")
        self.tabs.addTab(self.identity.widget, "Identification")
        self.tabs.addTab(self.training.widget, "Training")
        for widget in (
            self.connection.widget,
            self.tabs,
            self.connection.status,
            qt.QLabel(NOTICE),
        ):
            self.layout.addWidget(widget)
        scene = slicer.mrmlScene
        self._observer = scene.AddObserver(scene.StartCloseEvent, lambda *_: self._forget())

    def enter(self) -> None:
        self.connection.follow_the_viewer()

    def cleanup(self) -> None:
        slicer.mrmlScene.RemoveObserver(self._observer)
        self._forget()
        self.training.close()
        self.connection.close()

    def _forget(self) -> None:
        self.tracing.forget()
        self.identity.forget()


class FoveadentTest(ScriptedLoadableModuleTest):
    """Needs no server: it checks that pixels survive the way through the scene and back."""

    def runTest(self) -> None:
        self.test_points_follow_the_volumes_geometry()

    def test_points_follow_the_volumes_geometry(self) -> None:
        volume = slicer.util.addVolumeFromArray(np.zeros((1, 40, 30), np.uint8))
        volume.SetSpacing(0.5, 0.25, 1)
        volume.SetOrigin(7, 8, 9)
        result = {
            "size": [30, 40],
            "landmarks": [{"name": "S", "x": 10, "y": 20}],
            "missing": ["N"],
        }
        tracing = Tracing(volume, result)
        np.testing.assert_allclose(tracing.markups.GetNthControlPointPosition(0), (12, 13, 9))
        tracing.mark_absent("S")
        self.assertEqual(tracing.points(), {})
        tracing.undo()
        np.testing.assert_allclose(tracing.points()["S"], (10, 20))
        tracing.remove()
        slicer.mrmlScene.RemoveNode(volume)
