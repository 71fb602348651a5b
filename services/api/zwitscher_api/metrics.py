"""Health and history as Prometheus' metrics. Each scrape reads them anew.

Labels hold only what the code or the settings name, and a limited number of species.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import get_args

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy.exc import DatabaseError

from zwitscher.messages import GapReason, ServiceState
from zwitscher.species import UNIDENTIFIED
from zwitscher.store.history import History
from zwitscher.times import now
from zwitscher_api.health import ABSENT, Health, Stage

MOST_SPECIES = 200
RECENT = timedelta(days=1)
WORKING_SOURCES = {"listening", "watching", "resting"}
CLASSIFIERS = "audio-classifier", "vision"
EVERY_STAGE = ()
# For a service's counter: the metric, its meaning, and the stages at which it begins as 0.
COUNTERS: dict[str, tuple[str, str, Sequence[str]]] = {
    "chunks": ("chunks", "Chunks of sound that were captured.", ["capture-audio"]),
    "passed": ("chunks_passed", "Chunks in which the gate heard a bird.", ["gate"]),
    "skipped": ("chunks_skipped", "Chunks in which the gate heard none.", ["gate"]),
    "windows": ("windows", "Windows of sound that were classified.", ["audio-classifier"]),
    "frames": ("frames", "Frames that were sent, or looked at.", ["capture-video", "vision"]),
    "events": ("species_events", "Species events made, or stored.", [*CLASSIFIERS, "fusion"]),
    "clips": ("clips", "Clips that passed the check for speech.", ["audio-classifier"]),
    "clips_withheld": ("clips_withheld", "Clips that did not.", ["audio-classifier"]),
    "photos": ("photos", "Photos that passed the check for people.", ["vision"]),
    "photos_withheld": ("photos_withheld", "Photos that did not.", ["vision"]),
    "errors": ("errors", "Steps that failed.", EVERY_STAGE),
    "malformed": ("messages_malformed", "Messages that could not be read.", EVERY_STAGE),
    "shed": ("messages_shed", "Messages that were dropped for lack of room.", EVERY_STAGE),
}

Samples = Iterable[tuple[Mapping[str, str], float | None]]


@dataclass(frozen=True)
class Scrape(Collector):
    health: Health
    history: History

    def text(self) -> bytes:
        return generate_latest(self)

    def collect(self) -> Iterator[Metric]:
        health = self.health
        about = {"station": health.station, "version": health.version}
        yield _gauge("station_info", "The station's name and release.", [(about, 1)])
        yield _single("healthy", "Whether no stage has a problem.", health.status != "problem")
        yield from _stages(health.stages)
        yield from _counters([each for each in health.stages if _has_counters(each)])
        yield from _sources(health.stages)
        miss_rate = health.gate.miss_rate
        yield _single("gate_miss_ratio", "The share of birds that the gate misses.", miss_rate)
        yield from _disk(health)
        try:  # health matters most when the database fails
            stored = [*_visits(self.history), *_gaps(self.history, health.stages)]
        except DatabaseError:
            stored = []
        yield _single("database_up", "Whether the database can be read.", bool(stored))
        yield from stored


def _stages(stages: Sequence[Stage]) -> Iterator[Metric]:
    states = (
        ({"stage": each.name, "state": state}, each.state == state)
        for each in stages
        for state in get_args(ServiceState)
    )
    yield _gauge("stage_state", "1 for the state that a stage is in.", states)
    codes = Counter((each.name, problem.code) for each in stages for problem in each.problems)
    problems = (({"stage": stage, "code": code}, count) for (stage, code), count in codes.items())
    yield _gauge("problems", "Present problems of each kind.", problems)
    lags = (({"stage": each.name}, each.lag_seconds) for each in stages)
    yield _gauge("lag_seconds", "From capture until a stage has dealt with it.", lags)
    spooled = (({"stage": each.name}, _number(each.details.get("spooled"))) for each in stages)
    yield _gauge("results_waiting", "Results that fusion has not stored yet.", spooled)
    models = (
        ({"role": model.role}, model.state == "ready")
        for each in stages
        for model in each.models
        if model.state != "off"
    )
    yield _gauge("model_ready", "Whether a model that is wanted is in use.", models)


def _has_counters(stage: Stage) -> bool:
    return stage.name != "broker" and stage.state not in ABSENT


def _counters(stages: Sequence[Stage]) -> Iterator[Metric]:
    """Prometheus sees no increase in a counter that first appears as 1."""
    for counter, (name, meaning, usual) in COUNTERS.items():
        samples = (
            ({"stage": each.name}, each.counters.get(counter, 0))
            for each in stages
            if counter in each.counters or each.name in usual or usual == EVERY_STAGE
        )
        yield _counter(name, meaning, samples)
    others = (
        ({"stage": each.name, "name": counter}, count)
        for each in stages
        for counter, count in each.counters.items()
        if counter not in COUNTERS
    )
    yield _counter("other", "A stage's further counters, as health names them.", others)


def _sources(stages: Sequence[Stage]) -> Iterator[Metric]:
    sources = list(_reported_sources(stages))
    working = ((labels, each["state"] in WORKING_SOURCES) for labels, each in sources)
    yield _gauge("source_up", "Whether a source works. A camera at rest does.", working)
    states = (({**labels, "state": str(each["state"])}, 1) for labels, each in sources)
    yield _gauge("source_state", "1 for the state that a source is in.", states)
    levels = ((labels, _number(each.get("level_db"))) for labels, each in sources)
    yield _gauge("source_level_dbfs", "The level of a source's latest sound.", levels)


def _reported_sources(
    stages: Sequence[Stage],
) -> Iterator[tuple[dict[str, str], Mapping[str, object]]]:
    for stage in stages:
        for medium, detail in (("audio", "sources"), ("video", "cameras")):
            if isinstance(listed := stage.details.get(detail), list):
                yield from (({"source": each["name"], "medium": medium}, each) for each in listed)


def _disk(health: Health) -> Iterator[Metric]:
    if disk := health.disk:
        yield _single("disk_free_bytes", "Free on the data folder's disk.", disk.free_bytes)
        yield _single("disk_size_bytes", "The size of that disk.", disk.total_bytes)
        yield _single("database_bytes", "The size of the database.", disk.database_bytes)
        yield _single("media_bytes", "The size of all clips and photos.", disk.media_bytes)


def _visits(history: History) -> Iterator[Metric]:
    """Gauges, since a review or a deletion takes a visit away again."""
    totals = history.counts.species()
    named = [each for each in totals if each.scientific_name != UNIDENTIFIED.scientific_name]
    yield _single("observations", "Confirmed visits.", sum(each.visits for each in totals))
    yield _single("species", "Species with a confirmed visit.", len(named))
    by_species = (
        (each.model_dump(include={"scientific_name", "common_name"}), each.visits)
        for each in totals[:MOST_SPECIES]
    )
    meaning = f"Confirmed visits of the {MOST_SPECIES} most frequent species."
    yield _gauge("species_observations", meaning, by_species)
    latest = max((each.last.timestamp() for each in totals), default=None)
    yield _single("last_observation_timestamp_seconds", "When the latest one began.", latest)
    changes: Samples = [({}, history.latest_sequence())]
    yield _counter("observation_changes", "Changes to observations of any status.", changes)


def _gaps(history: History, stages: Sequence[Stage]) -> Iterator[Metric]:
    names = (labels["source"] for labels, _ in _reported_sources(stages))
    seconds = {(name, reason): 0.0 for name in names for reason in get_args(GapReason)}
    seconds |= history.gap_seconds_since(now() - RECENT)
    samples = (({"source": name, "reason": why}, lost) for (name, why), lost in seconds.items())
    yield _gauge("recent_gap_seconds", "What was not analysed of the last 24 hours.", samples)


def _number(detail: object) -> float | None:
    return detail if isinstance(detail, int | float) else None


def _single(name: str, meaning: str, value: float | None) -> Metric:
    return _gauge(name, meaning, [({}, value)])


def _gauge(name: str, meaning: str, samples: Samples) -> Metric:
    return _filled(GaugeMetricFamily(f"zwitscher_{name}", meaning), "", samples)


def _counter(name: str, meaning: str, samples: Samples) -> Metric:
    return _filled(CounterMetricFamily(f"zwitscher_{name}", meaning), "_total", samples)


def _filled(metric: Metric, suffix: str, samples: Samples) -> Metric:
    """What is not known is left out, and not given as 0."""
    for labels, value in samples:
        if value is not None:
            metric.add_sample(metric.name + suffix, dict(labels), value)
    return metric
