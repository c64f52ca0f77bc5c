"""A dental chart: every tooth's place, with the tooth itself cut from the radiograph."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from foveadent.arrays import Array
from foveadent.export.formats.typesetting import font_file
from foveadent.panoramic import arch
from foveadent.panoramic.dentition import Dentition, Other, Tooth
from foveadent.panoramic.notation import FDI_NUMBERS, MILK, label_name
from foveadent.provenance import NOTICE
from foveadent.radiograph import Radiograph

PRESENT, ABSENT, OUT_OF_VIEW, NOT_FORMED = "present", "absent", "out of view", "not formed"

_CELL = arch.ArchWindow(84, 160, 0.22)
_GAP, _MARGIN, _CAPTION = 4, 30, 46
_INK, _QUIET, _DOUBT = "#1c2530", "#7b8794", "#b35c00"


def tooth_states(dentition: Dentition) -> dict[int, str]:
    """For each FDI number. A tooth whose usual place the image does not show is not absent."""
    states = dict.fromkeys(FDI_NUMBERS, ABSENT) | dict.fromkeys(dentition.out_of_view, OUT_OF_VIEW)
    states |= dict.fromkeys(dentition.not_formed, NOT_FORMED)
    return states | {tooth.fdi: PRESENT for tooth in dentition.teeth}


def dental_chart(radiograph: Radiograph, dentition: Dentition, universal: bool = False) -> Array:
    """The picture as (rows, columns, RGB) bytes, with the patient's right on the left."""
    pitch = _CELL.width + _GAP
    width, middle = 16 * pitch + 2 * _MARGIN + 3 * _GAP, _MARGIN + _CAPTION + _CELL.height + 20
    picture = Image.new("RGB", (width, 2 * middle + 10), "white")
    draw = ImageDraw.Draw(picture)
    large, small = (ImageFont.truetype(font_file(), size) for size in (20, 13))
    teeth, states = {tooth.fdi: tooth for tooth in dentition.teeth}, tooth_states(dentition)
    others = {other.place: other for other in dentition.others}
    for slot, fdi in enumerate(FDI_NUMBERS):
        lower, place = divmod(slot, 16)
        left = _MARGIN + place * pitch + 4 * _GAP * (place >= 8)
        top = middle + 8 if lower else middle - 8 - _CELL.height
        right, bottom = left + _CELL.width - 1, top + _CELL.height - 1
        tooth, other = teeth.get(fdi), others.get(fdi)
        if pictured := tooth or other:
            picture.paste(Image.fromarray(_cut_out(radiograph, dentition, pictured)), (left, top))
        else:
            draw.rectangle((left, top, right, bottom), "#f1f3f5")
        if states[fdi] == ABSENT and not other:
            draw.line((left + 20, top + 50, right - 20, bottom - 50), _QUIET, 3)
            draw.line((left + 20, bottom - 50, right - 20, top + 50), _QUIET, 3)
        x, y = (left + right) / 2, bottom + 16 if lower else top - _CAPTION + 14
        ink = _QUIET if not tooth else _DOUBT if tooth.is_doubtful else _INK
        draw.text((x, y), label_name(fdi, universal=universal), ink, large, anchor="mm")
        caption = _caption(tooth, other, universal=universal) or states[fdi]
        draw.text((x, y + 20), caption, _DOUBT if other else ink, small, anchor="mm")
    draw.line((_MARGIN, middle, width - _MARGIN, middle), _INK, 2)
    draw.line((width / 2, _MARGIN + 20, width / 2, 2 * middle - _MARGIN - 20), _INK, 2)
    draw.text((_MARGIN, 16), "Patient's right", _INK, large)
    draw.text((width - _MARGIN, 16), "Patient's left", _INK, large, anchor="ra")
    notation = "Universal" if universal else "FDI"
    footer = f"{notation} numbers of permanent teeth, with the model's score. {NOTICE}"
    draw.text((_MARGIN, 2 * middle - 24), footer, _QUIET, small)
    return np.asarray(picture)


def _caption(tooth: Tooth | None, other: Other | None, *, universal: bool) -> str:
    words = [f"{tooth.score:.2f}"] if tooth else []
    if tooth and tooth.rival:
        words = [f"or {label_name(tooth.rival, universal=universal)}"]
    if other:
        name = label_name(other.label, universal=universal)
        words.append(f"milk {name}" if other.kind == MILK else other.kind)
    return ", ".join(words)


def _cut_out(radiograph: Radiograph, dentition: Dentition, tooth: Tooth | Other) -> Array:
    """Upright, at the arch's scale, with its surroundings dimmed."""
    frame = arch.usual_frame(dentition.labels.shape) if dentition.frame is None else dentition.frame
    positions = arch.apply(np.column_stack([frame[:, :2], (tooth.x, tooth.y)]), _CELL.grid())
    low = np.maximum(positions.min(axis=(0, 1)).astype(int) - 2, 0)
    high = positions.max(axis=(0, 1)).astype(int) + 3
    part = np.s_[low[1] : high[1], low[0] : high[0]]
    view = np.nan_to_num(arch.sample(radiograph.pixels[part], positions - low))
    label = tooth.fdi if isinstance(tooth, Tooth) else tooth.label
    own = arch.sample_labels(dentition.all_labels[part], positions - low) == label
    light = 0.4 + 0.6 * cv2.GaussianBlur(own.astype(np.float32), (0, 0), 1.5)
    return np.asarray(cv2.convertScaleAbs(view * light, alpha=255))
