"""Where a broker is and how to log in to it, for the station's own and for Home Assistant's."""

import secrets
import socket
import ssl
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self
from urllib.parse import unquote, urlsplit

import paho.mqtt.client as mqtt
from paho.mqtt.enums import CallbackAPIVersion

from zwitscher.credentials import SERVICE_LOGIN, load_credentials
from zwitscher.network import broker_address
from zwitscher.settings import Settings

KEEPALIVE_SECONDS = 15


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    user: str | None
    password: str = field(repr=False)
    tls: bool
    authority: str | None = None
    """The certificate to trust, or its path, in place of the system's."""

    @classmethod
    def at(cls, address: str, authority: str | None = None) -> Self:
        url = urlsplit(address)
        tls = url.scheme == "mqtts"
        login = url.username and unquote(url.username), unquote(url.password or "")
        return cls(str(url.hostname), url.port or (8883 if tls else 1883), *login, tls, authority)

    @classmethod
    def of_the_station(cls, settings: Settings) -> Self:
        if settings.broker and settings.broker.username:
            return cls.at(str(settings.broker))
        tls = bool(settings.broker and settings.broker.scheme == "mqtts")
        password = load_credentials(settings).service_password
        return cls(*broker_address(settings), SERVICE_LOGIN, password, tls)

    def client(self, name: str, will_topic: str, will: bytes) -> mqtt.Client:
        """It connects once its loop is started."""
        # An id that cannot be guessed cannot be used to throw the client off the broker.
        client = mqtt.Client(CallbackAPIVersion.VERSION2, f"{name}-{secrets.token_hex(6)}")
        client.username_pw_set(self.user, self.password if self.user else None)
        client.will_set(will_topic, will, qos=1, retain=True)
        client.max_queued_messages_set(1000)
        client.reconnect_delay_set(min_delay=1, max_delay=4)
        client.on_socket_open = _send_without_delay
        client.connect_async(self.host, self.port, keepalive=KEEPALIVE_SECONDS)
        return client

    def secure(self, client: mqtt.Client) -> None:
        """Raises if the authority's certificate cannot be read."""
        if self.tls:
            client.tls_set_context(self._tls_context())

    def _tls_context(self) -> ssl.SSLContext:
        if self.authority is None:
            return ssl.create_default_context()
        pem = self.authority
        if "-----BEGIN" not in pem:
            pem = Path(pem).expanduser().read_text("utf-8-sig")
        # Not the default context, which since Python 3.13 refuses many a home-made authority.
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(cadata=pem)
        return context


def _send_without_delay(_client: mqtt.Client, _data: None, connection: Any) -> None:
    """Nagle's algorithm would hold small messages back for up to 40 ms at every hop."""
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
