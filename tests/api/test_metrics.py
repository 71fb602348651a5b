"""`/metrics`, as Prometheus' own parsers read it."""

import sqlite3
import subprocess
from contextlib import closing
from datetime import timedelta

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support import ROOT
from tests.support.sound import event
from zwitscher.messages import Gap, ModelStatus, Problem, ServiceStatus
from zwitscher.times import now
from zwitscher_api import metrics
from zwitscher_api.disk import DiskGauge

ODD_NAME = 'Tit "x" \\ y'


def scrape(owner):
    samples = [
        ((each.name.removeprefix("zwitscher_"), *each.labels.values()), each.value)
        for family in text_string_to_metric_families(owner.get("/metrics").text)
        for each in family.samples
    ]
    assert len(dict(samples)) == len(samples)
    return dict(samples)


@pytest.fixture
def busy(board, ledger):
    def report(service, state="ok", **fields):
        board.note(ServiceStatus(station="garden", source=service, state=state, **fields))

    failed = Problem(code="source_failed", what="It failed.", fix="Mend it.")
    sources = [
        {"name": "pond", "state": "listening", "level_db": -48.5},
        {"name": "roof", "state": "missing", "level_db": None},
        {"name": "shed", "state": "missing", "level_db": None},
    ]
    report("capture-audio", "problem", problems=[failed] * 2, details={"sources": sources})
    report("capture-video", details={"cameras": [{"name": "pond", "state": "resting"}]})
    report("gate", counters={"passed": 7, "skipped": 30, "novel": 2}, lag_seconds=0.25)
    report("audio-classifier", models=[ModelStatus(role="sound", name="BirdNET", state="loading")])
    report("vision", "offline")
    for second in (0, 100):
        ledger.record_event(event(second, common=ODD_NAME))
    ledger.record_event(event(200, species="Pica pica", common=ODD_NAME))
    ledger.record_event(event(300, 0.2, species="Apus apus"))
    for ago, hours, source in ((25, 2, "pond"), (3, 0.5, "pond"), (30, 1, "gone")):
        start = now() - timedelta(hours=ago)
        span = {"time": start, "end": start + timedelta(hours=hours), "modality": "heard"}
        ledger.record_gap(Gap(station="garden", source=source, reason="overloaded", **span))


def test_stages_sources_and_problems(owner, busy):
    found = scrape(owner)
    expected = {
        ("healthy",): 0,
        ("stage_state", "gate", "ok"): 1,
        ("stage_state", "vision", "ok"): 0,
        ("stage_state", "vision", "offline"): 1,
        ("problems", "source_failed", "capture-audio"): 2,
        ("lag_seconds", "gate"): 0.25,
        ("model_ready", "sound"): 0,
        ("chunks_skipped_total", "gate"): 30,
        ("errors_total", "gate"): 0,
        ("other_total", "novel", "gate"): 2,
        ("source_up", "audio", "pond"): 1,
        ("source_up", "video", "pond"): 1,
        ("source_up", "audio", "roof"): 0,
        ("source_level_dbfs", "audio", "pond"): -48.5,
    }
    assert {key: found[key] for key in expected} == expected
    unknown = {("frames_total", "vision"), ("source_level_dbfs", "audio", "roof")}
    assert unknown.isdisjoint(found)


def test_visits_and_gaps(owner, busy):
    found = scrape(owner)
    assert (found["observations",], found["species",]) == (3, 2)
    assert found["species_observations", "Kohlmeise", "Parus major"] == 2
    assert found["species_observations", ODD_NAME, "Pica pica"] == 1
    assert found["last_observation_timestamp_seconds",] == event(200).time.timestamp()
    assert 3600 < found["recent_gap_seconds", "overloaded", "pond"] <= 5400
    assert found["recent_gap_seconds", "lost_in_transit", "pond"] == 0
    assert not any("gone" in key for key in found)


def test_the_number_of_species_labels_is_bounded(owner, busy, monkeypatch):
    monkeypatch.setattr(metrics, "MOST_SPECIES", 1)
    found = scrape(owner)
    assert [key[-1] for key in found if key[0] == "species_observations"] == ["Parus major"]
    assert found["observations",] == 3


def test_health_is_served_though_the_database_fails(owner, busy, settings):
    assert scrape(owner)["database_up",] == 1
    with closing(sqlite3.connect(settings.database)) as db:
        db.execute("DROP TABLE gaps")
    found = scrape(owner)
    assert (found["database_up",], found["lag_seconds", "gate"]) == (0, 0.25)


def test_the_manual_names_every_metric(context, settings):
    health = context.health().model_copy(update={"disk": DiskGauge(settings)()})
    manual = (ROOT / "docs" / "monitoring.md").read_text()
    for family in metrics.Scrape(health, context.history).collect():
        name = family.name.removeprefix("zwitscher_") + "_total" * (family.type == "counter")
        assert f"`{name}`" in manual


def test_promtool_finds_no_fault(owner, busy, program):
    command = [program("promtool"), "check", "metrics"]
    checked = subprocess.run(command, input=owner.get("/metrics").content, capture_output=True)
    assert (checked.returncode, checked.stderr) == (0, b"")
