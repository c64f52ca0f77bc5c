"""Foveated Pyramid Attention for any landmarks on any 2-D image. Knows no anatomy."""
