"""A dentition as a DICOM Segmentation, with a named and coded segment for each tooth."""

import highdicom as hd
import numpy as np
from pydicom import Dataset
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code

from foveadent.export.dicom.algorithm import Algorithm
from foveadent.export.dicom.provenance import Origin
from foveadent.export.dicom.text import warnings_text
from foveadent.export.teeth.overlay import tooth_colour
from foveadent.panoramic import notation
from foveadent.panoramic.dentition import Dentition
from foveadent.radiograph import Radiograph

_QUADRANTS = "maxillary right", "maxillary left", "mandibular left", "mandibular right"
_PERMANENT = (
    *("central", "lateral", "canine", "first premolar", "second premolar"),
    *("first molar", "second molar", "third molar"),
)
_MILK = "central", "lateral", "canine", "first molar", "second molar"


def segmentation(radiograph: Radiograph, dentition: Dentition, origin: Origin) -> Dataset:
    labels = [*(each.fdi for each in dentition.teeth), *(each.label for each in dentition.others)]
    segment_of = np.zeros(256, np.uint8)
    segment_of[labels] = range(1, len(labels) + 1)
    model = Algorithm(dentition.model)
    algorithm = hd.AlgorithmIdentificationSequence(
        model.name, codes.DCM.ArtificialIntelligence, model.version
    )
    segments = [
        hd.seg.SegmentDescription(
            index,
            *_name_and_codes(label),
            "AUTOMATIC",
            algorithm,
            anatomic_regions=[tooth_code(notation.place_of(label))] if _is_made(label) else None,
            display_color=hd.color.CIELabColor.from_rgb(*tooth_colour(label)),
        )
        for index, label in enumerate(labels, 1)
    ]
    result = hd.seg.Segmentation(
        [origin.stand_in()],
        segment_of[dentition.all_labels],
        "BINARY",
        segments,
        content_label="TEETH",
        **origin.instance("seg"),
    )
    result.PatientOrientation = None
    result.ImageComments = dentition.sides
    if dentition.warnings:
        result.ImageComments = warnings_text([*dentition.warnings, dentition.sides])
        result.ContentDescription = "Has warnings: see the picture or the image comments"
    result.SharedFunctionalGroupsSequence = [_plane(radiograph)]
    return result


def tooth_code(fdi: int) -> Code:
    """From DICOM's context group 4018, or for a milk tooth 4019."""
    is_milk = notation.kind_of(fdi) == notation.MILK
    group, teeth = (codes.cid4019, _MILK) if is_milk else (codes.cid4018, _PERMANENT)
    words = f"{_QUADRANTS[notation.place_of(fdi) // 10 - 1]} {teeth[fdi % 10 - 1]}"
    (code,) = (each for each in group.concepts.values() if words in each.meaning.lower())
    return code


def _is_made(label: int) -> bool:
    return notation.kind_of(label) in (notation.IMPLANT, notation.PONTIC)


def _name_and_codes(label: int) -> tuple[str, Code, Code]:
    if not _is_made(label):
        return f"FDI {label}", codes.SCT.AnatomicalStructure, tooth_code(label)
    is_implant = notation.kind_of(label) == notation.IMPLANT
    kind = codes.SCT.Implant if is_implant else codes.SCT.DentalProsthesis
    return notation.label_name(label).capitalize(), codes.SCT.PhysicalObject, kind


def _plane(radiograph: Radiograph) -> Dataset:
    """A radiograph has no place in the patient, but OHIF fails on a segmentation without one."""
    measures, orientation, groups = Dataset(), Dataset(), Dataset()
    is_stated = radiograph.scale or radiograph.aspect != 1
    spacing = radiograph.pixel_size if is_stated else radiograph.geometry.spacing[:2]
    measures.PixelSpacing = [f"{side:.8g}" for side in spacing[::-1]]
    measures.SliceThickness = 1
    orientation.ImageOrientationPatient = [1, 0, 0, 0, 1, 0]
    groups.PixelMeasuresSequence, groups.PlaneOrientationSequence = [measures], [orientation]
    return groups
