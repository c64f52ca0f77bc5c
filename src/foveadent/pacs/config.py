"""The node's settings, from a TOML file and the command line."""

import difflib
import ipaddress
import ssl
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError, field_validator

from foveadent.errors import InputError, about
from foveadent.files.tables import read_text
from foveadent.pacs.destination import AE_TITLE, Destination, ae_title, parse_destination
from foveadent.services.access import OWNER_ONLY

if TYPE_CHECKING:
    from foveadent.ceph.analysis.analyzer import Analyzer

Network = ipaddress.IPv4Network | ipaddress.IPv6Network
_Patterns = Annotated[tuple[str, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


class SettingsError(InputError):
    code = "bad-settings"


def _number(default: float | None, least: int = 0, most: int = 10**9) -> Any:
    wanted = f"a number from {least} to {most}"
    return Field(default, ge=least, le=most, strict=True, description=wanted)


class Rule(BaseModel, frozen=True, extra="forbid"):
    """It fits an image if each of its first four lists has a pattern that does, or is empty."""

    name: str = Field(min_length=1)
    body_part: _Patterns = ()
    description: _Patterns = ()
    image_type: _Patterns = ()
    station: _Patterns = ()
    action: Literal["report", "set aside", "pass over"] = "report"
    overrule: bool = Field(default=False, strict=True)
    send_to: str | None = None
    objects: tuple[Literal["sr", "pr", "sc", "pdf", "seg"], ...] | None = Field(None, min_length=1)
    hold: bool | None = Field(default=None, strict=True)

    def sends(self, kind: str) -> bool:
        return self.objects is None or kind in self.objects


class Config(BaseModel, frozen=True, extra="forbid"):
    """deploy/pacs.toml explains each. A `description` says what a value must be, if not text."""

    spool: Path | None = None
    host: str = "127.0.0.1"
    port: int = _number(11112, most=65535)
    ae_title: str = AE_TITLE
    send_to: str | None = None
    unverified_to: str | None = None
    hold_unverified: bool = Field(default=False, strict=True, description="true or false")
    rules: tuple[Rule, ...] = Field(
        default=(), description="a list of tables, each headed [[rules]]"
    )
    allow: tuple[str, ...] = Field(default=(), description="a list of texts")
    max_megabytes: int = _number(256, least=1)
    max_associations: int = _number(8, least=1)
    min_free_megabytes: int = _number(500)
    keep_delivered_days: float = _number(7)
    keep_set_aside_days: float = _number(30)
    keep_ledger_days: float = _number(730)
    keep_copies_days: float = _number(30)
    model: Path | None = None
    device: str | None = None
    gallery: Path | None = None
    studies: Path | None = None
    population: str | None = None
    norms: Path | None = None
    definitions: Path | None = None
    ruler_step_mm: float | None = _number(None, most=500)
    tls_certificate: Path | None = None
    tls_key: Path | None = None
    tls_authorities: Path | None = None
    send_with_tls: bool = Field(default=False, strict=True, description="true or false")
    workers: int = _number(1, least=1, most=64)
    modalities: tuple[str, ...] = Field(default=(), description="a list of texts")
    umask: str = OWNER_ONLY
    metrics_host: str = "127.0.0.1"
    metrics_port: int | None = _number(None, most=65535)
    convention: str | None = None  # A name, or a learned one's file

    @field_validator("*")
    @classmethod
    def _without_null(cls, value: object) -> object:
        if "\0" in str(value):
            raise ValueError("no path or address holds a null character")
        return value

    def destination(self, address: str | None = None) -> Destination:
        """`address`, or else `send_to`, with this node's title and certificate."""
        if not (address := address or self.send_to):
            raise InputError(
                "There is no archive to send to.",
                code="no-archive",
                remedy="Name one as AE@HOST:PORT.",
            )
        tls = self._tls(ssl.Purpose.SERVER_AUTH) if self.send_with_tls else None
        return parse_destination(address, calling=ae_title(self.ae_title), tls=tls)

    def completed(self, rule: Rule | None) -> Rule:
        """With the node's own settings where it has none. Without a rule, the name is empty."""
        rule = rule if rule and rule.action == "report" else Rule.model_construct(name="")
        hold = self.hold_unverified if rule.hold is None else rule.hold
        send_to = rule.send_to or self.unverified_to or self.send_to
        return rule.model_copy(update={"send_to": send_to, "hold": hold})

    def routes(self) -> dict[str, Destination]:
        """Where the node's results go, by their rule's name."""
        rules = map(self.completed, (None, *self.rules))
        return {rule.name: self.destination(rule.send_to) for rule in rules}

    def listening_tls(self) -> ssl.SSLContext | None:
        """With authorities, a caller must show a certificate that they signed."""
        if not self.tls_certificate:
            return None
        context = self._tls(ssl.Purpose.CLIENT_AUTH)
        context.verify_mode = ssl.CERT_REQUIRED if self.tls_authorities else ssl.CERT_NONE
        return context

    def analyzer(self) -> "Analyzer":
        from foveadent.ceph.analysis.analyzer import Analyzer  # Slow to import

        norms, definitions = ([file] if file else [] for file in (self.norms, self.definitions))
        return Analyzer(
            norms=norms,
            definitions=definitions,
            population=self.population,
            ruler_step_mm=self.ruler_step_mm,
        )

    def callers(self) -> list[tuple[str, Network]]:
        return [_caller(entry) for entry in self.allow]

    def _tls(self, purpose: ssl.Purpose) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(purpose, cafile=self.tls_authorities)
            if self.tls_certificate:
                context.load_cert_chain(self.tls_certificate, self.tls_key)
        except OSError as error:
            raise SettingsError(
                f"A TLS file is missing or not valid PEM ({error.strerror})."
            ) from error
        context.minimum_version = ssl.TLSVersion.TLSv1_2
        return context


def read_config(file: Path | None, **given: Any) -> Config:
    """What is `given` wins over the file. The file's paths are taken from its own folder."""
    given = {key: value for key, value in given.items() if value not in (None, ())}
    return (_from_file(file) if file else Config()).model_copy(update=given)


def _from_file(file: Path) -> Config:
    text = read_text(file)
    try:
        config = Config.model_validate(tomllib.loads(text))
    except ValidationError as error:
        key, *within = (fault := error.errors()[0])["loc"]
        if key == "rules" and within[1:]:
            place = f"rule {int(within[0]) + 1}, {within[1]}"
            raise SettingsError(f"{file.name}: {place}: {fault['msg']}.") from None
        raise _refusal(file, str(key)) from None
    except (ValueError, RecursionError) as error:  # An absurdly long number is a ValueError.
        raise SettingsError(f"{file.name} is not valid TOML: {error}") from None
    paths: dict[str, Any] = {
        key: file.parent / value for key, value in config if isinstance(value, Path)
    }
    if len({rule.name for rule in config.rules}) < len(config.rules):
        raise SettingsError(f"{file.name}: two rules have one name.")
    if config.convention:
        paths["convention"] = _convention(file, config.convention)
    return config.model_copy(update=paths)


def _convention(file: Path, name: str) -> str:
    from foveadent.ceph.convention_file import read_convention  # Slow to import
    from foveadent.ceph.scheme import CONVENTIONS

    if name not in CONVENTIONS:
        with about(f"{file.name}: convention"):
            read_convention(name := str(file.parent / name))
    return name


def _refusal(file: Path, key: str) -> SettingsError:
    if field := Config.model_fields.get(key):
        return SettingsError(f"{file.name}: {key} must be {field.description or 'text in quotes'}.")
    near = difflib.get_close_matches(key, Config.model_fields, 1)
    hint = f" Did you mean {near[0]}?" if near else ""
    return SettingsError(f"{file.name} has an unknown setting, {key!r}.{hint}")


def _caller(entry: str) -> tuple[str, Network]:
    title, _, address = entry.rpartition("@")
    try:
        return ae_title(title), ipaddress.ip_network(address.strip(), strict=False)
    except ValueError:
        raise SettingsError(
            f"{entry[:80]!r} is no caller. Write AE@ADDRESS or AE@NETWORK/BITS, with an IP "
            "address, and * for any AE title."
        ) from None
