"""What an import makes of rows, and of a history that is there already."""

import csv
import random
from datetime import timedelta

import pytest

from tests.support import peers
from tests.support.edits import delete, edit, rows_of
from tests.support.learning import verdict_on
from tests.support.peers import BERLIN, local
from tests.support.sound import event
from zwitscher.errors import ZwitscherError
from zwitscher.species import RangeTable, Species
from zwitscher.times import now
from zwitscher_cli.importing import runs, writing
from zwitscher_fusion import waiting

TIT, BLACKBIRD, ROBIN = "Parus major", "Turdus merula", "Erithacus rubecula"
MAY = "2025-05-04 05:12:00"
DAWN = local(MAY).replace(tzinfo=BERLIN)


def at(seconds, name=TIT, score=0.9):
    return local(MAY, seconds), name, score


@pytest.fixture
def pi(tmp_path):
    return lambda *detections: peers.pi_text(tmp_path / "BirdDB.txt", detections)


def chorus(seed, count=150):
    chance = random.Random(seed)
    moments = {
        (chance.randrange(1500), chance.choice((TIT, BLACKBIRD, ROBIN))) for _ in range(count)
    }
    return [at(*each, round(chance.uniform(0.8, 1), 4)) for each in sorted(moments)]


@pytest.mark.parametrize("seed", range(3))
def test_visits_and_counts_are_the_stations_own_in_whatever_portions(
    new_home, pi, seed, monkeypatch
):
    detections, live, imported = chorus(seed), new_home("live"), new_home("imported")
    for time, name, score in detections:
        seconds = (time - local(MAY)).total_seconds()
        live.ledger.record_event(event(seconds, score, name, common=peers.english(name), at=DAWN))
    monkeypatch.setattr(writing, "FEWEST_ROWS", 5)
    monkeypatch.setattr(writing, "MOST_ROWS", 20)
    monkeypatch.setattr(runs, "MOST_ROWS_IN_A_RUN", 4)
    imported.take(pi(*random.Random(seed).sample(detections, 90)))
    assert imported.take(pi(*detections)) == {"added": len(detections) - 90, "known": 90}
    assert imported.facts() == live.facts()
    assert [v.evidence_count for v in imported.visits()] == [
        len(imported.history.evidence_for(v.id)) for v in imported.visits()
    ]
    assert rows_of(imported.settings.data, "tallies") == rows_of(live.settings.data, "tallies")
    assert imported.history.counts.species() == live.history.counts.species()
    assert {(v.closed, v.status, v.imported_from) for v in imported.visits()} == {
        (True, "confirmed", "BirdNET-Pi")
    }
    assert (imported.history.changes(0, 9), imported.history.latest_sequence()) == ([], 0)


def test_thirty_seconds_of_absence_end_a_visit(home, pi):
    home.take(pi(at(0), at(33), at(67)))
    assert [(v.start, v.evidence_count) for v in home.visits()] == [
        (DAWN, 2),
        (DAWN + timedelta(seconds=67), 1),
    ]


def test_the_station_goes_on_counting_after_an_import(home, pi):
    home.take(pi(at(0)))
    home.ledger.record_event(event(600, at=DAWN))
    assert [each.visits for each in home.history.counts.species()] == [2]
    assert sum(each.visits for each in home.history.counts.calendar(2025, BERLIN)) == 2
    assert [each.sequence for each in home.history.changes(0, 9)] == [1]


def test_every_row_is_accounted_for(home, pi, tmp_path, capsys):
    file = pi(
        *(
            at(0),
            at(0, score=0.95),
            at(100, "Astur cooperii"),
            at(200, "Turdus novus"),
            at(3, "Dog"),
        ),
        *(at(6, "Gryllus assimilis"), at(9, "=Nonsense"), (local("1970-01-01 01:00"), TIT, 0.9)),
    )
    with file.open("a") as more:
        more.write("\0" * 50 + "2025-05-04;06:00:00;Parus major;Kohlmeise;0.8\n2025-05-04;06:1")
    assert home.take(file, skipped=tmp_path / "skipped.csv") == {
        "added": 4,
        "repeated": 1,
        "no_bird": 2,
        "unknown_name": 1,
        "no_time": 1,
        "unreadable": 1,
    }
    assert [(v.scientific_name, v.confidence) for v in home.visits()] == [
        *((TIT, 0.95), ("Accipiter cooperii", 0.9), ("Turdus novus", 0.9), (TIT, 0.8))
    ]
    with (tmp_path / "skipped.csv").open() as listing:
        listed = {row["Where"]: row["What"] for row in csv.DictReader(listing)}
    assert listed.keys() == {f"line {number}" for number in (2, 6, 7, 8, 9, 11)}
    assert listed["line 8"] == "'=Nonsense"
    assert " 2   not a bird: Dog (1), Gryllus assimilis (1)" in capsys.readouterr().out


def test_the_list_of_skipped_rows_never_replaces_the_source(home, pi):
    with pytest.raises(ZwitscherError, match="Choose another"):
        home.take(file := pi(at(0)), skipped=file)
    assert home.take(file) == {"added": 1}


def test_a_dry_run_counts_the_same_and_writes_nothing(home, pi):
    home.take(pi(*chorus(0)[:50]))
    before, file = home.visits(), pi(*chorus(0))
    counted, visits = home.take(file, dry_run=True), home.account.new_visits
    assert home.visits() == before
    assert (home.take(file), home.account.new_visits) == (counted, visits)


