"""Fusion on the bus: results in, receipts and observations out."""

import logging
import shutil
import time

from zwitscher import topics
from zwitscher.files import write_whole
from zwitscher.media.stored import remove_stored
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
from zwitscher.store.database import open_database
from zwitscher.store.history import History
from zwitscher_fusion.discoveries import DiscoveryBook
from zwitscher_fusion.ledger import Ledger
from zwitscher_fusion.rescoring import Rescoring
from zwitscher_fusion.timekeeper import Timekeeper

log = logging.getLogger(__name__)

# Clips and photos stop here, so that the database and the system keep room to work.
RESERVE_BYTES = 250_000_000
CHANGES_AT_ONCE = 200
CHORES_SECONDS = 60.0


class Fusion(Service):
    name = "fusion"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        engine = open_database(settings.database, writer=True)
        self._ledger = Ledger(engine)
        self._history = History(engine, lambda: self._names())
        self.settings_changed()
        self._announced = self._history.latest_sequence()
        self._time = Timekeeper(self._ledger)
        self._logged: set[str] = set()
        self._asker = Asker(self.bus, Rescored)
        self._rescoring = Rescoring(self, self._ledger, self._asker, self._on_rescored)
        self.bus.subscribe(SpeciesEvent, self._on_event)
        self.bus.subscribe(Clip, self._on_exhibit)
        self.bus.subscribe(Photo, self._on_exhibit)
        self.bus.subscribe(Gap, self._on_gap)
        self.bus.subscribe(Effort, self._on_effort)
        self.bus.subscribe(Progress, self._time.note)
        self.bus.subscribe(LocalSpecies, self._on_local_species)
        self._answerer = Answerer(self.bus)
        self._answerer.serve(Review, self._on_review)
        book = DiscoveryBook(engine, settings.data, lambda: self._free_bytes() > RESERVE_BYTES)
        book.serve(self._answerer)
        self._answerer.serve(Edit, self._on_edit)
        self._answerer.serve(Deletion, self._on_deletion)
        self._chores_at = 0.0

    def connected(self) -> None:
        self._tell_what_is_verified()

    def settings_changed(self) -> None:
        self._ledger.register(self.settings)
        self._names = CommonNames(self.settings)

    def tick(self) -> None:
        self._time.tick()
        self._ledger.close_visits(known_until=self._time.known_until())
        self._announce()
        self._asker.expire()
        self._rescoring.proceed()
        if time.monotonic() >= self._chores_at:
            self._chores_at = time.monotonic() + CHORES_SECONDS
            self._tell_what_is_verified()
            self._remove(*self._ledger.drop_surplus(self._time.now()))

    def close(self) -> None:
        self._answerer.close()
        self._time.close()

    def problems(self) -> list[Problem]:
        if self._free_bytes() > RESERVE_BYTES:
            return [*self._time.problems()]
        what = "The disk is nearly full. Observations are stored without clips and photos."
        folder = str(self.settings.data)
        fix = f"Make room on the disk that holds {folder}."
        return [Problem(code="disk_full", values={"folder": folder}, what=what, fix=fix)]

    def details(self) -> dict[str, object]:
        return {
            "free_megabytes": self._free_bytes() // 1_000_000,
            "clips_to_rescore": self._ledger.clips_to_rescore(),
            **self._time.details(),
        }

    def _on_event(self, event: SpeciesEvent) -> None:
        self.counters["events" if self._record(self._time.dated(event)) else "redelivered"] += 1
        self._acknowledge(event)
        self.note_lag(event.end)

    def _on_exhibit(self, exhibit: Exhibit) -> None:
        exhibit = self._time.dated(exhibit)
        self._record(exhibit.event)  # it may have overtaken its event
        path = None
        if exhibit.media and self._free_bytes() <= RESERVE_BYTES:
            exhibit = exhibit.model_copy(update={"withheld": "disk_full"})
        elif exhibit.media:
            # The file first: a row must never name a file that is not there.
            path = f"media/{exhibit.time:%Y/%m/%d}/{exhibit.id}{exhibit.suffix}"
            write_whole(self.settings.data / path, exhibit.media)
        if outdone := self._ledger.record_media(exhibit, path):
            self._remove(outdone)
        self._acknowledge(exhibit)

    def _on_gap(self, gap: Gap) -> None:
        self._ledger.record_gap(self._time.dated(gap))
        self._acknowledge(gap)

    def _on_effort(self, effort: Effort) -> None:
        self._ledger.record_effort(self._time.dated(effort))
        self._acknowledge(effort)

    def _on_local_species(self, local: LocalSpecies) -> None:
        self._ledger.use_range(local.station, local.table)
        self._announce()

    def _on_rescored(self, event_id: str, answer: Rescored | None) -> None:
        self._ledger.record_rescoring(event_id, answer, known_until=self._time.known_until())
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
        self._remove(*self._ledger.record_deletion(deletion))
        self.bus.call_soon(self._announce)
        self.bus.call_soon(self._tell_what_is_verified)
        return Edited(**deletion.return_address(), observation_id=deletion.observation_id)

    def _remove(self, *paths: str) -> None:
        for path in paths:
            remove_stored(self.settings.data, path)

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
                if observation.was_confirmed and not observation.imported_from:
                    topic = topics.observation(observation.station)
                    self.bus.publish(topic, observation.model_dump_json().encode())
                    self._log_once(observation)
            self._announced = changes[-1].sequence

    def _log_once(self, observation: Observation) -> None:
        if observation.closed:
            self._logged.discard(observation.id)
        elif observation.status == "confirmed" and observation.id not in self._logged:
            self._logged.add(observation.id)
            log.info("%s, %d%%", observation.common_name, 100 * observation.confidence)

    def _free_bytes(self) -> int:
        return shutil.disk_usage(self.settings.data).free
