"""Fusion on the bus: results in, receipts and observations out."""

import logging
import time
from contextlib import suppress

from zwitscher import topics
from zwitscher.messages import (
    Clip,
    Deletion,
    Edit,
    Edited,
    Effort,
    Exhibit,
    Gap,
    LocalSpecies,
    ObservationsChanged,
    Photo,
    Problem,
    Progress,
    Receipt,
    Rescored,
    Result,
    Review,
    SpeciesEvent,
)
from zwitscher.models.names import CommonNames
from zwitscher.observations import Observation
from zwitscher.requests import Answerer, Asker
from zwitscher.service import Service
from zwitscher.settings import Settings
from zwitscher.storage.room import room_at
from zwitscher.store.history import History
from zwitscher_fusion.discoveries import DiscoveryBook
from zwitscher_fusion.ledger import Ledger
from zwitscher_fusion.rescoring import Rescoring
from zwitscher_fusion.storekeeper import Storekeeper, UnwritableError
from zwitscher_fusion.timekeeper import Timekeeper

log = logging.getLogger(__name__)

CHANGES_AT_ONCE = 200
CHORES_SECONDS = 60.0


class Fusion(Service):
    name = "fusion"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._keeper = keeper = Storekeeper(settings)
        engine, self._files = keeper.engine, keeper.files
        self._ledger = Ledger(engine)
        self._history = History(engine, lambda: self._names())
        self._local: LocalSpecies | None = None
        self.settings_changed()
        self._announced = self._history.latest_sequence()
        self._time = Timekeeper(self._ledger, lambda changes: self._no_news.update(changes))
        self._logged: set[str] = set()
        self._no_news: set[int] = set()
        self._asker = Asker(self.bus, Rescored)
        self._rescoring = Rescoring(self, self._ledger, self._asker, self._on_rescored)
        self.bus.subscribe(SpeciesEvent, keeper.quietly(self._on_event))
        self.bus.subscribe(Clip, keeper.quietly(self._on_exhibit))
        self.bus.subscribe(Photo, keeper.quietly(self._on_exhibit))
        self.bus.subscribe(Gap, keeper.quietly(self._on_gap))
        self.bus.subscribe(Effort, keeper.quietly(self._on_effort))
        self.bus.subscribe(Progress, keeper.quietly(self._time.note))
        self.bus.subscribe(LocalSpecies, keeper.quietly(self._on_local_species))
        self._answerer = Answerer(self.bus)
        self._answerer.serve(Review, keeper.answering(self._on_review))
        DiscoveryBook(engine, self._files).serve(self._answerer, keeper.answering)
        self._answerer.serve(Edit, keeper.answering(self._on_edit))
        self._answerer.serve(Deletion, keeper.answering(self._on_deletion))
        self._chores_at = 0.0

    def connected(self) -> None:
        with suppress(UnwritableError):
            self._keeper.attempt(self._tell_what_is_verified)

    def settings_changed(self) -> None:
        self._names = CommonNames(self.settings)
        self._registered = False
        with suppress(UnwritableError):
            self._keeper.attempt(self._catch_up)

    def tick(self) -> None:
        if self._keeper.suspects_damage:
            log.warning("The database seems damaged. Starting again, to mend it.")
            self.stop()
            return
        self._asker.expire()
        with suppress(UnwritableError):
            self._keeper.look_at_disk()
            self._keeper.backups.proceed()
            self._keeper.attempt(self._keep_house)

    def close(self) -> None:
        self._answerer.close()
        with suppress(UnwritableError):
            self._keeper.attempt(self._time.close)
        self._keeper.backups.close()

    def problems(self) -> list[Problem]:
        return [*self._keeper.problems(), *self._time.problems()]

    def details(self) -> dict[str, object]:
        details: dict[str, object] = {"free_megabytes": room_at(self.settings.data).free // 10**6}
        with suppress(UnwritableError):
            details["clips_to_rescore"] = self._keeper.attempt(self._ledger.clips_to_rescore)
        return details | self._time.details()

    def _keep_house(self) -> None:
        self._catch_up()
        self._time.tick()
        self._ledger.close_visits(known_until=self._time.known_until())
        self._announce()
        self._rescoring.proceed()
        if time.monotonic() >= self._chores_at:
            self._chores_at = time.monotonic() + CHORES_SECONDS
            self._tell_what_is_verified()
            self._files.remove(*self._ledger.drop_surplus(self._time.now()))
        self._no_news |= self._keeper.housekeeping.step(self.settings)

    def _on_event(self, event: SpeciesEvent) -> None:
        self.counters["events" if self._record(self._time.dated(event)) else "redelivered"] += 1
        self._acknowledge(event)
        self.note_lag(event.end)

    def _on_exhibit(self, exhibit: Exhibit) -> None:
        exhibit = self._time.dated(exhibit)
        self._record(exhibit.event)  # it may have overtaken its event
        path = f"media/{exhibit.time:%Y/%m/%d}/{exhibit.id}{exhibit.suffix}"
        with self._files.adding(path, exhibit.media) as stored:
            if exhibit.media and not stored:
                exhibit = exhibit.model_copy(update={"withheld": "disk_full"})
            if outdone := self._ledger.record_media(exhibit, stored):
                self._files.remove(outdone)
        self._acknowledge(exhibit)

    def _on_gap(self, gap: Gap) -> None:
        self._ledger.record_gap(self._time.dated(gap))
        self._acknowledge(gap)

    def _on_effort(self, effort: Effort) -> None:
        self._ledger.record_effort(self._time.dated(effort))
        self._acknowledge(effort)

    def _on_local_species(self, local: LocalSpecies) -> None:
        self._local = local
        self._catch_up()
        self._announce()

    def _catch_up(self) -> None:
        """With what nobody will send again, if the disk did not take it."""
        if not self._registered:
            self._ledger.register(self.settings)
            self._registered = True
        if self._local:
            self._ledger.use_range(self._local.station, self._local.table)
            self._local = None

    def _on_rescored(self, event_id: str, answer: Rescored | None) -> None:
        until = self._time.known_until()
        self._keeper.attempt(lambda: self._ledger.record_rescoring(event_id, answer, until))
        self._announce()

    def _on_review(self, review: Review) -> Edited:
        """Runs on the answering thread."""
        observation_id = self._ledger.record_review(review, known_until=self._time.known_until())
        self.bus.call_soon(self._announce)
        self.bus.call_soon(self._tell_what_is_verified)
        return Edited(**review.return_address(), observation_id=observation_id)

    def _on_edit(self, edit: Edit) -> Edited:
        """Runs on the answering thread."""
        observation_id = self._ledger.record_edit(edit)
        self.bus.call_soon(self._announce)
        return Edited(**edit.return_address(), observation_id=observation_id)

    def _on_deletion(self, deletion: Deletion) -> Edited:
        """Runs on the answering thread."""
        self._files.remove(*self._ledger.record_deletion(deletion))
        self.bus.call_soon(self._announce)
        self.bus.call_soon(self._tell_what_is_verified)
        return Edited(**deletion.return_address(), observation_id=deletion.observation_id)

    def _tell_what_is_verified(self) -> None:
        self.bus.send(self._ledger.verified(self.settings.station, self._time.now()))

    def _record(self, event: SpeciesEvent) -> bool:
        if event.stand_in:
            self._rescoring.pause()
        return self._ledger.record_event(event)

    def _acknowledge(self, result: Result) -> None:
        self._announce()
        self.bus.send(Receipt(station=result.station, source=result.source, result_id=result.id))

    def _announce(self) -> None:
        """Tell of new changes, a limited number at a time. While the broker is away they wait."""
        if self.bus.subscribed and (
            changes := self._history.changes(self._announced, CHANGES_AT_ONCE)
        ):
            self.bus.send(ObservationsChanged(station=self.settings.station, source=self.name))
            for observation in changes:
                # That an old visit lost its clip or moved must not look like a bird to automations.
                is_news = observation.sequence not in self._no_news
                if is_news and observation.was_confirmed and not observation.imported_from:
                    topic = topics.observation(observation.station)
                    self.bus.publish(topic, observation.model_dump_json().encode())
                    self._log_once(observation)
            self._announced = changes[-1].sequence
            self._no_news = {each for each in self._no_news if each > self._announced}

    def _log_once(self, observation: Observation) -> None:
        if observation.closed:
            self._logged.discard(observation.id)
        elif observation.status == "confirmed" and observation.id not in self._logged:
            self._logged.add(observation.id)
            log.info("%s, %d%%", observation.common_name, 100 * observation.confidence)
