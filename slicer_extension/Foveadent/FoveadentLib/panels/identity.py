"""The Identify step: enrols the chosen radiograph, or searches with it."""

from __future__ import annotations

from typing import Any

from FoveadentLib.errors import UserError
from FoveadentLib.i18n import tr as _
from FoveadentLib.panels.connection import Connection
from FoveadentLib.panels.examination import Examination
from FoveadentLib.panels.image import ImageSection
from FoveadentLib.panels.teeth import TeethSection
from FoveadentLib.panels.widgets import AMBER, Table
from FoveadentLib.scene import originals

# The server's words, in the order of the boxes' translated ones
_PHASES = ANTE, POST = "ante-mortem", "post-mortem"
_SEARCHES = (POST, ANTE), (ANTE, POST), (POST, POST)  # The query's phase, and the records'
_SEXES = None, "F", "M"


class Identity:
    def __init__(
        self,
        ui: Any,
        connection: Connection,
        images: ImageSection,
        teeth: TeethSection,
        examination: Examination,
    ) -> None:
        self._ui, self._connection, self._images, self._teeth = ui, connection, images, teeth
        self._table = Table(ui.candidates)
        self._examination = examination
        self._rows: list[dict[str, Any]] = []
        self._searched: Any = None
        self._phases = _SEARCHES[0]
        connection.bind(ui.enrol, self._enroll)
        connection.bind(ui.findMatches, self._search)
        connection.bind(ui.viewPair, self._examine)
        connection.bind(ui.saveEvidence, self._save)
        images.on_change.append(self._change_image)
        examination.on_change.append(self._take_conclusions)
        ui.candidates.connect("itemSelectionChanged()", examination.close)
        ui.incident.connect("textChanged(QString)", self._name_incident)
        self._name_incident("")

    def _name_incident(self, name: str) -> None:
        text = (
            _("In the incident {name}.") if name.strip() else _("No incident is set under Cases.")
        )
        self._ui.incidentInUse.text = text.format(name=name.strip())

    def _change_image(self) -> None:
        """Nothing that was said of one image carries over to the next."""
        if self._images.volume is not self._searched:
            self._rows, self._searched = [], self._images.volume
            self._ui.querySex.currentIndex, self._ui.queryAge.text = 0, ""
            self._ui.intraoral.checked, self._ui.region.text = False, ""
            self._list()
            self._examination.close()

    @property
    def _reading(self) -> dict[str, Any]:
        said = {"intraoral": self._ui.intraoral.checked, "region": self._ui.region.text.strip()}
        return {**self._teeth.options, **said}

    def _enroll(self) -> None:
        ui = self._ui
        query, person = self._teeth.query(), ui.person.text.strip() or None
        if not person and query[0].name == originals.BARE_PIXELS:
            raise UserError(_("No file says whose this volume is. Enter the person's id."))
        params = {
            "person": person,
            "phase": _PHASES[ui.enrolPhase.currentIndex],
            "incident": ui.incident.text.strip(),
            **self._reading,
        }

        def show(result: dict[str, Any]) -> None:
            ui.person.clear()  # So that the next image is not enrolled as this person by mistake
            outcome = f"{result['person']}: {result['status']}."
            self._connection.say(outcome, *result["warnings"], result["sides"])

        self._connection.ask(_("Enrolling…"), lambda client: client.enroll(*query, **params), show)

    def _scope(self) -> dict[str, Any]:
        phase, among = _SEARCHES[self._ui.searchPhase.currentIndex]
        return {
            "phase": phase,
            "among": among,
            "sex": _SEXES[self._ui.querySex.currentIndex],
            "age": self._ui.queryAge.text.strip() or None,
            "incident": self._ui.incident.text.strip() or None,
            **self._reading,
        }

    def _search(self) -> None:
        query, scope, volume = self._teeth.query(), self._scope(), self._images.volume

        def show(shortlist: dict[str, Any]) -> None:
            if volume is not self._images.volume:
                raise UserError(_("The image was changed during the search. Search again."))
            self._rows, self._phases = _rows(shortlist), (scope["phase"], scope["among"])
            self._examination.close()
            self._list()
            self._ui.candidates.selectRow(0)
            found = shortlist["convincing"]
            outcome = _("A convincing candidate.") if found else _("No convincing candidate.")
            is_said = "not-searched" in shortlist["warning_codes"]
            reach = "" if is_said else shortlist["coverage"]["words"]
            notes = *shortlist["warnings"], shortlist["sides"], shortlist["notice"]
            self._connection.say(outcome, reach, *notes)

        self._connection.ask(_("Searching…"), lambda client: client.identify(*query, **scope), show)

    def _list(self) -> None:
        rows = [
            [
                each["person"],
                f"{each['score']:.3f}" if "score" in each else "",
                (_("yes") if each["convincing"] else _("no")) if "score" in each else "",
                chart_rank(each["chart"]),
                "; ".join(each["discrepancies"]),
                "; ".join(said["words"] for said in each["conclusions"]),
            ]
            for each in self._rows
        ]
        self._table.fill(rows, [AMBER if each["discrepancies"] else None for each in self._rows])

    def _take_conclusions(self, pair: dict[str, Any]) -> None:
        standing = [c for c in pair["conclusions"] if c["status"] in ("standing", "due for review")]
        for each in self._rows if pair["sha256"] else ():
            if (each["person"], each["incident"]) == (pair["person"], pair["incident"]):
                each["conclusions"] = standing
        self._list()

    def _examine(self) -> None:
        if not 0 <= (row := self._ui.candidates.currentRow()) < len(self._rows):
            raise UserError(_("Find matches, and choose a candidate."))
        if self._phases != (POST, ANTE):
            raise UserError(_("Enrol this radiograph, and choose both under Cases."))
        who = {key: self._rows[row][key] for key in ("person", "incident")}
        self._examination.open({**who, **self._reading}, self._teeth.query())

    def _save(self) -> None:
        query, scope = self._teeth.query(), self._scope()
        self._connection.save(
            "candidates.html",
            "HTML (*.html)",
            lambda client: client.evidence(*query, "html", **scope).content,
        )


def chart_rank(match: dict[str, Any] | None) -> str:
    return _("{rank} of {among}").format(**match) if match else ""


def _rows(shortlist: dict[str, Any]) -> list[dict[str, Any]]:
    """The candidates by film, and then those whom only their charts put forward."""
    rows = shortlist["candidates"]
    listed = {(each["person"], each["incident"]) for each in rows}
    others = (m for m in shortlist["by_chart"] if (m["person"], m["incident"]) not in listed)
    return [*rows, *({**match, "chart": match, "conclusions": []} for match in others)]
