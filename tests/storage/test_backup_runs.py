import pytest

from tests.support import eventually
from tests.support.storage import pages_of, spoil
from zwitscher.storage.backups import back_up, backups_of
from zwitscher_cli.doctor import checks
from zwitscher_fusion import backup_runs
from zwitscher_fusion.backup_runs import BackupRuns


@pytest.fixture
def runs(lived_in, monkeypatch):
    monkeypatch.setattr(backup_runs, "FIRST_SECONDS", 0)
    runs = BackupRuns(lived_in.database)
    yield runs
    runs.close()


def test_a_failure_is_told_until_a_backup_succeeds(lived_in, runs):
    (lived_in.data / "backups").touch()
    (problem,) = eventually(lambda: runs.proceed() or runs.problems())
    assert (problem.code, "File exists" in problem.what) == ("backup_failed", True)
    (lived_in.data / "backups").unlink()
    runs.try_again()
    eventually(lambda: runs.proceed() or not runs.problems())
    assert [each.is_sound() for each in backups_of(lived_in.database)] == [True]


def test_damage_that_no_query_meets_is_found(lived_in, runs):
    spoil(lived_in.database, pages_of(lived_in.database, "embeddings")[0])
    eventually(lambda: runs.proceed() or (lived_in.data / ".suspect").exists())


def test_doctor_tells_of_the_backups(lived_in):
    def verdicts():
        return [finding.verdict for finding in checks._backups(lived_in)]

    assert verdicts() == ["note"]
    back_up(lived_in.database)
    back_up(lived_in.database)
    assert verdicts() == ["ok"]
    newest = backups_of(lived_in.database)[-1].path
    newest.write_bytes(newest.read_bytes()[:-9])
    assert verdicts() == ["PROBLEM", "ok"]
