"""The sets of objects that go back to an archive, by the ending of their file names."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydicom import Dataset

from foveadent.ceph.analysis.analyzer import Analysis
from foveadent.export.ceph.overlay import overlay
from foveadent.export.ceph.report import tracing_pdf
from foveadent.export.dicom.algorithm import Algorithm
from foveadent.export.dicom.captures import LONGEST_SIDE, encapsulated_pdf, secondary_capture
from foveadent.export.dicom.pr import presentation_state
from foveadent.export.dicom.provenance import Origin, to_bytes
from foveadent.export.dicom.seg import segmentation
from foveadent.export.dicom.source import as_secondary_capture
from foveadent.export.dicom.sr import structured_report
from foveadent.export.teeth.overlay import teeth_overlay
from foveadent.panoramic.dentition import Dentition
from foveadent.provenance import NOTICE
from foveadent.radiograph import Radiograph
from foveadent.radiograph.dicom.media import read_header
from foveadent.radiograph.guards import SILENCE

_TRACING = "Cephalometric tracing, {}"


def tracing_files(analysis: Analysis, pdf: bytes) -> dict[str, bytes]:
    """A picture is wrapped as the patient's who was given. A DICOM image keeps its own."""
    visit = analysis.visit
    assert visit.radiograph is not None
    film = replace(visit.radiograph, patient=visit.patient, acquired=visit.acquired, age=visit.age)
    film = film.with_aspect(visit.tracing.aspect)
    return _files(film, partial(tracing_objects, analysis, pdf=pdf))


def teeth_files(radiograph: Radiograph, dentition: Dentition) -> dict[str, bytes]:
    return _files(radiograph, partial(teeth_objects, radiograph, dentition))


@SILENCE
def tracing_objects(
    analysis: Analysis,
    source: Dataset,
    *,
    pdf: bytes | None = None,
    approver: str | None = None,
    proposal: Analysis | None = None,
) -> dict[str, Dataset]:
    """`pdf` is the analysis's page, if it has been set already.

    With an `approver` the report is verified, and names the report of `proposal` as replaced.
    """
    visit, warnings = analysis.visit, analysis.warnings
    assert visit.radiograph is not None
    origin = _origin(visit.radiograph, source)
    status = "approved" if approver else "unverified"
    title = _TRACING.format(status)
    replaced = None
    if proposal:
        report = Algorithm(proposal.visit.tracing.model).sign(structured_report(proposal, origin))
        replaced = origin.adopt(report, _TRACING.format("unverified"))
    picture = overlay(visit.radiograph, visit.tracing, most_side=LONGEST_SIDE)
    page = pdf or tracing_pdf(analysis)
    objects = {
        "sr": structured_report(analysis, origin, approver=approver, predecessor=replaced),
        "pr": presentation_state(visit.tracing, warnings, origin),
        "sc": secondary_capture(picture, f"{status.title()}. {NOTICE}", warnings, origin),
        "pdf": encapsulated_pdf(page, title, origin, verified=bool(approver)),
    }
    sign = Algorithm(visit.tracing.model).sign
    return {ending: origin.adopt(sign(result), title) for ending, result in objects.items()}


@SILENCE
def teeth_objects(
    radiograph: Radiograph, dentition: Dentition, source: Dataset
) -> dict[str, Dataset]:
    """A segmentation needs a segment, so a jaw without teeth gets only the picture."""
    origin, caption = (
        _origin(radiograph, source),
        f"Unverified FDI numbers. {dentition.sides} {NOTICE}",
    )
    picture = teeth_overlay(radiograph, dentition)
    objects = {"sc": secondary_capture(picture, caption, dentition.warnings, origin)}
    if dentition.teeth or dentition.others:
        objects["seg"] = segmentation(radiograph, dentition, origin)
    return {
        ending: origin.adopt(Algorithm(dentition.model).sign(each), "Tooth numbering, unverified")
        for ending, each in objects.items()
    }


@SILENCE
def _files(
    radiograph: Radiograph, make: Callable[[Dataset], dict[str, Dataset]]
) -> dict[str, bytes]:
    """The objects that `make` gives for a source. One that is not DICOM is wrapped, and added."""
    header = read_header(Path(radiograph.source))
    wrapped = {} if header else {"source": as_secondary_capture(radiograph)}
    objects = wrapped | make(header or wrapped["source"])
    return {f".{ending}.dcm": to_bytes(each) for ending, each in objects.items()}


def _origin(radiograph: Radiograph, source: Dataset) -> Origin:
    """The size is the decoded picture's, which a compressed image's header may contradict."""
    header = Dataset(dict(source.items()))
    for keyword, side in zip(("Rows", "Columns"), radiograph.pixels.shape, strict=True):
        header.add_new(keyword, "US", side)
    return Origin(header, radiograph.pixel_checksum)
