import csv
import io
import zlib

import numpy as np
import pytest

from tests.support import zwitscher
from tests.support.learning import stored, verdict_on
from tests.support.ledger import open_ledger
from tests.support.sound import event, hiss, write_sound
from zwitscher.learning.head import Head
from zwitscher.learning.shelf import Shelf
from zwitscher.sound import SAMPLE_RATE


def records(*arguments):
    result = zwitscher("analyze", *arguments)
    assert result.returncode == 0, result.stderr
    return {
        (row["File"], row["Scientific name"]) for row in csv.DictReader(io.StringIO(result.stdout))
    }


def rattle(take):
    """No bird that BirdNET knows: a second of quick two-tone pips."""
    rng, time = np.random.default_rng(take), np.arange(SAMPLE_RATE) / SAMPLE_RATE
    hertz = np.where(time * 9 % 1 < 0.5, 3100, 5200) * rng.uniform(0.97, 1.03)
    pips = 0.2 * np.sin(2 * np.pi * np.cumsum(hertz) / SAMPLE_RATE) * (time * 18 % 1 < 0.6)
    return np.pad(pips, SAMPLE_RATE) + rng.normal(0, 0.003, 3 * SAMPLE_RATE)


def test_an_archive_teaches_a_class_of_the_users_own(birdnet, cuckoo_file, tmp_path):
    (archive := tmp_path / "archive").mkdir()
    rows = ["file;start;end;species"]
    for take in range(8):
        write_sound(archive / f"{take}.wav", rattle(take))
        write_sound(
            archive / f"quiet{take}.wav", np.random.default_rng(take).normal(0, 0.003, 144_000)
        )
        rows.append(f"{take}.wav;1,0;2,0;=Bicycle bell")
    (notes := tmp_path / "notes.csv").write_text("\n".join(rows))
    model = tmp_path / "site.npz"
    learnt = zwitscher("learn", "--annotations", notes, "--audio", archive, "--output", model)
    assert "After:  8 of 8 birds found, and 0 false" in learnt.stdout

    new, quiet = (
        write_sound(tmp_path / "new.wav", rattle(99)),
        write_sound(tmp_path / "q.wav", hiss(3)),
    )
    found = records(new, quiet, cuckoo_file, "--observations", "--site-model", model)
    assert {(str(new), "'=Bicycle bell"), (str(cuckoo_file), "Cuculus canorus")} <= found
    assert [file for file, name in found if "Bicycle" in name] == [str(new)]

    refused = zwitscher("analyze", new, "--site-model", model, "--model", "garden")
    assert "was learnt with BirdNET v2.4, and does not fit garden" in refused.stderr
    kept = notes.read_text()
    refused = zwitscher("learn", "--annotations", notes, "--audio", archive, "--output", notes)
    assert (refused.returncode, notes.read_text()) == (1, kept)


def test_a_station_learns_from_its_reviews_and_can_take_it_back(settings, tmp_path):
    def learn(*arguments):
        result = zwitscher("learn", "--data", settings.data, *arguments)
        return result.stdout + result.stderr

    assert "No station has run" in learn()
    books = open_ledger(settings.data)
    for hour in range(30):
        stored(books, event(3600 * hour + 900, 0.5, "Pica pica"), sounds_like=hour)
    for hour in range(6):
        verdict_on(books, stored(books, event(3600 * hour, 0.3)), "confirmed")
    said = learn("--output", tmp_path / "copy.npz")
    assert "Before: 0 of 6 birds found" in said
    assert "After:  6 of 6 birds found" in said
    assert list(Head.load(tmp_path / "copy.npz").taught) == ["Parus major"]
    assert "The model works alone" in learn("--undo")
    assert Shelf(settings.data, "heard").head() is None


@pytest.fixture(scope="module")
def field(birdnet, shared_audio):
    """The annotated clips' rows, and those files that are held out."""
    folder = shared_audio / "soundscapes"
    with (folder / "annotations.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["file"].startswith("nips4b")]
    clips = sorted(folder.glob("nips4b/*.opus"))
    return folder, rows, [each for each in clips if zlib.crc32(each.name.encode()) % 4 == 0]


def test_field_clips_before_and_after_learning(field, tmp_path):
    folder, rows, held_out = field
    (archive := tmp_path / "nips4b").mkdir()
    for clip in set(folder.glob("nips4b/*.opus")) - set(held_out):
        (archive / clip.name).symlink_to(clip)
    model = tmp_path / "site.npz"
    notes = tmp_path / "annotations.csv"
    notes.write_bytes((folder / "annotations.csv").read_bytes())
    assert zwitscher("learn", "--annotations", notes, "--output", model).returncode == 0

    birds = {(str(folder / r["file"]), r["scientific_name"]) for r in rows if r["kind"] == "bird"}
    present = {pair for pair in birds if pair[0] in set(map(str, held_out))}
    for options, least_found in (((), 0.15), (("--site-model", model), 0.4)):
        found = records(*held_out, "--observations", *options)
        assert len(found & present) >= least_found * len(present)
        assert len(found & present) >= 0.88 * len(found)
