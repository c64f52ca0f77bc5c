"""Stands in for what desktop Slicer adds to `slicer-core`, on the real scene and logics."""

import sys
import types
import unittest

import slicer
import slicer.util
import vtk
from PIL import Image
from PySide6 import QtWidgets
from vtk.util.numpy_support import vtk_to_numpy

scene = slicer.mrmlScene = slicer.vtkMRMLScene()
application = slicer.vtkSlicerApplicationLogic()
application.SetMRMLScene(scene)
logics = {}
for _name, _kind in {
    "Colors": slicer.vtkMRMLColorLogic,
    "Volumes": slicer.vtkSlicerVolumesLogic,
    "Markups": slicer.vtkSlicerMarkupsLogic,
    "Segmentations": slicer.vtkSlicerSegmentationsModuleLogic,
}.items():
    logics[_name] = _kind()
    logics[_name].SetMRMLApplicationLogic(application)
    application.SetModuleLogic(_name, logics[_name])
    logics[_name].SetMRMLScene(scene)
slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(scene)
red = slicer.vtkMRMLSliceLogic()
red.SetMRMLApplicationLogic(application)
red.SetMRMLScene(scene)
red.AddSliceNode("Red").SetOrientation("Axial")


def load_volume(file, properties=None):
    name = (properties or {}).get("name", "volume")
    volume = logics["Volumes"].AddArchetypeVolume(str(file), name, 4)  # A single file
    if volume is None:
        raise RuntimeError("Failed to load node from file")
    red.GetSliceCompositeNode().SetBackgroundVolumeID(volume.GetID())
    return volume


def render(file, size=(800, 900)):
    """Saves the red view as a picture, and returns its RGB pixels."""
    window, renderer, interactor = (
        vtk.vtkRenderWindow(),
        vtk.vtkRenderer(),
        vtk.vtkGenericRenderWindowInteractor(),
    )
    window.SetOffScreenRendering(True)
    window.SetMultiSamples(0)
    window.SetSize(*size)
    window.AddRenderer(renderer)
    window.SetInteractor(interactor)
    red.GetSliceNode().SetDimensions(*size, 1)
    red.FitSliceToAll()
    mapper, actor = vtk.vtkImageMapper(), vtk.vtkActor2D()
    mapper.SetColorWindow(255)
    mapper.SetColorLevel(127.5)
    mapper.SetInputConnection(red.GetImageDataConnection())
    actor.SetMapper(mapper)
    actor.GetProperty().SetDisplayLocationToBackground()
    renderer.AddViewProp(actor)
    factory = slicer.vtkMRMLSliceViewDisplayableManagerFactory.GetInstance()
    factory.SetMRMLApplicationLogic(application)
    for manager in (
        "ModelSliceDisplayableManager",
        "MarkupsDisplayableManager",
        "SegmentationsDisplayableManager2D",
    ):
        if not factory.IsDisplayableManagerRegistered(f"vtkMRML{manager}"):
            factory.RegisterDisplayableManager(f"vtkMRML{manager}")
    group = factory.InstantiateDisplayableManagers(renderer)
    group.SetMRMLDisplayableNode(red.GetSliceNode())
    window.Render()
    capture = vtk.vtkWindowToImageFilter()
    capture.SetInput(window)
    capture.Update()
    pixels = (
        vtk_to_numpy(capture.GetOutput().GetPointData().GetScalars())
        .reshape(*size[::-1], 3)[::-1]
        .copy()
    )
    group.SetMRMLDisplayableNode(None)
    Image.fromarray(pixels).save(file)
    return pixels


class NodeComboBox(QtWidgets.QComboBox):
    """The members of qMRMLNodeComboBox that the module uses."""

    def __init__(self):
        super().__init__()
        self._node, self._slots = None, []

    def setMRMLScene(self, scene):
        self._scene = scene

    def currentNode(self):
        return self._node if self._node and self._node.GetScene() else None

    def setCurrentNodeID(self, id):
        self.setCurrentNode(self._scene.GetNodeByID(id))

    def setCurrentNode(self, node):
        if node is not self._node:
            self._node = node
            self.clear()
            self.addItem(node.GetName())
            for slot in self._slots:
                slot(node)

    def connect(self, signature, slot):
        assert signature == "currentNodeChanged(vtkMRMLNode*)"
        self._slots.append(slot)


class ScriptedLoadableModule:
    def __init__(self, parent):
        self.parent = parent


class ScriptedLoadableModuleWidget(ScriptedLoadableModule):
    def setup(self):
        self.layout = self.parent.layout()


_bases = sys.modules["slicer.ScriptedLoadableModule"] = types.ModuleType("ScriptedLoadableModule")
_bases.ScriptedLoadableModule = ScriptedLoadableModule
_bases.ScriptedLoadableModuleWidget = ScriptedLoadableModuleWidget
_bases.ScriptedLoadableModuleTest = unittest.TestCase
slicer.qMRMLNodeComboBox, slicer.util.loadVolume = NodeComboBox, load_volume
