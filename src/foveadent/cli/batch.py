"""Runs one job on many inputs, so that a bad input does not stop the others."""

import errno
import json
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import click

from foveadent.cli.remedies import with_flags
from foveadent.errors import InputError, InputWarning, Message
from foveadent.files.names import printable

Result = dict[str, Any]
Input = TypeVar("Input")  # A path, or anything whose text names it


def run_batch(
    paths: Sequence[Input],
    job: Callable[[Input], Result],
    describe: Callable[[Result], str],
    *,
    as_json: bool,
    finish: Callable[[list[Result]], None] = lambda results: None,
) -> list[Result]:
    """Prints each result, as JSON or through `describe`, and returns results and refusals.

    `finish` gets those so far even after Ctrl-C, a request to terminate, or a closed pipe.
    """
    from tqdm import tqdm

    results: list[Result] = []
    try:
        with _exiting_when_terminated():
            shown = True if len(paths) < 2 else None
            for path in tqdm(paths, unit="image", disable=shown, leave=False):
                result, text = _attempt(job, path, _as_json if as_json else describe)
                results.append(result)
                with tqdm.external_write_mode(sys.stdout):
                    if "error" not in result:
                        click.echo(printable(text))
                    elif as_json:
                        click.echo(_as_json(result))
                    else:
                        click.echo(printable(f"{path}: refused. {result['error']}"), err=True)
    finally:
        finish(results)
    return results


def exit_if_refused(results: Sequence[Result]) -> None:
    if any("error" in result for result in results):
        raise SystemExit(1)


def disk_fault(error: OSError) -> Message:
    place = f": {error.filename}" if error.filename else ""
    is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
    remedy = (
        "Free some space, and run it again." if is_full else "Check the permissions and free space."
    )
    return Message("disk", f"{error.strerror or error}{place}.", remedy)


@contextmanager
def printing_warnings() -> Iterator[None]:
    """Each `InputWarning` becomes one line on standard error, once."""
    printed, show_other = set(), warnings.showwarning

    def show(warning: Warning | str, *details: Any, **more: Any) -> None:
        if not isinstance(warning, InputWarning):
            show_other(warning, *details, **more)
        elif (message := with_flags(warning.args[0])) not in printed:
            printed.add(message)
            click.echo(printable(f"Warning: {message}"), err=True)

    with warnings.catch_warnings(action="always", category=InputWarning):
        warnings.showwarning = show  # type: ignore[assignment]
        yield


def _attempt(
    job: Callable[[Input], Result], path: Input, describe: Callable[[Result], str]
) -> tuple[Result, str]:
    try:
        result = with_flags(job(path))
        return result, "" if "error" in result else describe(result)
    except InputError as error:
        fault = error.message
    except OSError as error:
        fault = disk_fault(error)
    except Exception as error:  # noqa: BLE001  Whatever it is, it costs only this input.
        from foveadent.services.logs import describe_crash

        cause = f"An unforeseen error stopped it ({' '.join(describe_crash(error).split())})."
        fault = Message("unforeseen", cause, "Please report this line.")
    return {"source": str(path), "error": with_flags(fault), "code": fault.code}, ""


def _as_json(result: Result) -> str:
    return json.dumps(result, allow_nan=False)


@contextmanager
def _exiting_when_terminated() -> Iterator[None]:
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
