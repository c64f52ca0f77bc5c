"""An incident's people, exhibits and charts, its pairs, conclusions and reports."""

import tempfile
from datetime import date
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Response, UploadFile
from pydantic import Field

from foveadent.errors import warnings_json
from foveadent.export.identity.odontogram import chart_view
from foveadent.export.identity.pair_view import pair_json, person_pictures
from foveadent.export.identity.pictures import find_pictures
from foveadent.export.writers.incident import PairReports
from foveadent.export.writers.reconciliation import ReconciliationWriter
from foveadent.gallery.casework.exhibits import Original
from foveadent.gallery.charts.chart import Chart, parse_teeth
from foveadent.gallery.originals import Originals
from foveadent.server.infer_tasks import RequestImage
from foveadent.server.parameters import Concluding, Name, Parameters, Reading, Withdrawing, Words
from foveadent.server.routes.dependencies import (
    App,
    ImageIfAny,
    ParameterError,
    Params,
    as_zip,
    on_disk,
    upload_name,
)

router = APIRouter(prefix="/gallery")


class Someone(Parameters):
    person: Name
    incident: str | None = None


class Attaching(Someone):
    acquired: date | None = None
    note: Words = ""


class Teeth(Parameters):
    teeth: Annotated[dict[Name, Name], Field(max_length=52)]


class Charting(Someone, Teeth):
    """With a `number` it corrects that chart, and with a `record` it confirms that film's."""

    examiner: Name
    charted: date | None = None
    source: Words = ""
    number: int | None = None
    record: int | None = None


class Examining(Someone, Reading):
    """Without `remains`, the request's image stands for them."""

    remains: Name | None = None
    examiner: str = ""


@router.get("/people")
def people(app: App, incident: str | None = None) -> dict[str, Any]:
    gallery = app.models.identifier.gallery
    return {
        "people": [each.to_json() for each in gallery.people(incident=incident)],
        "unassigned": [each.to_json() for each in gallery.unassigned(incident=incident)],
    }


@router.post("/exhibit")
def attach(app: App, params: Params, file: UploadFile) -> dict[str, Any]:
    with on_disk(file) as path:
        original = Original.read(path, upload_name(file))
    exhibit = app.models.identifier.gallery.attach(original, **dict(Attaching(**params)))
    return exhibit.to_json() | warnings_json(original.warnings)


@router.post("/charts")
def charts(app: App, who: Someone) -> dict[str, Any]:
    held = app.models.identifier.gallery.charts.held(who.person, incident=who.incident)
    own = (chart for each in held.values() for chart in each if not chart.replaced)
    return {"charts": [chart.to_json() | {"view": chart_view(chart)} for chart in own]}


@router.post("/pictures")
def pictures(app: App, who: Someone) -> dict[str, Any]:
    gallery, describer = app.models.identifier.gallery, app.models.describer
    person = gallery.person(who.person, incident=who.incident)
    return {"pictures": app.models.run(lambda: person_pictures(person, gallery, describer))}


@router.post("/odontogram")
def odontogram(given: Teeth) -> dict[str, Any]:
    chart = Chart(parse_teeth(given.teeth))
    return {"teeth": chart.words, "view": chart_view(chart)}


@router.post("/chart")
def save_chart(app: App, said: Charting) -> dict[str, Any]:
    facts = said.charted, said.source, said.examiner, said.number, said.record
    chart, book = Chart(parse_teeth(said.teeth), *facts), app.models.identifier.gallery.charts
    return book.save(said.person, chart, incident=said.incident).to_json()


@router.post("/pair")
def pair(
    app: App, given: ImageIfAny, params: Params, output: Literal["json", "pdf"] = "json"
) -> Any:
    """What a viewer shows of one pair, or its numbered report."""
    asked = Examining(**params)
    if bool(given) == bool(asked.remains):
        raise ParameterError("Give either the remains' id or an image.")
    return app.models.run(lambda: _pair(app, asked, given, output))


def _pair(app: App, asked: Examining, given: RequestImage | None, output: str) -> Any:
    identifier, image = app.models.identifier, given and given.read()
    gallery, said = identifier.gallery, dict(asked)
    said |= {"remains": image, "corrections": given.corrections(image)} if given and image else {}
    evidence = identifier.compare(**said)
    if output == "pdf":
        pdf = PairReports(gallery).pdf(evidence, gallery.number_report(evidence.person), image)
        return Response(pdf, media_type="application/pdf")
    found = find_pictures(evidence, Originals(gallery.database), image)
    return pair_json(evidence, found, identifier.describer) | {"sha256": image and image.sha256}


@router.post("/conclusion")
def conclude(app: App, conclusion: Concluding) -> dict[str, Any]:
    identifier = app.models.identifier
    return app.models.run(lambda: identifier.conclude(**dict(conclusion)).to_json())


@router.post("/withdrawal")
def withdraw(app: App, withdrawal: Withdrawing) -> dict[str, Any]:
    return app.models.identifier.gallery.withdraw(**dict(withdrawal)).to_json()


@router.post("/reconciliation")
def reconcile(
    app: App, incident: str | None = None, output: Literal["json", "zip"] = "json"
) -> Any:
    identifier = app.models.identifier
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "reconciliation")
        writer = ReconciliationWriter(out if output == "zip" else None)
        found = app.models.run(lambda: identifier.reconcile(incident=incident, each=writer.add))
        result = writer.store(found)
        return as_zip(out) if output == "zip" else result
