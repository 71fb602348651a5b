"""A real station, started as its owner would start it."""

import json
import os
import signal
import sqlite3
import subprocess
from contextlib import closing, suppress

import httpx
import psutil
from websockets.sync.client import connect

from tests.support import ZWITSCHER, eventually, free_port
from tests.support.mqtt import Client
from zwitscher.credentials import READER_LOGIN, SERVICE_LOGIN, load_credentials
from zwitscher.settings import load_settings

BLIND = {"ZWITSCHER_DETECTOR": "none", "ZWITSCHER_PICTURE_MODEL": "none"}


class Station:
    def __init__(self, data, *arguments, command="up", variables=None, broker=None, run=ZWITSCHER):
        self.data = data
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self._lan_port = broker.lan_port if broker else free_port()
        self.service_port = broker.service_port if broker else self._lan_port
        self._command = [*run, command, *arguments, "--data", data, "--port", self.port]
        if broker:
            self._command += ["--broker", f"mqtt://127.0.0.1:{broker.service_port}"]
        else:
            self._command += ["--mqtt-port", self._lan_port]
        self._variables = {name: str(value) for name, value in (variables or {}).items()}
        self._log = data.with_suffix(".log")

    def __enter__(self):
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                list(map(str, self._command)),
                env=os.environ | self._variables,
                cwd=self.data.parent,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        try:
            eventually(lambda: "Ctrl-C" in self.log or self.process.poll() is not None)
            assert self.process.poll() is None
            self.credentials = load_credentials(load_settings(data=self.data))
            self.bearer = {"Authorization": f"Bearer {self.credentials.password}"}
            self.http = httpx.Client(base_url=self.url, headers=self.bearer, trust_env=False)
            eventually(self.health)
        except BaseException:
            self.__exit__(True)
            raise
        return self

    def __exit__(self, failed, *_):
        self.stop()
        if failed:
            print(self.log)

    @property
    def log(self):
        return self._log.read_text()

    def stop(self):
        """Ctrl-C, which a terminal sends to the whole group."""
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGINT)
        return self.process.wait(30)

    def processes(self):
        parent = psutil.Process(self.process.pid)
        return [parent, *parent.children(recursive=True)]

    def service(self, name):
        titles = {each: each.as_dict(["cmdline"])["cmdline"] or [] for each in self.processes()}
        return next(each for each, title in titles.items() if f"zwitscher {name}" in title)

    def kill(self, name):
        self.service(name).kill()

    def health(self):
        with suppress(httpx.TransportError, httpx.HTTPStatusError):  # 503 until it has a database
            return self.http.get("/api/v1/health").raise_for_status().json()

    def stage(self, name):
        return next(stage for stage in eventually(self.health)["stages"] if stage["name"] == name)

    def wait_until_ready(self):
        def ready():
            return all(stage["state"] in {"ok", "problem"} for stage in self.health()["stages"])

        eventually(ready, 60)

    def observations(self, **filters):
        return self.http.get("/api/v1/observations", params=filters).json()["items"]

    def gaps(self, **alike):
        gaps = self.http.get("/api/v1/gaps", params={"limit": 1000}).json()
        return [gap for gap in gaps if alike.items() <= gap.items()]

    def problems(self):
        stages = (self.health() or {"stages": []})["stages"]
        return {problem["code"] for stage in stages for problem in stage["problems"]}

    def with_clip(self, species, seconds=40):
        def found():
            return next(
                (each for each in self.observations(species=species) if each["clip_url"]), None
            )

        return eventually(found, seconds)

    def live(self, after=0):
        address = f"ws://127.0.0.1:{self.port}/api/v1/live?after={after}"
        return connect(address, additional_headers=self.bearer, proxy=None, max_queue=None)

    def sql(self, query):
        with closing(sqlite3.connect(self.data / "zwitscher.db")) as connection:
            return connection.execute(query).fetchall()

    def lan_client(self):
        return Client(self._lan_port, READER_LOGIN, self.credentials.mqtt_password)

    def service_client(self):
        return Client(self.service_port, SERVICE_LOGIN, self.credentials.service_password)


def receive_until(socket, wanted, seconds=30):
    """All messages up to the first that is `wanted`."""
    messages = [json.loads(socket.recv(seconds))]
    while not wanted(messages[-1]):
        messages.append(json.loads(socket.recv(seconds)))
    return messages
