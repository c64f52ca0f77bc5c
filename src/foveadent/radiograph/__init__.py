"""Files in, `Radiograph` out. Nothing else in the package opens an image."""

from foveadent.radiograph.model import Patient, Radiograph, Scale, ViewerGeometry

__all__ = ["Patient", "Radiograph", "Scale", "ViewerGeometry"]
