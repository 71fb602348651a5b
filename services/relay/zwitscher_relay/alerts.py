"""What is worth an alert, and its words. Each method posts to the outbox and sends nothing."""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta

from zwitscher.observations import Observation
from zwitscher.settings import Settings
from zwitscher.species import UNIDENTIFIED
from zwitscher.store.history import History
from zwitscher.store.search import Search
from zwitscher.times import now
from zwitscher_relay.home_assistant import link_to
from zwitscher_relay.outbox import Outbox
from zwitscher_relay.watch import Condition
from zwitscher_relay.wording import speaking

SPECIES_PAUSE_SECONDS = 3600
# A source that comes back for a moment has not recovered.
STEADY_SHARE = 0.2
MOST_NAMED = 10
NOON = "12:00"
_SENSES = {
    "heard": "Heard at {station} on {day} at {time}, {share}% sure.",
    "seen": "Seen at {station} on {day} at {time}, {share}% sure.",
    "heard_and_seen": "Heard and seen at {station} on {day} at {time}, {share}% sure.",
}
_STOPPED = {"microphone": "{station} has stopped hearing", "camera": "{station} has stopped seeing"}
_BACK = {"microphone": "{station} hears again", "camera": "{station} sees again"}


def firsts(history: History, settings: Settings, visit: Observation) -> dict[str, bool]:
    """Imported history counts, so a move from another program brings no flood of firsts."""
    earlier = history.find(Search(species=visit.scientific_name, until=visit.start), 1)
    named = visit.scientific_name != UNIDENTIFIED.scientific_name
    years = [each.start.astimezone(settings.zone).year for each in (visit, *earlier)]
    return {"first_ever": named and not earlier, "first_of_year": named and years[1:] != years[:1]}


@dataclass
class _Spell:
    """How long a source has been in trouble, or out of it."""

    troubled: bool
    began: datetime
    ticks: float


class Alerts:
    def __init__(self, history: History, outbox: Outbox, settings: Settings) -> None:
        self._history, self._outbox = history, outbox
        self._spells: dict[str, _Spell] = {}
        self.use(settings, ())

    def use(self, settings: Settings, addresses: Collection[str]) -> None:
        """Without a location there is no range filter, so nothing is sure enough to tell."""
        self._settings, self._say = settings, speaking(settings.language)
        self._addresses = addresses if settings.location else ()

    def of_visit(self, visit: Observation, first: Mapping[str, bool]) -> None:
        if not self._addresses:
            return
        settings, name, subject = self._settings, visit.scientific_name, None
        latest, moment = self._outbox.recall("alerted", {}), visit.start.timestamp()
        latest = {key: at for key, at in latest.items() if abs(moment - at) < SPECIES_PAUSE_SECONDS}
        if first["first_ever"] and settings.alert_first_ever:
            title = "First ever: {name}"
        elif first["first_of_year"] and settings.alert_first_of_year:
            title = "First of the year: {name}"
        elif name in settings.alert_species and name not in latest:
            title, subject = "{name} is here", name
        else:
            return
        self._outbox.note("alerted", latest | {name: moment})
        share, when = int(100 * visit.confidence), self._when(visit.start)
        how = self._say(_SENSES[visit.modality], station=visit.station, share=share, **when)
        lines = [f"{visit.common_name} ({name})", how, link_to(settings, visit)]
        title = self._say(title, name=visit.common_name)
        self._post(title, lines, subject, observation=visit.id, species=name)

    def of_day(self) -> None:
        """In the morning it sums up the day before."""
        due, local = self._settings.alert_summary_at, now().astimezone(self._settings.zone)
        if not self._addresses or due is None or f"{local:%H:%M}" < due:
            return
        day = local.date() - timedelta(days=due < NOON)
        if self._outbox.recall("summed up") != day.isoformat():
            title = self._say(
                "{station} on {day}", station=self._settings.station, day=self._day(day)
            )
            self._post(title, self._summary(day))
            self._outbox.note("summed up", day.isoformat())

    def of_sources(self, sources: Sequence[Condition]) -> None:
        patience = 60 * self._settings.alert_silence_minutes
        if not self._addresses or not patience:
            return
        told = {each.key for each in sources} & set(self._outbox.recall("stopped", []))
        for source in (each for each in sources if each.known):
            troubled, spell = bool(source.trouble), self._spells.get(source.key)
            if spell is None or spell.troubled != troubled:
                spell = self._spells[source.key] = _Spell(troubled, now(), time.monotonic())
            needed = patience if troubled else STEADY_SHARE * patience
            if troubled != (source.key in told) and time.monotonic() - spell.ticks >= needed:
                self._of_source(source, spell.began)
                told ^= {source.key}
        self._outbox.note("stopped", sorted(told))

    def _of_source(self, source: Condition, since: datetime) -> None:
        say, values = self._say, {"name": source.name, **self._when(since)}
        if source.trouble:
            fact = say("Nothing from {name} has been analysed since {day} at {time}.", **values)
            title, lines = _STOPPED, [fact, say("{cause}", cause=source.trouble)]
        else:
            title, lines = (
                _BACK,
                [say("{name} has been working again since {day} at {time}.", **values)],
            )
        self._post(say(title[source.kind], station=self._settings.station), lines, urgent=True)

    def _summary(self, day: date) -> list[str]:
        hours, everyone = self._history.counts.day(day, self._settings.zone)
        named = [each for each in everyone if each.scientific_name != UNIDENTIFIED.scientific_name]
        named.sort(key=lambda each: -each.visits)
        lists = {
            "First ever: {names}.": [each.common_name for each in named if each.first_ever],
            "First of the year: {names}.": [
                each.common_name for each in named if each.first_of_year and not each.first_ever
            ],
            "Most often: {names}.": [f"{each.common_name} ({each.visits})" for each in named[:5]],
        }
        totals = self._say(
            "Species: {species}. Visits: {visits}. Hours listened: {hours}.",
            species=len(named),
            visits=sum(each.visits for each in everyone),
            hours=round(sum(hour.listened for hour in hours) / 3600),
        )
        return [
            totals,
            *(self._say(x, names=_listed(names)) for x, names in lists.items() if names),
        ]

    def _post(
        self, title: str, lines: Sequence[str | None], subject: str | None = None, **about: object
    ) -> None:
        content = {"title": title, "body": "\n".join(filter(None, lines)), **about}
        for address in self._addresses:
            self._outbox.post(address, content, subject)

    def _when(self, moment: datetime) -> dict[str, str]:
        local = moment.astimezone(self._settings.zone)
        return {"day": self._day(local), "time": f"{local:%H:%M}"}

    def _day(self, day: date) -> str:
        return self._say("{moment.day} {moment:%b}", moment=day)


def _listed(names: Sequence[str]) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" +{more}" if more > 0 else "")
