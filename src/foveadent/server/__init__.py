"""The MONAI Label app, and the guarded web service around it."""

import sys

import pydicom.uid

# MONAI Label 0.8.5 imports pydicom-seg, which needs a module that pydicom 3 has merged into `uid`.
sys.modules.setdefault("pydicom._storage_sopclass_uids", pydicom.uid)
