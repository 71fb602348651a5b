"""Clips, and field recordings."""

import threading
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from tests.support import peers, zwitscher
from tests.support.edits import delete
from tests.support.peers import BERLIN, local
from tests.support.sound import hiss, song, speech, write_sound
from zwitscher.files import write_whole
from zwitscher.media.stored_clip import decode_clip
from zwitscher.sound import SAMPLE_RATE
from zwitscher.store.database import open_database
from zwitscher_cli.importing import clips
from zwitscher_cli.station import garden
from zwitscher_fusion.media_files import MediaFiles

CUCKOO = "Cuculus canorus"


@pytest.fixture(autouse=True)
def _room(monkeypatch, birdnet):
    monkeypatch.setattr(clips, "SPARE_BYTES", 0)


def sound_of(home, visit):
    """Its clip's seconds before its window, and the samples."""
    clip = home.history.best_clip(visit.id)
    samples = decode_clip((home.settings.data / clip.path).read_bytes())
    return (clip.window_start - clip.clip_start).total_seconds(), samples


def test_birdnet_pis_clips_come_later_and_pass_the_speech_check(home, tmp_path, program, capsys):
    rows = [(local("2025-05-04 05:00", at), CUCKOO, 0.9) for at in range(0, 500, 100)]
    purged = (local("2025-05-04 05:00:03"), CUCKOO, 0.99)
    (folder := tmp_path / "By_Date" / "2025-05-05" / "Common Cuckoo").mkdir(parents=True)
    good, spoken, broken, linked, unwanted = (
        folder / peers.pi_clip_name(*each).replace(":", "_") for each in rows
    )
    write_sound(good, [song(garden.cuckoo, 6)] * 2, codec="libmp3lame")
    write_sound(spoken.with_suffix(".wav"), speech(program("espeak-ng"), tmp_path / "voice.wav"))
    broken.write_bytes(b"nothing")
    (tmp_path / "outside.mp3").write_bytes(good.read_bytes())
    linked.symlink_to(tmp_path / "outside.mp3")
    unwanted.write_bytes(good.read_bytes())
    file = peers.pi_text(tmp_path / "BirdDB.txt", [*rows, purged])
    home.take(file)
    delete(home.books, home.visits()[-1])
    sequence = home.history.latest_sequence()

    home.take(file, clips=tmp_path / "By_Date")
    said = capsys.readouterr().out
    assert all(f"1 {each}" in said for each in ("stored", "withheld", "unreadable", "not in the"))
    assert [(bool(v.clip_url), v.clip_withheld) for v in home.visits()] == [
        *((True, None), (False, "speech"), (False, None), (False, None))
    ]
    lead, samples = sound_of(home, home.visits()[0])
    assert (lead, len(samples) / SAMPLE_RATE) == pytest.approx((1.5, 6), abs=0.1)
    assert home.history.latest_sequence() == sequence

    home.take(file, clips=tmp_path / "By_Date")
    assert "stored" not in capsys.readouterr().out
    home.take(file, undo=True)
    assert list(home.settings.data.rglob("*.opus")) == []


def test_a_clips_name_leads_nowhere_but_into_the_folder(home, tmp_path):
    rows = [(local("2025-05-04 05:00", at), CUCKOO, 0.9) for at in (0, 100, 200)]
    inside = tmp_path / "clips" / peers.go_clip_name(*rows[0])
    inside.parent.mkdir(parents=True)
    outside = write_sound(tmp_path / "outside.wav", song(garden.cuckoo, 6))
    write_sound(inside, song(garden.cuckoo, 15))
    db = peers.go_database(tmp_path / "birdnet.db", rows)
    names = [("../outside.wav", 2), (str(outside), 3)]
    db.executemany("UPDATE detections SET clip_name = ? WHERE id = ?", names)
    db.commit()
    home.take(tmp_path / "birdnet.db", clips=tmp_path / "clips")
    assert [bool(v.clip_url) for v in home.visits()] == [True, False, False]
    assert sound_of(home, home.visits()[0])[0] == 3


