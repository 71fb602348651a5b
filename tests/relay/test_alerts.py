import re
from base64 import b64decode
from datetime import datetime, time, timedelta
from email.header import decode_header, make_header

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.relay.rig import CLIP
from tests.relay.test_home_assistant import FLAT, sight
from tests.support import ROOT
from tests.support.ledger import clip_of
from tests.support.sightings import photo_of
from tests.support.sound import event
from zwitscher.messages import JPEG_MARK
from zwitscher.times import now
from zwitscher_relay import push, wording

YEAR = 366 * 24 * 3600


@pytest.fixture
def rig(rig, web):
    rig.set(alert_urls=[f"json://{web.place}/alerts"])
    return rig


def attached(alert):
    return [(each["mimetype"], b64decode(each["base64"])) for each in alert["attachments"]]


def test_firsts_and_chosen_species_are_told_with_their_media(rig, web):
    rig.set(alert_species=["Eurasian Wren"])
    rig.hear("robin", -YEAR)
    rig.hear("wren", -100)
    for bird, second in [("tit", 0), ("robin", 1), ("wren", 2), ("tit", 100), ("wren", 100)]:
        rig.hear(bird, second, withheld="speech" if bird == "robin" else None)
    rig.drain()
    tit, robin, wren = web.sent("/alerts")
    assert tit["title"] == "First ever: Great Tit"
    assert robin["title"] == "First of the year: European Robin"
    assert wren["title"] == "Eurasian Wren is here"
    local = rig.began.astimezone(rig.settings.zone)
    assert (
        f"Heard at {rig.station} on {local.day} {local:%b} at {local:%H:%M}, 90%" in tit["message"]
    )
    assert (attached(tit), attached(robin)) == ([("audio/ogg", CLIP)], [])


def test_an_alert_waits_for_its_media_and_follows_a_better_look(rig, web):
    heard = event(0, station=rig.station, at=rig.began)
    rig.ledger.record_event(heard)
    sight(rig, {"Passer domesticus": 0.95})
    rig.until(lambda: rig.waiting() == 2)
    rig.store(photo_of(sight(rig, {"Passer montanus": 0.99}, revision=1)), JPEG_MARK)
    rig.store(clip_of(heard), CLIP)
    rig.drain()
    assert {each["title"]: attached(each) for each in web.sent("/alerts")} == {
        "First ever: Great Tit": [("audio/ogg", CLIP)],
        "First ever: Passer montanus": [("image/jpeg", JPEG_MARK)],
    }


def test_a_server_that_takes_no_files_gets_the_words(rig, web):
    web.status = lambda path, body: 413 if len(body) > 2000 else 200
    rig.hear("tit")
    rig.drain()
    assert list(map(attached, web.sent("/alerts"))) == [[]]


def test_ntfy_gets_the_clip_and_a_title_beyond_ascii(rig, web):
    rig.set(alert_urls=[f"ntfy://{web.place}/birds?mode=private"])
    rig.hear("tit", candidates=event(0, common="Синица").candidates)
    rig.drain()
    (call,) = web.calls
    assert call.body == CLIP
    assert str(make_header(decode_header(call.headers["X-Title"]))) == "First ever: Синица"


def test_nothing_is_told_without_a_location(rig, web):
    rig.set(lat=None, lon=None, alert_summary_at="00:00")
    rig.hear("tit")
    assert rig.fired() == ["Great Tit"]
    assert (rig.waiting(), web.calls, list(rig.problems())) == (0, [], ["no_location"])


def test_quiet_hours_and_the_rate_limit_hold_alerts_back_and_lose_none(rig, web):
    local = now().astimezone(rig.settings.zone)
    hours = "-".join(f"{local + timedelta(hours=each):%H:%M}" for each in (-2, 2))
    rig.set(quiet_hours=hours, alerts_per_hour=1, alert_silence_minutes=0.001)
    rig.hear("tit")
    rig.hear("wren", 1)
    rig.review(rig.until(lambda: rig.waiting() == 2 and rig.hear("robin", 2)), "rejected")
    rig.report(FLAT)
    rig.until(lambda: rig.waiting() == 3)
    assert web.calls == []
    rig.set(quiet_hours=None)
    rig.until(lambda: rig.waiting() == 1)
    assert web.titles() == ["First ever: Great Tit", f"{rig.station} has stopped hearing"]
    rig.set(alerts_per_hour=5)
    rig.drain()
    assert web.titles()[2:] == ["First ever: Eurasian Wren"]


@given(st.lists(st.times().map(lambda at: time(at.hour, at.minute)), min_size=3, max_size=3))
def test_a_moment_is_quiet_in_a_span_or_in_the_rest_of_the_day(times):
    start, end, moment = times
    local = datetime.combine(now(), moment)
    spans = f"{start:%H:%M}-{end:%H:%M}", f"{end:%H:%M}-{start:%H:%M}"
    if start != end:
        assert push.is_quiet(spans[0], local) != push.is_quiet(spans[1], local)
        assert push.is_quiet(spans[0], datetime.combine(now(), start))


def test_stopped_hearing_and_its_end_are_told_once_each_across_a_restart(rig, web):
    rig.set(alert_silence_minutes=0.002, language="de")
    rig.report(FLAT)
    rig.until(web.titles)
    rig.restart()
    rig.report(FLAT)
    rig.until(lambda: rig.state("microphone/mic")["problem"] == "ON")
    rig.report()
    rig.until(lambda: len(web.titles()) > 1)
    assert web.titles() == [f"{rig.station} hört nichts mehr", f"{rig.station} hört wieder"]


def test_a_summary_in_the_morning_is_of_yesterday_and_comes_once(rig, web):
    local = now().astimezone(rig.settings.zone)
    noon = local.replace(hour=12) - timedelta(days=1)
    for bird, second in [("tit", 0), ("tit", 100), ("wren", 0), ("wren", -YEAR)]:
        rig.hear(bird, second, at=noon, clip=None)
    rig.set(alert_summary_at="0:00")
    rig.drain()
    rig.restart()
    rig.drain()
    (summary,) = web.sent("/alerts")
    assert summary["title"] == f"{rig.station} on {noon.day} {noon:%b}"
    assert summary["message"].splitlines() == [
        "Species: 2. Visits: 3. Hours listened: 0.",
        "First ever: Great Tit.",
        "First of the year: Eurasian Wren.",
        "Most often: Great Tit (2), Eurasian Wren (1).",
    ]


def test_every_sentence_has_its_german():
    folder = ROOT / "services/relay/zwitscher_relay"
    code = "".join(
        (folder / name).read_text() for name in ("alerts.py", "home_assistant.py", "push.py")
    )
    said = re.findall(r'say\(\s*"([^"]+)"', code)
    said += re.findall(r'(?<!f)"([^"\n]*\{(?:names?|station)\}[^"\n]*)"', code)
    assert set(said) == wording.GERMAN.keys()