def test_an_interrupted_import_is_run_again(new_home, pi, monkeypatch):
    whole, cut, file = new_home("whole"), new_home("cut"), pi(*chorus(1))
    whole.take(file)
    with monkeypatch.context() as patch:
        patch.setattr(writing, "FEWEST_ROWS", 5)
        insert, calls = writing.Writer._insert, iter(range(2))
        patch.setattr(writing.Writer, "_insert", lambda *given: (next(calls), insert(*given)))
        with pytest.raises((StopIteration, RuntimeError)):
            cut.take(file)
    assert 0 < len(cut.visits()) < len(whole.visits())
    assert cut.take(file).keys() == {"added", "known"}
    assert cut.facts() == whole.facts()
    assert rows_of(cut.settings.data, "tallies") == rows_of(whole.settings.data, "tallies")
    assert rows_of(cut.settings.data, "kinds") == rows_of(whole.settings.data, "kinds")


def test_the_owners_decisions_hold_when_the_source_has_grown(home, pi):
    first = [at(0), at(100), at(200), at(300)]
    home.take(pi(*first))
    deleted, rejected, renamed, starred = home.visits()
    delete(home.books, deleted)
    verdict_on(home.books, rejected, "rejected")
    verdict_on(home.books, renamed, "confirmed", Species(ROBIN, "European Robin"))
    edit(home.books, starred, starred=True, note="mine")
    assert len(home.history.changes(0, 9)) == 4
    grown = pi(*first, at(3), at(103), at(203), at(303))
    assert home.take(grown) == {"added": 1, "known": 3, "decided": 4}
    assert [(v.scientific_name, v.verdict, v.note, v.evidence_count) for v in home.visits()] == [
        *((TIT, "rejected", None, 1), (ROBIN, "confirmed", None, 1), (TIT, None, "mine", 2))
    ]
    assert home.take(pi(at(6))) == {"decided": 1}


def test_a_station_that_listened_alongside_counts_no_visit_twice(home, pi):
    home.ledger.record_event(event(0, 0.9, at=DAWN))
    home.ledger.record_event(event(100, 0.2, at=DAWN))
    home.ledger.close_visits(now())
    sure, sequence = home.visits()[0], home.history.latest_sequence()
    assert home.take(pi(at(2), at(102))) == {"added": 1, "recorded_live": 1}
    same, completed = home.visits()
    assert (same, home.history.latest_sequence()) == (sure, sequence)
    assert (completed.status, completed.imported_from) == ("confirmed", "BirdNET-Pi")
    assert home.take(pi(at(2)), station="allotment") == {"added": 1}


def test_housekeeping_and_the_range_filter_leave_imports_alone(home, tmp_path, monkeypatch):
    db = peers.go_database(tmp_path / "birdnet.db", [at(0, score=0.1), at(100), at(200)])
    db.executescript("INSERT INTO detection_reviews VALUES (1, 2, 'false_positive')")
    home.take(tmp_path / "birdnet.db")
    before = home.visits()
    monkeypatch.setattr(waiting, "MOST_WAITING", 0)
    home.ledger.use_range("garden", RangeTable(weeks={TIT: 0}))
    home.ledger.drop_surplus(now())
    assert home.visits() == before
    assert [each.status for each in before] == ["confirmed", "retracted", "confirmed"]


def test_both_changes_of_the_clocks(home, pi, capsys):
    times = ["03-30 01:59:57", "03-30 02:00:03", "03-30 03:10:00", "10-26 01:59:00"]
    times += [
        "10-26 02:10:00",
        "10-26 02:50:00",
        "10-26 02:10:00",
        "10-26 02:55:00",
        "10-26 03:00:00",
    ]
    home.take(pi(*((local(f"2025-{each}"), TIT, 0.9) for each in times)))
    assert [f"{v.start:%H:%M}" for v in home.visits()] == [
        *("00:59", "01:10", "23:59", "00:10", "00:50", "01:10", "01:55", "02:00")
    ]
    said = capsys.readouterr().out
    assert "went back: 4." in said
    assert "clocks skipped: 1." in said


def test_a_wrong_zone_is_noticed_and_undone(new_home, pi):
    home, right, file = new_home("data"), new_home("right"), pi(*chorus(2))
    right.take(file)
    home.take(file, "UTC")
    with pytest.raises(ZwitscherError, match="already, 2 h later"):
        home.take(file)
    starred = edit(home.books, home.visits()[0], starred=True)
    fates = home.take(file, "UTC", undo=True)
    assert fates == {
        "removed": len(chorus(2)) - starred.evidence_count,
        "kept": starred.evidence_count,
    }
    assert home.visits() == [starred]
    delete(home.books, starred)
    home.take(file)
    assert home.facts() == right.facts()
    assert home.history.counts.species() == right.history.counts.species()


def test_a_second_microphone_with_coarse_scores_is_no_wrong_zone(home, pi):
    for seed in range(2):
        chance = random.Random(seed)
        rows = [at(15 * n, score=chance.randrange(80, 100) / 100) for n in range(seed, 2000, 7)]
        assert home.take(pi(*rows)) == {"added": len(rows)}