def test_the_analyzers_recordings_give_clips_and_their_own_time(home, tmp_path):
    (card := tmp_path / "card").mkdir()
    comment = {"comment": "Recorded at 05:00:00 04/05/2025 (UTC+1) by AudioMoth"}
    sound = np.concatenate([hiss(42), song(garden.cuckoo, 3), hiss(3)])
    write_sound(card / "SM4_20250504_050000.wav", sound, metadata=comment)
    rows = [(local("2025-05-04 05:00", at), CUCKOO, 0.9) for at in (0, 42)]
    home.take(peers.analyzer_table(tmp_path / "table.csv", rows), None, clips=card)
    first, second = home.visits()
    assert second.start == datetime(2025, 5, 4, 4, 0, 42, tzinfo=UTC)
    assert [sound_of(home, each)[0] for each in (first, second)] == [0, 1.5]
    seconds = sound_of(home, second)[1][: 6 * SAMPLE_RATE - 1000]
    assert seconds[:SAMPLE_RATE].std() < seconds[SAMPLE_RATE:-SAMPLE_RATE].std() / 3


def test_a_card_of_recordings_is_added_at_its_true_times(home, tmp_path, cuckoo_file):
    (card := tmp_path / "card").mkdir()
    for name in ("SM4_20250504_050000", "dawn", "SM4_20251026_023000", "19700101_000000"):
        (card / f"{name}.wav").write_bytes(cuckoo_file.read_bytes())
    add = ["analyze", card, "--add", "--data", home.settings.data, "--station", "wood"]
    refused = zwitscher(*add, input="")
    assert "SM4_20250504_050000.wav: not added. The times have no time zone" in refused.stderr
    for _ in range(2):
        result = zwitscher(*add, "--timezone", "Europe/Berlin", "--source", "moth-7")
        assert result.returncode == 1
        assert "dawn.wav: not added. its time is unknown" in result.stderr
        assert "023000.wav: not added. 2025-10-26 02:30:00 came twice" in result.stderr
        assert "19700101_000000.wav: not added. it lies before 1981" in result.stderr
        (visit,) = home.visits()
        assert (visit.scientific_name, visit.station, visit.imported_from) == (
            CUCKOO,
            "wood",
            "moth-7",
        )
        assert (visit.start, visit.grounds) == (
            datetime(2025, 5, 4, 5, tzinfo=BERLIN),
            "clear_sound",
        )
        assert (visit.end - visit.start, bool(visit.clip_url)) == (timedelta(seconds=6), True)
        hours, _ = home.history.counts.day(visit.start.date(), BERLIN)
        assert {hour.label: hour.listened for hour in hours if hour.listened} == {"05:00": 9}
    zwitscher(*add, "--timezone", "Europe/Berlin", "--source", "moth-7", "--undo")
    assert home.visits() == []
    hours, _ = home.history.counts.day(visit.start.date(), BERLIN)
    assert not any(hour.listened for hour in hours)


def test_the_stations_sweeper_cannot_take_a_clip_that_is_being_stored(home, tmp_path, monkeypatch):
    rows, data = [(local("2025-05-04 05:00"), CUCKOO, 0.9)], home.settings.data
    (folder := tmp_path / "clips").mkdir()
    write_sound((folder / peers.pi_clip_name(*rows[0])).with_suffix(".wav"), song(garden.cuckoo, 3))
    files = MediaFiles(open_database(home.settings.database, writer=True), home.settings.database)
    sweeper = threading.Thread(target=files.sweep)

    def write_and_be_slow(*arguments):
        write_whole(*arguments)
        sweeper.start()
        sweeper.join(0.2)

    monkeypatch.setattr(clips, "write_whole", write_and_be_slow)
    home.take(peers.pi_text(tmp_path / "BirdDB.txt", rows), clips=folder)
    sweeper.join()
    assert (data / home.history.best_clip(home.visits()[0].id).path).is_file()
