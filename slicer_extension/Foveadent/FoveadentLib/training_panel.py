"""The Training tab."""

from __future__ import annotations

from typing import Any

import qt

from FoveadentLib import panel
from FoveadentLib.client import Client

_RUNNING = "SUBMITTED", "RUNNING"


class TrainingPanel:
    def __init__(self, connection: panel.Connection) -> None:
        self._connection, button = connection, connection.button
        self.minutes = qt.QSpinBox()
        self.minutes.setRange(1, 600)
        self.minutes.value, self.minutes.prefix, self.minutes.suffix = 8, "At most ", " minutes"
        self.progress = panel.plain_label()
        self.progress.text = (
            "The model learns from the submitted tracings. New weights go into service only if "
            "they do better on patients who were held out."
        )
        self.versions = panel.table("Version", "State", "Note")
        self.widget = panel.rows_of(
            [button("Train", self._train), self.minutes, button("Stop", self._stop)],
            [self.progress],
            [self.versions],
            [button("Refresh", self._refresh), button("Roll back", self._roll_back)],
        )
        self._timer = qt.QTimer()
        self._timer.interval = 2000
        self._timer.setSingleShot(True)
        self._timer.connect("timeout()", self._follow)

    def close(self) -> None:
        self._timer.stop()

    def _train(self) -> None:
        params = {"minutes": self.minutes.value}
        self._connection.ask(
            "Training", lambda c: c.json("POST", "/train/ceph_landmarks", params), self._show_task
        )

    def _follow(self) -> None:
        self._connection.ask("", lambda client: client.json("GET", "/train/"), self._show_task)

    def _show_task(self, task: dict[str, Any]) -> None:
        if task["status"] in _RUNNING:
            bars = [line for line in task.get("details", []) if "%|" in line]
            self.progress.text = bars[-1] if bars else "Starting…"
            self._timer.start()
        else:
            self.progress.text = f"The training has ended: {task['status'].lower()}."
            self._refresh()

    def _stop(self) -> None:
        self._connection.ask(
            "Stopping",
            lambda client: client.json("DELETE", "/train/"),
            lambda _: self._connection.say("Stopped."),
        )

    def _refresh(self) -> None:
        self._connection.ask(
            "Asking", lambda client: client.json("GET", "/models/"), self._show_models
        )

    def _roll_back(self) -> None:
        def request(client: Client) -> Any:
            return {**client.json("POST", "/models/ceph_landmarks/rollback"), "last_training": {}}

        self._connection.ask("Rolling back", request, self._show_models)

    def _show_models(self, models: dict[str, Any]) -> None:
        current = models["in_service"]["ceph_landmarks"]
        rows = [["shipped", "" if current else "in service", ""]]
        for each in (each for each in models["versions"] if each["bundle"] == "ceph_landmarks"):
            state = (
                "in service" if each["version"] == current else "rolled back" * each["rolled_back"]
            )
            rows.append([str(each["version"]), state, each["note"]])
        panel.fill(self.versions, rows)
        self._connection.say(models["last_training"].get("message", ""))
