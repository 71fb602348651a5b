"""A Pi has no clock battery, and a sound card no exact rate."""

import time
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from tests.support import eventually, false_clock
from tests.support.edits import delete, edit
from tests.support.learning import verdict_on
from tests.support.ledger import clip_of, open_ledger, rows, timeline
from tests.support.sightings import photo_of, seen
from tests.support.sound import DAWN, event
from tests.support.station import BLIND, Station
from zwitscher.clock import Clock
from zwitscher.messages import Effort, Progress, Rescored
from zwitscher.species import RangeTable
from zwitscher.times import to_milliseconds, week_of
from zwitscher_capture_audio.clock import SampleClock
from zwitscher_cli.station import garden
from zwitscher_fusion import timekeeper

HOUR, DAY = timedelta(hours=1), timedelta(days=1)
TIT = "Parus major"


class Pi:
    """Fusion's ledger and timekeeper on a machine whose true time is known."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.true_time, self.boots = folder, DAWN, 0
        self.ledger, self.history = open_ledger(folder)
        self.no_news = set()
        monkeypatch.setattr(timekeeper, "read_clock", lambda: self.clock)
        monkeypatch.setattr(timekeeper, "is_synchronised", lambda: self.synchronised)
        for module in ("zwitscher.clock", timekeeper.__name__):
            monkeypatch.setattr(f"{module}.uptime", lambda: (self.true_time - self.booted).seconds)

    def boot(self, wrong_by=timedelta(), *, synchronised=False):
        self.boots, self.booted = self.boots + 1, self.true_time
        self.set(wrong_by, synchronised=synchronised)
        self.true_time += timedelta(seconds=20)
        self.restart_fusion()

    def restart_fusion(self):
        self.keeper = timekeeper.Timekeeper(self.ledger, self.no_news.update)
        self.keeper.tick()

    def set(self, wrong_by, *, synchronised=False):
        self.clock = Clock(boot=f"{self.boots:08x}", zero=to_milliseconds(self.booted + wrong_by))
        self.synchronised = synchronised

    def hear(self, **others):
        """Returns the event, and its true start."""
        start, true_start = self.clock.now(), self.true_time
        self.true_time += timedelta(seconds=3)
        return event(0, at=start, clock=self.clock, analysed_since=start, **others), true_start

    def record(self, heard=None):
        heard, true_start = heard or self.hear()
        self.ledger.record_event(self.keeper.dated(heard))
        self.keeper.note(Progress(**dict(heard)))
        self.keeper.close()
        clip = clip_of(heard).model_copy(update={"clock": heard.clock})
        self.ledger.record_media(self.keeper.dated(clip), clip.id)
        return true_start

    def visits(self):
        changes = self.history.changes(0, 99)
        return sorted((v.start, v.evidence_count) for v in changes if v.status == "confirmed")

    def is_accounted_for(self):
        spans = timeline(self.folder, "mic")
        analysed = [(start, end) for start, end, fate in spans if fate == "analysed"]
        stored = rows(self.folder, "SELECT start FROM events UNION SELECT start FROM media")
        return (
            all(one[1] == other[0] for one, other in pairwise(spans))
            and spans[-1][1] <= self.true_time
            and len(stored) == sum((end - start).seconds // 3 for start, end in analysed)
        )


@pytest.fixture
def pi(tmp_path, monkeypatch):
    return Pi(tmp_path, monkeypatch)


@pytest.mark.parametrize("wrong_by", [-20_000 * DAY, -DAY, -DAY - HOUR, -2 * HOUR, HOUR, 900 * DAY])
def test_records_of_a_wrong_clock_move_with_it_and_meet_no_others(pi, wrong_by):
    pi.boot(synchronised=True)
    yesterday = pi.record()
    pi.true_time += DAY
    pi.boot(wrong_by)
    first = pi.record()
    assert [count for _, count in pi.visits()] == [1, 1]
    assert bool(list(pi.keeper.problems())) == (wrong_by < -DAY)
    redelivered, late = pi.hear(), pi.hear()
    pi.record(redelivered)

    pi.set(timedelta(), synchronised=True)
    for heard in (late, redelivered, None):
        pi.record(heard)
    assert pi.visits() == [(yesterday, 1), (first, 4)]
    assert pi.is_accounted_for()
    assert not list(pi.keeper.problems())
    hours, _ = pi.history.counts.day(first.date(), UTC)
    assert sum(hour.listened for hour in hours) == 12


def test_a_step_while_fusion_is_down_and_one_that_overshoots(pi):
    pi.boot(-100 * DAY)
    first = pi.record()
    pi.set(5 * HOUR)
    pi.restart_fusion()
    pi.record()
    pi.set(timedelta())
    pi.record()
    assert pi.visits() == [(first, 3)]
    assert pi.is_accounted_for()


@pytest.mark.parametrize("wrong_by", [-HOUR, HOUR])
def test_a_right_clock_that_is_set_wrong_for_a_while_leaves_no_trace(pi, wrong_by):
    pi.boot(synchronised=True)
    first = pi.record()
    pi.set(wrong_by)
    pi.keeper.tick()
    pi.record()
    pi.set(timedelta(), synchronised=True)
    pi.record()
    assert pi.visits() == [(first, 3)]
    assert pi.is_accounted_for()


def test_what_a_synchronised_clock_dated_stays_when_a_paused_machine_catches_up(pi):
    pi.boot(synchronised=True)
    first, late = pi.record(), pi.hear()
    pi.set(HOUR, synchronised=True)
    pi.record(late)
    second = pi.record() + HOUR
    assert pi.visits() == [(first, 2), (second, 1)]


def test_what_waits_in_a_spool_over_a_reboot_is_dated_like_the_rest_of_its_boot(pi):
    pi.boot(-100 * DAY)
    first, (waiting, _) = pi.record(), pi.hear()
    pi.set(timedelta(), synchronised=True)
    pi.keeper.tick()
    pi.true_time += HOUR
    pi.boot(synchronised=True)
    pi.ledger.record_effort(pi.keeper.dated(Effort(**dict(waiting))))
    pi.ledger.record_event(pi.keeper.dated(waiting))
    assert pi.visits() == [(first, 2)]
    assert timeline(pi.folder, "mic") == [(first, first + timedelta(seconds=6), "analysed")]


def test_boots_without_a_network_stay_in_order_and_only_the_last_is_put_right(pi):
    pi.boot(synchronised=True)
    known = pi.record()
    for days in (1, 2, 3):
        pi.true_time += DAY
        pi.boot(-days * DAY - HOUR)
        last = pi.record()
    pi.set(timedelta(), synchronised=True)
    pi.keeper.tick()
    starts, counts = zip(*pi.visits(), strict=True)
    assert (starts[0], starts[-1], counts) == (known, last, (1, 1, 1, 1))
    assert starts[2] < known + HOUR


def test_the_owners_decisions_move_with_their_visits_and_old_ones_are_no_news(pi):
    pi.boot(-100 * DAY)
    books, heard = (pi.ledger, pi.history), []
    for _ in range(3):
        pi.true_time += timedelta(minutes=1)
        heard.append(pi.hear())
        pi.record(heard[-1])
    starred, rejected, deleted = pi.history.changes(0, 9)
    edit(books, starred, starred=True)
    verdict_on(books, rejected, "rejected")
    delete(books, deleted)
    pi.true_time += timedelta(minutes=1)
    pi.record(latest := pi.hear())
    heard.append(latest)
    before = pi.history.latest_sequence()

    pi.set(timedelta(), synchronised=True)
    for each in heard:
        pi.record(each)
    after = sorted(pi.history.changes(before, 9), key=lambda visit: visit.start)
    assert [visit.start for visit in after] == [start for _, start in heard]
    assert [(v.status, v.starred, v.sequence in pi.no_news) for v in after] == [
        ("confirmed", True, True),
        ("retracted", False, True),
        ("deleted", False, True),
        ("confirmed", False, False),
    ]


def test_a_bird_in_view_during_a_step_stays_one_visit(pi):
    pi.boot(-100 * DAY)
    pi.true_time += HOUR
    true_start, clock = pi.true_time, pi.clock
    second = (clock.now() - DAWN).total_seconds()
    for revision in (0, 1):
        pi.true_time += timedelta(seconds=10)
        track = seen(second, {TIT: 0.99}, revision=revision, seconds=9 + 10 * revision, clock=clock)
        photo = pi.keeper.dated(photo_of(track).model_copy(update={"clock": clock}))
        pi.ledger.record_event(photo.event)
        pi.ledger.record_media(photo, str(revision))
        pi.set(timedelta(), synchronised=True)
    assert pi.visits() == [(true_start, 1)]
    assert rows(pi.folder, "SELECT path, start FROM media") == [
        ("1", to_milliseconds(true_start) + 19_000)
    ]


def test_a_step_between_birdnets_answers_about_one_visit(pi):
    pi.boot(-100 * DAY)
    first, _ = (pi.record(pi.hear(stand_in=True)) for _ in range(2))
    address = {"station": "garden", "source": "fusion", "request_id": 20 * "0"}
    birds = event(0, 0.95).candidates
    answer = Rescored(**address, model="BirdNET", candidates=birds, range_filtered=True)
    for _ in range(2):
        clip = pi.ledger.next_to_rescore("garden")
        pi.ledger.record_rescoring(clip.event_id, answer, pi.keeper.now())
        pi.set(timedelta(), synchronised=True)
        pi.keeper.tick()
    assert pi.visits() == [(first, 2)]


def test_a_bird_that_a_false_date_put_out_of_season_is_let_in(pi):
    pi.ledger.use_range("garden", RangeTable(weeks={TIT: 1 << week_of(DAWN)}))
    pi.boot(-100 * DAY)
    pi.true_time += HOUR
    first = pi.record(pi.hear(range_filtered=False))
    assert pi.visits() == []
    pi.set(timedelta(), synchronised=True)
    pi.keeper.tick()
    assert pi.visits() == [(first, 1)]


def test_a_backlog_that_is_stored_after_midnight_keeps_its_day(pi):
    pi.boot(synchronised=True)
    heard = pi.hear()
    pi.true_time += 21 * HOUR
    start = pi.record(heard)
    days = [pi.history.counts.day(day.date(), UTC)[1] for day in (start, pi.true_time)]
    assert list(map(len, days)) == [1, 0]
    assert pi.history.changes(0, 1)[0].clip_url


@pytest.mark.parametrize("change", ["2027-03-28T01:00Z", "2027-10-31T01:00Z"])
def test_daylight_saving_neither_splits_a_visit_nor_joins_two(pi, change):
    moment, starts = datetime.fromisoformat(change), []
    pi.true_time = moment - HOUR - timedelta(seconds=23)
    pi.boot(synchronised=True)
    for _ in range(3):
        starts.append(pi.record())
        pi.record()
        pi.true_time += HOUR - timedelta(seconds=6)
    assert pi.visits() == [(start, 2) for start in starts]
    hours, _ = pi.history.counts.day(moment.date(), ZoneInfo("Europe/Berlin"))
    assert sum(hour.listened for hour in hours) == 18


@pytest.mark.parametrize("parts_in_a_million", [-150, 150])
def test_a_sound_card_that_drifts_for_three_weeks_stays_on_time(parts_in_a_million):
    ends = np.arange(1, 3 * 7 * 28_800) * 3 / (1 + parts_in_a_million / 1e6)
    arrivals = ends + np.random.default_rng(0).exponential(0.02, len(ends))
    clock, runs, worst = SampleClock(), set(), 0
    for end, arrival in zip(ends.tolist(), arrivals.tolist(), strict=True):
        worst = max(worst, abs(clock.stamp(3, arrival, arrival) + 3 - end))
        runs.add(clock.run)
    assert len(runs) == 1
    assert worst < 0.05


def test_a_station_that_starts_in_the_past_is_put_right_as_it_runs(settings, birdnet, tmp_path):
    songs = [(second + 0.1, garden.great_tit) for second in range(0, 18, 3)]
    sound = garden.write_wav(tmp_path / "mic.wav", garden.outdoors(songs, 18))
    false_clock.set_clock(clock := tmp_path / "clock", wrong_by=-400 * DAY.total_seconds())
    variables, started = BLIND | {false_clock.VARIABLE: clock}, time.time()
    with Station(settings.data, "--audio", sound, variables=variables, run=false_clock.RUN) as pi:
        (early,) = eventually(pi.observations, 60)
        false_clock.set_clock(clock, wrong_by=0, synchronised=True)
        eventually(lambda: pi.sql("SELECT count(*) FROM events") == [(6,)], 60)
        (visit,) = pi.observations()
    start, end = (datetime.fromisoformat(visit[edge]) for edge in ("start", "end"))
    assert (visit["id"], visit["evidence_count"]) == (early["id"], 6)
    assert started < start.timestamp() < end.timestamp() < time.time()
    assert (end - start).total_seconds() == pytest.approx(18, abs=0.1)
    assert [fate for _, _, fate in timeline(settings.data, "mic")] == ["analysed"]
