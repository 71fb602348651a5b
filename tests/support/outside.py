"""What relay sends to, all on this machine: a web server that remembers, and an owner's broker."""

import getpass
import json
import subprocess
import threading
from collections import namedtuple
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

from tests.support import eventually, free_port, is_listening
from tests.support.mqtt import Client
from zwitscher_cli.station.containers import write_mosquitto_files

Call = namedtuple("Call", "method path headers body status")


class WebServer(ThreadingHTTPServer):
    """Takes Apprise's `json://` alerts, and answers as BirdWeather's description says."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.calls = []
        self.status = lambda path, body: 200
        self.place = f"127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def taken(self, part):
        return [call for call in self.calls if part in call.path and call.status == 200]

    def sent(self, part):
        return [json.loads(call.body) for call in self.taken(part)]

    def titles(self, part="/alerts"):
        return [alert["title"] for alert in self.sent(part)]


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        status = self.server.status(self.path, body)
        self.server.calls.append(Call(self.command, self.path, self.headers, body, status))
        reply = {"success": status == 200, "soundscape": {"id": len(self.server.calls)}}
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(reply | {"message": f"You asked for {self.path}"}).encode())

    def do_GET(self):
        self.do_POST()

    def log_message(self, *_):
        pass


class OwnersBroker:
    """Mosquitto with a login, on a plain port and on one with a home-made certificate."""

    user, password = "birds", "pass/word#0f the broker"

    def __init__(self, program, folder):
        self.port, self.tls_port = free_port(), free_port()
        write_mosquitto_files(folder, {self.user: self.password})
        key = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        for rest in (
            "-subj /CN=home -keyout ca.key -out ca.pem",
            "-subj /CN=broker -keyout broker.key -out broker.pem -CA ca.pem -CAkey ca.key "
            "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
        ):
            command = [program("openssl"), *key.split(), *rest.split()]
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        self.authority = (folder / "ca.pem").read_text()
        (folder / "mosquitto.conf").write_text(
            f"user {getpass.getuser()}\npassword_file {folder}/{self.user}.passwords\n"
            f"log_type error\nlistener {self.port} 127.0.0.1\nlistener {self.tls_port} 127.0.0.1\n"
            f"certfile {folder}/broker.pem\nkeyfile {folder}/broker.key\n"
        )
        self._command = [program("mosquitto"), "-c", folder / "mosquitto.conf"]
        self.url = f"mqtts://{self.user}:{quote(self.password, safe='')}@127.0.0.1:{self.tls_port}"
        self.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def start(self):
        self._process = subprocess.Popen(self._command)
        eventually(lambda: is_listening(self.port))

    def kill(self):
        self._process.kill()
        self._process.wait()

    def client(self):
        return Client(self.port, self.user, self.password)
