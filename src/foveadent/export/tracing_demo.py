"""The demo's cephalogram: a population mean, wrapped as a clinic's DICOM file would be."""

from io import BytesIO
from pathlib import Path

import numpy as np
from pydicom import Dataset, FileMetaDataset, uid

from foveadent.bundles import shipped_bundle
from foveadent.ceph.tracer import BUNDLE, Tracer
from foveadent.export.files import ResultFolder
from foveadent.export.tracing_results import TracingWriter
from foveadent.radiograph import read_radiograph

POPULATION_MEAN = shipped_bundle(BUNDLE) / "docs" / "population_mean.png"
SPACING_MM = 0.25


def run_tracing_demo(out: Path, *, device: str | None = None) -> tuple[Path, Path]:
    """Writes the DICOM file to `out` and traces it. Returns the picture and the report."""
    source = ResultFolder(out, []).write("population_mean.dcm", population_mean_dicom())
    radiograph = read_radiograph(source)
    writer = TracingWriter(out, [source])
    writer.write(radiograph, Tracer(device=device).trace(radiograph))
    writer.finish()
    stem = ResultFolder(out, [source]).stem_for(source)
    return out / f"{stem}.png", out / f"{stem}.pdf"


def population_mean_dicom() -> bytes:
    """A Secondary Capture with the same bytes every time."""
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    dataset.SOPClassUID = uid.SecondaryCaptureImageStorage
    for keyword in ("SOPInstanceUID", "SeriesInstanceUID", "StudyInstanceUID"):
        setattr(dataset, keyword, uid.generate_uid(entropy_srcs=["foveadent demo", keyword]))
    dataset.PatientName, dataset.PatientID = "Population mean (not a person)", "DEMO"
    dataset.Modality, dataset.ConversionType = "OT", "SYN"
    dataset.PatientOrientation = ["A", "F"]
    dataset.PixelSpacing = [SPACING_MM, SPACING_MM]
    pixels = np.round(read_radiograph(POPULATION_MEAN).pixels * 255).astype(np.uint8)
    dataset.set_pixel_data(pixels, "MONOCHROME2", 8, generate_instance_uid=False)
    buffer = BytesIO()
    dataset.save_as(buffer, enforce_file_format=True)
    return buffer.getvalue()
