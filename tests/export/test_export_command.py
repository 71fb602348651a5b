import resource
import sqlite3
import subprocess
from contextlib import closing

import pytest
from typer.testing import CliRunner

from tests.support import ZWITSCHER, zwitscher
from tests.support.exports import store, table, visit
from zwitscher.errors import ZwitscherError
from zwitscher_cli.main import app


def export(settings, *options):
    """In this process, which is quicker. Returns what it says."""
    arguments = ["export", "--data", settings.data, *options]
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stderr


def test_it_writes_to_standard_output_and_leaves_the_database_as_it_was(settings):
    ids = store(settings, [visit(), visit(label="Garden gate"), visit(station="nowhere")])
    before = settings.database.read_bytes()
    result = zwitscher("export", "--data", settings.data, "--format", "DWC")
    rows = table(result.stdout.encode())
    assert [row["occurrenceID"] for row in rows] == [f"zwitscher:{each}" for each in ids[::2]]
    assert result.stderr == (
        "Exported 2 visits. Left out 1: Garden gate (1). No location is known for nowhere.\n"
    )
    assert settings.database.read_bytes() == before


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        (["--from", "2026-05-05"], [1, 2]),
        (["--to", "2026-05-05"], [0, 1]),
        (["--species", "great tit"], [0, 2]),
        (["--search", "black"], [1]),
        (["--station", "nowhere"], [2]),
        (["--modality", "seen"], [1]),
        (["--min-confidence", "0.95"], [2]),
        (["--reviewed"], [0]),
        (["--starred"], [1]),
        (["--starred", "--reviewed"], []),
    ],
)
def test_filters(settings, tmp_path, options, wanted):
    visits = [
        visit("2026-05-04T12:00Z", verdict="confirmed"),
        visit("2026-05-05T12:00Z", "Turdus merula_Blackbird", modality="seen", starred=True),
        visit("2026-05-06T12:00Z", station="nowhere", confidence=0.99),
    ]
    ids = store(settings, visits)
    said = export(settings, "-o", output := tmp_path / "birds.csv", *options)
    assert [row["id"] for row in table(output.read_bytes())] == [ids[n] for n in wanted]
    assert ("No confirmed visit matches" in said) == (not wanted)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--format", "xml"], "--format: Input should be 'csv'"),
        (["--from", "4.5.2026"], "--from: a day is written like"),
        (["--from", "2026-05-05", "--to", "2026-05-04"], "ends before it begins"),
        (["--blur", "5"], "--blur: choose 1, 10 or 100"),
        (["--region", "Germany"], "--region: give a country's code"),
        (["--station", "gardn"], "Did you mean 'garden'"),
        (["--species", "Graet Tit"], "No species named 'Graet Tit'"),
        (["--format", "ebird"], "confirmed yourself"),
        (["--format", "clips"], "none of these visits has a clip"),
        (["-o", "absent/birds.csv"], "Cannot write absent/birds.csv: No such file"),
        (["-o", "."], "Is a directory"),
        (["-o", "data/zwitscher.db"], "the station's files"),
    ],
)
def test_a_refusal_names_its_cause_and_keeps_the_old_file(settings, monkeypatch, options, cause):
    store(settings, [visit()])
    monkeypatch.chdir(settings.data.parent)
    (output := settings.data.parent / "birds.csv").write_text("old")
    with pytest.raises(ZwitscherError, match=cause):
        export(settings, "-o", output, *options)
    assert output.read_text() == "old"


def test_a_folder_without_a_usable_database_is_named_and_left_alone(settings):
    with pytest.raises(ZwitscherError, match="No station has run on"):
        export(settings)
    assert not settings.data.exists()
    store(settings, [])
    with closing(sqlite3.connect(settings.database)) as db, db:
        db.execute("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(ZwitscherError, match="another release"):
        export(settings)
    for content, cause in ((b"", "not a Zwitscher database"), (b"birds" * 99, "Cannot read")):
        settings.database.write_bytes(content)
        with pytest.raises(ZwitscherError, match=cause):
            export(settings)
        assert settings.database.read_bytes() == content


def test_a_file_is_replaced_through_its_link_in_the_format_of_its_name(settings, tmp_path):
    store(settings, [visit()])
    (file := tmp_path / "old").touch(0o600)
    (link := tmp_path / "birds.jsonl").symlink_to(file)
    export(settings, "-o", link)
    assert file.read_text().startswith('{"id":')
    assert file.stat().st_mode & 0o777 == 0o600


def test_a_closed_pipe_is_no_fault_and_a_full_disk_leaves_the_old_file(settings, tmp_path):
    store(settings, [visit(n, note="long " * 200) for n in range(500)])
    command = [*ZWITSCHER, "export", "--data", settings.data]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"id,")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    (folder := tmp_path / "out").mkdir()
    (output := folder / "birds.csv").write_text("old")
    result = zwitscher("export", "--data", settings.data, "-o", output, preexec_fn=little_room)
    assert (result.returncode, result.stderr) == (
        1,
        f"Error: Cannot write {output}: File too large.\n",
    )
    assert [each.read_text() for each in folder.iterdir()] == ["old"]
