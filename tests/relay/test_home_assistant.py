"""The contract with Home Assistant's MQTT discovery, on a real Mosquitto."""

import json
import re
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta

from tests.relay.rig import BIRDS, latest
from tests.support.sightings import photo_of, seen
from zwitscher import topics
from zwitscher.messages import JPEG_MARK, Problem
from zwitscher.species import RangeTable, Species
from zwitscher.times import now
from zwitscher_relay import display, home_assistant, links, news

COMMON_KEYS = {"platform", "name", "unique_id", "default_entity_id", "icon", "entity_category"}
STATE_KEYS = {"state_topic", "value_template", "device_class", "json_attributes_topic", "qos"}
KEYS = {
    "sensor": STATE_KEYS | {"state_class"},
    "binary_sensor": STATE_KEYS,
    "event": STATE_KEYS | {"event_types"},
    "image": {"image_topic", "content_type"},
}
FLAT = Problem(code="source_flat", values={"source": "mic"}, what="It is flat.", fix="Look.")


def sight(rig, chances, **others):
    event = seen(0, chances, station=rig.station, time=rig.began, end=now(), **others)
    rig.ledger.record_event(event)
    return event


def test_the_description_keeps_the_rules_and_every_entity_has_a_state(rig):
    rig.set(video=["mic=rtsp://127.0.0.1:9/"], present_species=["Great Tit", "Ёж", "Уж"])
    rig.until(lambda: len(rig.device()["components"]) == 11)
    device = rig.device()
    assert device.keys() == {"device", "origin", "availability_topic", "components"}
    parts = device["components"].values()
    for name in ("unique_id", "default_entity_id"):
        assert len({part[name] for part in parts}) == len(parts)
    for key, part in device["components"].items():
        assert re.fullmatch(r"[\w-]+", key, re.ASCII)
        assert part.keys() <= COMMON_KEYS | KEYS[part["platform"]]
        assert re.fullmatch(
            rf"{part['platform']}\.[a-z0-9]+(_[a-z0-9]+)*", part["default_entity_id"]
        )
        if "sensor" in part["platform"]:
            state = rig.until(lambda part=part: latest(rig.lan, part["state_topic"]))
            for field in re.findall(r"value_json\.(\w+)", part.get("value_template", "")):
                assert field in state
    assert rig.state("photo") is None


def test_states_follow_the_visits_and_the_owners_corrections(rig, monkeypatch):
    rig.set(present_species=["Parus major"], page_url="http://station.test:8080/")
    tit = rig.hear("tit")
    rig.hear("wren", confidence=0.5)
    rig.store(photo_of(sight(rig, {"Aves": 0.3})), JPEG_MARK + b"a bird")
    rig.until(lambda: rig.state("photo") == JPEG_MARK + b"a bird")
    assert rig.state("present/parus_major") == b"ON"
    today = rig.state("today")
    assert (today["species"], today["visits"]) == (1, 2)
    assert today["visits_by_species"] == {"Great Tit": 1}
    robin = rig.hear("robin", 1)
    rig.until(lambda: rig.state("last")["common_name"] == "European Robin")
    assert datetime.fromisoformat(rig.state("last")["start"]) == robin.start
    rig.review(robin, "rejected")
    rig.until(lambda: rig.state("today")["species"] == 1)
    monkeypatch.setattr(home_assistant, "STAYS_PRESENT", timedelta(seconds=-10))
    rig.until(lambda: rig.state("present/parus_major") == b"OFF")
    (event,) = [each for each in rig.events() if each["id"] == tit.id]
    assert (event["event_type"], event["first_ever"], event["late"]) == ("heard", True, False)
    assert event["url"] == f"http://station.test:8080/#/observation/{tit.id}"


def test_a_visit_fires_once_however_it_is_revised(rig):
    rig.hear("wren", confidence=0.5)
    later = rig.hear("tit", 50)
    event = sight(rig, {"Passer domesticus": 0.95})
    rig.until(lambda: len(rig.events()) == 2)
    rig.hear("tit", 53, 0.99)
    sight(rig, {"Passer montanus": 0.99}, revision=1)
    # An earlier visit, which relay has not seen, swallows the one that has fired.
    rig.hear("tit", 0)
    rig.hear("tit", 25)
    assert rig.history.get(later.id).status == "merged"
    assert rig.fired() == [event.candidates[0].common_name, "Great Tit"]
    rig.close_visits()
    rig.restart()
    rig.review(
        rig.history.get(rig.history.get(later.id).merged_into),
        "confirmed",
        Species(*BIRDS["robin"]),
    )
    assert len(rig.fired()) == 2


def test_old_news_never_fires(rig):
    rig.hear("tit", -7200, clip=None)
    rig.review(rig.hear("wren", 0, 0.5), "confirmed")
    robin = rig.hear("robin")
    with closing(sqlite3.connect(rig.settings.database)) as db, db:
        db.execute("UPDATE observations SET imported_from = 'BirdNET-Pi' WHERE id = ?", [robin.id])
    assert rig.fired() == []
    rig.until(lambda: rig.state("today")["visits_by_species"].get("European Robin"))


