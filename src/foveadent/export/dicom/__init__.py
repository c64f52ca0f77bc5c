"""Results as standard DICOM objects, in the study of their source image."""
