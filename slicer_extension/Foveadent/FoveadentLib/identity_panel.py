"""The Identification tab."""

from __future__ import annotations

import base64
import json
import tempfile
from pathlib import Path
from typing import Any

import qt

from FoveadentLib import panel, volumes
from FoveadentLib.client import Image, UserError
from FoveadentLib.teeth import Teeth

_VERDICTS = "insufficient", "possible", "probable", "identified", "excluded"


class IdentityPanel:
    def __init__(self, connection: panel.Connection) -> None:
        self._connection, button = connection, connection.button
        self._teeth: dict[Any, Teeth] = {}  # By the volume itself, since Slicer reuses ids
        self._shortlist: dict[str, Any] = {"candidates": []}
        self.mirror = qt.QCheckBox("Swap left and right")
        self.phase = panel.choice("ante-mortem", "post-mortem")
        self.search_phase = panel.choice("post-mortem", "ante-mortem")
        self.incident = panel.text_field("Incident, if any")
        self.person = panel.text_field("The person's id")
        self.candidates = panel.table("Person", "Score", "Convincing", "Examiner")
        self.verdict = panel.choice(*_VERDICTS)
        self.examiner, self.note = panel.text_field("Your name"), panel.text_field("Note")
        self.widget = panel.rows_of(
            [button("Number the teeth", self._number), self.mirror],
            [self.incident],
            [button("Enrol as", self._enroll), self.phase, self.person],
            [button("Find matches, as", self._search), self.search_phase],
            [self.candidates],
            [button("View side by side", self._view), button("Save the evidence", self._save)],
            [self.examiner, self.note],
            [button("Record the conclusion", self._conclude), self.verdict],
        )
        self.picture = qt.QLabel()  # A window of its own, since the panel is narrow
        self.picture.scaledContents = True
        self.picture.setMinimumSize(480, 136)
        connection.selector.connect(
            "currentNodeChanged(vtkMRMLNode*)", lambda _: self._change_image()
        )

    def forget(self) -> None:
        self._teeth.clear()
        self._change_image()

    def _change_image(self) -> None:
        """A conclusion must never be recorded against another image's shortlist."""
        self._shortlist = {"candidates": []}
        panel.fill(self.candidates, [])
        self.picture.hide()
        for teeth in self._teeth.values():
            teeth.node.SetDisplayVisibility(teeth.volume is self._connection.volume)

    def _number(self) -> None:
        volume, mirror = self._connection.volume, self.mirror.checked
        image = volumes.image_of(volume)

        def show(answer: tuple[dict[str, Any], bytes]) -> None:
            if not volume.GetScene():
                raise UserError("The image was closed before its teeth came.")
            if earlier := self._teeth.get(volume):
                earlier.node.SetDisplayVisibility(False)  # It may hold the user's work.
            self._teeth[volume] = Teeth(volume, *answer)
            advice = (
                f"{len(answer[0]['teeth'])} teeth. Repaint or rename them in the Segment Editor."
            )
            self._connection.say(" ".join([advice, *answer[0]["warnings"]]))

        self._connection.ask(
            "Numbering", lambda client: client.number_teeth(image, mirror=mirror), show
        )

    def _query(self) -> tuple[Image, bytes | None]:
        volume = self._connection.volume
        image = volumes.image_of(volume)
        teeth = self._teeth.get(volume)
        return image, teeth.corrections() if teeth and teeth.node.GetScene() else None

    def _enroll(self) -> None:
        query, person = self._query(), self.person.text.strip() or None
        if not person and query[0].name == volumes.BARE_PIXELS:
            raise UserError("This volume has no file that says whose it is. Enter the person's id.")
        params = {
            "person": person,
            "phase": self.phase.currentText,
            "incident": self.incident.text,
            "mirror": self.mirror.checked,
        }

        def show(result: dict[str, Any]) -> None:
            self.person.clear()  # So that the next image is not enrolled as this person by mistake
            self._connection.say(
                " ".join([f"{result['person']}: {result['status']}.", *result["warnings"]])
            )

        self._connection.ask("Enrolling", lambda client: client.enroll(*query, **params), show)

    def _scope(self) -> dict[str, Any]:
        scope = {
            "phase": self.search_phase.currentText,
            "incident": self.incident.text.strip() or None,
        }
        return {**scope, "mirror": self.mirror.checked}

    def _search(self) -> None:
        query, scope, volume = self._query(), self._scope(), self._connection.volume

        def show(shortlist: dict[str, Any]) -> None:
            if volume is not self._connection.volume:
                raise UserError("The image was changed during the search. Search again.")
            self._shortlist = shortlist
            self._list()
            self.candidates.selectRow(0)
            outcome = (
                "A convincing candidate." if shortlist["convincing"] else "No convincing candidate."
            )
            self._connection.say(" ".join([outcome, *shortlist["warnings"], shortlist["notice"]]))

        self._connection.ask(
            "Searching", lambda c: json.loads(c.evidence(*query, "json", **scope)), show
        )

    def _list(self) -> None:
        rows = [
            [
                c["person"],
                f"{c['score']:.3f}",
                "yes" if c["convincing"] else "no",
                c["conclusion"] or "",
            ]
            for c in self._shortlist["candidates"]
        ]
        panel.fill(self.candidates, rows)

    def _candidate(self) -> dict[str, Any]:
        if not 0 <= (row := self.candidates.currentRow()) < len(self._shortlist["candidates"]):
            raise UserError("Find matches, and choose a candidate.")
        return self._shortlist["candidates"][row]

    def _view(self) -> None:
        candidate, pixmap = self._candidate(), qt.QPixmap()
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "pair.jpg")
            file.write_bytes(base64.b64decode(candidate["picture"].partition(",")[2]))
            pixmap.load(str(file))
        self.picture.setPixmap(pixmap)
        self.picture.windowTitle = f"The query beside {candidate['person']}. Rings show attention."
        self.picture.resize(pixmap.width() * 3 // 4, pixmap.height() * 3 // 4)
        self.picture.show()

    def _save(self) -> None:
        query, scope = self._query(), self._scope()
        self._connection.save(
            "candidates.html", "HTML (*.html)", lambda c: c.evidence(*query, "html", **scope)
        )

    def _conclude(self) -> None:
        candidate = self._candidate()
        conclusion = {
            "person": candidate["person"],
            "incident": candidate["incident"],
            "query_sha256": self._shortlist["sha256"],
            "verdict": self.verdict.currentText,
            "examiner": self.examiner.text,
            "note": self.note.text,
        }

        def show(recorded: dict[str, Any]) -> None:
            candidate["conclusion"] = recorded["verdict"]
            self._list()
            self._connection.say(f"Recorded for {recorded['person']}: {recorded['verdict']}.")

        self._connection.ask(
            "Recording", lambda c: c.json("POST", "/gallery/conclusion", conclusion), show
        )
