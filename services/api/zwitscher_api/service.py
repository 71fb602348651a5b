"""The API on the bus: it follows fusion's changes and the other services' health."""

import threading
from typing import Any

import uvicorn

from zwitscher import topics
from zwitscher.bus import Will
from zwitscher.messages import (
    Edited,
    Explained,
    LocalSpecies,
    ObservationsChanged,
    Problem,
    ServiceStatus,
    SettingsChanged,
    Still,
    StillWanted,
)
from zwitscher.messages.live import DevicesFound, Following, Levels, Preview, Spectrum
from zwitscher.messages.relay import Tried
from zwitscher.messages.repertoires import RepertoireBegun
from zwitscher.messages.uploads import UPLOAD_REPLIES
from zwitscher.models.names import CommonNames
from zwitscher.network import listen
from zwitscher.requests import Asker
from zwitscher.service import Service
from zwitscher.settings import Settings
from zwitscher.species import RangeTable
from zwitscher.store.database import open_database
from zwitscher.store.discoveries import Discoveries
from zwitscher.store.history import History
from zwitscher_api.access import Access
from zwitscher_api.app import create_app
from zwitscher_api.connections import Connection
from zwitscher_api.context import Context
from zwitscher_api.disk import DiskGauge
from zwitscher_api.feed import Feed
from zwitscher_api.guard import MOST_BODY_BYTES
from zwitscher_api.health import Health, HealthBoard
from zwitscher_api.stills import Stills
from zwitscher_api.uploads import Uploads
from zwitscher_api.viewers import Viewers


class Api(Service):
    name = "api"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.settings_changed()
        self._board = HealthBoard(settings.station)
        self._disk = DiskGauge(settings)
        self._range: RangeTable | None = None
        engine = open_database(settings.database, writer=False)
        history = History(engine, lambda: self._names())
        feed = Feed(history)
        replies = Edited, DevicesFound, Levels, Explained, Tried, RepertoireBegun, *UPLOAD_REPLIES
        self._asker = Asker(self.bus, *replies)
        context = Context(
            settings=lambda: self.settings,
            save_settings=self._save_settings,
            local_species=lambda: self._range,
            health=self._health,
            history=history,
            feed=feed,
            access=Access(settings),
            stills=Stills(self._ask_for_still),
            viewers=Viewers(self.bus.send),
            ask=self._asker.ask,
            explain=lambda request: self._asker.ask(request, Explained),
            review=lambda request: self._asker.ask(request, Edited),
            edit=lambda request: self._asker.ask(request, Edited),
            uploads=Uploads(self._asker.ask, self._health),
            discoveries=Discoveries(engine, history.common_names),
        )
        self.bus.subscribe(Still, context.stills.note)
        self.bus.subscribe(Spectrum, context.viewers.pass_on)
        self.bus.subscribe(Preview, context.viewers.pass_on)
        self.bus.subscribe(Following, context.viewers.note)
        self.bus.subscribe(LocalSpecies, self._on_local_species)
        self.bus.subscribe(ObservationsChanged, lambda _: feed.poke())
        self.bus.subscribe(ServiceStatus, self._on_status)
        self._server = uvicorn.Server(
            uvicorn.Config(
                create_app(context),
                http=Connection,
                backlog=256,
                log_config=None,
                log_level="error",  # or any client could fill the log with warnings
                access_log=False,
                server_header=False,
                proxy_headers=False,  # or any client could choose the address it is limited by
                ws="websockets-sansio",
                ws_max_size=MOST_BODY_BYTES,
                ws_per_message_deflate=False,
                timeout_graceful_shutdown=1,
            )
        )
        sockets = [listen(settings.host, settings.port, "--port")]
        self._web = threading.Thread(target=self._server.run, args=(sockets,), daemon=True)
        self._web.start()

    def will(self) -> Will:
        """The API watches all the others, so it speaks for the station."""
        return Will(topics.status(self.settings.station), b"offline")

    def connected(self) -> None:
        self.bus.publish(topics.status(self.settings.station), b"online", retain=True)

    def settings_changed(self) -> None:
        names = CommonNames(self.settings)
        names()  # before any route can ask for them
        self._names = names

    def tick(self) -> None:
        self._names()
        self._asker.expire()
        self._board.note(self.status())
        if not self._web.is_alive():
            self.stop()

    def close(self) -> None:
        self._server.should_exit = True
        self._web.join(timeout=3)

    def problems(self) -> list[Problem]:
        return [self._names.problem] if self._names.problem else []

    def _health(self) -> Health:
        return self._board.health(
            broker_connected=self.bus.subscribed,
            camera_set=bool(self.settings.video),
            disk=self._disk(),
        )

    def _on_status(self, status: ServiceStatus) -> None:
        self._board.note(status)
        if status.source == self.name:  # its own comes round every few seconds
            health = self._health().model_dump_json().encode()
            self.bus.publish(topics.state(status.station, "health"), health, retain=True)

    def _ask_for_still(self, camera: str) -> None:
        self.bus.send(StillWanted(station=self.settings.station, source=camera, wake=True))

    def _on_local_species(self, local: LocalSpecies) -> None:
        self._range = local.table

    def _save_settings(self, changes: dict[str, Any]) -> None:
        """Runs on a route's thread, so that its reply shows the new settings already."""
        with self.changing_settings:
            self.settings = self.settings.save(**changes)
            self.settings_changed()
        self.bus.send(SettingsChanged(station=self.settings.station, source=self.name))
