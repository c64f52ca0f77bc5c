"""One pair for a viewer: the pictures with tooth numbers, the findings and the conclusions."""

import base64
import zlib
from collections.abc import Iterator, Mapping
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from foveadent.arrays import Array
from foveadent.errors import InputError, warnings_json
from foveadent.export.identity.pictures import Pictures, as_stored, pictures_of
from foveadent.export.identity.report import shared_box
from foveadent.export.identity.wording import chart_facts, film_facts, tooth_rows
from foveadent.foid.describer import Describer
from foveadent.foid.normalisation import key_points
from foveadent.foid.scan import TEETH, WIDTH, Scan
from foveadent.gallery import Gallery, Person, Phase
from foveadent.gallery.originals import Originals
from foveadent.gallery.pair import Film, PairEvidence, films_of
from foveadent.panoramic.notation import FDI_NUMBERS
from foveadent.radiograph import Radiograph


def pair_json(
    evidence: PairEvidence, pictures: Mapping[Phase, Pictures], describer: Describer
) -> dict[str, Any]:
    """A conclusion that gives `seen` back is refused if the evidence has changed meanwhile."""
    candidate, match = evidence.candidate, evidence.chart_match
    both = (candidate.query.scan.pixels, candidate.registered()) if candidate else ()
    flicker = [shared_box(candidate).of(each) for each in both if candidate]
    return {
        "person": evidence.person.id,
        "incident": evidence.person.incident,
        "remains": evidence.remains_name,
        "outcome": evidence.outcome,
        "film": list(film_facts(evidence)),
        "chart": list(chart_facts(match)),
        "chart_teeth": list(tooth_rows(match)) if match else [],
        "discrepancies": list(evidence.discrepancies),
        "conclusions": [each.to_json() for each in evidence.conclusions],
        "seen": [each.sha256 for each in evidence.evidence],
        "pictures": {
            phase: list(_pictures(evidence.films[phase], own, describer))
            for phase, own in pictures.items()
        },
        "flicker": [_picture("", each) for each in flicker],
        **warnings_json(evidence.warnings),
    }


def person_pictures(person: Person, gallery: Gallery, describer: Describer) -> list[dict[str, Any]]:
    """Every film of theirs, and then their exhibits."""
    originals = Originals(gallery.database)
    with gallery.database.reading() as connection:
        films = list(films_of(connection, person.records))
    found = [(film, pictures_of(None, film, originals)) for film in films]
    sides = *found, (None, pictures_of(person, None, originals))
    return [picture for film, own in sides for picture in _pictures(film, own, describer)]


def _pictures(film: Film | None, found: Pictures, describer: Describer) -> Iterator[dict[str, Any]]:
    """`from_arch` takes x, y and 1 in the scans' common frame to the picture's pixels."""
    if film:
        pixels, from_arch = film.scan.pixels, np.eye(2, 3)
        if found.film and (fitted := _from_arch(found.film, film.scan, describer)) is not None:
            pixels = as_stored(found.film)
            from_arch = fitted * np.divide(pixels.shape, found.film.pixels.shape)[::-1, None]
        teeth = zip(FDI_NUMBERS, film.scan.points[:TEETH], strict=True)
        yield _picture(film.source, pixels) | {
            "original": pixels is not film.scan.pixels,
            "from_arch": from_arch.tolist(),
            "teeth": {fdi: at.tolist() for fdi, at in teeth if np.isfinite(at).all()},
        }
    yield from (_picture(each.source, as_stored(each)) for each in found.exhibits)


def _picture(source: str, pixels: Array) -> dict[str, Any]:
    """Its bytes are only deflated, which loses nothing and needs no decoder."""
    packed = base64.b64encode(zlib.compress(pixels.tobytes(), 1)).decode()
    about = {"name": PureWindowsPath(source).name, "original": True, "teeth": {}}
    return about | {"size": pixels.shape[::-1], "pixels": packed}


def _from_arch(original: Radiograph, stored: Scan, describer: Describer) -> Array | None:
    """A scan does not keep its place in the original, so that is numbered again to find it."""
    try:
        if stored.intraoral:
            return describer.intraoral.find(original, stored) if describer.intraoral else None
        scan, dentition = describer.scan(original, check_view=False)
    except InputError:
        return None
    points, known = scan.points.copy(), scan.present & np.isfinite(key_points(dentition)[:, 0])
    straight, turned = (
        np.abs(each.astype(int) - stored.pixels).mean()
        for each in (scan.pixels, scan.pixels[:, ::-1])
    )
    if turned < straight:  # It was enrolled as a mirror image.
        points[:, 0] = WIDTH - 1 - points[:, 0]
    source = np.column_stack([points[known], np.ones(known.sum())])
    fitted, _, rank, _ = np.linalg.lstsq(source, key_points(dentition)[known], rcond=None)
    return np.asarray(fitted.T) if rank == 3 else None
