"""The one-shot step that compose runs before Mosquitto and the services."""

import hashlib
import secrets
from base64 import b64encode
from contextlib import suppress
from pathlib import Path

from zwitscher.credentials import READER_LOGIN, load_credentials
from zwitscher.files import write_whole
from zwitscher.settings import Settings
from zwitscher.sources.bookmark import rewind
from zwitscher.storage.occupancy import sharing
from zwitscher.storage.reading import DamagedError
from zwitscher.storage.room import DiskError, make_room_to_start
from zwitscher.store.database import open_database
from zwitscher.topics import READABLE_FROM_LAN, WRITABLE_FROM_LAN
from zwitscher_capture_audio.sources import parse_sources
from zwitscher_capture_video.sources import parse_cameras
from zwitscher_cli.station.welcome import welcome

MOSQUITTO_ITERATIONS = 101  # what mosquitto_passwd uses


def set_up(settings: Settings) -> None:
    parse_sources(settings.audio)  # a bad address is named here, once, not in a restart loop
    parse_cameras(settings.video)
    rewind(settings.data)
    try:
        make_room_to_start(settings.data)
    except DiskError as error:
        if not (settings.data / "mosquitto").exists():
            raise
        print(error)  # the station has been set up before, so its page can start and say so
        return
    with sharing(settings.data), suppress(DamagedError):  # fusion mends it
        open_database(settings.database, writer=True)
    greeting = welcome(settings, "docker compose run --rm setup password", own_broker=True)
    write_mosquitto_files(settings.data / "mosquitto", load_credentials(settings).mqtt_logins)
    print(greeting)


def write_mosquitto_files(folder: Path, logins: dict[str, str]) -> None:
    """A password file for each login, since each has a listener of its own, and the LAN's rules."""
    for login, password in logins.items():
        write_whole(folder / f"{login}.passwords", f"{login}:{_hashed(password)}\n".encode())
    rules = [
        f"user {READER_LOGIN}",
        *(f"topic read {topic}" for topic in READABLE_FROM_LAN),
        *(f"topic write {topic}" for topic in WRITABLE_FROM_LAN),
    ]
    write_whole(folder / "lan.acl", "".join(f"{rule}\n" for rule in rules).encode())


def _hashed(password: str) -> str:
    salt = secrets.token_bytes(12)
    digest = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, MOSQUITTO_ITERATIONS)
    return f"$7${MOSQUITTO_ITERATIONS}${b64encode(salt).decode()}${b64encode(digest).decode()}"
