"""Dentitions as JSON, as words, and as the files that a batch leaves in a folder."""

from collections.abc import Sequence
from pathlib import Path

from foveadent.batch import Result
from foveadent.errors import warnings_json
from foveadent.export.formats.canvas import captioned, png_bytes
from foveadent.export.formats.markups import markups_json
from foveadent.export.formats.segmentation import Segment, segmentation_nrrd
from foveadent.export.teeth.chart import (
    ABSENT,
    NOT_FORMED,
    OUT_OF_VIEW,
    PRESENT,
    dental_chart,
    tooth_states,
)
from foveadent.export.teeth.overlay import registration_picture, teeth_overlay, tooth_colour
from foveadent.export.writers.folder import FolderWriter, Rendered, Table
from foveadent.panoramic.dentition import JAW_LANDMARKS, Dentition, Other, Tooth
from foveadent.panoramic.notation import FDI_NUMBERS, label_name, universal_number
from foveadent.provenance import NOTICE
from foveadent.radiograph import Radiograph


class TeethWriter(FolderWriter):
    """`universal` changes the numbers that people read. Files that are read back keep FDI's."""

    ending = ".teeth.json"

    def __init__(
        self,
        out: Path | str | None,
        inputs: Sequence[Path],
        *,
        universal: bool = False,
        dicom: bool = False,
    ) -> None:
        super().__init__(out, inputs)
        self._number = universal_number if universal else int
        self._universal, self._dicom = universal, dicom
        self._columns = {fdi: str(self._number(fdi)) for fdi in FDI_NUMBERS}
        self.table = Table("teeth.csv", [*self._columns.values(), "error", "sides"], self._rows)

    def render(self, radiograph: Radiograph, dentition: Dentition) -> Rendered:
        files = self._files(radiograph, dentition) if self.folder else {}
        return Rendered(dentition_json(dentition), files)

    def words(self, result: Result) -> str:
        line = f"{result['source']}: {len(result['teeth'])} teeth"
        if result["teeth"] and result["absent"]:
            line += f"; absent: {', '.join(map(str, sorted(map(self._number, result['absent']))))}"
        return f"{line}\n  {result['sides']}"

    def _rows(self, result: Result) -> list[Result]:
        states = dict.fromkeys(result["absent"], ABSENT)
        states |= dict.fromkeys(result.get("not_formed", ()), NOT_FORMED)
        states |= {tooth["fdi"]: PRESENT for tooth in result["teeth"]}
        row = {column: states.get(fdi, OUT_OF_VIEW) for fdi, column in self._columns.items()}
        return [row | {"sides": result.get("sides")}]

    def _files(self, radiograph: Radiograph, dentition: Dentition) -> dict[str, bytes | str]:
        points = {str(tooth.fdi): (tooth.x, tooth.y) for tooth in dentition.teeth}
        points |= {other.name: (other.x, other.y) for other in dentition.others}
        geometry, warnings = radiograph.geometry, dentition.warnings
        overlay = teeth_overlay(radiograph, dentition, self._universal)
        chart = dental_chart(radiograph, dentition, self._universal)
        files: dict[str, bytes | str] = {
            ".teeth.mrk.json": markups_json(
                {**points, **dentition.landmarks},
                geometry,
                descriptions=dict.fromkeys(points, dentition.sides),
                missing=JAW_LANDMARKS,
            ),
            ".teeth.seg.nrrd": teeth_segmentation(radiograph, dentition),
            ".teeth.png": png_bytes(captioned(overlay, warnings, dentition.sides)),
            ".chart.png": png_bytes(captioned(chart, warnings, dentition.sides)),
        }
        if dentition.registration:
            panels = registration_picture(dentition.registration)
            files[".registration.png"] = png_bytes(captioned(panels, warnings))
        if self._dicom:
            from foveadent.export.dicom.results import teeth_files  # Slow to import

            files |= teeth_files(radiograph, dentition)
        return files


def teeth_segmentation(radiograph: Radiograph, dentition: Dentition) -> bytes:
    labels = [tooth.fdi for tooth in dentition.teeth] + [other.label for other in dentition.others]
    segments = {label: Segment(label_name(label), tooth_colour(label)) for label in labels}
    return segmentation_nrrd(dentition.all_labels, radiograph.geometry, segments, dentition.sides)


def dentition_json(dentition: Dentition) -> Result:
    return {
        "source": dentition.source,
        "teeth": [
            {
                "fdi": tooth.fdi,
                "universal": universal_number(tooth.fdi),
                **_found(tooth),
                "rival": tooth.rival,
            }
            for tooth in dentition.teeth
        ],
        "absent": sorted(fdi for fdi, state in tooth_states(dentition).items() if state == ABSENT),
        "out_of_view": sorted(dentition.out_of_view),
        "not_formed": sorted(dentition.not_formed),
        "extent": dentition.extent,
        "others": [
            {
                "label": other.label,
                "name": other.name,
                "kind": other.kind,
                "place": other.place,
                **_found(other),
            }
            for other in dentition.others
        ],
        "landmarks": [
            {"name": name, "x": round(x, 2), "y": round(y, 2)}
            for name, (x, y) in dentition.landmarks.items()
        ],
        "mirrored": dentition.mirrored,
        "sides": dentition.sides,
        **warnings_json(dentition.warnings),
        "notice": NOTICE,
        **dentition.model.to_json(),
    }


def _found(each: Tooth | Other) -> Result:
    return {"x": round(each.x, 2), "y": round(each.y, 2), "score": round(each.score, 3)}
