"""A week played fast through the real services: memory, file handles, log, and bytes written.

This program takes the place of the two captures, and waits whenever the station falls behind.
"""

import argparse
import random
import time
from collections import Counter
from datetime import timedelta

from benchmarks import material
from tests.support import eventually
from tests.support.detector import SPECIES, draw_great_tit, tiny_detector
from tests.support.eyes import GARDEN
from tests.support.mqtt import Mosquitto
from tests.support.station import Station
from zwitscher import topics
from zwitscher.boxes import Box
from zwitscher.credentials import load_credentials
from zwitscher.messages import Chunk, Frame, Progress
from zwitscher.pictures import to_jpeg
from zwitscher.settings import load_settings
from zwitscher.times import now

CHUNKS_A_DAY = 28_800
# A lively garden: bouts of song of 1 to 15 windows each, and visits to the feeder.
BOUTS_A_DAY, VISITS_A_DAY = 300, 100
AHEAD = 8
PERCH = Box(500, 300, 640, 400)


class Player:
    def __init__(self, client, start):
        self._client, self._start, self._chance = client, start, random.Random(0)
        self._birds = [each.tobytes() for each in material.bird_windows(300)]
        self._quiet = [each.tobytes() for each in material.background_windows(100)]
        self._pictures = [self._picture(hop) for hop in (0, 10, 0, 10)] + [to_jpeg(GARDEN)]
        self.chunks = self.frames = self._done = 0
        client.paho.on_message = self._on_progress
        client.subscribe(topics.internal("garden", "progress", "mic"))

    def play_day(self):
        daylight = range(CHUNKS_A_DAY * 5 // 24, CHUNKS_A_DAY * 20 // 24)
        bouts = set(self._chance.sample(daylight, BOUTS_A_DAY))
        visits = set(self._chance.sample(daylight, VISITS_A_DAY))
        song, left = b"", 0
        for number in range(CHUNKS_A_DAY):
            moment = self._start + timedelta(seconds=3 * self.chunks)
            if number in bouts:
                song, left = self._chance.choice(self._birds), self._chance.randint(1, 15)
            left -= 1
            sound = song if left >= 0 else self._quiet[number % len(self._quiet)]
            fields = {"time": moment, "run": "week", "sequence": self.chunks, "media": sound}
            self._send(Chunk(station="garden", source="mic", seconds=3, **fields))
            self.chunks += 1
            if number in visits:
                self._visit(moment)
            self._keep_pace(AHEAD)
        self._keep_pace(0)

    def _visit(self, moment):
        for number, picture in enumerate(self._pictures):
            fields = {"time": moment + timedelta(seconds=number / 2), "sequence": self.frames}
            fields |= {"run": "week", "regions": (PERCH,), "last": picture is self._pictures[-1]}
            self._send(Frame(station="garden", source="feeder", media=picture, **fields))
            self.frames += 1

    def _keep_pace(self, ahead):
        deadline = time.monotonic() + 30
        while self.chunks - self._done > ahead and time.monotonic() < deadline:
            time.sleep(0.002)

    def _on_progress(self, _, __, message):
        end = Progress.decode(message.payload).end
        self._done = round((end - self._start).total_seconds() / 3)

    def _send(self, message):
        self._client.paho.publish(message.topic, message.encode())

    def _picture(self, hop):
        draw_great_tit(picture := GARDEN.copy(), PERCH.moved(hop, 0))
        return to_jpeg(picture)


def gauges(station):
    processes = station.processes()
    evidence = sum(each.stat().st_size for each in station.data.glob("media/*/*/*/*"))
    (events,), (visits,) = station.sql(
        "SELECT count(*) FROM events UNION ALL "
        "SELECT count(*) FROM observations WHERE status = 'confirmed'"
    )
    levels = {
        "MB of memory": round(sum(each.memory_full_info().pss for each in processes) / 1e6),
        "handles": sum(each.num_fds() for each in processes),
        "threads": sum(each.num_threads() for each in processes),
    }
    totals = {"events": events, "visits": visits, "kB of log": len(station.log) / 1e3}
    totals |= {"MB of evidence": evidence / 1e6}
    written = station.service("fusion").io_counters().write_chars
    totals |= {"MB that fusion wrote beside it": (written - evidence) / 1e6}
    return levels, Counter(totals)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=7)
    days = parser.parse_args().days
    eyes = {"ZWITSCHER_DETECTOR": tiny_detector(SPECIES), "ZWITSCHER_PICTURE_MODEL": "none"}
    with material.home() as home:
        logins = load_credentials(load_settings(data=home / "data")).mqtt_logins
        broker = Mosquitto("/usr/sbin/mosquitto", home / "mosquitto", logins)
        sources = "--audio", "none", "--video", "absent.mp4"
        try:
            with (
                Station(home / "data", *sources, variables=eyes, broker=broker) as station,
                station.service_client() as client,
            ):
                station.wait_until_ready()
                start = now().replace(hour=0, minute=0, second=0) - timedelta(days=days + 1)
                player, (_, before) = Player(client, start), gauges(station)
                for day in range(1, days + 1):
                    began = time.monotonic()
                    player.play_day()
                    eventually(lambda: not list(station.data.glob("spool/*/*.*")))
                    levels, totals = gauges(station)
                    grown = {name: round(totals[name] - before[name], 1) for name in totals}
                    print(
                        f"Day {day}, in {time.monotonic() - began:.0f} s: {levels | grown}",
                        flush=True,
                    )
                    before = totals
        finally:
            broker.kill()


if __name__ == "__main__":
    main()
