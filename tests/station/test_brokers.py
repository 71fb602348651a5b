"""The LAN's login may read the public topics and do nothing else, on either broker."""

import socket
import subprocess
import sys
import time
from types import SimpleNamespace

import pytest

from tests.support import eventually
from tests.support.mqtt import Client
from zwitscher.credentials import READER_LOGIN, SERVICE_LOGIN, load_credentials

RAW = "zwitscher/garden/internal/chunk/mic"
RETAINED = "zwitscher/garden/internal/range/audio-classifier"
PUBLIC = "zwitscher/garden/observation"
STATE = "zwitscher/garden/state/health"
SERVE = """
import socket, sys
from zwitscher_cli.station.broker import serve
serve(socket.socket(fileno=int(sys.argv[1])), dict(zip(sys.argv[2::2], sys.argv[3::2])))
"""


@pytest.fixture
def bus(broker, settings):
    logins = load_credentials(settings).mqtt_logins
    if broker:
        lan_port, service_port = broker.lan_port, broker.service_port
    else:
        listener = socket.create_server(("127.0.0.1", 0))
        lan_port = service_port = listener.getsockname()[1]
        arguments = [str(listener.fileno()), *(part for login in logins.items() for part in login)]
        process = subprocess.Popen(
            [sys.executable, "-c", SERVE, *arguments], pass_fds=[listener.fileno()]
        )
    with Client(service_port, SERVICE_LOGIN, logins[SERVICE_LOGIN], client_id="gate") as service:
        yield SimpleNamespace(
            port=lan_port,
            service_port=service_port,
            service=service.subscribe("#"),
            lan=lambda **options: Client(lan_port, READER_LOGIN, logins[READER_LOGIN], **options),
        )
    if not broker:
        process.kill()
        process.wait()
        listener.close()


def settle(bus, lan):
    """Messages keep their order, so once this one has gone round, all before it have too."""
    count = len(bus.service.payloads("homeassistant/status"))
    lan.publish("homeassistant/status", b"online")
    eventually(lambda: len(bus.service.payloads("homeassistant/status")) > count)


@pytest.mark.parametrize("login", [(None, None), (READER_LOGIN, "guess"), (SERVICE_LOGIN, "")])
def test_strangers_are_refused_and_disturb_nobody(bus, login):
    with Client(bus.port, *login, client_id="gate") as stranger:
        assert not stranger.paho.is_connected()
    with bus.lan() as lan:
        settle(bus, lan)


@pytest.mark.parametrize("wish", ["#", "+/+/#", "zwitscher/garden/#"])
def test_the_lan_reads_only_public_topics(bus, wish):
    bus.service.publish(RETAINED, b"secret", retain=True)
    bus.service.publish(STATE, b"ok", retain=True)
    with bus.lan() as lan:
        lan.subscribe(wish).subscribe(RAW).subscribe(RETAINED)
        bus.service.publish(RAW, b"sound")
        bus.service.publish(PUBLIC, b"bird")
        eventually(lambda: PUBLIC in lan.topics)
    assert lan.topics == {STATE, PUBLIC}


def test_a_session_that_was_away_gets_no_raw_sound_either(bus):
    with bus.lan(client_id="away", clean=False) as lan:
        lan.subscribe("#")
    bus.service.publish(RAW, b"sound")
    with bus.lan(client_id="away", clean=False) as lan:
        lan.subscribe(PUBLIC)
        bus.service.publish(PUBLIC, b"bird")
        eventually(lambda: PUBLIC in lan.topics)
    assert lan.topics == {PUBLIC}


def test_the_lan_can_inject_nothing_even_by_its_will(bus):
    with bus.lan(will=(RAW, b"forged")) as dying:
        if connection := dying.paho.socket():  # a broker may also refuse such a will outright
            connection.shutdown(socket.SHUT_RDWR)
        time.sleep(0.5)
    with bus.lan() as lan:
        for topic in (RAW, PUBLIC, STATE, "homeassistant/device/x/config", "birdnet"):
            lan.publish(topic, b"forged", retain=True)
        settle(bus, lan)
    assert bus.service.topics == {"homeassistant/status"}


def test_an_oversized_packet_ends_its_connection_at_once(bus):
    with bus.lan() as lan:
        topic = b"homeassistant/status"
        hundred_megabytes = b"\x30\x80\x80\x80\x30" + len(topic).to_bytes(2) + topic
        lan.paho.socket().sendall(hundred_megabytes)
        eventually(lambda: not lan.paho.is_connected(), 5)


def test_the_will_of_a_frozen_client_is_sent(bus, settings):
    password = load_credentials(settings).service_password
    frozen = Client(bus.service_port, SERVICE_LOGIN, password, will=(STATE, b"gone"), keepalive=1)
    frozen.paho.loop_stop()  # its socket stays open
    eventually(lambda: bus.service.payloads(STATE) == [b"gone"], 15)
