"""What the panels share: the server, the chosen image, the status line, and ways to lay out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import qt
import slicer

from FoveadentLib.client import DEFAULT_ADDRESS, Client, UserError
from FoveadentLib.jobs import Jobs

_ADDRESS_SETTING = "Foveadent/Server"


class Connection:
    def __init__(self) -> None:
        self.jobs = Jobs()
        self.address = qt.QLineEdit(qt.QSettings().value(_ADDRESS_SETTING) or DEFAULT_ADDRESS)
        self.token = qt.QLineEdit()
        self.token.echoMode = qt.QLineEdit.Password
        self.token.placeholderText = "Only if the server asks for one"
        self.selector = slicer.qMRMLNodeComboBox()
        self.selector.nodeTypes = ["vtkMRMLScalarVolumeNode", "vtkMRMLVectorVolumeNode"]
        self.selector.addEnabled = self.selector.removeEnabled = False
        self.selector.showChildNodeTypes = False
        self.selector.setMRMLScene(slicer.mrmlScene)
        self.status = plain_label()
        self.widget = qt.QWidget()
        form = qt.QFormLayout(self.widget)
        for title, field in (
            ("Server", self.address),
            ("Token", self.token),
            ("Image", self.selector),
        ):
            form.addRow(title, field)
        self._timer = qt.QTimer()
        self._timer.interval = 15
        self._timer.connect("timeout()", self._poll)
        self._view = slicer.mrmlScene.GetNodeByID("vtkMRMLSliceCompositeNodeRed")
        self._shown = None
        self._observer = self._view and self._view.AddObserver(
            "ModifiedEvent", lambda *_: self.follow_the_viewer()
        )

    @property
    def volume(self) -> Any:
        return self.selector.currentNode()

    def follow_the_viewer(self) -> None:
        """The image is the one in the red view, until the user chooses another."""
        shown = self._view and self._view.GetBackgroundVolumeID()
        if shown and shown != self._shown:
            self.selector.setCurrentNodeID(shown)
        self._shown = shown

    def say(self, text: str, *, is_error: bool = False) -> None:
        self.status.text = text
        self.status.styleSheet = "color: #d9362b" if is_error else ""

    def guarded(self, action: Callable[[], None]) -> None:
        try:
            action()
        except (UserError, OSError) as error:
            self.say(str(error), is_error=True)

    def ask(
        self,
        doing: str,
        request: Callable[[Client], Any],
        finish: Callable[[Any], None],
    ) -> None:
        """Returns at once. `finish` gets the answer, and a failure goes to the status line."""
        client = Client(self.address.text, self.token.text)
        if doing:
            qt.QSettings().setValue(_ADDRESS_SETTING, client.address)
            self.say(f"{doing}…")
        self.jobs.start(
            lambda: request(client), lambda job: self.guarded(lambda: finish(job.result()))
        )
        self._timer.start()

    def button(self, text: str, action: Callable[[], None]) -> Any:
        """It stays disabled while a request that it started is under way."""
        button = qt.QPushButton(text)

        def click() -> None:
            before = len(self.jobs)
            self.guarded(action)
            if len(self.jobs) > before:
                button.enabled = False
                self.jobs.after_latest(lambda: setattr(button, "enabled", True))

        button.connect("clicked()", click)
        return button

    def save(self, suggestion: str, kind: str, request: Callable[[Client], bytes]) -> None:
        name = qt.QFileDialog.getSaveFileName(self.widget, "Save the report", suggestion, kind)
        if name:
            self.ask(
                "Making the report",
                lambda client: Path(name).write_bytes(request(client)),
                lambda _: self.say(f"Saved {name}"),
            )

    def close(self) -> None:
        self._timer.stop()
        if self._observer:
            self._view.RemoveObserver(self._observer)

    def _poll(self) -> None:
        self.jobs.poll()
        if not self.jobs:
            self._timer.stop()


def plain_label() -> Any:
    """Qt would take a name with angle brackets for markup."""
    label = qt.QLabel()
    label.textFormat = qt.Qt.PlainText
    label.wordWrap = True
    label.textInteractionFlags = qt.Qt.TextSelectableByMouse
    return label


def choice(*options: str) -> Any:
    box = qt.QComboBox()
    box.addItems(list(options))
    return box


def text_field(hint: str) -> Any:
    field = qt.QLineEdit()
    field.placeholderText = hint
    return field


def table(*headers: str) -> Any:
    widget = qt.QTableWidget(0, len(headers))
    widget.setHorizontalHeaderLabels(list(headers))
    widget.editTriggers = qt.QAbstractItemView.NoEditTriggers
    widget.selectionBehavior = qt.QAbstractItemView.SelectRows
    widget.selectionMode = qt.QAbstractItemView.SingleSelection
    widget.verticalHeader().visible = False
    widget.verticalHeader().defaultSectionSize = 22
    return widget


def fill(widget: Any, rows: Sequence[Sequence[str]]) -> None:
    widget.rowCount = len(rows)
    for row, cells in enumerate(rows):
        for column, text in enumerate(cells):
            widget.setItem(row, column, qt.QTableWidgetItem(text))
    widget.resizeColumnsToContents()


def rows_of(*rows: Sequence[Any]) -> Any:
    widget = qt.QWidget()
    column = qt.QVBoxLayout(widget)
    for cells in rows:
        row = qt.QHBoxLayout()
        for cell in cells:
            row.addWidget(cell)
        column.addLayout(row)
    return widget
