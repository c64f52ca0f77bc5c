"""Landmarks that people have placed, from the files they keep them in, in any scheme."""

from foveadent.labels.files import read_points
from foveadent.labels.label_set import LabelSet, read_labels

__all__ = ["LabelSet", "read_labels", "read_points"]
