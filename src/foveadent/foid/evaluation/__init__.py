"""Measures identification, on real pairs or on simulated second exposures."""
