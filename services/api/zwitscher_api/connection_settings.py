"""Connections as the API shows and takes them: no secret out, and no file or program in."""

import re
import ssl
from typing import Any
from urllib.parse import unquote

from fastapi.exceptions import RequestValidationError
from pydantic import ConfigDict, Field, SecretStr, ValidationError

from zwitscher.connections import (
    MASK,
    MOST_ADDRESSES,
    Connections,
    OpenChoices,
    by_shown_name,
    shown_broker,
)
from zwitscher.credentials import load_credentials
from zwitscher.settings import Settings
from zwitscher_api.owner_settings import Fault, fault_at, fixed_fault, unknown_setting

# Apprise's services that run a program, use a device or socket of this machine, or read key files.
LOCAL_SCHEMES = frozenset(
    "blink1 cups cupss dbus fcm gio glib gnome ipp ipps kde macosx qt swiftdialog syslog vapid "
    "windows".split()
)
# Options that make one of its other services read a file.
FILE_OPTIONS = re.compile(r"template|pgp")

_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----[\sA-Za-z0-9+/=]+-----END CERTIFICATE-----")


class OwnersConnections(OpenChoices):
    """A secret is shown masked. Sent back like that, it stays what it is."""

    home_assistant_broker: str | None = None
    home_assistant_ca: str | None = Field(default=None, description="A certificate, as PEM.")
    alert_urls: list[str] = Field(default=[], max_length=MOST_ADDRESSES)
    birdweather_token: str | None = None


class ConnectionsChange(OwnersConnections):
    """What is left out stays as it is, and null takes a setting out."""

    # Others are refused later, with the nearest valid name.
    model_config = ConfigDict(extra="allow", json_schema_extra={"additionalProperties": False})


def shown(settings: Settings) -> dict[str, Any]:
    broker = settings.home_assistant_broker
    return {name: getattr(settings, name) for name in OpenChoices.model_fields} | {
        "home_assistant_broker": broker and shown_broker(broker),
        "home_assistant_ca": MASK if settings.home_assistant_ca else None,
        "alert_urls": list(_alert_addresses(settings)),
        "birdweather_token": MASK if settings.birdweather_token else None,
    }


def to_save(change: ConnectionsChange, settings: Settings) -> dict[str, Any]:
    """What differs from `settings`, as the file has it. Raises all that is wrong with it."""
    if unknown := change.model_extra:
        raise RequestValidationError([unknown_setting(name, change) for name in unknown])
    before = shown(settings)
    values = {name: getattr(change, name) for name in change.model_fields_set}
    values = {name: value for name, value in values.items() if value != before[name]}
    faults = [fixed_fault(name) for name in sorted(values.keys() & settings.fixed)]
    if MASK in (values.get("home_assistant_broker") or ""):
        faults.append(_masked("home_assistant_broker"))
    if values.get("home_assistant_ca") is not None:
        faults += _take_certificates(values)
    if "alert_urls" in values:
        faults += _take_alert_addresses(values, settings)
    try:
        checked = Connections(**values)
    except ValidationError as error:
        faults += [fault_at(each["msg"], *each["loc"]) for each in error.errors()]
    if faults:
        raise RequestValidationError(faults)
    return {name: _plain(getattr(checked, name)) for name in values}


def _alert_addresses(settings: Settings) -> dict[str, str]:
    return by_shown_name(settings.alert_urls, load_credentials(settings).session_key)


def _take_alert_addresses(values: dict[str, Any], settings: Settings) -> list[Fault]:
    known, faults = _alert_addresses(settings), []
    for index, address in enumerate(values["alert_urls"]):
        if address in known:
            continue
        if MASK in address:
            faults.append(_masked("alert_urls", index))
        elif _reaches_into_the_machine(address):
            reason = (
                "Such an address can read files or run programs on the station, "
                "so only the settings file or a variable may hold it."
            )
            faults.append(fault_at(reason, "alert_urls", index) | {"type": "local_only"})
    values["alert_urls"] = list(
        dict.fromkeys(known.get(each, each) for each in values["alert_urls"])
    )
    return faults


def _reaches_into_the_machine(address: str) -> bool:
    """Coarser than Apprise's own parser, so that no spelling of an option gets past."""
    text = address.strip()
    while (decoded := unquote(text)) != text:
        text = decoded
    scheme, _, rest = text.casefold().partition("://")
    options = re.split(r"[?&;]", rest)[1:]
    names = (option.partition("=")[0] for option in options)
    return scheme in LOCAL_SCHEMES or any(map(FILE_OPTIONS.search, names))


def _take_certificates(values: dict[str, Any]) -> list[Fault]:
    """Only the certificates are kept: never a path, nor a key that was pasted along."""
    pem = "".join(f"{each}\n" for each in _CERTIFICATE.findall(values["home_assistant_ca"]))
    values["home_assistant_ca"] = pem = pem.replace("\r", "")
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=pem)
    except (ssl.SSLError, TypeError, ValueError):
        reason = "Paste the whole certificate, from -----BEGIN CERTIFICATE----- to its end."
        return [fault_at(reason, "home_assistant_ca")]
    return []


def _masked(*place: str | int) -> Fault:
    return fault_at(f"Type the whole address, without {MASK}. Write a real * as %2A.", *place)


def _plain(value: object) -> object:
    if isinstance(value, tuple):
        return list(map(_plain, value))
    return value.get_secret_value() if isinstance(value, SecretStr) else value
