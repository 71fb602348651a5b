import re
from datetime import timedelta

import pytest

from tests.support import ROOT, eventually
from tests.support.sound import DAWN
from zwitscher.messages import ModelStatus, Problem, ServiceStatus
from zwitscher_api import disk, health


def report(board, *names, state="ok", **others):
    for name in names:
        board.note(ServiceStatus(station="garden", source=name, state=state, **others))


def judged(board, *, camera_set=True):
    verdict = board.health(broker_connected=True, camera_set=camera_set)
    return verdict.status, [each.what for stage in verdict.stages for each in stage.problems]


def test_a_stage_that_falls_silent_is_a_problem(board, monkeypatch):
    assert judged(board) == ("starting", [])
    report(board, *health.STAGES)
    assert judged(board) == ("ok", [])
    monkeypatch.setattr(health, "SILENT_SECONDS", -1)
    status, problems = judged(board)
    assert (status, problems[1]) == ("problem", "The gate service has fallen silent.")


@pytest.mark.parametrize("name", health.CAMERA_STAGES)
def test_the_cameras_services_are_missed_only_where_there_is_a_camera(board, name):
    report(board, *set(health.STAGES) - {name})
    assert judged(board, camera_set=False) == ("ok", [])
    assert judged(board) == ("starting", [])
    report(board, name, state="offline")
    assert judged(board, camera_set=False) == ("ok", [])
    assert judged(board) == ("problem", [f"The {name} service is not running."])


def test_their_own_complaints_count_even_without_a_camera(board):
    report(board, *health.STAGES)
    report(board, "vision", state="problem", problems=[Problem(what="No room.", fix="Make some.")])
    assert judged(board, camera_set=False) == ("problem", ["No room."])


def test_rates_are_of_the_last_minute_and_start_again_with_the_service(board):
    def gate_after(second, passed, skipped):
        counters = {"passed": passed, "skipped": skipped}
        report(board, "gate", time=DAWN + timedelta(seconds=second), counters=counters)
        return board.health(broker_connected=True, camera_set=False).stages[2]

    assert gate_after(0, 0, 0).per_minute is None
    assert gate_after(60, 100, 0).per_minute == 100
    stage = gate_after(90, 102, 8)
    assert (stage.per_minute, stage.rates) == (20, {"passed": 4, "skipped": 16})
    assert gate_after(93, 1, 0).per_minute is None


def test_the_stand_in_is_data(board):
    models = [
        ModelStatus(role="sound", name="BirdNET v2.4", state="failed"),
        ModelStatus(role="stand_in", name="garden", state="ready", species=60),
    ]
    report(board, "audio-classifier", models=models)
    stand_in = board.health(broker_connected=True, camera_set=False).stand_in
    assert stand_in == health.StandIn(model="garden", species=60, reason="failed")


def test_the_disk_follows_the_media(settings, monkeypatch):
    monkeypatch.setattr(disk, "MEASURE_SECONDS", 0)
    (day := settings.data / "media/2026/05/04").mkdir(parents=True)
    (day / "a.opus").write_bytes(bytes(100))
    gauge = disk.DiskGauge(settings)
    eventually(lambda: gauge().media_bytes == 100)
    (day / "a.opus").unlink()
    eventually(lambda: gauge().media_bytes == 0)


def test_every_problem_has_a_code_that_the_docs_list():
    sources = [path for top in ("core", "services") for path in (ROOT / top).rglob("*.py")]
    text = "".join(path.read_text() for path in sources)
    assert not re.findall(r"(?<!class )\bProblem\((?!\s*code=).*", text)
    codes = re.findall(r'(?:Problem\(\s*code=|_problem\()"(\w+)"', text)
    listed = (ROOT / "docs/api-station.md").read_text().partition("### Problems")[2]
    assert {*codes, *health.ABSENCES} == set(re.findall(r"(?m)^\| `(\w+)` \|", listed)) - {"code"}
