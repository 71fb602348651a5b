"""An address that is set through the API reads no local file, whatever its server answers."""

import re
import socketserver
import threading
from contextlib import suppress
from pathlib import Path

import av
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import eventually
from tests.support.sound import song_file
from zwitscher.errors import ZwitscherError
from zwitscher.settings import Settings
from zwitscher.sources import reader
from zwitscher.sources.addresses import parse_all
from zwitscher.sources.live import never_ending, open_stream
from zwitscher_api.source_settings import ADDRESSES, WantedSource, resolve
from zwitscher_cli.station import garden

PIECES = """
    rtsp rtsps RTSP file concat subfile pipe fd data async cache crypto tee lavfi amovie alsa hw
    auto CARD DEV /dev/ /dev/shm/ video0 v4l/by-id/ camera.invalid : :// / .. ~ = , | @ ? # % [
    ] { } plug $ ' " ; * 0 554 \\ \0 é ² \u2100
""".split()
ADDRESS = st.lists(st.sampled_from([*PIECES, " ", "\n", __file__]), min_size=1, max_size=7)
DEVICE = {
    "microphone": r"[\w +-]+(,\d+)?",  # no colon or brace, which would name one of ALSA's plug-ins
    "usb": r"auto|/dev/video\d+|/dev/v4l/by-(id|path)/[^/]+",
    "stream": r"rtsps?://\S+",
}


@settings(max_examples=400)
@given(st.sampled_from(["", "rtsp://", "alsa:", "/dev/v4l/by-id/"]), ADDRESS)
def test_what_the_api_saves_is_a_device_or_a_stream_when_it_is_read_back(beginning, pieces):
    """Nothing here opens a source."""
    wanted = WantedSource(address=beginning + "".join(pieces))
    for medium, kind in ADDRESSES.items():
        try:
            (saved,) = resolve([wanted], Settings(), medium)
        except ZwitscherError:
            continue
        (source,) = parse_all([saved.specification], kind)
        assert source == saved.source
        assert re.fullmatch(DEVICE[source.kind], source.address)


@pytest.mark.parametrize(
    "address",
    [
        "file:'|touch ran',raw",
        "alsa:tee:default,'|touch ran'",
        "plug:{SLAVE=file:ran}",
        "amovie=secrets.json",
        "subfile,,start,0,end,0,,:secrets.json",
        "rtsp+file://secrets.json",
        "/dev/shm/a.mp4",
    ],
)
def test_plug_ins_and_filters_are_no_sources(address):
    for medium in ADDRESSES:
        with pytest.raises(ZwitscherError):
            resolve([WantedSource(address=address)], Settings(), medium)


class Camera(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(ConnectionError):
            while request := b"".join(iter(self._line, b"")).decode():
                method, number = request.split()[0], re.search(r"CSeq: (\d+)", request)[1]
                self.server.asked.append(method)
                status, headers, body = self.server.answers.get(method, ("RTSP/1.0 200 OK", "", ""))
                headers += f"CSeq: {number}\r\nContent-Length: {len(body)}\r\n"
                self.wfile.write(f"{status}\r\n{headers}\r\n{body}".encode())
                if method == "PLAY":
                    return

    def _line(self):
        return line if (line := self.rfile.readline()).strip() else b""


@pytest.fixture
def camera(tmp_path, monkeypatch):
    """`bait` is a sound file to FFmpeg's file protocol, and this same server to any other."""
    monkeypatch.setattr(reader, "STALL_SECONDS", 0.5)
    monkeypatch.chdir(tmp_path)
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Camera) as server:
        server.host = f"127.0.0.1:{server.server_address[1]}"
        Path(server.host).mkdir()
        song_file(tmp_path / server.host / "a.wav", garden.cuckoo, 3)
        server.bait = f"file:{server.host}/a.wav"
        server.asked = []
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def answers(camera):
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\n{camera.bait}\n#EXT-X-ENDLIST\n"
    session = "v=0\r\nc=IN IP4 127.0.0.1\r\nm=audio 0 RTP/AVP 0\r\n"
    moved, found = "RTSP/1.0 302 Moved", "RTSP/1.0 200 OK"
    return {
        "redirect": (moved, f"Location: {camera.bait}\r\n", ""),
        "endless redirect": (moved, f"Location: rtsp://{camera.host}/a\r\n", ""),
        "playlist": (found, "Content-Type: application/vnd.apple.mpegurl\r\n", playlist),
        "concat": (found, "", f"ffconcat version 1.0\nfile {camera.bait}\n"),
        "track": (found, "", f"{session}a=control:{camera.bait}\r\n"),
        "base": (found, f"Content-Base: {camera.bait}\r\n", session),
    }


@pytest.mark.parametrize(
    "answer", ["redirect", "endless redirect", "playlist", "concat", "track", "base"]
)
def test_a_camera_cannot_lead_to_a_local_file(camera, answer):
    with av.open(camera.bait) as unguarded:
        assert next(unguarded.decode(audio=0)).samples
    camera.answers = {"DESCRIBE": answers(camera)[answer]}
    heard = []

    def was_asked():
        address = f"rtsp://{camera.host}/a"
        with pytest.raises(ZwitscherError), never_ending(), open_stream(address, "audio") as stream:
            heard.extend(stream.decode())
        return "DESCRIBE" in camera.asked

    eventually(was_asked)
    assert heard == []
