"""All that relay keeps retained on a broker, made from the database and the services' health."""

import time
from collections.abc import Sequence
from contextlib import suppress
from datetime import date

from zwitscher import topics
from zwitscher.media.stored import read_stored
from zwitscher.observations import Observation
from zwitscher.settings import Settings
from zwitscher.store.history import History
from zwitscher.store.search import Search
from zwitscher.times import now
from zwitscher_relay import home_assistant
from zwitscher_relay.home_assistant import Chosen, Component, Scene
from zwitscher_relay.links import Board
from zwitscher_relay.outbox import Outbox
from zwitscher_relay.watch import Condition

# A Home Assistant that was off when an entity went still learns of it for this long.
FAREWELL_SECONDS = 30 * 24 * 3600
# An entity must be gone before its topic is emptied, or it complains of the empty payload.
CLEARING_SECONDS = 3


class Display:
    def __init__(self, history: History, outbox: Outbox) -> None:
        self._history, self._outbox = history, outbox
        self._scene: Scene | None = None
        self._day: date | None = None
        self._sensors: dict[str, tuple[float, Component]] = outbox.recall("sensors", {})

    def outdate(self) -> None:
        self._scene = None

    def board(self, settings: Settings, sources: Sequence[Condition]) -> Board:
        today = now().astimezone(settings.zone).date()
        if self._scene is None or today != self._day:
            self._scene, self._day = self._read(settings, today), today
        parts = home_assistant.components(settings, self._scene, sources)
        gone, topic = self._gone(parts), topics.discovery(settings.station)
        farewells = {key: {"platform": part["platform"]} for key, (_, part) in gone.items()}
        description = home_assistant.description(settings, parts | farewells)
        cleared = [part for at, part in gone.values() if time.time() - at > CLEARING_SECONDS]
        retained = {
            topic: description if settings.home_assistant else b"",
            **{part["state_topic"]: b"" for part in cleared},
            **home_assistant.states(settings, self._scene, sources, now()),
        }
        if not (gone and settings.home_assistant):
            return Board(retained)
        # Home Assistant removes only what it has discovered since its start.
        revived = {key: part for key, (_, part) in gone.items()}
        return Board(retained, (topic, home_assistant.description(settings, parts | revived)))

    def _gone(self, parts: dict[str, Component]) -> dict[str, tuple[float, Component]]:
        """The sensors of the sources and species that were there lately, and when each went."""
        moment = time.time()
        gone = {
            key: (at or moment, part)
            for key, (at, part) in self._sensors.items()
            if key not in parts and moment - (at or moment) < FAREWELL_SECONDS
        }
        sensors = {k: (0.0, v) for k, v in parts.items() if v["platform"] == "binary_sensor"} | gone
        if sensors != self._sensors:
            self._outbox.note("sensors", sensors)
            self._sensors = sensors
        return gone

    def _read(self, settings: Settings, today: date) -> Scene:
        return Scene(
            last=self._latest(Search()),
            today=self._history.counts.day(today, settings.zone)[1],
            chosen=list(map(self._chosen, settings.present_species)),
            photo=self._photo(settings),
        )

    def _chosen(self, name: str) -> Chosen:
        from zwitscher.taxonomy import known_species

        species, last = known_species(name), self._latest(Search(species=name))
        english = species.common_name if species else name
        common_name = self._history.common_names().get(name, english)
        return Chosen(name, common_name, last.end if last else None)

    def _photo(self, settings: Settings) -> bytes | None:
        """Empty if the one that was shown has been deleted, and None if there never was one."""
        visit = self._latest(Search(has_photo=True))
        if best := visit and self._history.best_media(visit.id, "photo"):
            with suppress(FileNotFoundError):  # a better one has just taken its place
                photo = read_stored(settings.data, best[0])
                self._outbox.note("had a photo", True)
                return photo
        return b"" if self._outbox.recall("had a photo") else None

    def _latest(self, search: Search) -> Observation | None:
        return next(iter(self._history.find(search, 1)), None)
