"""Reads periapicals and bitewings, and matches them tooth by tooth."""
