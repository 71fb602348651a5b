"""The checks that every station needs."""

import os
import socket
from contextlib import closing
from datetime import datetime
from http.client import HTTPConnection, HTTPException

from zwitscher.credentials import SECRETS_FILE, load_credentials
from zwitscher.errors import ZwitscherError
from zwitscher.media.decode import chunks
from zwitscher.models.catalogue import BIRDNET_ARCHIVE, BIRDNET_TITLE, GARDEN, find_birdnet
from zwitscher.network import broker_address, listen, local_address
from zwitscher.settings import Settings
from zwitscher.sound import FLAT_DECIBELS, decibels
from zwitscher.storage.backups import backups_of, best_chain
from zwitscher.storage.room import nearest_existing, room_at
from zwitscher.store.database import check_database
from zwitscher_api.health import CAMERA_STAGES, Health, Stage
from zwitscher_audio_classifier.classifier import Classifier
from zwitscher_audio_classifier.loading import describe_garden, describe_sound_model, wants_birdnet
from zwitscher_capture_audio.listener import FLAT_ADVICE
from zwitscher_capture_audio.microphones import list_microphones
from zwitscher_capture_audio.sources import parse_sources
from zwitscher_capture_video.sources import parse_cameras
from zwitscher_capture_video.usb import list_usb_cameras
from zwitscher_cli.doctor.findings import Finding, Findings, run_checks
from zwitscher_cli.terminal import prepare_aloud
from zwitscher_gate.judge import Judge

TIMEOUT_SECONDS = 3
CAMERA_PAUSES = {"resting": "rests for the night", "finished": "has played its file"}


def _data_folder(settings: Settings) -> Findings:
    existing, room = nearest_existing(settings.data), room_at(settings.data)
    what = f"The data folder {settings.data}"
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        yield Finding("PROBLEM", f"{what} cannot be written.", "Choose another with --data.")
    elif not room.fits():
        yield Finding("PROBLEM", f"{what} has no room for clips.", "Make room on its disk.")
    else:
        yield Finding("ok", f"{what} has {room.free / 1e9:.1f} GB free.")


def _database(settings: Settings) -> Findings:
    if settings.database.exists():
        check_database(settings.database)
        yield Finding("ok", "The database is sound.")


def _backups(settings: Settings) -> Findings:
    known, chain = backups_of(settings.database), best_chain(settings.database)
    if not known:
        if settings.database.exists():
            yield Finding(
                "note", "There is no automatic backup yet.", "A running station makes one."
            )
        return
    if not chain or not chain[0].full or chain != known[known.index(chain[0]) :]:
        fix = "The station replaces it within a day. If this happens again, replace the card."
        yield Finding("PROBLEM", "An automatic backup is damaged.", fix)
    if chain:
        made = datetime.fromtimestamp(chain[-1].heading.time, settings.zone)
        yield Finding(
            "ok" if chain[-1].age_days < 2 else "note",
            f"The latest sound backup of the database is of {made:%Y-%m-%d %H:%M}.",
            "It lies on the same disk. `zwitscher backup` makes one to keep elsewhere.",
        )


def _location(settings: Settings) -> Findings:
    if settings.location:
        yield Finding("ok", f"The station is at {settings.lat}, {settings.lon}.")
    else:
        fix = "Enter it on the page, or set ZWITSCHER_LAT and ZWITSCHER_LON."
        yield Finding("note", "No location is set, so birds of the whole world can be named.", fix)


def _sound_model(settings: Settings) -> Findings:
    birdnet = find_birdnet(settings)
    if settings.models and not settings.models.is_dir():
        fix = "Make it, or correct ZWITSCHER_MODELS."
        yield Finding("note", f"The model folder {settings.models} does not exist.", fix)
    fix = f"Run `zwitscher models fetch`, or put {BIRDNET_ARCHIVE} into ZWITSCHER_MODELS."
    if wants_birdnet(settings) and not birdnet.usable:
        what = f"{BIRDNET_TITLE} is missing, so the small {GARDEN} model stands in."
        yield Finding("PROBLEM", what, fix)
        description = describe_garden(settings)
    else:
        description = describe_sound_model(settings, prepare_aloud)
    classifier = Classifier(description)
    yield Finding(
        "ok", f"{classifier.description.name} runs, with {len(classifier.labels)} labels."
    )
    if settings.location and not birdnet.range_model:
        yield Finding("PROBLEM", "The range model is missing, so the location is not used.", fix)


