"""The fault harness: known sound and pictures play through a real station that is being hurt."""

import random
import sqlite3
import time
from contextlib import closing, suppress

import numpy as np
import paho.mqtt.client as paho
import psutil

from tests.support import eventually, video
from tests.support.detector import SPECIES, draw_great_tit, tiny_detector
from tests.support.eyes import GARDEN, Guest
from tests.support.ledger import rows
from tests.support.station import Station
from zwitscher.credentials import SERVICE_LOGIN
from zwitscher.messages import SpeciesEvent
from zwitscher.sources.addresses import Source
from zwitscher.sources.bookmark import Bookmark
from zwitscher_cli.station import garden
from zwitscher_cli.station.services import SERVICES

LAP_SECONDS = 24
SONGS = ((0.1, garden.great_tit), (3.1, garden.cuckoo), (12.1, garden.chiffchaff))
SONGS += ((21.1, garden.great_tit),)
VISIT = 4, 10
EVERYTHING = "everything"
TARGETS = (*SERVICES, "broker", EVERYTHING)


class Material:
    """The same lap of birds, over and over."""

    def __init__(self, folder, seconds):
        folder.mkdir()
        laps = -(-seconds // LAP_SECONDS)
        sound = np.tile(garden.outdoors(SONGS, LAP_SECONDS).astype("f4"), laps)
        self.files = {"mic": garden.write_wav(folder / "mic.wav", sound)}
        guest, size = Guest(draw_great_tit, *VISIT), GARDEN.shape[1::-1]
        pictures = video.scene(LAP_SECONDS, guest, rate=5, background=GARDEN, size=size)
        options = video.CAMERA_LIKE | {"g": "5"}
        lap = video.write_clip(folder / "lap.mp4", pictures, 5, options=options)
        self.files["feeder"] = video.repeated(lap, laps, folder / "feeder.mp4")
        self.variables = {
            "ZWITSCHER_DETECTOR": tiny_detector(SPECIES),
            "ZWITSCHER_PICTURE_MODEL": "none",
        }

    def station(self, data, broker=None):
        sources = "--audio", self.files["mic"], "--video", self.files["feeder"]
        return Station(data, *sources, variables=self.variables, broker=broker)


def beginnings(data, files):
    """The Unix time at which each file began to play, of those that have."""
    found = {}
    for (name, path), medium in zip(files.items(), ("sound", "picture"), strict=True):
        bookmark = Bookmark(data, medium, Source(name, "file", str(path)))
        if began := bookmark.read():
            found[name] = began + time.time() - time.monotonic()
    return found


class Tap:
    """Notes every species event that is made, as long as there is a broker to hear it on."""

    def __init__(self, port, password):
        self.made = set()
        self._client = client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        client.username_pw_set(SERVICE_LOGIN, password)
        client.reconnect_delay_set(1, 1)
        client.on_connect = lambda *_: client.subscribe("zwitscher/+/internal/event/#", 1)
        client.on_message = lambda _, __, got: self._note(SpeciesEvent.decode(got.payload))
        client.connect_async("127.0.0.1", port)
        client.loop_start()

    def close(self):
        self._client.disconnect()
        self._client.loop_stop()

    def _note(self, event):
        self.made.add((event.subject, event.track.revision if event.track else 0))


class Trial:
    """One station, from its first sound until it has been left in peace and stopped."""

    def __init__(self, material, data, broker=None):
        self.data, self._files, self.broker = data, material.files, broker
        self.station = material.station(data, broker)
        self.beginnings = []
        self.log = ""

    def __enter__(self):
        self.station.__enter__()
        self._tap = Tap(self.station.service_port, self.station.credentials.service_password)
        self.made = self._tap.made
        self._wait_until_playing()
        eventually(lambda: len(rows(self.data, "SELECT DISTINCT source FROM efforts")) == 2, 60)
        return self

    def __exit__(self, failed, *_):
        try:
            if not failed:
                self._settle()
        finally:
            self._note_play()
            self.station.__exit__(failed)
            self._tap.close()

    def kill_at_random(self, faults, seed, pause):
        """Each target in turn, in a shuffled order, `pause` seconds apart on average."""
        chance, targets = random.Random(seed), []
        for _ in range(faults):
            targets = targets or chance.sample(TARGETS, len(TARGETS))
            time.sleep(chance.uniform(0, 2 * pause))
            self.kill(targets.pop())

    def kill(self, target):
        if target == EVERYTHING:
            self._kill_everything()
        elif target == "broker" and self.broker:
            self.broker.kill()
            self.broker.start()
        else:
            eventually(lambda: self._kill_if_there(target), 60)

    def _kill_if_there(self, name):
        with suppress(StopIteration, psutil.NoSuchProcess):
            self.station.kill(name)
            return True

    def _kill_everything(self):
        processes = self.station.processes()
        for hurt in (psutil.Process.suspend, psutil.Process.kill):  # so that none sees another die
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    hurt(process)
        self.station.process.wait()
        eventually(lambda: not any(map(_lives, processes)))
        self._note_play()
        with closing(sqlite3.connect(self.data / "zwitscher.db")) as database:
            assert database.execute("PRAGMA quick_check").fetchall() == [("ok",)]
        if self.broker:
            self.kill("broker")
        self.station.__enter__()
        self._wait_until_playing()

    def _wait_until_playing(self):
        eventually(lambda: len(beginnings(self.data, self._files)) == 2, 120)

    def _note_play(self):
        self.beginnings.append(beginnings(self.data, self._files))
        self.log += self.station.log

    def _settle(self):
        def all_is_well():
            return (self.station.health() or {}).get("status") == "ok"

        eventually(all_is_well, 120)
        time.sleep(7)  # for both sources to be analysed again, which ends their gaps
        waiting = set(self.data.glob("spool/*/*.*"))
        eventually(lambda: not any(path.exists() for path in waiting), 60)


def undisturbed(material, data):
    with Trial(material, data) as trial:
        time.sleep(LAP_SECONDS)
    return trial


def _lives(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
