"""Tooth numbering and jaw landmarks on panoramic radiographs."""
