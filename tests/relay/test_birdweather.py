import io
import math
from datetime import datetime
from urllib.parse import parse_qs, urlsplit

import av
import pytest

from zwitscher.blurring import blurred
from zwitscher.settings import Location
from zwitscher.sound import SAMPLE_RATE


@pytest.fixture
def rig(rig, web):
    rig.set(birdweather_url=f"http://{web.place}/api/v1", birdweather_token="t0ken")
    return rig


def test_a_visit_is_sent_when_it_is_over_as_its_best_clip_and_a_detection(rig, web):
    rig.hear("tit")
    rig.until(rig.waiting)
    visit = rig.hear("tit", 6, 0.97)
    assert web.calls == []
    rig.close_visits()
    rig.set(language="de")
    rig.drain()
    (upload,), (detection,) = web.taken("/soundscapes"), web.sent("/detections")
    url = urlsplit(upload.path)
    assert url.path == "/api/v1/stations/t0ken/soundscapes"
    start = datetime.fromisoformat(parse_qs(url.query)["timestamp"][0])
    assert (start - visit.start).total_seconds() == 6
    with av.open(io.BytesIO(upload.body)) as sound:
        assert sound.format.name == "flac"
        assert sum(frame.samples for frame in sound.decode(audio=0)) == 6 * SAMPLE_RATE
    place = detection.pop("lat"), detection.pop("lon")
    assert 0 < math.dist(place, (rig.settings.lat, rig.settings.lon)) < 0.01
    assert detection == {
        "timestamp": start.isoformat(timespec="milliseconds"),
        "soundscapeId": 1,
        "soundscapeStartTime": 0,
        "soundscapeEndTime": 3,
        "commonName": "Great Tit",
        "scientificName": "Parus major",
        "algorithm": "2p4",
        "confidence": 0.97,
    }


def test_only_birdnets_checked_clips_of_live_sources_are_sent(rig, web):
    rig.set(audio=["mic=rtsp://127.0.0.1:9/", "tape=holiday.wav"])
    rig.hear("tit", 0, withheld="speech")
    rig.hear("tit", 100, withheld="unchecked")
    rig.hear("tit", 200, source="tape")
    rig.hear("tit", 300, model="garden")
    rig.hear("tit", 400, range_filtered=False)
    rig.hear("tit", 500, clip=b"OggS, but damaged")
    mistake = rig.hear("robin")
    rig.hear("wren", 0)
    rig.hear("wren", 50)
    rig.until(lambda: rig.waiting() == 9)
    rig.review(mistake, "rejected")
    rig.hear("wren", 25)
    rig.close_visits()
    rig.set(note="Look again.")
    rig.drain()
    assert [each["commonName"] for each in web.sent("/detections")] == ["Eurasian Wren"]
    assert len(web.calls) == 2


def test_a_retry_does_not_upload_again_and_no_bad_letter_blocks_the_rest(rig, web):
    answers = {b"Great Tit": 500, b"Robin": 422}
    web.status = lambda path, body: next((v for k, v in answers.items() if k in body), 200)
    for second, bird in enumerate(["tit", "robin", "wren"]):
        rig.hear(bird, second)
    rig.close_visits()
    rig.until(lambda: web.sent("/detections"))
    assert "messages_dropped" in [each.code for each in rig.relay.problems()]
    answers.clear()
    rig.drain()
    assert [each["commonName"] for each in web.sent("/detections")] == [
        "Eurasian Wren",
        "Great Tit",
    ]
    assert len(web.taken("/soundscapes")) == 3


def test_a_visit_that_is_closed_before_its_clip_has_come_is_still_sent(rig, web):
    rig.hear("tit", clip=None)
    rig.hear("wren", 1)
    rig.close_visits()
    rig.until(lambda: web.sent("/detections"))
    rig.hear("tit")
    rig.set(note="Look again.")
    rig.until(lambda: len(web.sent("/detections")) == 2)


@pytest.mark.parametrize(
    ("kilometres", "lat"), [(0, 52.51234), (0.2, 52.515), (1, 52.515), (2, 52.55), (100, 52.5)]
)
def test_a_place_is_blurred_at_least_as_much_as_was_asked(kilometres, lat):
    assert blurred(Location(lat=52.51234, lon=13.4), kilometres).lat == lat


def test_neighbours_get_the_same_blurred_place():
    places = {blurred(Location(lat=52.5 + step / 1e5, lon=13.4), 1) for step in range(100)}
    assert len(places) <= 2
