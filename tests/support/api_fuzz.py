"""Schemathesis' requests for each operation of the OpenAPI description, sent to a real station.

No generated address can be contacted, for four reasons. Options fix the station's sources. Its
Python is sealed. Every URL in a request is replaced. And only the changes and settings that are
listed here are ever sent, so that a new one is safe until somebody has looked at it.
"""

import json
import sys
from collections import Counter
from contextlib import contextmanager

import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode

from tests.support import ROOT, history, phone
from tests.support.sound import song, song_file
from tests.support.station import BLIND, Station
from zwitscher_cli.station import garden

# None of these makes the station contact anything. Put those that can into `REACHING_OUT`.
HARMLESS_CHANGES = {
    "DELETE /api/v1/backups/notice",
    "DELETE /api/v1/discoveries/{discovery_id}",
    "DELETE /api/v1/learning/{modality}/head",
    "DELETE /api/v1/observations/{observation_id}",
    "DELETE /api/v1/session",
    "DELETE /api/v1/tokens/{token_id}",
    "PATCH /api/v1/discoveries/{discovery_id}",
    "PATCH /api/v1/observations/{observation_id}",
    "PATCH /api/v1/settings",
    "POST /api/v1/discoveries",
    "POST /api/v1/identify/photo",
    "POST /api/v1/identify/sound",
    "POST /api/v1/repertoires/{scientific_name}",
    "POST /api/v1/session",
    "POST /api/v1/tokens",
    "PUT /api/v1/observations/{observation_id}/review",
    "PUT /api/v1/repertoires/{scientific_name}/types/{type_id}",
}
REACHING_OUT = {"PATCH /api/v1/connections", "POST /api/v1/connections/test"}
HARMLESS_SETTINGS = {
    *("lat", "lon", "timezone", "language", "note", "audio", "video", "views", "species"),
    *("rest_at_night", "keep_audio", "keep_repertoires", "learn"),
}
# JSON can say these, and Schemathesis never does.
ODD_VALUES = "\ud800", {"\ud800": {"\udfff": 1}}, [{"address": "\ud800"}], 10**400, "a" * 15_000
JSON = {"Content-Type": "application/json"}
# Each of these starts a process, or sets a model to work.
SLOW = "/identify/", "/explanation"


@contextmanager
def sealed_station(folder):
    """With three days of history, and a discovery."""
    data = folder / "data"
    history.fill_year(data, days=3)
    sound = song_file(folder / "pond.wav", garden.great_tit, 3)
    sealed = [sys.executable, "-P", ROOT / "tests" / "support" / "sealed.py"]
    sources = "--audio", sound, "--video", "none"
    with Station(data, *sources, variables=BLIND, run=sealed) as station:
        station.wait_until_ready()
        station.http.timeout = 60
        yield station


class Fuzzer:
    def __init__(self, station):
        self.statuses = Counter()
        self._station = station
        self._http = station.http
        self._description = self._http.get("/openapi.json").json()
        self._settings = self._description["components"]["schemas"]["SettingsChange"]["properties"]
        schema = schemathesis.openapi.from_dict(self._description)
        self.operations = {each.ok().label: each.ok() for each in schema.get_all_operations()}
        self.unreviewed = {label for label in self.operations if not label.startswith("GET ")}
        self.unreviewed -= HARMLESS_CHANGES | REACHING_OUT
        self._real = self._real_values()
        # Wrong passwords at /session lock the password out, but not a browser that is signed in.
        self._http.post("/api/v1/session", json={"password": station.credentials.password})

    def run(self, examples, first_seed=0):
        """Raises at the first status of 500 or more. Deletions come last."""
        sent = self.operations.keys() - self.unreviewed - REACHING_OUT
        for label in sorted(sent, key=lambda label: (label.startswith("DELETE"), label)):
            share = 5 if any(each in label for each in SLOW) else 1
            self._fuzz(self.operations[label], max(examples // share, 1), first_seed)

    def _fuzz(self, operation, examples, first_seed):
        valid_or_not = [operation.as_strategy(generation_mode=mode) for mode in GenerationMode]

        @seed(first_seed)
        @settings(
            max_examples=examples,
            phases=[Phase.generate],
            deadline=None,
            database=None,
            suppress_health_check=list(HealthCheck),
        )
        @given(st.one_of(valid_or_not), st.randoms(use_true_random=False))
        def send(case, chance):
            for place in (case.path_parameters, case.body):
                for name in self._real.keys() & place if isinstance(place, dict) else ():
                    if chance.random() < 0.75:
                        place[name] = chance.choice(self._real[name])
            case.query, case.body = self.pinned(case.query), self.pinned(case.body)
            reply = case.call(
                self._station.url, cookies=dict(self._http.cookies), allow_redirects=False
            )
            self.statuses[reply.status_code] += 1
            assert reply.status_code < 500, (case.as_curl_command(), reply.text)
            if isinstance(case.body, dict) and case.body:
                self._send_oddly(case, chance)

        send()

    def _send_oddly(self, case, chance):
        body = json.dumps(case.body | {chance.choice(sorted(case.body)): chance.choice(ODD_VALUES)})
        reply = self._http.request(case.method, case.formatted_path, content=body, headers=JSON)
        self.statuses[reply.status_code] += 1
        assert reply.status_code < 500, (case.operation.label, body, reply.text)

    def pinned(self, value):
        if isinstance(value, dict):
            unknown = self._settings.keys() - HARMLESS_SETTINGS
            return {key: self.pinned(each) for key, each in value.items() if key not in unknown}
        if isinstance(value, list):
            return [self.pinned(each) for each in value]
        if isinstance(value, str) and "://" in value:
            return self._station.url.replace("http", "rtsp")
        return value

    def _real_values(self):
        """Or nearly every request would end at a 404."""
        recording = phone.recording(song(garden.cuckoo, 3))
        upload = self._http.post("/api/v1/identify/sound", content=recording).json()["token"]
        kept = self._http.post("/api/v1/discoveries", json={"token": upload, "species": "Aves"})
        visits = self._station.observations(limit=30)
        token = self._http.post("/api/v1/tokens", json={"name": "fuzzed"})
        return {
            "observation_id": [each["id"] for each in visits],
            "scientific_name": [each["scientific_name"] for each in visits],
            "discovery_id": [kept.json()["id"]],
            "token_id": [token.json()["id"]],
            "token": [upload],
        }
