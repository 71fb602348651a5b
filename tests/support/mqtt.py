"""A real Mosquitto under the project's own configuration, and a client that remembers."""

import getpass
import subprocess
import threading

import paho.mqtt.client as paho

from tests.support import ROOT, eventually, free_port, is_listening
from zwitscher_cli.station.containers import write_mosquitto_files


class Mosquitto:
    def __init__(self, program, folder, logins):
        self.lan_port, self.service_port = free_port(), free_port()
        write_mosquitto_files(folder, logins)
        configuration = (
            (ROOT / "mosquitto" / "mosquitto.conf")
            .read_text()
            .replace("/data/mosquitto", str(folder))
            .replace("1883 0.0.0.0", f"{self.lan_port} 127.0.0.1")
            .replace("1884 0.0.0.0", f"{self.service_port} 127.0.0.1")
        )
        (folder / "mosquitto.conf").write_text(f"{configuration}\nuser {getpass.getuser()}\n")
        self._command = [program, "-c", folder / "mosquitto.conf"]
        self.start()

    def start(self):
        self._process = subprocess.Popen(self._command)
        eventually(lambda: is_listening(self.lan_port) and is_listening(self.service_port))

    def kill(self):
        self._process.kill()
        self._process.wait()


class Client:
    def __init__(
        self, port, user=None, password=None, *, will=None, client_id="", clean=True, keepalive=60
    ):
        self.received = []
        self.paho = paho.Client(
            paho.CallbackAPIVersion.VERSION2, client_id, clean, reconnect_on_failure=False
        )
        self._answered = threading.Event()
        self.paho.on_message = lambda _, __, got: self.received.append((got.topic, got.payload))
        self.paho.on_connect = self.paho.on_subscribe = lambda *_: self._answered.set()
        self.paho.on_disconnect = lambda *_: self._answered.set()
        self.paho.username_pw_set(user, password)
        if will:
            self.paho.will_set(*will, qos=1, retain=True)
        self.paho.connect("127.0.0.1", port, keepalive)
        self.paho.loop_start()
        assert self._answered.wait(10)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.paho.disconnect()
        self.paho.loop_stop()

    @property
    def topics(self):
        return {topic for topic, _ in self.received}

    def payloads(self, topic):
        return [payload for name, payload in self.received if name == topic]

    def subscribe(self, topic):
        self._answered.clear()
        self.paho.subscribe(topic, qos=1)
        assert self._answered.wait(10)
        return self

    def publish(self, topic, payload, retain=False):
        self.paho.publish(topic, payload, qos=1, retain=retain).wait_for_publish(10)

    def send(self, message):
        self.publish(message.topic, message.encode())
