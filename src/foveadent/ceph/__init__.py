"""Lateral cephalograms: tracings, measurements, norms and superimposition."""
