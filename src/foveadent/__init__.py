"""Offline landmarking of dental radiographs. Research software, not a medical device."""

import os
import sys

__version__ = "0.4.0"

# ONNX Runtime would report to its makers. It reads this as it is imported, which MONAI does.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

if sys.platform == "win32":  # Before any library that needs it
    from foveadent.windows_runtime import load_runtime

    load_runtime()
