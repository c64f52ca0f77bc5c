"""The server's routes. Positions are pixel indices, never Slicer's coordinates."""

from __future__ import annotations

import json
import ssl
import uuid
from email import message_from_bytes
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any, NamedTuple
from urllib.parse import urlencode, urlsplit

DEFAULT_ADDRESS = "http://127.0.0.1:8000"
_TIMEOUT_SECONDS = 180


class UserError(Exception):
    """Its message is for the status line."""


class Image(NamedTuple):
    """One of the server's studies, by `id`, or else a file to send."""

    name: str = ""
    content: bytes = b""
    id: str = ""


class Client:
    def __init__(self, address: str = DEFAULT_ADDRESS, token: str = "") -> None:
        address = address.strip() or DEFAULT_ADDRESS
        self.address = (address if "://" in address else f"http://{address}").rstrip("/")
        self._token = token.strip()

    def trace(self, image: Image, **params: Any) -> Any:
        return json.loads(self._with_image("/infer/ceph_landmarks", image, params)[1])

    def measure(self, correction: dict[str, Any]) -> Any:
        return self.json("POST", "/analysis/", correction)

    def report(self, image: Image, correction: dict[str, Any]) -> bytes:
        return self._with_image("/analysis/report", image, correction)[1]

    def approve(self, image: Image, correction: dict[str, Any], approver: str) -> Any:
        params = {**correction, "approver": approver}
        return json.loads(self._with_image("/analysis/approve", image, params)[1])

    def next_sample(self, strategy: str) -> Image:
        sample = self.json("POST", f"/activelearning/{strategy}", {"client_id": "slicer"})
        if not sample:
            raise UserError("Every cephalogram in the studies has been submitted.")
        content = self._request("GET", "/datastore/image", {"image": sample["id"]})[1]
        return Image(sample["name"], content, sample["id"])

    def submit(self, image: Image, sha256: str, points: dict[str, Any]) -> str:
        """Adds the image to the studies if it is not one of them. Returns its id."""
        id = image.id or f"slicer-{sha256[:16]}"
        if not image.id:
            self._form("PUT", "/datastore/image", {"image": id}, {}, {"file": image[:2]})
        landmarks = [{"name": name, "x": x, "y": y} for name, (x, y) in points.items()]
        label = "points.json", json.dumps({"landmarks": landmarks}).encode()
        self._form("PUT", "/datastore/label", {"image": id}, {}, {"label": label})
        return id

    def number_teeth(self, image: Image, **params: Any) -> tuple[Any, bytes]:
        """The result, and the label map as NRRD."""
        kind, body = self._with_image("/infer/tooth_numbering", image, params, output="all")
        parts = message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + body).get_payload()
        result, label_map = (part.get_payload(decode=True) for part in parts)
        return json.loads(result), label_map

    def enroll(self, image: Image, teeth: bytes | None, **params: Any) -> Any:
        return json.loads(self._with_image("/gallery/enroll", image, params, teeth)[1])

    def evidence(self, image: Image, teeth: bytes | None, output: str, **params: Any) -> bytes:
        return self._with_image("/gallery/evidence", image, params, teeth, output=output)[1]

    def json(self, method: str, route: str, body: Any = None) -> Any:
        content = None if body is None else json.dumps(body).encode()
        return json.loads(self._request(method, route, {}, content, "application/json")[1])

    def _with_image(
        self,
        route: str,
        image: Image,
        params: dict[str, Any],
        label: bytes | None = None,
        **query: str,
    ) -> tuple[str, bytes]:
        files = {} if image.id else {"file": image[:2]}
        if label:
            files["label"] = "teeth.nrrd", label
        return self._form("POST", route, {"image": image.id, **query}, params, files)

    def _form(
        self,
        method: str,
        route: str,
        query: dict[str, str],
        params: dict[str, Any],
        files: dict[str, tuple[str, bytes]],
    ) -> tuple[str, bytes]:
        boundary, parts = uuid.uuid4().hex, {'name="params"': json.dumps(params).encode()}
        for field, (name, content) in files.items():
            plain = "".join(c if c.isalnum() or c in " .-" else "_" for c in name)
            parts[f'name="{field}"; filename="{plain or "image"}"'] = content
        body = b"".join(
            f"--{boundary}\r\nContent-Disposition: form-data; {names}\r\n\r\n".encode()
            + content
            + b"\r\n"
            for names, content in parts.items()
        )
        kind = f"multipart/form-data; boundary={boundary}"
        return self._request(method, route, query, body + f"--{boundary}--\r\n".encode(), kind)

    def _request(
        self,
        method: str,
        route: str,
        query: dict[str, str],
        body: bytes | None = None,
        kind: str = "",
    ) -> tuple[str, bytes]:
        """Straight to the server: no proxy and no redirect ever sees an image or the token."""
        headers = {"Content-Type": kind} if body else {}
        if self._token:
            headers["Authorization"] = f"Bearer {self._token}"
        try:
            url = urlsplit(self.address)
            connect = HTTPSConnection if url.scheme == "https" else HTTPConnection
            connection = connect(url.netloc, timeout=_TIMEOUT_SECONDS)
            try:
                connection.request(method, f"{url.path}{route}?{urlencode(query)}", body, headers)
                response = connection.getresponse()
                content = response.read()
            finally:
                connection.close()
        except ssl.SSLError as error:
            raise UserError(f"The server's certificate is not trusted: {error.reason}.") from error
        except (OSError, ValueError, HTTPException) as error:
            raise UserError(
                f"No foveadent server answers at {self.address}. Start one in a terminal with:\n"
                "foveadent serve --studies FOLDER"
            ) from error
        if response.status != 200:
            raise UserError(_reason(response.status, content))
        return response.getheader("Content-Type", ""), content


def _reason(status: int, content: bytes) -> str:
    try:
        return str(json.loads(content)["detail"])
    except (ValueError, KeyError, TypeError):
        return f"The server answered with status {status}. See its log."
