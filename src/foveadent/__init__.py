"""Offline landmarking of dental radiographs. Research software, not a medical device."""

__version__ = "0.2.0"
