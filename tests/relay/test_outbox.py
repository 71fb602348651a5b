import threading
import time
from datetime import timedelta

from zwitscher.times import now
from zwitscher_relay import outbox
from zwitscher_relay.outbox import Outbox


def test_a_hanging_destination_holds_up_no_other_and_a_days_outage_loses_nothing(
    rig, web, monkeypatch
):
    release = threading.Event()

    def status(path, body):
        if "hanging" in path:
            release.wait(30)
        return 503 if "down" in path and not release.is_set() else 200

    web.status = status
    rig.set(alert_urls=[f"json://{web.place}/{name}" for name in ("hanging", "down", "alerts")])
    for second, bird in enumerate(["tit", "robin", "wren"]):
        rig.hear(bird, second)
    rig.until(lambda: len(web.titles()) == len(rig.events()) == 3)
    rig.until(lambda: any("error 503" in each.what for each in rig.problems().values()))
    rig.set(alert_urls=[f"json://{web.place}/down"])
    assert rig.waiting() == 3
    monkeypatch.setattr(outbox, "now", lambda: now() + timedelta(days=1))
    rig.restart()
    release.set()
    rig.until(lambda: not rig.waiting() and not rig.problems())
    assert web.titles("/down") == web.titles()


def test_an_address_that_apprise_cannot_read_is_a_problem_at_once(rig):
    rig.set(alert_urls=["nonesuch://s3cret"])
    (problem,) = rig.until(rig.problems).values()
    assert "does not understand" in problem.what
    assert "s3cret" not in problem.model_dump_json()


def test_it_is_bounded_in_number_and_age(tmp_path, monkeypatch):
    monkeypatch.setattr(outbox, "MOST_LETTERS", 5)
    box = Outbox(tmp_path)
    for number in range(8):
        box.post("busy", {"number": number})
        box.post("calm", {"number": number}, subject="owl")
    assert box.trim() == {"busy": 3}
    assert [box.first(name).content["number"] for name in ("busy", "calm")] == [3, 0]
    monkeypatch.setattr(outbox, "now", lambda: now() + outbox.LETTERS_KEPT + timedelta(minutes=1))
    assert box.trim() == {"busy": 5, "calm": 1}


def test_a_damaged_file_is_set_aside(tmp_path):
    (tmp_path / "outbox.db").write_bytes(b"garbage" * 1000)
    Outbox(tmp_path).post("somewhere", {})
    assert Outbox(tmp_path).waiting() == {"somewhere": 1}
    assert (tmp_path / "outbox.damaged").read_bytes().startswith(b"garbage")


def test_nothing_is_written_while_nothing_happens(rig):
    journal = rig.data / "relay/outbox.db-wal"
    before = journal.read_bytes()
    for _ in range(20):
        rig.relay.tick()
    assert journal.read_bytes() == before


def test_a_step_of_the_clock_ages_no_letter(rig, web, monkeypatch):
    web.status = lambda *_: 503
    rig.set(alert_urls=[f"json://{web.place}/down"])
    rig.hear("tit")
    rig.until(lambda: rig.events() and rig.waiting() == 1)
    true_time = time.time
    monkeypatch.setattr(time, "time", lambda: true_time() + 30 * 24 * 3600)
    monkeypatch.setattr(rig.relay, "_chores_at", 0)
    rig.relay.tick()
    assert rig.waiting() == 1
