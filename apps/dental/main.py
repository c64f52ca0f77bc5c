"""The MONAI Label app. Start it with `foveadent serve`, which also guards its routes."""

from foveadent.server.app import DentalApp

__all__ = ["DentalApp"]  # MONAI Label looks here for a subclass of its MONAILabelApp.
