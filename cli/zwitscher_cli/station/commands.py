"""The commands that run and look after a station."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from zwitscher.errors import ZwitscherError
from zwitscher_cli import tokens
from zwitscher_cli.options import (
    Audio,
    Broker,
    Data,
    Host,
    Language,
    Lat,
    Lon,
    MqttPort,
    Port,
    Video,
    settings_with,
)


def up(
    audio: Audio = None,
    video: Video = None,
    lat: Lat = None,
    lon: Lon = None,
    language: Language = None,
    data: Data = None,
    host: Host = None,
    port: Port = None,
    mqtt_port: MqttPort = None,
    broker: Broker = None,
) -> None:
    """Run the station until Ctrl-C."""
    from zwitscher_cli.station.up import run_station

    place = {"lat": lat, "lon": lon, "language": language}
    network = {"host": host, "port": port, "mqtt_port": mqtt_port, "broker": broker}
    run_station(
        settings_with(audio=audio or None, video=video or None, data=data, **place, **network)
    )


def demo(
    files: Annotated[list[Path] | None, Argument(metavar="[FILE]...", help="To play.")] = None,
    lat: Lat = None,
    lon: Lon = None,
    language: Language = None,
    data: Annotated[
        Path | None, Option(metavar="DIR", help="Keep its records here. [default: keep none]")
    ] = None,
    host: Host = None,
    port: Port = None,
    mqtt_port: MqttPort = None,
) -> None:
    """Try it without hardware.

    Plays recordings and clips, or a synthetic garden morning, through a station of its own.
    """
    from zwitscher_cli.station.demo import run_demo

    settings = settings_with(language=language, host=host, port=port)
    run_demo(settings, files or [], data, lat=lat, lon=lon, mqtt_port=mqtt_port)


def doctor(
    audio: Audio = None,
    video: Video = None,
    data: Data = None,
    port: Port = None,
    mqtt_port: MqttPort = None,
    broker: Broker = None,
) -> None:
    """Say what is wrong and what to do."""
    from zwitscher_cli.doctor import examine

    network = {"port": port, "mqtt_port": mqtt_port, "broker": broker}
    examine(settings_with(audio=audio or None, video=video or None, data=data, **network))


def password(
    reset: Annotated[bool, Option("--reset", help="Make a new one first.")] = False,
    mqtt: Annotated[bool, Option("--mqtt", help="That of the read-only MQTT login.")] = False,
    data: Data = None,
) -> None:
    """Show the station's password."""
    from zwitscher.credentials import load_credentials, reset_password
    from zwitscher.tokens import Tokens

    settings = tokens.existing_station(data)
    if reset and mqtt:
        raise ZwitscherError(
            "To change the MQTT password, set ZWITSCHER_MQTT_PASSWORD and restart."
        )
    if reset:
        reset_password(settings)
    credentials = load_credentials(settings)
    print(credentials.mqtt_password if mqtt else credentials.password)
    if reset and Tokens(settings.data).listed():
        typer.echo("Read-only tokens still work. `zwitscher token` lists them.", err=True)


def setup() -> None:
    """Make the secrets, Mosquitto's logins and the database. Compose runs this first."""
    from zwitscher_cli.station.containers import set_up

    set_up(settings_with())


def service(name: str, heartbeat: Path | None = None) -> None:
    """Run one service, as its container does."""
    from zwitscher_cli.station.services import run_service

    run_service(name, settings_with(), heartbeat)
