"""A service's connection to the broker: reconnecting, validating, and bounded in memory."""

import logging
import math
import queue
import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import paho.mqtt.client as mqtt
from paho.mqtt.reasoncodes import ReasonCode

from zwitscher import topics
from zwitscher.broker import Broker
from zwitscher.messages import MalformedMessageError, Message
from zwitscher.settings import Settings

log = logging.getLogger(__name__)

AnyMessage = TypeVar("AnyMessage", bound=Message)

INBOX_BYTES = OUTBOX_BYTES = 32 * 1024 * 1024
# What a waiting message costs beyond its payload, so that empty ones fill the inbox too.
ENVELOPE_BYTES = 1024
LATE_SECONDS = 20.0


@dataclass(frozen=True)
class Will:
    """What the broker says, retained, for a service that is gone."""

    topic: str
    payload: bytes


class Bus:
    """Receives on a network thread, and runs handlers on the thread that calls `dispatch`."""

    def __init__(self, settings: Settings, name: str, will: Will, counters: Counter[str]) -> None:
        self.subscribed = False
        self.waited_seconds = 0.0
        """How long the message in hand lay in the inbox."""
        self.behind_at = -math.inf
        """When a message was last handled late, or had to be dropped."""
        self.on_subscribed: Callable[[], None] = lambda: None
        self._station = settings.station
        self._broker = Broker.of_the_station(settings)
        self._will = will
        self._counters = counters
        self._filters: list[tuple[str, int]] = []
        self._inbox: queue.SimpleQueue[tuple[int, float, Callable[[], None]]] = queue.SimpleQueue()
        # Each thread adds to its own total, so they need no lock.
        self._bytes_in = self._bytes_out = 0
        self._unsent: deque[tuple[mqtt.MQTTMessageInfo, int]] = deque()
        self._unsent_bytes = 0
        self._sending = threading.Lock()
        self._complained = False
        self._client = self._make_client(name)

    @property
    def fullness(self) -> float:
        """Of the inbox. What comes when it is full is lost."""
        return (self._bytes_in - self._bytes_out) / INBOX_BYTES

    def subscribe(self, kind: type[AnyMessage], handler: Callable[[AnyMessage], None]) -> None:
        def handle(topic: str, payload: bytes) -> None:
            try:
                message = kind.decode(payload)
                if message.topic != topic:
                    raise MalformedMessageError("the header names another station or source")
            except MalformedMessageError as error:
                self._counters["malformed"] += 1
                log.warning("Dropped a malformed message on %r: %s", topic, error)
            else:
                handler(message)

        def receive(_client: mqtt.Client, _data: None, raw: mqtt.MQTTMessage) -> None:
            size = len(raw.payload) + ENVELOPE_BYTES
            if self._bytes_in - self._bytes_out + size > INBOX_BYTES:
                self._shed()
                return
            self._bytes_in += size
            self._inbox.put((size, time.monotonic(), lambda: handle(raw.topic, bytes(raw.payload))))

        topic_filter = topics.internal(self._station, kind.kind)
        self._filters.append((topic_filter, kind.qos))
        self._client.message_callback_add(topic_filter, receive)

    def send(self, message: Message) -> None:
        self.publish(message.topic, message.encode(), qos=message.qos, retain=message.retained)

    def publish(self, topic: str, payload: bytes, *, qos: int = 1, retain: bool = False) -> None:
        """Safe from any thread. Nothing is queued while the broker is away."""
        if not self._client.is_connected():
            return
        if qos:
            self._client.publish(topic, payload, qos, retain)
            return
        with self._sending:  # paho would queue these without limit for a broker that is slow
            while self._unsent and (self._unsent[0][0].rc or self._unsent[0][0].is_published()):
                self._unsent_bytes -= self._unsent.popleft()[1]
            if self._unsent_bytes > OUTBOX_BYTES:
                self._shed()
                return
            size = len(payload) + ENVELOPE_BYTES
            self._unsent.append((self._client.publish(topic, payload, qos, retain), size))
            self._unsent_bytes += size

    def call_soon(self, action: Callable[[], None]) -> None:
        """Hand work to the dispatching thread. Safe from any thread or signal handler."""
        self._inbox.put((0, time.monotonic(), action))

    def dispatch(self, timeout: float) -> bool:
        """Handle the next message, if one comes in time."""
        try:
            size, came_at, action = self._inbox.get(timeout=max(timeout, 0))
        except queue.Empty:
            return False
        self._bytes_out += size
        self.waited_seconds = time.monotonic() - came_at
        if self.waited_seconds > LATE_SECONDS:
            self.behind_at = time.monotonic()
        action()
        return True

    def connect(self) -> None:
        self._client.loop_start()

    def close(self) -> None:
        """Say goodbye in the will's words, since a clean disconnect discards the will."""
        if self._client.is_connected():
            farewell = self._client.publish(self._will.topic, self._will.payload, 1, retain=True)
            deadline = time.monotonic() + 1
            while not farewell.rc and not farewell.is_published() and time.monotonic() < deadline:
                time.sleep(0.01)
        self._client.on_disconnect = None
        self._client.disconnect()

    def _shed(self) -> None:
        self._counters["shed"] += 1
        self.behind_at = time.monotonic()

    def _make_client(self, name: str) -> mqtt.Client:
        client = self._broker.client(name, self._will.topic, self._will.payload)
        self._broker.secure(client)
        client.on_connect = self._on_connect
        client.on_subscribe = self._on_subscribe
        client.on_connect_fail = lambda *_: self._complain("does not answer")
        client.on_disconnect = self._on_disconnect
        return client

    def _on_connect(
        self, client: mqtt.Client, _data: None, _flags: object, reason: ReasonCode, _: object
    ) -> None:
        if reason.is_failure:
            self._complain(f"refuses the login ({reason})")
        else:
            client.subscribe(self._filters)

    def _on_subscribe(
        self, _client: mqtt.Client, _data: None, _id: int, reasons: list[ReasonCode], _: object
    ) -> None:
        if any(reason.is_failure for reason in reasons):
            self._complain("does not let this login read the station's topics")
            return
        if self._complained:
            log.info("Connected to the broker")
        self.subscribed, self._complained = True, False
        self.call_soon(self.on_subscribed)

    def _on_disconnect(self, *_: object) -> None:
        self.subscribed = False
        self._complain("closed the connection")

    def _complain(self, what: str) -> None:
        """Once for each outage, however many attempts it takes."""
        if not self._complained:
            log.warning(
                "The broker at %s:%d %s. Trying again.", self._broker.host, self._broker.port, what
            )
        self._complained = True
