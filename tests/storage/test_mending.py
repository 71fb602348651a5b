import gzip
import os
import random
import shutil
import time
from pathlib import Path

import pytest
import sqlalchemy as sa

from tests.support.storage import (
    Books,
    change,
    content,
    garble,
    missing_files,
    move_in,
    pages_of,
    read_everything,
    spoil,
    sql,
)
from zwitscher.errors import ZwitscherError
from zwitscher.messages import Deletion, Edit, Review
from zwitscher.storage import backups, mending
from zwitscher.storage.backups import back_up, backups_of, keep_up
from zwitscher.storage.incident import incident_problems, latest_incident
from zwitscher.storage.mending import open_mended
from zwitscher.storage.reading import DamagedError, check
from zwitscher.store import database
from zwitscher.store.database import open_database
from zwitscher.store.history import History
from zwitscher.times import now

OWNER = {"station": "garden", "source": "api"}


@pytest.fixture
def days_pass(monkeypatch):
    def days_pass(days):
        later = time.time() + days * 86_400
        monkeypatch.setattr(time, "time", lambda: later)

    return days_pass


def live_on(settings, visits=3):
    """New visits, and the owner's changes to old ones."""
    books = Books(settings)
    for _ in range(visits):
        books.visit(random.random() / 2, species="Upupa epops")
    query = "SELECT id FROM observations WHERE clip = 'stored' ORDER BY sequence LIMIT 3"
    starred, rejected, deleted = (
        OWNER | {"observation_id": each} for (each,) in sql(settings.database, query)
    )
    books.ledger.record_edit(Edit(**starred, starred=True, note="Küken\n'\"; --"))
    books.ledger.record_review(Review(**rejected, verdict="rejected"), now())
    books.files.remove(*books.ledger.record_deletion(Deletion(**deleted)))
    books.engine.dispose()


def mend(settings):
    open_mended(settings).dispose()
    check(settings.database, thorough=True)
    assert sql(settings.database, "PRAGMA foreign_key_check") == []
    assert missing_files(settings.data) == []
    return latest_incident(settings.data)


def latest_sequence(settings):
    return sql(settings.database, "SELECT max(sequence) FROM observations")[0][0]


def kinds(settings):
    return "".join("F" if each.full else "c" for each in backups_of(settings.database))


def test_a_full_backup_and_the_changes_give_back_every_row(lived_in, days_pass, monkeypatch):
    monkeypatch.setattr(backups, "FULL_BYTES_A_DAY", 1000)
    for _ in range(3):
        live_on(lived_in)
        keep_up(lived_in.database)
        days_pass(1.01)
    assert kinds(lived_in) == "Fcc"
    before, sequence = content(lived_in.database), latest_sequence(lived_in)
    spoil(lived_in.database, 1)
    damaged = lived_in.database.read_bytes()
    incident = mend(lived_in)
    assert content(lived_in.database) == before
    assert latest_sequence(lived_in) > sequence
    assert (lived_in.data / incident.folder / "zwitscher.db").read_bytes() == damaged
    keep_up(lived_in.database)
    assert kinds(lived_in) == "FccF"


def test_backups_are_daily_rotated_and_sparing(lived_in, days_pass, monkeypatch):
    def after(days):
        days_pass(days)
        keep_up(lived_in.database)
        return kinds(lived_in)

    assert [after(days) for days in (0, 0.5, 0.6, 1.1)] == ["F", "F", "FcF", "FcF"]
    size = backups_of(lived_in.database)[-1].path.stat().st_size
    monkeypatch.setattr(backups, "FULL_BYTES_A_DAY", size / 2.5)
    assert [after(1.01) for _ in range(3)] == ["FcFc", "FcFcc", "FcccF"]
    assert after(-3000) == "FcF"  # the clock is wrong
    assert {each.path.stat().st_mode & 0o077 for each in backups_of(lived_in.database)} == {0}


def test_a_damaged_backup_is_passed_over(lived_in, days_pass):
    for _ in range(2):
        live_on(lived_in)
        keep_up(lived_in.database)
        days_pass(1.01)
    before, newest = content(lived_in.database), backups_of(lived_in.database)[-1].path
    newest.write_bytes(newest.read_bytes()[:-100])
    lived_in.database.unlink()
    mend(lived_in)
    assert content(lived_in.database) == before


def test_a_damaged_database_is_never_backed_up(lived_in):
    spoil(lived_in.database, pages_of(lived_in.database, "observations_by_time")[0])
    with pytest.raises(DamagedError):
        keep_up(lived_in.database)
    assert kinds(lived_in) == ""


@pytest.mark.parametrize("part", ["observations", "events", "evidence", "observations_by_time"])
def test_what_is_newer_than_the_backup_is_salvaged(lived_in, part):
    back_up(lived_in.database)
    live_on(lived_in, visits=1)
    before = content(lived_in.database)
    new = "SELECT count(*) FROM observations WHERE scientific_name = 'Upupa epops'"
    spoil(lived_in.database, pages_of(lived_in.database, part)[2])
    incident = mend(lived_in)
    after = content(lived_in.database)
    assert sql(lived_in.database, new) == [(1,)]
    assert incident.salvaged == 4 or part == "observations"  # the bad page may hold a changed one
    assert len(after["observations"]) == len(before["observations"])
    assert len(before["observations"] - after["observations"]) <= 3