def test_what_came_while_relay_was_away_fires_and_what_a_new_range_lets_in_does_not(
    rig, monkeypatch
):
    rig.ledger.use_range(rig.station, RangeTable(weeks={BIRDS["wren"][0]: 0}))
    wren = rig.hear("wren", range_filtered=False)
    assert wren.status == "retracted"
    monkeypatch.setattr(news, "now", lambda: now() + timedelta(hours=1))
    monkeypatch.setattr(news, "SETTLING_SECONDS", 0)
    rig.report()
    rig.until(lambda: rig.state("microphone/mic")["problem"] == "OFF")
    rig.stop()
    rig.hear("tit", 2 * 3600)
    rig.ledger.use_range(rig.station, RangeTable(weeks={}))
    assert rig.history.get(wren.id).status == "confirmed"
    monkeypatch.setattr(news, "now", lambda: now() + timedelta(hours=24))
    rig.start()
    assert [each["common_name"] for each in rig.until(rig.events)] == ["Great Tit"]


def test_a_source_has_a_problem_if_it_or_a_service_behind_it_fails(rig):
    def sensor():
        return tuple(rig.state("microphone/mic").values())

    assert sensor() == (None, None)
    rig.report()
    rig.until(lambda: sensor() == ("OFF", None))
    rig.report(FLAT, state="flat")
    rig.until(lambda: sensor() == ("ON", "It is flat."))
    rig.report(without=["gate"])
    rig.until(lambda: sensor() == ("ON", "The gate service is not running."))


def test_sensors_go_with_their_source_or_species_even_while_relay_is_away(rig, monkeypatch):
    monkeypatch.setattr(display, "CLEARING_SECONDS", 0)
    rig.set(present_species=["Parus major"])
    rig.stop()
    rig.settings = rig.settings.save(present_species=None, audio=[])
    rig.start()
    rig.until(lambda: rig.state("present/parus_major") == rig.state("microphone/mic") == b"")
    for key in ("parus_major_present", "microphone_mic"):
        assert rig.device()["components"][key] == {"platform": "binary_sensor"}
    rig.lan.received.clear()
    rig.lan.publish("homeassistant/status", "online")
    discovery = topics.discovery(rig.station)
    rig.until(lambda: len(rig.lan.payloads(discovery)) == 2)
    parts = [json.loads(each)["components"] for each in rig.lan.payloads(discovery)]
    assert ["unique_id" in each["microphone_mic"] for each in parts] == [True, False]
    rig.set(home_assistant=False)
    rig.until(lambda: rig.device() == b"")


def test_all_is_said_again_when_home_assistant_starts_or_an_old_will_comes_late(rig):
    discovery = topics.discovery(rig.station)
    before = len(rig.lan.payloads(discovery))
    rig.lan.publish("homeassistant/status", "online")
    rig.until(lambda: len(rig.lan.payloads(discovery)) > before)
    will = topics.availability(rig.station)
    rig.services.publish(will, "offline", retain=True)
    rig.until(lambda: b"offline" in rig.lan.payloads(will) and latest(rig.lan, will) == b"online")


def test_the_birdnet_topic_has_birdnet_gos_fields(rig):
    tit = rig.hear("tit")
    detection = rig.until(lambda: latest(rig.lan, "birdnet"))
    local = tit.start.astimezone(rig.settings.zone)
    assert datetime.fromisoformat(detection["BeginTime"]) == tit.start
    assert (detection["Date"], detection["Time"]) == (f"{local:%Y-%m-%d}", f"{local:%H:%M:%S}")
    expected = {"CommonName": "Great Tit", "ScientificName": "Parus major", "Confidence": 0.9}
    expected |= {"SourceNode": rig.station, "sourceName": "mic", "Latitude": 52.51}
    assert detection.items() >= expected.items()
    assert detection["BirdImage"]["URL"] == ""
    assert latest(rig.lan, "birdnet/status") == b"online"


def test_the_owners_broker_is_trusted_only_by_its_authority_and_loses_nothing(
    rig, owners_broker, monkeypatch
):
    def fault():
        return getattr(rig.problems().get("Home Assistant"), "what", "")

    rig.set(home_assistant_broker=owners_broker.url)
    rig.until(lambda: "certificate is not trusted" in fault())
    wrong = owners_broker.url.replace("pass", "miss")
    rig.set(home_assistant_broker=wrong, home_assistant_ca=owners_broker.authority)
    rig.until(lambda: "refuses the login" in fault())
    rig.hear("tit")
    assert rig.fired() == ["Great Tit"]
    monkeypatch.setattr(links, "LATE_SECONDS", 0)
    discovery = topics.discovery(rig.station)
    with owners_broker.client().subscribe("#") as home:
        rig.set(home_assistant_broker=owners_broker.url)
        rig.until(lambda: len(rig.events(home)) == 2)
        assert [each["late"] for each in rig.events(home)] == [True, True]
        assert not fault()
        assert not [topic for topic in home.topics if re.search("internal|birdnet", topic)]
    owners_broker.kill()
    rig.until(fault)
    owners_broker.start()
    with owners_broker.client().subscribe("#") as home:
        assert json.loads(rig.until(lambda: home.payloads(discovery))[0]) == rig.device()
        rig.set(home_assistant_birdnet=True)
        rig.hear("wren")
        rig.until(lambda: home.payloads("birdnet"))
        rig.set(home_assistant_broker=None)
        rig.until(lambda: latest(home, discovery) == b"")
