import asyncio
import struct
import time
from contextlib import ExitStack

import pytest
from starlette.websockets import WebSocketDisconnect

from tests.support import eventually
from zwitscher.credentials import reset_password
from zwitscher.messages import JPEG_MARK
from zwitscher.messages.live import BANDS, Followed, Following, Preview, Spectrum
from zwitscher_api import view_routes
from zwitscher_api.viewers import MOST_VIEWERS, Viewers

SOUND = "/api/v1/sources/microphone/spectrogram"
CAMERA = "/api/v1/cameras/feeder/live"


@pytest.fixture(autouse=True)
def _quick(context, monkeypatch):
    monkeypatch.setattr(view_routes, "RENEW_SECONDS", 0.02)
    context.save_settings({"video": ["feeder=auto"]})


def picture(content=b""):
    return Preview(station="garden", source="feeder", media=JPEG_MARK + content)


def close_code(socket):
    with pytest.raises(WebSocketDisconnect) as closed:
        socket.receive_json()
    return closed.value.code


def test_a_spectrogram_is_leased_only_while_somebody_looks(owner, context, leases):
    with owner.websocket_connect(SOUND) as socket:
        assert socket.receive_json()["bands"] == BANDS
        eventually(lambda: len(leases) > 1)
        for source in ("another", "microphone"):
            column = source[0].encode() * BANDS
            context.viewers.pass_on(
                Spectrum(station="garden", source=source, level_db=-40, media=column)
            )
        assert socket.receive_bytes() == struct.pack("<f", -40) + b"m" * BANDS
    leases.clear()
    time.sleep(0.1)
    assert leases == []


def test_a_picture_comes_with_boxes_named_in_the_stations_language(owner, context, leases):
    tit = Followed(box=(0, 0, 1, 1), bird=1, scientific_name="Parus major", common_name="Great Tit")
    with owner.websocket_connect(CAMERA) as socket:
        eventually(lambda: leases)
        context.viewers.note(Following(station="garden", source="feeder", boxes=(tit,)))
        context.viewers.pass_on(picture())
        assert socket.receive_json()["boxes"][0]["common_name"] == "Kohlmeise"
        assert socket.receive_bytes() == JPEG_MARK


def test_a_viewer_that_takes_nothing_keeps_only_the_newest_and_delays_nobody():
    async def watch():
        viewers = Viewers(print)
        with viewers.seat(Preview, "feeder") as slow, viewers.seat(Preview, "feeder") as quick:
            for content in (b"1", b"2", b"3"):
                viewers.pass_on(picture(content))
                assert (await quick.get()).media.endswith(content)
            assert (slow.get_nowait().media, slow.empty()) == (JPEG_MARK + b"3", True)

    asyncio.run(watch())


def test_viewers_are_limited_and_a_seat_is_given_back(owner):
    with ExitStack() as stack:
        for _ in range(MOST_VIEWERS):
            stack.enter_context(owner.websocket_connect(SOUND)).receive_json()
        with owner.websocket_connect(CAMERA) as socket:
            assert close_code(socket) == 1013
    with owner.websocket_connect(SOUND) as socket:
        assert socket.receive_json()


def test_a_view_ends_with_its_password_and_with_its_source(owner, context, settings):
    with owner.websocket_connect("/api/v1/cameras/%23/live") as socket:
        assert close_code(socket) == 4404
    with owner.websocket_connect(SOUND) as sound, owner.websocket_connect(CAMERA) as camera:
        context.save_settings({"video": []})
        assert close_code(camera) == 4404
        sound.receive_json()
        reset_password(settings)
        assert close_code(sound) == 1008


@pytest.mark.parametrize("path", [SOUND, CAMERA])
def test_a_stranger_starts_nothing(client, leases, path):
    with pytest.raises(WebSocketDisconnect), client.websocket_connect(path):
        pass
    assert leases == []