def test_without_a_backup_little_but_the_bad_page_is_lost(lived_in):
    before, pages = content(lived_in.database), pages_of(lived_in.database, "observations")
    spoil(lived_in.database, pages[1], pages[-3])
    assert mend(lived_in).backup is None
    after = content(lived_in.database)["observations"]
    assert after <= before["observations"]
    assert len(after) >= len(before["observations"]) * (1 - 3 / len(pages))
    assert "There was no backup" in incident_problems(lived_in.data)[0].what


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_any_damage_ends_in_a_sound_database_with_all_that_was_backed_up(lived_in, seed):
    back_up(path := lived_in.database)
    ids, sequence = set(sql(path, "SELECT id FROM observations")), latest_sequence(lived_in)
    garble(path, seed)
    assert mend(lived_in)
    assert set(sql(path, "SELECT id FROM observations")) >= ids
    assert latest_sequence(lived_in) > sequence
    read_everything(lived_in)


def test_no_row_is_salvaged_that_the_station_could_not_have_written(lived_in):
    spoilt = {
        "observations": [
            *("start = 1 << 50", '"end" = 5', "status = 'confirmxd'", "clip = 'st'", "id = 'x'"),
            *("confidence = 7", "notes = 'nigt'", "starred = 9", "model = CAST(x'ff' AS TEXT)"),
            *("common_name = x'41'", "sequence = 1 << 60", "note = CAST(x'ff' AS TEXT)"),
        ],
        "tracks": ["candidates = '[{'", "candidates = '[{}]'"],
        "embeddings": ["logits = '[1]'"],
    }
    for table, changes in spoilt.items():
        for at, each in enumerate(changes, 1):
            change(lived_in.database, f"UPDATE {table} SET {each} WHERE rowid = {at}")
    change(lived_in.database, "UPDATE observations SET note = char(65533) WHERE rowid = 50")
    change(lived_in.database, "UPDATE coverage SET seconds = '00'")
    change(lived_in.database, "UPDATE stations SET timezone = 'Europe/Berlxn'")
    count = len(sql(lived_in.database, "SELECT id FROM observations"))
    spoil(lived_in.database, pages_of(lived_in.database, "observations_by_time")[0])
    assert mend(lived_in).salvaged == count - len(spoilt["observations"])
    read_everything(lived_in)


def test_a_bad_page_costs_little_among_ids_that_begin_alike(settings, tmp_path):
    move_in(settings, tmp_path, range(600))
    pages = pages_of(settings.database, "events")
    spoil(settings.database, pages[0], pages[10], pages[11], pages[-5])
    mend(settings)
    assert len(content(settings.database)["events"]) >= 600 * (1 - 5 / len(pages))


@pytest.mark.parametrize("backed_up", [True, False])
def test_an_import_its_undoing_and_a_review_survive(lived_in, tmp_path, days_pass, backed_up):
    move_in(lived_in, tmp_path, range(30))
    keep_up(lived_in.database)
    move_in(lived_in, tmp_path, range(10), undo=True)
    move_in(lived_in, tmp_path, range(40, 45))
    if backed_up:
        keep_up(lived_in.database)
    books = Books(lived_in)
    (imported,), *_ = sql(lived_in.database, "SELECT id FROM observations WHERE sequence < 0")
    books.ledger.record_review(Review(**OWNER, observation_id=imported, verdict="rejected"), now())
    books.engine.dispose()
    before = content(lived_in.database)
    if backed_up:
        days_pass(1.01)
        keep_up(lived_in.database)
        backups_of(lived_in.database)[-1].path.unlink()  # the full one of that day
    index, *_ = pages_of(lived_in.database, "observations_by_time")
    spoil(lived_in.database, 1 if backed_up else index)
    mend(lived_in)
    assert content(lived_in.database) == before


def test_most_of_an_imported_history_is_saved_from_a_file_that_lost_its_end(settings, tmp_path):
    move_in(settings, tmp_path, range(300))
    os.truncate(settings.database, settings.database.stat().st_size - 9000)
    assert mend(settings).salvaged > 250


def test_a_history_of_imports_alone_can_be_undone_after_mending(settings, tmp_path):
    move_in(settings, tmp_path, range(5))
    spoil(settings.database, pages_of(settings.database, "events_by_end")[0])
    assert mend(settings).salvaged == 5
    assert move_in(settings, tmp_path, range(5), undo=True) == {"REMOVED": 5}


def test_an_import_stops_at_damage_and_brings_back_what_that_cost(settings, tmp_path, monkeypatch):
    move_in(settings, tmp_path, range(60))
    spoil(settings.database, pages_of(settings.database, "observations")[3])
    for checked in (10**9, 0):
        monkeypatch.setattr(mending, "CHECKED_AT_START_BYTES", checked)
        with pytest.raises(DamagedError):
            move_in(settings, tmp_path, range(60))
    lost = 60 - mend(settings).salvaged
    assert move_in(settings, tmp_path, range(60)) == {"ADDED": lost, "KNOWN": 60 - lost}


