"""Relay in this process, ticked by the test, with fusion's ledger and a real Mosquitto."""

import json
from datetime import timedelta

from tests.support import eventually
from tests.support.ledger import clip_of, open_ledger
from tests.support.mqtt import Client
from tests.support.sound import event, song
from zwitscher import topics
from zwitscher.files import write_whole
from zwitscher.media.opus import encode_opus
from zwitscher.messages import Review, ServiceStatus, SettingsChanged
from zwitscher.models.catalogue import BIRDNET_TITLE
from zwitscher.settings import load_settings
from zwitscher.times import now
from zwitscher_cli.station import garden
from zwitscher_relay.service import Relay

PLACE = {"lat": 52.51234, "lon": 13.41234, "timezone": "Europe/Berlin"}
CLIP = encode_opus(song(garden.great_tit, 6))
BIRDS = {
    "tit": ("Parus major", "Great Tit"),
    "robin": ("Erithacus rubecula", "European Robin"),
    "wren": ("Troglodytes troglodytes", "Eurasian Wren"),
    "jay": ("Garrulus glandarius", "Eurasian Jay"),
}


class Rig:
    def __init__(self, data, broker, station):
        self.data, self.station, self.began = data, station, now()
        self.ledger, self.history = open_ledger(data)
        address = f"mqtt://services:secret@127.0.0.1:{broker.service_port}"
        self.settings = load_settings(data=data, broker=address, station=station)
        self.settings = self.settings.save(audio=["mic=rtsp://127.0.0.1:9/"], **PLACE)
        self.ledger.register(self.settings)
        self.services = Client(broker.service_port, "services", "secret")
        self.lan = Client(broker.lan_port, "zwitscher", "secret").subscribe("#")
        self.start()

    def start(self):
        self.relay = Relay(self.settings)
        self.relay.bus.connect()
        self.until(lambda: self.relay.bus.subscribed and self.state("availability") == b"online")

    def stop(self):
        self.relay.close()
        self.relay.bus.close()

    def restart(self):
        self.stop()
        eventually(lambda: self.state("availability") == b"offline")
        self.start()

    def until(self, probe):
        def ticked():
            while self.relay.bus.dispatch(0):
                pass
            self.relay.tick()
            return probe()

        return eventually(ticked)

    def set(self, **changes):
        self.settings = self.settings.save(**changes)
        self.services.send(SettingsChanged(station=self.station, source="api"))
        self.until(lambda: self.relay.settings.model_dump() == self.settings.model_dump())

    def hear(self, bird, second=0, confidence=0.9, *, clip=CLIP, withheld=None, **others):
        """`second` counts from the rig's start. Returns the observation."""
        scientific, common = BIRDS[bird]
        where = {"station": self.station, "at": self.began, "model": BIRDNET_TITLE} | others
        heard = event(second, confidence, scientific, common=common, **where)
        self.ledger.record_event(heard)
        if clip or withheld:
            self.store(clip_of(heard, withheld), None if withheld else clip)
        return self.latest()

    def store(self, exhibit, content):
        path = content and f"media/{exhibit.id}{exhibit.suffix}"
        if path:
            write_whole(self.data / path, content, durable=False)
        self.ledger.record_media(exhibit, path)

    def latest(self):
        return self.history.changes(self.history.latest_sequence() - 1, 1)[0]

    def review(self, visit, verdict, species=None):
        asker = {"station": self.station, "source": "api", "observation_id": visit.id}
        self.ledger.record_review(Review(**asker, verdict=verdict, species=species), now())

    def close_visits(self):
        self.ledger.close_visits(now() + timedelta(days=1))

    def report(self, *problems, state="listening", without=()):
        """As the services on a microphone's way would."""
        for name in ("capture-audio", "gate", "audio-classifier", "fusion"):
            capture = {
                "problems": problems,
                "details": {"sources": [{"name": "mic", "state": state}]},
            }
            status = ServiceStatus(
                station=self.station,
                source=name,
                state="offline" if name in without else "ok",
                **(capture if name == "capture-audio" else {}),
            )
            self.services.send(status)

    def state(self, name):
        return latest(self.lan, topics.state(self.station, name))

    def device(self):
        return latest(self.lan, topics.discovery(self.station))

    def events(self, client=None):
        payloads = (client or self.lan).payloads(topics.state(self.station, "visit"))
        return list(map(json.loads, payloads))

    def fired(self):
        """All events so far: a jay comes last, so that none can still be on its way."""
        jay = self.hear("jay", 100 * (len(self.events()) + 1))
        self.until(lambda: jay.id in [each["id"] for each in self.events()])
        return [each["common_name"] for each in self.events() if "Jay" not in each["common_name"]]

    def problems(self):
        return {each.values.get("destination", each.code): each for each in self.relay.problems()}

    def waiting(self):
        return sum(each["waiting"] for each in self.relay.details()["destinations"])

    def drain(self):
        self.until(lambda: not self.waiting())


def latest(client, topic):
    payload = next(reversed(client.payloads(topic)), None)
    return json.loads(payload) if payload and payload.startswith(b"{") else payload