def _language(settings: Settings) -> Findings:
    if (birdnet := find_birdnet(settings)).usable and birdnet.common_names(settings.language):
        yield Finding("ok", f"Species names are there in {settings.language!r}.")


def _gate(settings: Settings) -> Findings:
    yield Finding("ok", f"The gate runs, with a threshold of {Judge(settings).threshold:.2f}.")


def _station(settings: Settings) -> Findings:
    """A running station holds the devices and the ports, so it is asked instead."""
    if microphones := list_microphones():
        yield Finding("ok", f"Microphones: {', '.join(map(str, microphones))}.")
    if usb_cameras := list_usb_cameras():
        yield Finding("ok", f"USB cameras: {', '.join(map(str, usb_cameras))}.")
    health = _running_station(settings)
    if health is None:
        yield Finding("note", f"No station of this data folder answers on port {settings.port}.")
        yield from run_checks((_sources, _cameras, _web_port, _broker), settings)
        return
    for stage in health.stages:
        for problem in stage.problems:
            yield Finding("PROBLEM", problem.what, problem.fix)
        if stage.name in CAMERA_STAGES and not health.cameras:
            continue
        if not stage.problems:
            doing = "running" if stage.state == "ok" else stage.state
            yield Finding("ok", f"{stage.name} is {doing}.")
        if notice := stage.details.get("standing_in"):
            yield Finding("note", str(notice))
        yield from _sight(stage)


def _sight(stage: Stage) -> Findings:
    """What a running station says of its cameras and picture models, as far as they work."""
    for camera in stage.cameras:
        if camera["state"] == "watching":
            width, height = camera["size"]
            what = f"The camera {camera['name']} gives pictures of {width} x {height}."
            yield Finding("ok", what)
        elif camera["state"] in CAMERA_PAUSES:
            yield Finding("note", f"The camera {camera['name']} {CAMERA_PAUSES[camera['state']]}.")
    for role in ("detector", "classifier"):
        if name := stage.details.get(role):
            yield Finding("ok", f"The {role} {name} is ready.")


def _running_station(settings: Settings) -> Health | None:
    if not (settings.data / SECRETS_FILE).exists():
        return None
    bearer = {"Authorization": f"Bearer {load_credentials(settings).password}".encode()}
    address = local_address(settings.host), settings.port
    try:
        with closing(HTTPConnection(*address, timeout=TIMEOUT_SECONDS)) as connection:
            connection.request("GET", "/api/v1/health", headers=bearer)
            return Health.model_validate_json(connection.getresponse().read())
    except (OSError, HTTPException, ValueError):
        return None


def _sources(settings: Settings) -> Findings:
    for source in parse_sources(settings.audio):
        try:
            level = decibels(next(chunks(source.blocks())))
        except ZwitscherError as error:
            yield Finding("PROBLEM", f"{source.title} failed: {error}.", source.advice())
            continue
        if level < FLAT_DECIBELS:
            yield Finding("PROBLEM", f"{source.title} gives a flat signal.", FLAT_ADVICE)
        else:
            yield Finding("ok", f"{source.title} gives sound at {level:.0f} dB.")


def _cameras(settings: Settings) -> Findings:
    if settings.video:
        # Only now, to spare memory where `doctor` runs in the API's container.
        from zwitscher_cli.doctor import cameras

        parse_cameras(settings.video)  # a bad address is named once, not by each check
        yield from run_checks(cameras.CHECKS, settings)


def _web_port(settings: Settings) -> Findings:
    listen(settings.host, settings.port, "--port").close()
    yield Finding("ok", f"Port {settings.port} is free for the page.")


def _broker(settings: Settings) -> Findings:
    host, port = broker_address(settings)
    if settings.broker is None:
        listen(settings.host, port, "--mqtt-port").close()
        yield Finding("ok", f"Port {port} is free for MQTT.")
        return
    try:
        socket.create_connection((host, port), TIMEOUT_SECONDS).close()
    except OSError:
        fix = "Start it, or correct ZWITSCHER_BROKER."
        yield Finding("PROBLEM", f"The broker at {host}:{port} does not answer.", fix)
    else:
        yield Finding("ok", f"The broker at {host}:{port} answers.")


CHECKS = (_data_folder, _database, _backups, _location, _sound_model, _language, _gate, _station)
