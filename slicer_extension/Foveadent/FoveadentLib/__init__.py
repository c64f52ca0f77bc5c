"""The module's parts. Only the panels use Qt."""
