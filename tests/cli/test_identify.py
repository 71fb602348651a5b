import csv
import json
import os
from io import StringIO

import cv2
import numpy as np
import pytest
from PIL import Image

from tests import siglip_copy
from tests.support import video, zwitscher
from tests.support.detector import SPECIES, draw_blue_tit, draw_great_tit, tiny_detector
from tests.support.eyes import BLUE_TIT, GARDEN, GREAT_TIT, Guest
from zwitscher.boxes import Box

ORIENTATION, TURN_RIGHT = 0x0112, 6
BIG = Box(200, 300, 440, 470)


@pytest.fixture(scope="module")
def one_stage():
    return "--detector", tiny_detector(SPECIES)


@pytest.fixture(scope="module")
def siglip(_isolated):
    siglip_copy.install(os.environ["ZWITSCHER_CACHE"])


def rows(result):
    return list(csv.DictReader(StringIO(result.stdout)))


def photo(path, *birds):
    picture = GARDEN.copy()
    for draw, box in birds or [(draw_great_tit, BIG)]:
        draw(picture, box)
    cv2.imwrite(path, picture)
    return path


def box_of(row):
    return Box(*(int(row[edge]) for edge in ("Left", "Top", "Right", "Bottom")))


def test_a_row_for_each_bird_in_every_kind_of_photo(tmp_path, one_stage):
    (folder := tmp_path / "photos" / "may").mkdir(parents=True)
    for name in ("a.JPG", "b.png", "c.webp", "d.tiff"):
        photo(folder / name)
    upright = Image.open(folder / "b.png")
    exif = Image.Exif()
    exif[ORIENTATION] = TURN_RIGHT
    upright.rotate(90, expand=True).save(folder / "e.jpeg", exif=exif)
    upright.convert("RGBA").save(folder / "f.png")
    cv2.imwrite(folder / "g.png", cv2.imread(folder / "b.png").astype(np.uint16) * 257)
    photo(folder / "pair.jpg", (draw_great_tit, BIG), (draw_blue_tit, BIG.moved(600, -200)))
    cv2.imwrite(folder / "empty.jpg", GARDEN)
    (folder / "notes.txt").write_text("Sunny")

    result = zwitscher("identify", folder.parent, *one_stage)
    assert result.stdout.startswith("Scientific name,Common name,Confidence,File,")
    *single, first, second = rows(result)
    assert [row["File"][len(str(folder)) + 1] for row in single] == list("abcdefg")
    assert {(row["Scientific name"], row["Common name"]) for row in single} == {
        (GREAT_TIT, "Great Tit")
    }
    assert min(box_of(row).overlap(BIG) for row in single) > 0.7
    assert {first["Scientific name"], second["Scientific name"]} == {GREAT_TIT, BLUE_TIT}
    assert (result.returncode, result.stderr) == (0, "No bird was found in 1 of 9 files.\n")


def test_a_clip_gives_a_row_for_each_visit(tmp_path, one_stage, birdnet):
    guests = Guest(draw_great_tit, 1, 4), Guest(draw_blue_tit, 6, 9, Box(900, 100, 1020, 185))
    pictures = video.scene(11, *guests, rate=10, background=GARDEN)
    clip = video.write_clip(tmp_path / "feeder.mp4", pictures, 10)
    found = rows(zwitscher("identify", clip, *one_stage, "--language", "de"))
    assert [row["Common name"] for row in found] == ["Kohlmeise", "Blaumeise"]
    spans = [float(row[edge]) for row in found for edge in ("Start (s)", "End (s)")]
    assert spans == pytest.approx([1, 4, 6, 9], abs=1.5)


def test_the_owners_rules_hold(tmp_path, one_stage, birdnet, monkeypatch):
    rules = {
        GREAT_TIT: {"rename": "Poecile atricapillus"},
        BLUE_TIT: {"allow": "always", "threshold": 1},
    }
    monkeypatch.setenv("ZWITSCHER_SPECIES", json.dumps(rules))
    pair = photo(tmp_path / "a.jpg", (draw_great_tit, BIG), (draw_blue_tit, BIG.moved(600, -200)))
    in_boston = rows(zwitscher("identify", pair, *one_stage, "--lat", 42.4, "--lon", -71.1))
    assert {(row["Common name"], row["Named"]) for row in in_boston} == {
        ("Black-capped Chickadee", "1"),
        ("Eurasian Blue Tit", "0"),
    }


def test_bad_files_are_named_and_the_rest_is_done(tmp_path, one_stage):
    photo(tmp_path / "=good.jpg")
    causes = {"empty.jpg": "empty", "text.png": "not a photo", "phone.heic": "save it as JPEG"}
    for name in (*causes, "text.mp4"):
        (tmp_path / name).write_text("" if name == "empty.jpg" else "Hello")
    cv2.imwrite(tmp_path / "vast.png", np.zeros((16_000, 16_000), np.uint8))
    result = zwitscher("identify", ".", "gone.jpg", *one_stage, cwd=tmp_path)
    assert [row["File"] for row in rows(result)] == ["./=good.jpg"]
    for name, cause in (causes | {"vast.png": "megapixels", "gone.jpg": "no such file"}).items():
        assert [line for line in result.stderr.splitlines() if name in line and cause in line]
    assert "6 of 7 files could not be read" in result.stderr
    assert result.returncode == 1


def test_it_does_not_overwrite_a_photo_or_carry_on_without_the_detector_asked_for(tmp_path):
    picture = photo(tmp_path / "a.jpg")
    options = "--detector", tiny_detector(SPECIES), "--output", photo(tmp_path / "b.jpg")
    assert "would overwrite" in zwitscher("identify", picture, *options).stderr
    missing = zwitscher("identify", picture, "--detector", "mine.onnx")
    assert (missing.returncode, missing.stdout) == (1, "")
    assert "no detector 'mine.onnx'" in missing.stderr


def test_without_the_published_detector_a_photo_is_taken_whole(tmp_path, siglip):
    garden = video.garden((300, 300))
    cv2.imwrite(tmp_path / "empty.jpg", garden)
    bird = video.Visitor(video.drawn_bird(200), 0, 1)(garden, 0)
    cv2.imwrite(tmp_path / "grey.png", cv2.cvtColor(bird, cv2.COLOR_BGR2GRAY))
    (listed := tmp_path / "list.txt").write_text("Eurasian Blackbird\nCiconia ciconia\n")
    result = zwitscher("identify", tmp_path, "--species-list", listed)
    assert [(row["Scientific name"], row["File"]) for row in rows(result)] == [
        ("Turdus merula", str(tmp_path / "grey.png"))
    ]
    assert "taken as a whole" in result.stderr


def test_real_photos_are_named_among_the_birds_of_the_place(shared_images, siglip, birdnet):
    folders = [shared_images / "species" / name for name in ("Alcedo_atthis", "Pica_pica")]
    here = rows(zwitscher("identify", *folders, "--lat", 51, "--lon", 10))
    assert {row["Scientific name"] for row in here} == {"Alcedo atthis", "Pica pica"}
    in_chile = rows(zwitscher("identify", folders[0], "--lat", -33.4, "--lon", -70.7))
    assert "Alcedo atthis" not in {row["Scientific name"] for row in in_chile}
    assert {row["Named"] for row in in_chile} == {"0"}


def test_real_clips_show_a_bird_unless_there_is_none(shared_images, siglip):
    clips = [shared_images / "video" / f"{name}.mp4" for name in ("mittmich-nobird", "jsten07")]
    assert [row["File"] for row in rows(zwitscher("identify", *clips))] == [str(clips[1])]
