"""Relay on the bus: it reads what fusion has stored, and posts it to all who are to hear of it."""

import time
from datetime import timedelta

from zwitscher.clock import read_clock
from zwitscher.connections import BIRDWEATHER
from zwitscher.messages import ObservationsChanged, Problem, ServiceStatus
from zwitscher.messages.relay import TrialWanted, Tried
from zwitscher.models.names import CommonNames
from zwitscher.observations import Observation
from zwitscher.requests import Answerer
from zwitscher.service import Service
from zwitscher.settings import Settings
from zwitscher.store.database import open_database
from zwitscher.store.history import History
from zwitscher_relay.alerts import Alerts, firsts
from zwitscher_relay.birdnet_go import detection
from zwitscher_relay.destinations import BIRDNET_LINKS, DEVICE_LINKS, Destinations
from zwitscher_relay.display import Display
from zwitscher_relay.home_assistant import visit_event
from zwitscher_relay.news import News
from zwitscher_relay.outbox import Outbox
from zwitscher_relay.watch import Condition, Watch, sources_of

CHORES_SECONDS = 300.0
SELDOM = timedelta(hours=1)  # for the SD card's sake


class Relay(Service):
    name = "relay"

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        engine = open_database(settings.database, writer=False)
        self._history = History(engine, lambda: self._names())
        self._outbox = Outbox(settings.data / "relay")
        self._news = News(engine, self._history, self._outbox)
        self._watch = Watch()
        self._display = Display(self._history, self._outbox)
        self._alerts = Alerts(self._history, self._outbox, settings)
        self._destinations = Destinations(lambda: self.settings, self._history, self._outbox)
        self._will_look = False
        self._chores_at = 0.0
        self._clock = read_clock()
        self.settings_changed()
        self.bus.subscribe(ObservationsChanged, self._on_changed)
        self.bus.subscribe(ServiceStatus, self._watch.note)
        self._answerer = Answerer(self.bus)
        self._answerer.serve(TrialWanted, self._on_trial_wanted)

    def settings_changed(self) -> None:
        self._names = CommonNames(self.settings)
        self._sources = sources_of(self.settings)
        self._display.outdate()
        self._destinations.follow_the_settings()
        self._alerts.use(self.settings, self._destinations.alert_addresses)

    def tick(self) -> None:
        before, self._clock = self._clock, read_clock()
        if step := before.step_to(self._clock):
            self._outbox.follow(step)
        self._look()
        with self._outbox.together():
            self._alerts.of_day()
            self._alerts.of_sources(self._conditions())
        self._destinations.wake()
        for name, count in self._destinations.counts().items():
            self.counters[name] = count
        if time.monotonic() >= self._chores_at:
            self._chores_at = time.monotonic() + CHORES_SECONDS
            self._display.outdate()  # translated names may have arrived
            self._destinations.trim()
            self._news.save(unless_within=SELDOM)

    def close(self) -> None:
        self._answerer.close()
        self._destinations.close()
        self._news.save()

    def problems(self) -> list[Problem]:
        settings, problems = self.settings, self._destinations.problems()
        if (settings.alert_urls or settings.birdweather_token) and settings.location is None:
            what = "No alert and nothing for BirdWeather is sent, because no location is set."
            problems.append(Problem(code="no_location", what=what, fix="Set it in the settings."))
        return problems

    def details(self) -> dict[str, object]:
        return {"destinations": self._destinations.details()}

    def _on_changed(self, _: ObservationsChanged) -> None:
        """One look serves all the changes that have piled up."""
        if not self._will_look:
            self._will_look = True
            self.bus.call_soon(self._look)

    def _on_trial_wanted(self, request: TrialWanted) -> Tried:
        """Runs on the answering thread."""
        fault = self._destinations.try_out(request.destination)
        return Tried(**request.return_address(), fault=fault)

    def _look(self) -> None:
        self._will_look = False
        visits, counts_changed = self._news.look()
        if counts_changed:
            self._display.outdate()
        # States first, so that an automation which an event starts finds them up to date.
        self._destinations.show(self._display.board(self.settings, self._conditions()))
        if visits:
            with self._outbox.together():
                for visit in visits:
                    self._consider(visit)
            self._destinations.wake()
        self._news.done(results_flow=self._watch.results_flow())

    def _consider(self, visit: Observation) -> None:
        """A visit fires once. If a better look renames it, that may still be worth an alert."""
        told_as = self._outbox.told_as(visit)
        if told_as != visit.scientific_name:
            first = firsts(self._history, self.settings, visit)
            self._alerts.of_visit(visit, first)
            if told_as is None:
                self._announce(visit, first)
        if told_as != visit.scientific_name or visit.closed:
            self._outbox.mark_told(visit)

    def _announce(self, visit: Observation, first: dict[str, bool]) -> None:
        settings = self.settings
        source = next((each.source for each in self._history.evidence_for(visit.id)), "")
        letters: dict[str, dict[str, object]] = {
            **dict.fromkeys(DEVICE_LINKS, visit_event(settings, visit, first)),
            **dict.fromkeys(BIRDNET_LINKS, detection(settings, visit, source)),
        }
        if settings.location:
            letters[BIRDWEATHER] = {
                "observation": visit.id,
                "location": settings.location.model_dump(),
                # A file that is played was not heard here and now.
                "live_sources": [
                    each.name
                    for kind, each in self._sources
                    if kind == "microphone" and each.kind != "file"
                ],
            }
        for name, content in letters.items():
            if name in self._destinations:
                self._outbox.post(name, content)
        self.counters["visits"] += 1
        self.note_lag(visit.end)

    def _conditions(self) -> list[Condition]:
        return [self._watch.condition(kind, source.name) for kind, source in self._sources]
