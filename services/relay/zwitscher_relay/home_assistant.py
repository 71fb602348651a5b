"""The station as a device of Home Assistant's: its description, states and events. No I/O."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from zwitscher import __version__, topics
from zwitscher.messages import content_id
from zwitscher.observations import Observation
from zwitscher.settings import Settings
from zwitscher.species import UNIDENTIFIED
from zwitscher.store.summaries import SpeciesOfDay
from zwitscher_relay.watch import Condition
from zwitscher_relay.wording import speaking

STAYS_PRESENT = timedelta(minutes=5)
# With these, the attributes stay within the 16 kB that Home Assistant's recorder keeps.
MOST_SPECIES_LISTED = 150
VISIT_FIELDS = set("id station scientific_name common_name confidence modality start".split())

Component = dict[str, Any]


@dataclass(frozen=True)
class Chosen:
    scientific_name: str
    common_name: str
    last_end: datetime | None


@dataclass(frozen=True)
class Scene:
    """What the database says now."""

    last: Observation | None
    today: Sequence[SpeciesOfDay]
    chosen: Sequence[Chosen]
    photo: bytes | None


def components(
    settings: Settings, scene: Scene, sources: Sequence[Condition]
) -> dict[str, Component]:
    say, station = speaking(settings.language), settings.station
    found: dict[str, Component] = {}

    def add(key: str, platform: str, name: str, topic: str, **options: object) -> None:
        found[key] = {
            "platform": platform,
            "name": name,
            "unique_id": f"zwitscher_{station}_{key}",
            "default_entity_id": f"{platform}.{_slug(f'{station} {key}')}",
            "image_topic" if platform == "image" else "state_topic": topics.state(station, topic),
            **options,
        }

    def value(key: str, platform: str, name: str, topic: str, field: str, **options: Any) -> None:
        add(key, platform, name, topic, value_template=f"{{{{ value_json.{field} }}}}", **options)

    def attributes(topic: str) -> dict[str, str]:
        return {"json_attributes_topic": topics.state(station, topic)}

    bird, count = {"icon": "mdi:bird"}, {"icon": "mdi:counter", "state_class": "measurement"}
    last, today = attributes("last"), attributes("today")
    value("last_species", "sensor", say("Last species"), "last", "common_name", **bird, **last)
    value("last_visit", "sensor", say("Last visit"), "last", "start", device_class="timestamp")
    value("species_today", "sensor", say("Species today"), "today", "species", **count, **today)
    value("visits_today", "sensor", say("Visits today"), "today", "visits", **count)
    senses = ["heard", "seen", "heard_and_seen"]
    add("visit", "event", say("Visit"), "visit", event_types=senses, qos=1, **bird)
    add("last_photo", "image", say("Last photo"), "photo", content_type="image/jpeg")
    fault = {"device_class": "problem", "entity_category": "diagnostic"}
    for source in sources:
        title = "Microphone {name}" if source.kind == "microphone" else "Camera {name}"
        key, name = f"{source.kind}_{source.name}", say(title, name=source.name)
        value(key, "binary_sensor", name, source.key, "problem", **fault, **attributes(source.key))
    for species in scene.chosen:
        slug, name = _species_slug(species), say("{name} present", name=species.common_name)
        topic = f"present/{slug}"
        add(f"{slug}_present", "binary_sensor", name, topic, device_class="occupancy", **bird)
    return found


def description(settings: Settings, parts: Mapping[str, Component]) -> bytes:
    """A part with nothing but its platform is one to remove."""
    device = {
        "identifiers": [f"zwitscher_{settings.station}"],
        "name": settings.station,
        "manufacturer": "Zwitscher",
        "model": "Bird monitoring station",
        "sw_version": __version__,
    }
    return _json(
        device=device | ({"configuration_url": settings.page_url} if settings.page_url else {}),
        origin={"name": "Zwitscher", "sw_version": __version__},
        availability_topic=topics.availability(settings.station),
        components=parts,
    )


def states(
    settings: Settings, scene: Scene, sources: Sequence[Condition], moment: datetime
) -> dict[str, bytes]:
    """By topic. Each source and species has its own, so that none can reset another."""
    named = [each for each in scene.today if each.scientific_name != UNIDENTIFIED.scientific_name]
    commonest = sorted(named, key=lambda each: -each.visits)[:MOST_SPECIES_LISTED]
    last = _facts(settings, scene.last) if scene.last else dict.fromkeys(sorted(VISIT_FIELDS))
    payloads = {
        "last": _json(**last),
        "today": _json(
            date=moment.astimezone(settings.zone).date().isoformat(),
            species=len(named),
            visits=sum(each.visits for each in scene.today),
            visits_by_species={each.common_name: each.visits for each in commonest},
        ),
    }
    if scene.photo is not None:
        payloads["photo"] = scene.photo
    for source in sources:
        problem = "ON" if source.trouble else "OFF" if source.known else None
        payloads[source.key] = _json(problem=problem, cause=source.trouble)
    for species in scene.chosen:
        present = species.last_end is not None and moment - species.last_end < STAYS_PRESENT
        payloads[f"present/{_species_slug(species)}"] = b"ON" if present else b"OFF"
    return {topics.state(settings.station, name): each for name, each in payloads.items()}


def visit_event(
    settings: Settings, visit: Observation, firsts: Mapping[str, bool]
) -> dict[str, Any]:
    return {"event_type": visit.modality, **_facts(settings, visit), **firsts}


def link_to(settings: Settings, visit: Observation) -> str | None:
    return settings.page_url and f"{settings.page_url}/#/observation/{visit.id}"


def _facts(settings: Settings, visit: Observation) -> dict[str, Any]:
    return visit.model_dump(mode="json", include=VISIT_FIELDS) | {"url": link_to(settings, visit)}


def _species_slug(species: Chosen) -> str:
    """A class of the owner's may be named in any script, and still needs a topic of its own."""
    name = species.scientific_name
    plain = re.fullmatch(r"[A-Z][a-z]+( [a-z]+)*", name)
    return _slug(name if plain else f"{name} {content_id(name)[:6]}")


def _slug(text: str) -> str:
    return "_".join(re.findall(r"[a-z0-9]+", text.lower()))


def _json(**fields: object) -> bytes:
    return json.dumps(fields, ensure_ascii=False, separators=(",", ":")).encode()
