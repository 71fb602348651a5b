"""A connection to a broker for public topics, with a will of its own to say that it is gone."""

import json
import sys
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import paho.mqtt.client as mqtt
from paho.mqtt.enums import MQTTErrorCode
from paho.mqtt.reasoncodes import ReasonCode

from zwitscher import topics
from zwitscher.broker import Broker
from zwitscher_relay.courier import Destination, FailedError, network_cause
from zwitscher_relay.outbox import Letter

ONLINE, OFFLINE = b"online", b"offline"
TRIAL_SECONDS = 8.0
# Whoever may say that Home Assistant has started can ask for all retained topics this often.
REPEAT_SECONDS = 3.0
# Home Assistant tries to reconnect every 10 s, and must be back before a backlog is worth sending.
LISTENERS_BACK_SECONDS = 15.0
LATE_SECONDS = 300


class Board(NamedTuple):
    retained: Mapping[str, bytes]
    """By topic, in the order of publishing. An empty payload removes its topic."""
    greeting: tuple[str, bytes] | None = None
    """A topic and payload to send before those, once, when Home Assistant next starts."""


class Link(Destination):
    """Keeps retained topics as they should be, and delivers letters to one that is not retained."""

    def __init__(self, broker: Broker, will_topic: str, letter_topic: str) -> None:
        self._will_topic, self._letter_topic = will_topic, letter_topic
        self._published: dict[str, bytes] = {}
        self._greeting: tuple[str, bytes] | None = None
        self._forgotten = self._started = False
        self._repeat_at = 0.0
        self._connected_at: float | None = None
        self._fault: str | None = None
        self._closed = threading.Event()
        self._client = client = broker.client("zwitscher", will_topic, OFFLINE)
        client.on_connect = self._on_connect
        client.on_connect_fail = self._on_connect_fail
        client.on_disconnect = self._on_disconnect
        client.on_message = self._on_message
        try:
            broker.secure(client)
        except (OSError, TypeError, ValueError):
            self._fault = "the certificate that home_assistant_ca names cannot be read"
        else:
            client.loop_start()

    def show(self, board: Board) -> None:
        """Publish what the broker does not have yet. It never waits."""
        if self._connected_at is None:
            return
        if self._forgotten and time.monotonic() >= self._repeat_at:
            self._forgotten, self._repeat_at = False, time.monotonic() + REPEAT_SECONDS
            self._published = {}
            if self._started and board.greeting and board.greeting != self._greeting:
                self._client.publish(*board.greeting)
                self._greeting = board.greeting
            self._started = False
        wanted = {**board.retained, self._will_topic: ONLINE}
        for topic, payload in wanted.items():
            if self._published.get(topic) != payload:
                self._client.publish(topic, payload, retain=True)
        self._published = wanted

    def deliver(self, letter: Letter) -> float | bool:
        while not self._is_ready_for(letter):
            if self._closed.wait(0.2):
                return 0.0
        late = letter.age.total_seconds() > LATE_SECONDS
        payload = json.dumps(letter.content | {"late": late}, ensure_ascii=False)
        sending = self._client.publish(self._letter_topic, payload, qos=1)
        # If the connection breaks now, paho sends it again. Another try of ours would double it.
        sending.rc = MQTTErrorCode.MQTT_ERR_SUCCESS
        while not sending.is_published() and not self._closed.is_set():
            sending.wait_for_publish(0.2)
        return sending.is_published() or 0.0

    def try_out(self) -> None:
        deadline = time.monotonic() + TRIAL_SECONDS
        while self._connected_at is None and not self._fault and time.monotonic() < deadline:
            time.sleep(0.05)
        if self._connected_at is None:
            raise FailedError(self._fault or network_cause(TimeoutError()))

    def fault(self) -> str | None:
        return self._fault

    def withdraw(self) -> None:
        """Take all that is retained off the broker, the device's description first."""
        for topic in [each for each in self._published if each != self._will_topic]:
            self._client.publish(topic, b"", retain=True)

    def close(self) -> None:
        """Say goodbye in the will's words, since a clean disconnect discards the will."""
        self._closed.set()
        if self._connected_at is not None:
            with suppress(RuntimeError):  # the connection has just broken
                self._client.publish(self._will_topic, OFFLINE, 1, retain=True).wait_for_publish(1)
        self._client.disconnect()
        threading.Thread(target=self._client.loop_stop, daemon=True).start()

    def _is_ready_for(self, letter: Letter) -> bool:
        since = self._connected_at
        if since is None or self._will_topic not in self._published:
            return False
        connected_for = time.monotonic() - since
        waited_for_the_broker = letter.age.total_seconds() > connected_for + 1
        return connected_for > LISTENERS_BACK_SECONDS or not waited_for_the_broker

    def _on_connect(
        self, client: mqtt.Client, _data: None, _flags: object, reason: ReasonCode, _: object
    ) -> None:
        if reason.is_failure:
            self._fault = f"it refuses the login ({reason})"
        elif self._closed.is_set():
            client.disconnect()
        else:
            client.subscribe([(topics.HOME_ASSISTANT_STATUS, 0), (self._will_topic, 0)])
            self._forgotten, self._repeat_at = True, 0.0
            self._fault, self._connected_at = None, time.monotonic()

    def _on_connect_fail(self, *_: object) -> None:
        self._fault = network_cause(sys.exception())  # paho calls this while it handles that

    def _on_disconnect(self, *_: object) -> None:
        self._connected_at, self._published = None, {}
        if not (self._fault or "").startswith("it refuses"):
            self._fault = "it closes the connection"

    def _on_message(self, _client: mqtt.Client, _data: None, message: mqtt.MQTTMessage) -> None:
        """Home Assistant has started, or the will of an earlier connection has come late."""
        if (message.topic, message.payload) == (topics.HOME_ASSISTANT_STATUS, ONLINE):
            self._started = self._forgotten = True
        elif (message.topic, message.payload) == (self._will_topic, OFFLINE) and not message.retain:
            self._forgotten = True