def test_old_gaps_are_in_the_changes_only_if_they_have_changed(lived_in):
    def gaps_in_the_changes(script):
        change(lived_in.database, script)
        back_up(lived_in.database, backups_of(lived_in.database)[-1].heading)
        lines = gzip.decompress(backups_of(lived_in.database)[-1].path.read_bytes())
        return lines.count(b'"overloaded"')

    def add(*days):
        gap = "(NULL, 'garden', 'mic', 'heard', 'overloaded', {0}, {0} + 1000)"
        rows = (gap.format(2 * 10**12 + day * 86_400_000) for day in days)
        return f"INSERT INTO gaps VALUES {', '.join(rows)};"

    back_up(lived_in.database)
    assert gaps_in_the_changes(add(0, 2, 4, 6)) == 4
    assert gaps_in_the_changes("UPDATE gaps SET start = 2000000000005 WHERE start = 2e12") == 4
    assert gaps_in_the_changes(f"DELETE FROM gaps WHERE start > 2.0005e12; {add(7, 9)}") == 2
    before = content(lived_in.database)
    spoil(lived_in.database, 1)
    mend(lived_in)
    assert content(lived_in.database) == before


def test_a_new_database_has_small_pages(books, settings):
    assert sql(settings.database, "PRAGMA page_size") == [(1024,)]


def test_with_nothing_left_the_numbers_still_rise_and_the_clips_stay(lived_in):
    sequence, clips = latest_sequence(lived_in), set(lived_in.data.glob("media/*"))
    lived_in.database.write_bytes(b"noise" * 1000)
    mend(lived_in)
    books = Books(lived_in)
    books.files.sweep()
    assert books.history.get(books.visit(0)[0]).sequence > sequence
    assert set(lived_in.data.glob("media/*")) > clips


def test_a_reader_reports_damage_and_follows_to_the_new_file(lived_in, monkeypatch):
    monkeypatch.setattr(mending, "CHECKED_AT_START_BYTES", 0)
    back_up(lived_in.database)
    count = len(content(lived_in.database)["observations"])
    spoil(lived_in.database, pages_of(lived_in.database, "observations")[1])
    open_mended(lived_in).dispose()
    assert latest_incident(lived_in.data) is None  # too large to be read at the start
    history = History(open_database(lived_in.database, writer=False), dict)
    with pytest.raises(sa.exc.DatabaseError, match="malformed"):
        history.changes(0, 10_000)
    incident = mend(lived_in)
    assert len(history.changes(0, 10_000)) == count
    assert (lived_in.data / incident.folder / "zwitscher.db-wal").exists()


@pytest.mark.parametrize("renames", range(4))
def test_mending_that_is_cut_short_is_taken_up_again(lived_in, monkeypatch, renames):
    back_up(lived_in.database)
    before, rename, left = content(lived_in.database), Path.rename, iter(range(renames))
    spoil(lived_in.database, 1)
    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", lambda *paths: (next(left), rename(*paths))[1])
        with pytest.raises(StopIteration):
            open_mended(lived_in)
    with pytest.raises(DamagedError):
        open_database(lived_in.database, writer=False)
    mend(lived_in)
    assert content(lived_in.database) == before
    assert len(list(lived_in.data.glob("damaged/*/zwitscher.db"))) == 1


def test_a_newer_database_is_refused_even_with_backups_at_hand(lived_in):
    back_up(lived_in.database)
    change(lived_in.database, "UPDATE alembic_version SET version_num = '9999'")
    before = lived_in.database.read_bytes()
    with pytest.raises(ZwitscherError, match="newer Zwitscher"):
        open_mended(lived_in)
    assert lived_in.database.read_bytes() == before


def test_a_backup_precedes_a_migration_and_serves_after_it(lived_in, tmp_path, monkeypatch):
    before = content(lived_in.database)
    folder = shutil.copytree(database.MIGRATIONS, tmp_path / "migrations")
    (folder / "versions" / "next.py").write_text(
        f"from alembic import op\nrevision, down_revision = 'next', '{database.REVISION}'\n"
        "def upgrade(): op.execute('ALTER TABLE stations ADD COLUMN height DEFAULT 7')"
    )
    monkeypatch.setattr(database, "MIGRATIONS", folder)
    for module in ("store.database", "storage.mending", "storage.rebuilding"):
        monkeypatch.setattr(f"zwitscher.{module}.REVISION", "next")
    with pytest.raises(ZwitscherError, match="no such column"):
        sql(lived_in.database, "SELECT height FROM stations")
    open_mended(lived_in).dispose()
    assert [each.heading.revision != "next" for each in backups_of(lived_in.database)] == [True]
    spoil(lived_in.database, 1)
    mend(lived_in)
    assert content(lived_in.database) == before
    assert sql(lived_in.database, "SELECT height FROM stations") == [(7,)]
