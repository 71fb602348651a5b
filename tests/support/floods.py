"""Too much, too long and too many, for a station of the test's own. Each returns the outcome."""

import io
import socket
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import av
import httpx
import numpy as np
from websockets.exceptions import ConnectionClosed

from tests.support import phone
from zwitscher.credentials import READER_LOGIN
from zwitscher.media.upload import MOST_BYTES
from zwitscher_api.connections import MOST_CONNECTIONS

MEGABYTE = b"a" * 1_000_000


@contextmanager
def peak_growth(process):
    """By how many `megabytes` its resident memory has grown at most, on Linux."""

    def peak():
        status = Path(f"/proc/{process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1000

    Path(f"/proc/{process.pid}/clear_refs").write_text("5")
    before, growth = peak(), SimpleNamespace()
    yield growth
    growth.megabytes = peak() - before


def head(line, headers):
    lines = [f"{line} HTTP/1.1", "Host: station", *(f"{k}: {v}" for k, v in headers.items())]
    return "\r\n".join([*lines, "", ""]).encode()


def begin(port, content):
    sender = socket.create_connection(("127.0.0.1", port), timeout=30)
    with suppress(ConnectionError):
        sender.sendall(content)
    return sender


def outcome(sender):
    """The status, or `closed`."""
    with suppress(ConnectionError):
        if reply := sender.recv(99):
            return int(reply.split()[1])
    return "closed"


def _endless(port, beginning, piece=MEGABYTE):
    with begin(port, beginning) as sender:
        with suppress(ConnectionError):
            for _ in range(100):
                sender.sendall(piece)
        return outcome(sender)


def endless_header(station):
    return _endless(station.port, b"GET / HTTP/1.1\r\nHost: station\r\nA: ")


def endless_upload(station):
    chunked = head("POST /api/v1/identify/sound", station.bearer | {"Transfer-Encoding": "chunked"})
    return _endless(station.port, chunked, b"%x\r\n%b\r\n" % (len(MEGABYTE), MEGABYTE))


def oversized_upload(station):
    stated = station.bearer | {"Content-Length": 10**10}
    return _endless(station.port, head("POST /api/v1/identify/photo", stated))


def strangers_upload(station):
    stated = {"Content-Length": MOST_BYTES["sound"]}
    with begin(station.port, head("POST /api/v1/identify/sound", stated) + 60 * MEGABYTE) as sender:
        return outcome(sender)


def many_small_headers(station):
    """Thirty connections, with 30,000 headers each and a body that never comes."""
    request = head("POST /api/v1/session", {"Content-Length": "9" + "\r\na: b" * 30_000})
    with ExitStack() as stack:
        for _ in range(30):
            stack.enter_context(begin(station.port, request))
        return _fresh_status(station)


def many_connections(station):
    """Half again as many as may be, idle or within a request. The outcome is the owner's."""
    beginnings = b"", b"GET / HT", head("POST /api/v1/session", {"Content-Length": 9})
    with ExitStack() as stack:
        senders = [
            stack.enter_context(begin(station.port, beginnings[number % 3]))
            for number in range(MOST_CONNECTIONS * 3 // 2)
        ]
        return _fresh_status(station), outcome(senders[0])


def many_large_pages(station):
    def ask(_):
        request = head("GET /api/v1/observations?limit=1000", station.bearer)
        with begin(station.port, request) as sender:
            return outcome(sender)

    with ThreadPoolExecutor(60) as pool:
        return dict(Counter(pool.map(ask, range(60))))


def oversized_socket_message(station):
    with station.live(after=10**30) as live:
        try:
            live.send(MEGABYTE[:20_000])
            live.recv(30)
        except ConnectionClosed as closed:
            return closed.rcvd and closed.rcvd.code


def oversized_mqtt_packet(station):
    """From a stranger: a CONNECT that announces 268 MB."""
    with begin(station._lan_port, b"\x10\xff\xff\xff\x7f\x00\x04MQTT\x04\x02\x00\x00") as sender:
        try:
            for _ in range(100):
                sender.sendall(MEGABYTE)
        except ConnectionError:
            return "closed"


def unfinished_mqtt_packets(station):
    """From the read-only login: thirty of 4 MB, each without its end."""

    def field(text):
        return len(text).to_bytes(2) + text.encode()

    with ExitStack() as stack:
        senders = []
        for number in range(30):
            login = map(field, (str(number), READER_LOGIN, station.credentials.mqtt_password))
            hello = field("MQTT") + b"\x04\xc2\x00\x00" + b"".join(login)
            sender = stack.enter_context(begin(station._lan_port, bytes([16, len(hello)]) + hello))
            assert sender.recv(4) == b"\x20\x02\x00\x00"
            with suppress(ConnectionError):
                sender.sendall(b"\x30\xff\xff\xff\x01" + field("a") + 4 * MEGABYTE)
            senders.append(sender)
        return set(map(outcome, senders))


def picture_of_gigapixels(station):
    return _upload(station, "photo", phone.png_that_claims(60_000, 60_000)).status_code


def hours_of_silence(station):
    """Two of them, in a FLAC of some kilobytes. The outcome is how many seconds were heard."""
    with av.open(file := io.BytesIO(), "w", "flac") as output:
        stream = output.add_stream("flac", 4000, {"frame_size": "60000"}, layout="mono")
        minute = av.AudioFrame.from_ndarray(np.zeros((1, 60 * 4000), np.int16), "s16", "mono")
        minute.sample_rate = 4000
        for frame in [*[minute] * 120, None]:
            minute.pts = None
            output.mux(stream.encode(frame))
    return _upload(station, "sound", file.getvalue()).json()["seconds"]


def _upload(station, kind, content):
    return station.http.post(f"/api/v1/identify/{kind}", content=content)


def _fresh_status(station):
    address = f"{station.url}/api/v1/health"
    return httpx.get(address, headers=station.bearer, trust_env=False, timeout=30).status_code


# Each with the process that it lands on, and the outcomes that are right.
FLOODS = {
    endless_header: ("api", [400, "closed"]),
    many_small_headers: ("api", [200]),
    many_connections: ("api", [(200, "closed")]),
    endless_upload: ("api", [413]),
    oversized_upload: ("api", [413]),
    strangers_upload: ("api", [401]),
    many_large_pages: ("api", [{200: 60}]),
    oversized_socket_message: ("api", [1009]),
    oversized_mqtt_packet: ("broker", ["closed"]),
    unfinished_mqtt_packets: ("broker", [{"closed"}]),
    picture_of_gigapixels: ("api", [413]),
    hours_of_silence: ("api", [60]),
}
