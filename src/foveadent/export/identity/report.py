"""A shortlist's evidence: each registered pair, their overlay, attention, and every tooth."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

import cv2
import numpy as np

from foveadent.arrays import Array
from foveadent.export.formats.canvas import Canvas
from foveadent.export.formats.typesetting import picture_uri, render_page
from foveadent.export.identity.odontogram import match_svg
from foveadent.export.identity.wording import count_words, side_words, tooth_rows, work_words
from foveadent.foid.matching.calibration import Extent
from foveadent.foid.matching.findings import Finding, Observation
from foveadent.foid.scan import HEIGHT, KEY_POINTS, WIDTH, Scan
from foveadent.gallery.charts.match import NOT_CALIBRATED, ChartMatch
from foveadent.gallery.shortlist import NOT_AN_IDENTIFICATION, RankedCandidate, Shortlist
from foveadent.panoramic.notation import FDI_NUMBERS, UPPER_ARCH, universal_number
from foveadent.radiograph.mount import Box

_MOST_PICTURES = 20
_SURROUNDINGS = 55  # Pixels of a scan, about the teeth that were matched
_ATTENTION_COLOUR = "#ff7a1a"


def shortlist_html(shortlist: Shortlist, *, universal: bool = False, caption: str = "") -> str:
    """Teeth have their FDI numbers, or their `universal` ones."""
    return render_page(
        "shortlist.html",
        shortlist=shortlist,
        name=Path(shortlist.source).name,
        evidence=[_evidence(candidate, universal) for candidate in shortlist.explained()],
        number=universal_number if universal else int,
        notation="Universal" if universal else "FDI",
        caption=caption,
        disclaimer=NOT_AN_IDENTIFICATION,
        charts=chart_evidence(shortlist.chart_candidates, universal),
        not_calibrated=NOT_CALIBRATED,
        width=WIDTH,
        height=HEIGHT,
    )


def chart_evidence(matches: Iterable[ChartMatch], universal: bool) -> list[dict[str, Any]]:
    """For the macro `charts` in parts.html."""
    return [
        {
            "match": each,
            "counts": count_words(each),
            "svg": match_svg(each, universal=universal),
            "teeth": list(tooth_rows(each, universal=universal)),
        }
        for each in matches
    ]


def _evidence(candidate: RankedCandidate, universal: bool) -> dict[str, Any]:
    query, attention = candidate.query.scan, candidate.query.attention_by_name()
    films = [_films(pair) for pair in candidate.film_pairs]
    teeth = [
        tooth | {"film": number}
        for number, pair in enumerate(films, 1)
        for tooth in pair["teeth"]
        if any(tooth["finding"] is each for each in candidate.findings)
    ]
    return {
        "candidate": candidate,
        "films": films,
        "teeth": sorted(teeth, key=lambda tooth: FDI_NUMBERS.index(tooth["finding"].fdi)),
        "to_review": [finding for finding in candidate.findings if finding.needs_review],
        "alike": sum(finding.observation is Observation.ALIKE for finding in candidate.findings),
        "work": work_words(candidate, universal=universal),
        "sides": side_words(candidate),
        "attention": [
            (name, *query.points[KEY_POINTS.index(name)].round(), share, share * len(attention))
            for name, share in attention.items()
            if candidate.comparison.extent is not Extent.INTRAORAL
        ],
    }


def _films(pair: RankedCandidate) -> dict[str, Any]:
    query, record, registered = pair.query.scan, pair.scan, pair.registered()
    field = pair.comparison.registration.field()
    teeth = [
        {"finding": each, "x": x, "y": y, "upper": each.fdi in UPPER_ARCH, "kind": tooth_kind(each)}
        for each in pair.own_findings
        for x, y in [tooth_place(each, query, record, field)]
    ]
    return {
        "pair": pair,
        "name": PureWindowsPath(pair.film.source).name,
        "query": picture_uri(query.pixels),
        "record": picture_uri(record.pixels),
        "registered": picture_uri(registered),
        "overlay": picture_uri(overlay(query.pixels, registered)),
        "box": shared_box(pair),
        "record_box": _around(pair.pairs[1], _box_of(record))
        if query.intraoral
        else _box_of(record),
        "teeth": teeth,
        "keypoints": pair.pairs[0].round().astype(int).tolist()
        if pair.comparison.keypoints
        else [],
    }


def shared_box(pair: RankedCandidate) -> Box:
    """In the query's frame: all of it for two panoramics, and else the intraoral film's part."""
    if pair.query.scan.intraoral or not pair.scan.intraoral:
        return _box_of(pair.query.scan)
    return _box_of(replace(pair.scan, pixels=pair.registered()))


def _box_of(scan: Scan) -> Box:
    x, y, width, height = cv2.boundingRect(scan.pixels)
    if not (scan.intraoral and width):
        return Box(0, 0, WIDTH, HEIGHT)
    return Box(max(x - 8, 0), max(y - 8, 0), min(x + width + 8, WIDTH), min(y + height + 8, HEIGHT))


def _around(places: Array, within: Box) -> Box:
    low = np.maximum(places.min(0) - _SURROUNDINGS, within[:2])
    high = np.minimum(places.max(0) + _SURROUNDINGS, within[2:])
    return Box(*low.astype(int).tolist(), *high.astype(int).tolist())


def tooth_kind(finding: Finding) -> str:
    """The name by which the templates colour it."""
    kinds = {True: "explainable", False: "review", None: finding.observation.name.lower()}
    return kinds[finding.explainable]


def evidence_json(shortlist: Shortlist) -> dict[str, Any]:
    """The shortlist's JSON, in which the first candidates have a `picture`: a JPEG data URI."""
    result = shortlist.to_json()
    for entry, candidate in zip(
        result["candidates"], shortlist.candidates[:_MOST_PICTURES], strict=False
    ):
        entry["picture"] = picture_uri(_side_by_side(candidate)[..., ::-1])
    return result


