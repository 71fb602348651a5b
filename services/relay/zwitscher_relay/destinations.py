"""The couriers that the settings call for, and their health."""

import time
from collections import Counter
from collections.abc import Callable, Hashable
from functools import partial
from typing import NamedTuple

from zwitscher import topics
from zwitscher.broker import Broker
from zwitscher.connections import BIRDWEATHER, HOME_ASSISTANT, by_shown_name
from zwitscher.credentials import load_credentials
from zwitscher.errors import ZwitscherError
from zwitscher.messages import Problem
from zwitscher.settings import Settings
from zwitscher.store.history import History
from zwitscher_relay.birdweather import BirdWeather
from zwitscher_relay.courier import Courier, Destination
from zwitscher_relay.links import Board, Link
from zwitscher_relay.outbox import Outbox
from zwitscher_relay.push import Push

# A connection has one will, so BirdNET-Go's topic, with its own status, has its own connection.
OWN_BROKER, OWN_BIRDNET, OWNERS_BIRDNET = "own broker", "own birdnet", "birdnet"
DEVICE_LINKS, BIRDNET_LINKS = (OWN_BROKER, HOME_ASSISTANT), (OWN_BIRDNET, OWNERS_BIRDNET)
LOSS_SHOWN_SECONDS = 3600.0
CLOSING_SECONDS = 1.5


class _Wanted(NamedTuple):
    identity: Hashable
    """While this stays the same, its courier carries on."""
    make: Callable[[], Destination]


class Destinations:
    def __init__(self, settings: Callable[[], Settings], history: History, outbox: Outbox) -> None:
        self.alert_addresses: list[str] = []
        self._settings, self._history, self._outbox = settings, history, outbox
        self._couriers: dict[str, Courier] = {}
        self._identities: dict[str, Hashable] = {}
        self._losses: dict[str, tuple[float, str]] = {}
        self._former_counts: Counter[str] = Counter()

    def __contains__(self, name: str) -> bool:
        return name in self._couriers

    def follow_the_settings(self) -> None:
        wanted, former = self._wanted(self._settings()), self._couriers
        kept = {name for name in wanted if self._identities.get(name) == wanted[name].identity}
        for name, courier in former.items():
            if name not in wanted and isinstance(courier.destination, Link):
                courier.destination.withdraw()
            if name in kept:
                courier.hurry()
            else:
                courier.stop()
                self._former_counts += courier.counts
        fresh = {
            name: Courier(name, each.make(), self._outbox, after=former.get(name))
            for name, each in wanted.items()
            if name not in kept
        }
        self._couriers = {name: fresh.get(name) or former[name] for name in wanted}
        self._identities = {name: each.identity for name, each in wanted.items()}
        for courier in fresh.values():
            courier.start()
        self._outbox.keep_only(wanted)

    def show(self, board: Board) -> None:
        for name, courier in self._couriers.items():
            if isinstance(courier.destination, Link):
                courier.destination.show(board if name in DEVICE_LINKS else Board({}))

    def wake(self) -> None:
        for courier in self._couriers.values():
            courier.wake()

    def try_out(self, name: str) -> str | None:
        if (courier := self._couriers.get(name)) is None:
            raise ZwitscherError("No such destination is set up.")
        return courier.try_out()

    def trim(self) -> None:
        for name, count in self._outbox.trim().items():
            self._losses[name] = time.monotonic(), "they had waited too long"
            self._former_counts["expired"] += count

    def close(self) -> None:
        """A letter that is on its way gets a moment to arrive, or it would be sent again."""
        for courier in self._couriers.values():
            courier.stop()
        deadline = time.monotonic() + CLOSING_SECONDS
        for courier in self._couriers.values():
            courier.join(max(deadline - time.monotonic(), 0))

    def counts(self) -> Counter[str]:
        return sum((each.counts.copy() for each in self._couriers.values()), self._former_counts)

    def details(self) -> list[dict[str, object]]:
        waiting = self._outbox.waiting()
        return [
            {
                "name": name,
                "sent": each.counts["sent"],
                "waiting": waiting[name],
                "fault": each.fault,
            }
            for name, each in self._outside().items()
        ]

    def problems(self) -> list[Problem]:
        problems = []
        for name, courier in self._outside().items():
            if (cause := courier.fault) and name != OWNERS_BIRDNET:  # one broker, one problem
                problems.append(_failing(name, cause))
            at, cause = max(courier.rejection or (0.0, ""), self._losses.get(name, (0.0, "")))
            if cause and time.monotonic() - at < LOSS_SHOWN_SECONDS:
                problems.append(_losing(name, cause))
        return problems

    def _outside(self) -> dict[str, Courier]:
        own = OWN_BROKER, OWN_BIRDNET
        return {name: each for name, each in self._couriers.items() if name not in own}

    def _wanted(self, settings: Settings) -> dict[str, _Wanted]:
        station, own = settings.station, Broker.of_the_station(settings)
        device = topics.availability(station), topics.state(station, "visit")
        birdnet = topics.BIRDNET_STATUS, topics.BIRDNET
        links = {OWN_BROKER: (own, *device), OWN_BIRDNET: (own, *birdnet)}
        if address := settings.home_assistant_broker:
            owners = Broker.at(address.get_secret_value(), settings.home_assistant_ca)
            if (owners.host, owners.port) != (own.host, own.port):  # or all would come twice
                links[HOME_ASSISTANT] = owners, *device
                if settings.home_assistant_birdnet:
                    links[OWNERS_BIRDNET] = owners, *birdnet
        wanted = {name: _Wanted(link, partial(Link, *link)) for name, link in links.items()}
        addresses = by_shown_name(settings.alert_urls, load_credentials(settings).session_key)
        self.alert_addresses = list(addresses)
        for name, url in addresses.items():
            wanted[name] = _Wanted(url, partial(Push, url, self._settings, self._history))
        if token := settings.birdweather_token:
            url = f"{settings.birdweather_url}/stations/{token.get_secret_value()}"
            make = partial(BirdWeather, url, self._settings, self._history, self._outbox)
            wanted[BIRDWEATHER] = _Wanted(url, make)
        return wanted


def _failing(name: str, cause: str) -> Problem:
    return Problem(
        code="destination_failed",
        values={"destination": name, "cause": cause},
        what=f"Nothing can be sent to {name}: {cause}.",
        fix="It is kept and tried again. If this lasts, check it under Station, Connections.",
    )


def _losing(name: str, cause: str) -> Problem:
    return Problem(
        code="messages_dropped",
        values={"destination": name, "cause": cause},
        what=f"Some messages for {name} were dropped: {cause}.",
        fix="The visits themselves are stored. Check it under Station, Connections.",
    )
