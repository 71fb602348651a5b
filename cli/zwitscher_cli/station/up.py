"""`zwitscher up`: the whole station as processes."""

import shlex
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module

from filelock import FileLock, Timeout

from zwitscher.credentials import load_credentials
from zwitscher.errors import ZwitscherError
from zwitscher.network import is_loopback, listen
from zwitscher.settings import Settings
from zwitscher.sources.bookmark import rewind
from zwitscher.storage.mending import open_mended
from zwitscher.storage.occupancy import sharing
from zwitscher.storage.room import make_room_to_start
from zwitscher_capture_audio.sources import parse_sources
from zwitscher_capture_video.sources import parse_cameras
from zwitscher_cli.station.services import SERVICES, log_as, run_service
from zwitscher_cli.station.supervisor import Child, Supervisor
from zwitscher_cli.station.waiting import wait_for
from zwitscher_cli.station.welcome import welcome

# Two services or more use each of these. Imported before the fork, they are in memory only once.
SHARED_MODULES = (
    "asyncio",
    "sqlalchemy.dialects.sqlite",
    "zwitscher.learning.apprentice",
    "zwitscher.models.loader",
    "zwitscher.models.names",
    "zwitscher.models.runtime",
    "zwitscher.requests",
    "zwitscher.sources.capture",
    "zwitscher.spool",
    "zwitscher.store.history",
    "zwitscher.sun",
    "zwitscher.taxonomy",
)


def run_station(settings: Settings, *, demo: bool = False) -> None:
    parse_sources(settings.audio)  # a bad one is named before anything starts
    parse_cameras(settings.video)
    _refuse_clear_text_broker(settings)
    wait_for(partial(make_room_to_start, settings.data), settings)
    with sharing(settings.data), _data_folder_to_ourselves(settings):
        # Opened here, so that services can connect before the broker is up, and while it restarts.
        mqtt = None if settings.broker else listen(settings.host, settings.mqtt_port, "--mqtt-port")
        listen(settings.host, settings.port, "--port").close()
        password_command = f"zwitscher password --data {shlex.quote(str(settings.data))}"
        greeting = welcome(settings, password_command, own_broker=mqtt is not None, demo=demo)
        rewind(settings.data)
        log_as("up")
        for module in SHARED_MODULES:
            import_module(module)
        supervisor = Supervisor()
        try:
            if mqtt:
                supervisor.start("broker", partial(_run_broker, mqtt, settings))
            Child("database", partial(_prepare_database, settings)).wait()
            for name in reversed(SERVICES):
                supervisor.start(name, partial(run_service, name, settings))
            print(f"{greeting}\nCtrl-C stops it.\n", flush=True)
            supervisor.watch()
        finally:
            supervisor.stop()


def _refuse_clear_text_broker(settings: Settings) -> None:
    url = settings.broker
    if url and url.scheme == "mqtt" and not is_loopback(str(url.host)):
        raise ZwitscherError(
            f"All that the station hears and sees would cross the network to {url.host} "
            "unencrypted. Use a broker on this machine, or an mqtts:// address."
        )


@contextmanager
def _data_folder_to_ourselves(settings: Settings) -> Iterator[None]:
    settings.data.mkdir(mode=0o700, parents=True, exist_ok=True)
    lock = FileLock(settings.data / ".station.lock")
    try:
        lock.acquire(timeout=0)
    except Timeout:
        raise ZwitscherError(
            f"A station is already running on {settings.data}. "
            "Stop it, or choose another folder with --data."
        ) from None
    try:
        yield
    finally:
        lock.release()


def _run_broker(listener: socket.socket, settings: Settings) -> None:
    from zwitscher_cli.station.broker import serve

    log_as("broker")
    serve(listener, load_credentials(settings).mqtt_logins)


def _prepare_database(settings: Settings) -> None:
    """In a process that ends, so that no service keeps Alembic in memory."""
    open_mended(settings)