def _side_by_side(candidate: RankedCandidate) -> Array:
    """A ring's area is that key point's share of the query's embedding."""
    query, box, panels = candidate.query.scan, shared_box(candidate), []
    is_intraoral = candidate.comparison.extent is Extent.INTRAORAL
    attention = {} if is_intraoral else candidate.query.attention_by_name()
    for title, pixels in (
        ("Query", query.pixels),
        ("Candidate, registered", candidate.registered()),
    ):
        canvas = Canvas(
            box.of(pixels) / np.float32(255), 1.8 * box.sides[1] / HEIGHT, least_side=HEIGHT
        )
        for name, share in attention.items():
            centre = complex(*query.points[KEY_POINTS.index(name)])
            canvas.ring(centre, 12 * (share * len(attention)) ** 0.5, _ATTENTION_COLOUR)
        panels.append(canvas.labelled([(title, 20j / canvas.zoom, 1 + 0j)]))
    return np.hstack(panels)


def tooth_place(finding: Finding, query: Scan, record: Scan, field: Array) -> tuple[int, int]:
    """In the query's frame, which the record shares once the registration's `field` has bent it."""
    if finding.query_fdi:
        x, y = query.points[KEY_POINTS.index(str(finding.query_fdi))]
    else:
        point = record.points[KEY_POINTS.index(str(finding.record_fdi))]
        distance = np.abs(field[::4, ::4] - point).sum(2)
        y, x = np.multiply(np.unravel_index(distance.argmin(), distance.shape), 4)
    return round(x), round(y)


def overlay(query: Array, registered: Array) -> Array:
    """The query in magenta and the record in green, without their shading, so agreement is grey."""
    ours, theirs = (_without_shading(pixels) for pixels in (query, registered))
    return np.dstack([ours, theirs, ours])


def _without_shading(pixels: Array) -> Array:
    shown = (pixels > 0).astype(np.float32)
    shading = cv2.blur(pixels * shown, (91, 91)) / np.maximum(cv2.blur(shown, (91, 91)), 1e-3)
    detail = (cv2.GaussianBlur(pixels.astype(np.float32), (0, 0), 1) - shading) * shown
    strength = max(float(np.abs(detail).sum() / max(shown.sum(), 1)), 1.0)
    return np.asarray((105 + 24 * detail / strength).clip(0, 255), np.uint8)
