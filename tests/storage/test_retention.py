import os
import random
import signal
from datetime import timedelta

import pytest

from tests.support.storage import Books, change, missing_files, sql
from zwitscher.messages import Deletion, Edit, Review
from zwitscher.storage.room import Room
from zwitscher.times import now
from zwitscher_fusion import housekeeping, retention
from zwitscher_fusion.housekeeping import Housekeeping

OWNER = {"station": "garden", "source": "api"}


@pytest.fixture(autouse=True)
def _one_best(monkeypatch):
    monkeypatch.setattr(retention, "BEST_OF_EACH_SPECIES", 1)


def keep_house(books, settings, steps=12, **changes):
    keeper = Housekeeping(books.engine, books.files)
    for _ in range(steps):
        keeper.step(settings.model_copy(update=changes))
    return keeper


def stored(settings):
    return {str(path.relative_to(settings.data)) for path in settings.data.glob("media/*/*/*/*")}


def room_for(monkeypatch, settings, files):
    """A disk that is short while it holds more files than this."""

    def room_at(_):
        return Room(10**9 if len(stored(settings)) <= files else 400_000_000, 10**10)

    monkeypatch.setattr(housekeeping, "room_at", room_at)


def test_with_room_and_no_age_nothing_goes(books, settings):
    paths = {path for days in (3000, 300, 30) for path in books.visit(days, 0.85, 0.9)[1]}
    keep_house(books, settings)
    assert stored(settings) == paths


def test_extras_go_first_and_then_the_oldest(books, settings, monkeypatch):
    monkeypatch.setattr(retention, "REMOVED_AT_ONCE", 1)
    (old, (old_extra, old_best)), (_, (extra, best)) = (books.visit(n, 0.85, 0.9) for n in (9, 5))
    _, (best_of_species,) = books.visit(20, 0.99)
    left = {old_extra, old_best, extra, best, best_of_species}
    for going in (old_extra, extra, old_best, best):
        left.remove(going)
        room_for(monkeypatch, settings, len(left))
        assert not keep_house(books, settings).out_of_options
        assert stored(settings) == left
    gone = books.history.get(old)
    assert (gone.status, gone.clip_url, gone.clip_withheld) == ("confirmed", None, "made_room")


@pytest.mark.parametrize("reason", ["made_room", "expired"])
def test_what_is_treasured_stays(books, settings, monkeypatch, reason):
    names = "plain starred noted confirmed rejected imported".split()
    visits = {name: books.visit(20 + days) for days, name in enumerate(names)}
    visits |= {"rare": books.visit(40, species="Upupa epops"), "today": books.visit(0.01)}
    visits["yesterday"] = books.visit(1, species="Pica pica")

    def about(name):
        return OWNER | {"observation_id": visits[name][0]}

    books.ledger.record_edit(Edit(**about("starred"), starred=True))
    books.ledger.record_edit(Edit(**about("noted"), note="With young"))
    for verdict in ("confirmed", "rejected"):
        books.ledger.record_review(Review(**about(verdict), verdict=verdict), now())
    imported = f"UPDATE observations SET imported_from = 'x' WHERE id = '{visits['imported'][0]}'"
    change(settings.database, imported)
    if reason == "made_room":
        room_for(monkeypatch, settings, 0)
    keeper = keep_house(books, settings, keep_days=1 if reason == "expired" else None)
    assert keeper.out_of_options == (reason == "made_room")
    fates = {name: books.history.get(each).clip_withheld for name, (each, _) in visits.items()}
    assert fates == dict.fromkeys(visits) | {"plain": reason}
    assert stored(settings) == {path for name, (_, (path,)) in visits.items() if name != "plain"}


def test_a_clock_that_leaps_ahead_costs_one_day(books, settings, monkeypatch):
    books.visit(50, 0.99)
    ids = [books.visit(days)[0] for days in range(8)]

    def with_clips():
        keep_house(books, settings, keep_days=5)
        return sum(bool(books.history.get(each).clip_url) for each in ids)

    assert with_clips() == 6
    monkeypatch.setattr(housekeeping, "now", lambda: now() + timedelta(days=20_000))
    assert with_clips() == 6
    books.visit(-19_999.9)
    assert with_clips() == 5


def test_a_kill_at_any_moment_leaves_no_row_without_its_file_and_no_orphan(settings):
    def work_until_killed(moment):
        books = Books(settings)
        signal.signal(signal.SIGALRM, lambda *_: os.kill(os.getpid(), signal.SIGKILL))
        signal.setitimer(signal.ITIMER_REAL, moment)
        for turn in range(10**6):
            visit, _ = books.visit(3 + random.random() * 50, 0.85, 0.9)
            if turn % 2:
                deletion = Deletion(**OWNER, observation_id=visit)
                books.files.remove(*books.ledger.record_deletion(deletion))
            keep_house(books, settings, steps=1, keep_days=1)

    Books(settings).engine.dispose()
    chance = random.Random(0)
    for _ in range(10):
        moment = chance.uniform(0.05, 0.2)
        if not (child := os.fork()):
            try:
                work_until_killed(moment)
            finally:
                os._exit(1)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
        assert missing_files(settings.data) == []
    keep_house(Books(settings), settings)
    named = sql(settings.database, "SELECT path FROM media WHERE path IS NOT NULL")
    assert stored(settings) == {path for (path,) in named}


def test_only_what_the_station_left_is_swept(books, settings):
    deleted, (orphan,) = books.visit(2)
    books.ledger.record_deletion(Deletion(**OWNER, observation_id=deleted))  # and then a kill
    with books.files.adding("discoveries/never-named.jpg", b"x"):
        pass
    folder = (settings.data / orphan).parent
    (settings.data / "backups").mkdir()
    drafts = [folder / ".a.draft", settings.data / "backups/.b.draft"]
    staying = [folder / "unknown.opus", settings.data / "backups/.in-work.draft"]
    for path in drafts + staying:
        path.touch()
    os.utime(drafts[1], (0, 0))
    keep_house(books, settings)
    assert {path for path in settings.data.glob("*/**/*") if path.is_file()} == set(staying)


def test_a_clip_that_cannot_be_written_is_left_out_and_the_cause_kept(books, settings):
    (settings.data / "media").touch()
    with books.files.adding("media/2027/a.opus", b"OggS") as path:
        assert (path, books.files.failure) == (None, "Not a directory")
    assert not books.files.sweep()
