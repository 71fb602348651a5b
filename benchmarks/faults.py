"""The fault harness at length: `kill -9` at random moments, then freezes and a long outage."""

import argparse
import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.material import home
from tests.support import eventually
from tests.support.audit import audit
from tests.support.faults import Material, Trial, undisturbed
from tests.support.mqtt import Mosquitto
from zwitscher import topics
from zwitscher.credentials import load_credentials
from zwitscher.settings import load_settings
from zwitscher_cli.station.services import SERVICES

PAUSE_SECONDS = 3


def kills(trial, options):
    trial.kill_at_random(options.faults, options.seed, PAUSE_SECONDS)
    return f"{options.faults} kills"


def freezes(trial, _):
    """Each service until it is replaced. The API cannot speak of itself, so its will does."""
    station, delays = trial.station, {}
    for name in SERVICES:
        eventually(lambda: station.health()["status"] == "ok", 120)
        with station.lan_client() as lan:
            lan.subscribe("zwitscher/#")
            (frozen := station.service(name)).suspend()
            began = time.monotonic()

            def told(name=name, lan=lan):
                if name == "api":
                    return b"offline" in lan.payloads(topics.status("garden"))
                health = json.loads(lan.payloads(topics.state("garden", "health"))[-1])
                return health["status"] == station.health()["status"] == "problem"

            time.sleep(1)
            eventually(told, 60)
            delays[name] = round(time.monotonic() - began)
            frozen.wait(90)
    return f"freezes, shown after {delays} s"


def outage(trial, options):
    trial.broker.kill()
    began = time.monotonic()
    eventually(lambda: "broker_unreachable" in trial.station.problems())
    shown = time.monotonic() - began
    time.sleep(options.outage)
    trial.broker.start()
    began = time.monotonic()
    eventually(lambda: trial.station.health()["status"] == "ok")
    back = time.monotonic() - began
    return f"no broker for {options.outage} s, shown after {shown:.1f} s, well {back:.0f} s after"


def run(hurt, kind, folder, material, reference, options):
    data, broker = folder / f"{hurt.__name__}-{kind}", None
    if kind == "mosquitto":
        logins = load_credentials(load_settings(data=data)).mqtt_logins
        program = shutil.which("mosquitto") or "/usr/sbin/mosquitto"
        broker = Mosquitto(program, folder / f"broker-{hurt.__name__}", logins)
    try:
        with Trial(material, data, broker) as trial:
            done = hurt(trial, options)
    finally:
        if broker:
            broker.kill()
    found = audit(trial, reference)
    seconds = {name: {k: round(v) for k, v in each.items()} for name, each in found.seconds.items()}
    print(f"{kind}, {done}\n  {dict(found.counts)}\n  seconds: {seconds}")
    print(f"  tracebacks: {trial.log.count('Traceback')}; faults: {found.faults}", flush=True)
    return bool(found.faults)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--outage", type=int, default=600, help="seconds")
    options = parser.parse_args()
    runs = (kills, "embedded"), (kills, "mosquitto"), (freezes, "embedded"), (outage, "mosquitto")
    with home() as folder, ThreadPoolExecutor(len(runs)) as pool:
        material = Material(folder / "material", seconds=options.outage + 600)
        reference = undisturbed(material, folder / "undisturbed")
        failed = pool.map(lambda each: run(*each, folder, material, reference, options), runs)
        raise SystemExit(any(list(failed)))


if __name__ == "__main__":
    main()
