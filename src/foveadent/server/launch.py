"""Starts the web service."""

import logging
import os
import signal
import socket
import ssl
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from foveadent.errors import InputError
from foveadent.files.temporary import clear_leftovers, temporary_folder
from foveadent.libraries import loading_monai_label
from foveadent.pacs.destination import parse_destination
from foveadent.server.settings import Settings
from foveadent.server.token import offering_own_token, own_token, require_strong, token_file
from foveadent.services.access import (
    OWNER_ONLY,
    bind_alone,
    binding,
    creating_with,
    is_loopback,
    log_only_our_own,
    restrict,
)

_HOW_TO_CONNECT = (
    "Its token is in %s. Under this account, the Foveadent module in Slicer finds it by itself. "
    "Give it to MONAI Label as the password, and to others as `Authorization: Bearer TOKEN`."
)
_log = logging.getLogger(__name__)


def serve(
    studies: str,
    *,
    host: str,
    port: int,
    token: str | None,
    no_token: bool = False,
    tls: tuple[Path, Path] | None,
    no_tls: bool = False,
    most_megabytes: int,
    umask: str = OWNER_ONLY,
    exit_with: int | None = None,
    **app: Any,
) -> None:
    """Runs until it is interrupted. `tls` is a certificate and its key, and `app` is `Settings`.

    Without a `token` it takes the account's own. With `exit_with`, it also stops once that process
    has ended.
    """
    if no_token and not is_loopback(host):
        raise InputError(
            "Any address but loopback needs a token.", code="no-token", remedy="Let it have one."
        )
    if not (tls or no_tls or is_loopback(host)):
        raise InputError(
            "Any address but loopback needs TLS, or the token and the images could be read.",
            code="no-tls",
            remedy="Give it a certificate.",
        )
    if app.get("send_to"):
        parse_destination(app["send_to"])
    has_own_token = not (token or no_token)
    token = None if no_token else token or own_token()
    if token is not None:
        require_strong(token)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.socket(family) as listener, creating_with(umask), scratch_folder() as scratch:
        with binding(host, port):  # Before the models load, so that it is refused at once.
            bind_alone(listener, (host, port))
        Settings(sessions=scratch / "sessions", **app).export(studies)
        with loading_monai_label():
            import uvicorn
            from monailabel.utils.async_tasks.task import AsyncTask

            from foveadent.server.guard import Guard
            from foveadent.server.routes.dependencies import dental_app
            from foveadent.server.service import make_service

            service = Guard(make_service(), token=token, most_megabytes=most_megabytes)
        log_only_our_own()
        restrict(dental_app().collection.workspace.folder, umask)
        certificate, key = tls or (None, None)
        config = uvicorn.Config(
            service,
            log_config=None,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            timeout_graceful_shutdown=10,
            ssl_certfile=certificate,
            ssl_keyfile=key,
        )
        try:
            config.load()
        except ssl.SSLError as error:
            cause = "The TLS certificate or its key is not valid PEM, or they differ."
            raise InputError(cause, code="bad-certificate") from error
        if not tls and not is_loopback(host):
            _log.warning("Without --tls, the token and the images cross the network in the clear.")
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # uvicorn raises it again.
        server = uvicorn.Server(config)
        if exit_with:
            threading.Thread(target=_stop_after, args=(exit_with, server), daemon=True).start()
        try:
            address, port, *_ = listener.getsockname()
            is_offered = has_own_token and address in ("127.0.0.1", "0.0.0.0")
            offering = offering_own_token(port) if is_offered else nullcontext()
            with suppress(KeyboardInterrupt), offering:
                listener.listen()
                _log.info("Serving on %s://%s:%d", "https" if tls else "http", host, port)
                if has_own_token:
                    _log.info(_HOW_TO_CONNECT, token_file())
                server.run([listener])
        finally:
            for task in ("train", "scoring"):
                AsyncTask.stop(task)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """The temporary folder of this process and its children, which holds radiographs."""
    parent = tempfile.gettempdir()
    clear_leftovers()
    with temporary_folder() as folder:
        tempfile.tempdir = os.environ["TMPDIR"] = str(folder)
        try:
            yield folder
        finally:
            tempfile.tempdir = os.environ["TMPDIR"] = parent


def _stop_after(process_id: int, server: Any) -> None:
    import psutil

    with suppress(psutil.NoSuchProcess):
        psutil.Process(process_id).wait()
    server.should_exit = True
