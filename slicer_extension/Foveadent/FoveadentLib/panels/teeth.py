"""The Teeth section."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from FoveadentLib.errors import UserError
from FoveadentLib.i18n import tr as _
from FoveadentLib.panels.connection import Connection
from FoveadentLib.panels.image import ImageSection
from FoveadentLib.panels.remedies import warnings_of
from FoveadentLib.scene import originals, teeth, view
from FoveadentLib.scene.case import Case
from FoveadentLib.server.client import Client, Image


class TeethSection:
    def __init__(
        self, ui: Any, connection: Connection, images: ImageSection, on_submit: Callable[[], None]
    ) -> None:
        self._ui, self._connection, self._images = ui, connection, images
        self._on_submit = on_submit
        connection.bind(ui.numberTeeth, self.number)
        connection.bind(ui.submitTeeth, self._submit)

    @property
    def options(self) -> dict[str, bool]:
        return {"mirror": self._ui.mirror.checked, "check_view": not self._ui.anyPanoramic.checked}

    def query(self, *, only_if_corrected: bool = True) -> tuple[Image, bytes | None]:
        """The chosen image, and its label map."""
        image, case = originals.image_of(self._images.volume), Case.find(self._images.volume)
        return image, case and teeth.label_map(case, image, only_if_corrected=only_if_corrected)

    def number(self) -> None:
        """The first click brings back the teeth that were submitted, if any were."""
        volume, options = self._images.volume, self.options
        image, case = originals.image_of(volume), Case.find(volume)
        is_first = not (case and case.reference("teeth"))

        def request(client: Client) -> tuple[dict[str, Any] | None, bytes]:
            submitted = is_first and client.submitted_teeth(image)
            return (None, submitted) if submitted else client.number_teeth(image, **options)

        def show(answer: tuple[dict[str, Any] | None, bytes]) -> None:
            if not volume.GetScene():
                raise UserError(_("The image was closed before its teeth came."))
            result, label_map = answer
            count = teeth.show(Case.of(volume), image, label_map, is_corrected=result is None)
            view.show_work_on(self._images.volume)
            text = _("{count} segments. Repaint or rename them in the Segment Editor.")
            notes = [_("They are the ones that were submitted.")]
            if result:
                notes = [result["sides"], *warnings_of(result)]
            self._connection.say(text.format(count=count), *notes)

        self._connection.ask(_("Numbering…"), request, show)

    def _submit(self) -> None:
        image, label_map = self.query(only_if_corrected=False)
        if not label_map:
            raise UserError(_("Click Number the teeth first."))

        def show(id: str) -> None:
            self._connection.say(_("Submitted as {id}.").format(id=id))
            self._on_submit()

        self._connection.ask(_("Submitting…"), lambda c: c.submit_teeth(image, label_map), show)
