"""The embedded broker: amqtt, held to the same rules as Mosquitto.

amqtt's plug-ins cannot do that alone. It lets a client replace another's session before checking
its password, sends wills and retained messages past the topic rules, buffers without limit,
and never gives up on a client that has frozen.
"""

import asyncio
import hmac
import logging
import socket
from collections.abc import Iterable

from amqtt.adapters import ReaderAdapter, StreamReaderAdapter, StreamWriterAdapter, WriterAdapter
from amqtt.broker import Broker
from amqtt.contexts import Action
from amqtt.errors import AMQTTError
from amqtt.mqtt.connack import NOT_AUTHORIZED, ConnackPacket
from amqtt.mqtt.protocol.broker_handler import BrokerProtocolHandler
from amqtt.session import Session
from paho.mqtt.client import topic_matches_sub

from zwitscher.credentials import SERVICE_LOGIN
from zwitscher.messages import MAX_MESSAGE_BYTES
from zwitscher.topics import READABLE_FROM_LAN, WRITABLE_FROM_LAN

MOST_CONNECTIONS = 256
MOST_UNSENT_BYTES = 4 * MAX_MESSAGE_BYTES
MOST_LAN_PACKET_BYTES = 256_000
CONNECT_SECONDS = 10


class StationBroker(Broker):
    def __init__(self, logins: dict[str, str]) -> None:
        super().__init__({"listeners": {"default": {"type": "external"}}, "plugins": {}})
        self._logins = logins
        self._connections = 0

    async def serve_client(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter
    ) -> None:
        self._connections += 1
        try:
            if self._connections <= MOST_CONNECTIONS:
                await self.external_connected(_Reader(reader), _Writer(writer), "default")
        except (OSError, ValueError, TimeoutError):
            pass  # not MQTT, or gone: a client's fault is no news
        finally:
            self._connections -= 1
            writer.close()

    async def _initialize_client_session(
        self, reader: ReaderAdapter, writer: WriterAdapter, remote_address: str, remote_port: int
    ) -> tuple[BrokerProtocolHandler, Session]:
        connecting = BrokerProtocolHandler.init_from_connect(reader, writer, self.plugins_manager)
        handler, session = await asyncio.wait_for(connecting, CONNECT_SECONDS)
        if not await self._authenticate(session, None):
            await ConnackPacket.build(0, NOT_AUTHORIZED).to_stream(writer)
            raise AMQTTError("wrong login")
        assert isinstance(reader, _Reader)
        reader.keep_alive = session.keep_alive
        reader.note_life()
        if session.username == SERVICE_LOGIN:
            reader.most_bytes = MAX_MESSAGE_BYTES
        # No login can take over another's session, and nothing is queued for absent clients.
        session.client_id = f"{session.username}/{session.client_id}"
        session.clean_session = True
        if not await self._topic_filtering(session, session.will_topic or "", Action.PUBLISH):
            session.will_flag = False
        await self._cleanup_session(session.client_id)
        return handler, session

    async def _authenticate(self, session: Session, _: object) -> bool:
        expected = self._logins.get(session.username or "")
        attempt = (session.password or "").encode()
        return expected is not None and hmac.compare_digest(attempt, expected.encode())

    async def _topic_filtering(self, session: Session, topic: str, action: Action) -> bool:
        """Anyone may subscribe to anything. What is delivered is decided message by message."""
        if session.username == SERVICE_LOGIN or action == Action.SUBSCRIBE:
            return True
        return _matches(topic, WRITABLE_FROM_LAN if action == Action.PUBLISH else READABLE_FROM_LAN)

    async def _publish_retained_messages_for_subscription(
        self, subscription: tuple[str, int], session: Session
    ) -> None:
        topic_filter, _ = subscription
        # amqtt also calls this for a new client with everybody else's subscriptions.
        if all(other is not session for other, _ in self.subscriptions.get(topic_filter, [])):
            return
        handler = self._get_handler(session)
        for topic, retained in list(self.retained_messages.items()):
            readable = await self._topic_filtering(session, topic, Action.RECEIVE)
            if handler and readable and _matches(topic, [topic_filter]):
                await handler.mqtt_publish(topic, retained.data, 0, retain=True)


class _Reader(StreamReaderAdapter):
    keep_alive = 0
    _deadline: float | None = None
    most_bytes = MOST_LAN_PACKET_BYTES

    async def read(self, n: int = -1) -> bytes:
        if not 0 <= n <= self.most_bytes:
            raise ConnectionAbortedError("the packet is too large")
        try:
            async with asyncio.timeout_at(self._deadline):
                content = await super().read(n)
        except TimeoutError:
            raise ConnectionAbortedError("the client has fallen silent") from None
        self.note_life()
        return content

    def note_life(self) -> None:
        if self.keep_alive:
            self._deadline = asyncio.get_running_loop().time() + 1.5 * self.keep_alive


class _Writer(StreamWriterAdapter):
    async def drain(self) -> None:
        """A client that does not read is dropped, so that it holds up neither sound nor memory."""
        if self._writer.transport.get_write_buffer_size() > MOST_UNSENT_BYTES:
            self._writer.transport.abort()


def _matches(topic: str, filters: Iterable[str]) -> bool:
    return any(topic_matches_sub(topic_filter, topic) for topic_filter in filters)


def serve(listener: socket.socket, logins: dict[str, str]) -> None:
    """Until the process is ended. The broker keeps nothing that would need saving."""

    async def run() -> None:
        broker = StationBroker(logins)
        await broker.start()
        server = await asyncio.start_server(broker.serve_client, sock=listener)
        await server.serve_forever()

    for library in ("amqtt", "transitions"):
        logging.getLogger(library).setLevel(logging.CRITICAL)
    asyncio.run(run())
