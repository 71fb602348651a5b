"""What the two capture services share: starting their readers, and reporting on them."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, TypeVar

from zwitscher.clock import read_clock, uptime
from zwitscher.effort import Meter
from zwitscher.messages import (
    Chunk,
    Frame,
    Gap,
    GapReason,
    Message,
    Problem,
    Receipt,
    Sense,
    ServiceState,
    ServiceStatus,
)
from zwitscher.service import Service
from zwitscher.settings import Settings
from zwitscher.sources.addresses import AnySource, names_a_file
from zwitscher.sources.bookmark import Bookmark
from zwitscher.sources.reader import Reader, stop_all
from zwitscher.spool import Spool

log = logging.getLogger(__name__)

AUDIENCES = {"capture-audio": ("gate", "audio-classifier"), "capture-video": ("vision",)}

AnyReader = TypeVar("AnyReader", bound=Reader)


class Capture(Service, ABC, Generic[AnySource, AnyReader]):
    modality: ClassVar[Sense]

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.readers: dict[str, AnyReader] = {}
        self._sent_by_former = 0
        self._states: dict[str, ServiceState] = {}
        self._spool = Spool(settings.data / "spool" / self.name, self.bus.send)
        self._outages: Meter[Gap] = Meter(self._spool.deliver)
        self._ticked_at = uptime()
        self.bus.subscribe(ServiceStatus, self._on_status)
        self.bus.subscribe(Receipt, lambda receipt: self._spool.confirm(receipt.result_id))

    @abstractmethod
    def _sources(self) -> Sequence[AnySource]: ...

    @abstractmethod
    def _reader(self, source: AnySource) -> AnyReader: ...

    def settings_changed(self) -> None:
        self._take_sources()
        self._start_readers()
        self.report(at_once=True)

    def connected(self) -> None:
        self._start_readers()

    def tick(self) -> None:
        start, self._ticked_at = self._ticked_at, uptime()
        for name, reader in self.readers.items():
            if reason := self._outage(reader):
                self._outages.note(Gap(**self._span(name, start, self._ticked_at), reason=reason))
            else:
                self._outages.end(name)
            if reader.hung:
                log.warning("%s hangs. Only a new process can open it again.", reader.source.title)
                self.stop()
        self._spool.resend()

    def close(self) -> None:
        self._outages.report()
        stop_all(list(self.readers.values()))

    def starting(self) -> bool:
        return any(reader.state == "waiting" for reader in self.readers.values())

    def problems(self) -> list[Problem]:
        return [problem for reader in self.readers.values() if (problem := reader.problem())]

    def _take_sources(self) -> None:
        """A source whose name and address are unchanged carries on."""
        sources = self._sources()
        kept = {name: each for name, each in self.readers.items() if each.source in sources}
        former = [each for name, each in self.readers.items() if name not in kept]
        stop_all(former)
        for reader in former:
            self._bookmark(reader).remove()
            self._outages.end(reader.source.name)
        self._sent_by_former += sum(each.sent for each in former)
        self.readers = {each.name: kept.get(each.name) or self._reader(each) for each in sources}

    def _outage(self, reader: AnyReader) -> GapReason | None:
        if reader.state in {"missing", "stalled", "garbled"}:
            return "source_interrupted"
        absent = any(self._states.get(name) == "offline" for name in AUDIENCES[self.name])
        unheard = absent or not self.bus.subscribed
        return "not_running" if unheard and reader.is_alive() else None

    def _bookmark(self, reader: AnyReader) -> Bookmark:
        return Bookmark(self.settings.data, reader.medium, reader.source)

    def _span(self, source: str, start: float, end: float) -> dict[str, Any]:
        """The fields of an effort or a gap between two uptimes."""
        clock = read_clock()
        where = {"station": self.settings.station, "source": source, "modality": self.modality}
        return where | {"time": clock.at(start), "end": clock.at(end), "clock": clock}

    def _sent(self) -> int:
        return self._sent_by_former + sum(reader.sent for reader in self.readers.values())

    def _send(self, message: Message) -> None:
        """For the readers, on their threads."""
        self.bus.send(message)
        if isinstance(message, Chunk | Frame):
            self.note_lag(message.end if isinstance(message, Chunk) else message.time)

    def _on_status(self, status: ServiceStatus) -> None:
        self._states[status.source] = status.state
        self._start_readers()

    def _start_readers(self) -> None:
        for reader in self.readers.values():
            if reader.state == "waiting" and (reader.source.kind != "file" or self._all_is_set()):
                reader.bookmark = self._bookmark(reader)
                reader.start()

    def _all_is_set(self) -> bool:
        """A file plays only once, so it waits for its audience. Sound and picture start as one."""
        sources = {"capture-audio": self.settings.audio, "capture-video": self.settings.video}
        partners = [
            name for name in sources.keys() - {self.name} if any(map(names_a_file, sources[name]))
        ]
        audience = [each for name in (self.name, *partners) for each in AUDIENCES[name]]
        return all(self._states.get(name) in {"ok", "problem"} for name in audience) and all(
            self._states.get(name, "offline") != "offline" for name in partners
        )
