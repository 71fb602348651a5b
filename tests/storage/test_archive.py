import io
import random
import subprocess
import tarfile
from pathlib import Path

import pytest

from tests.support import ZWITSCHER, zwitscher
from tests.support.storage import change, content, missing_files, move_in, small_disk, sql
from zwitscher.credentials import load_credentials
from zwitscher.errors import ZwitscherError
from zwitscher.settings import load_settings
from zwitscher.storage.archive import pack
from zwitscher.storage.occupancy import sharing
from zwitscher.storage.restoring import restore


@pytest.fixture
def archive(lived_in, tmp_path):
    load_credentials(lived_in)
    (tmp_path / "station.tar").write_bytes(b"".join(pack(lived_in)))
    return tmp_path / "station.tar"


@pytest.fixture
def elsewhere(tmp_path):
    return load_settings(data=tmp_path / "elsewhere")


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in found}


def put(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"# {name}")


def test_a_whole_station_moves_in_one_file(lived_in, elsewhere, tmp_path):
    long = f"repertoire/{'Zaunkönig ' * 15}.json"
    put(lived_in.data, "zwitscher.toml", "tokens.json", "learning/heard/1.npz", long)
    put(lived_in.data, "media/Thumbs.db")
    move_in(lived_in, tmp_path, range(5))
    load_credentials(lived_in)
    travelling = {name: each for name, each in files(lived_in.data).items() if "lock" not in name}
    put(lived_in.data, "cache/a", "spool/vision/b.photo", "backups/c", "learning/.d.draft")
    put(lived_in.data, "relay/outbox.db", ".import/rows.db")
    put(tmp_path, "outside/key.opus")
    (lived_in.data / "linked").symlink_to(tmp_path / "outside")
    (lived_in.data / "media/linked.opus").symlink_to(tmp_path / "outside/key.opus")
    (lived_in.data / "media").rename(tmp_path / "disk")
    (lived_in.data / "media").symlink_to(tmp_path / "disk")
    made = zwitscher("backup", "--data", lived_in.data, cwd=tmp_path)
    assert "linked is a link out of the data folder" in made.stderr
    (archive,) = tmp_path.glob("zwitscher-garden-*.tar")
    assert "verified" in made.stdout
    assert archive.stat().st_mode & 0o777 == 0o600
    assert zwitscher("restore", archive, "--data", elsewhere.data).returncode == 0
    arrived = files(elsewhere.data)
    for each in (arrived, travelling):
        del each["zwitscher.db"]
    assert arrived == travelling
    assert content(elsewhere.database) == content(lived_in.database)
    assert (elsewhere.data / "secrets.json").stat().st_mode & 0o077 == 0


def test_what_was_there_is_kept_and_numbers_go_on(lived_in, archive):
    change(lived_in.database, "UPDATE observations SET sequence = sequence + 5000, note = 'later'")
    put(lived_in.data, "cache/model")
    before = {name: each for name, each in files(lived_in.data).items() if name[0] not in ".c"}
    former = restore(archive, lived_in).former
    assert files(former) == before
    assert (lived_in.data / "cache/model").exists()
    query = "SELECT max(sequence) > 10000, sum(note IS 'later') FROM observations"
    assert sql(lived_in.database, query) == [(1, 0)]


def test_rows_whose_files_are_missing_are_mended(lived_in, elsewhere, tmp_path):
    for photo in (photos := list(lived_in.data.glob("media/*.jpg"))):
        photo.unlink()
    outside = "UPDATE media SET path = '../data/zwitscher.db' WHERE kind = 'photo' AND start % 2"
    change(lived_in.database, outside)
    (tmp_path / "a.tar").write_bytes(b"".join(pack(lived_in)))
    assert restore(tmp_path / "a.tar", elsewhere).missing_files == len(photos) > 0
    assert missing_files(elsewhere.data) == []
    assert set(sql(elsewhere.database, "SELECT photo FROM observations")) == {(None,), ("lost",)}


def refused(archive, settings, cause):
    before = files(settings.data.parent)
    with pytest.raises(ZwitscherError, match=cause):
        restore(archive, settings)
    assert files(settings.data.parent) == before


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("files/../escaped", tarfile.REGTYPE),
        ("files/media/../../escaped", tarfile.REGTYPE),
        ("files/{outside}/escaped", tarfile.REGTYPE),
        ("{outside}/escaped", tarfile.REGTYPE),
        ("files/zwitscher.db-wal", tarfile.REGTYPE),
        ("files/link", tarfile.SYMTYPE),
        ("files/link", tarfile.LNKTYPE),
        ("files/pipe", tarfile.FIFOTYPE),
    ],
)
def test_members_that_reach_outside_or_are_links_are_refused(lived_in, archive, name, kind):
    member = tarfile.TarInfo(name.format(outside=archive.parent))
    member.type, member.linkname = kind, str(archive)
    with tarfile.open(archive, "a") as tar:
        tar.addfile(member, io.BytesIO())
    refused(archive, lived_in, "does not belong|is a link")


def test_a_damaged_foreign_or_newer_archive_is_refused(lived_in, archive):
    whole, chance = archive.read_bytes(), random.Random(0)
    with tarfile.open(archive) as tar:
        members = tar.getmembers()
    for member in [members[1], *chance.sample(members[2:], 3), members[-1]]:
        for at in (member.offset + 7, member.offset_data + member.size // 2):
            for spoilt in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
                archive.write_bytes(spoilt)
                refused(archive, lived_in, "is damaged")
    for foreign in (b"", b"noise" * 1000, whole[members[2].offset :]):
        archive.write_bytes(foreign)
        refused(archive, lived_in, "not a station's backup")
    archive.write_bytes(whole.replace(b'"revision": "0', b'"revision": "9', 1))
    refused(archive, lived_in, "newer Zwitscher")


def test_a_folder_of_other_things_is_left_alone(archive, elsewhere):
    put(elsewhere.data, "thesis.odt")
    refused(archive, elsewhere, "holds other files")


def test_no_other_file_is_written_over(lived_in):
    before = lived_in.database.read_bytes()
    result = zwitscher("backup", "--data", lived_in.data, "--output", lived_in.database)
    assert "is no backup" in result.stderr
    assert lived_in.database.read_bytes() == before


def test_a_restore_that_is_cut_short_keeps_a_station_from_starting(lived_in, archive, monkeypatch):
    before, rename, left = content(lived_in.database), Path.rename, iter(range(2))
    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", lambda *paths: (next(left), rename(*paths))[1])
        with pytest.raises(StopIteration):
            restore(archive, lived_in)
    with pytest.raises(ZwitscherError, match="cut short"), sharing(lived_in.data):
        pass
    restore(archive, lived_in)
    assert content(lived_in.database) == before
    assert content(min(lived_in.data.glob("before-restore-*/zwitscher.db"))) == before


def test_a_full_or_read_only_disk_is_backed_up_but_takes_no_restore(lived_in, archive, elsewhere):
    with small_disk(lived_in.data, 20) as disk:

        def run(*arguments):
            command = [*disk.inside, *ZWITSCHER, *arguments, "--data", lived_in.data]
            return subprocess.run(command, capture_output=True)

        disk.fill()
        before = files(disk.path)
        assert b"MB free" in run("restore", archive).stderr
        assert b"no room for the backup" in run("backup", "-o", lived_in.data).stderr
        assert files(disk.path) == before
        disk.free()
        disk.remount("ro")
        archive.write_bytes(run("backup", "-o", "-").stdout)
    restore(archive, elsewhere)
    assert content(elsewhere.database) == content(lived_in.database)
