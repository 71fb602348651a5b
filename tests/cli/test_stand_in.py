"""The commands on a machine that cannot get BirdNET."""

import os

import pytest

from tests.support import free_port, zwitscher
from tests.support.sound import song, write_sound
from tests.support.stand_in import loud, without_birdnet
from tests.support.station import Station
from zwitscher.models.catalogue import BIRDNET_ARCHIVE
from zwitscher_cli.station import garden


@pytest.fixture
def analyze(tmp_path):
    file = write_sound(tmp_path / "tit.wav", loud(song(garden.great_tit, 3)))
    variables = os.environ | without_birdnet(tmp_path)
    return lambda *arguments: zwitscher("analyze", file, *arguments, env=variables)


def test_analyze_falls_back_and_says_what_it_lacks(analyze):
    result = analyze("--lat", -33.4, "--lon", -70.7, "--language", "de")
    assert (result.returncode, "Great Tit" in result.stdout) == (0, True)
    for words in (
        "download failed",
        "garden model is standing in",
        "no range filter",
        "in English",
    ):
        assert result.stderr.count(words) == 1


def test_so_it_does_when_the_archive_is_damaged(analyze, tmp_path):
    (tmp_path / "models" / BIRDNET_ARCHIVE).write_text("half")
    result = analyze()
    assert ("Great Tit" in result.stdout, "damaged" in result.stderr) == (True, True)


def test_birdnet_asked_for_by_name_has_no_stand_in(analyze):
    result = analyze("--model", "birdnet")
    assert (result.returncode, result.stdout, "download failed" in result.stderr) == (1, "", True)


def test_garden_asked_for_by_name_fetches_nothing(analyze):
    result = analyze("--model", "garden")
    assert ("Great Tit" in result.stdout, result.stderr) == (True, "")


def test_doctor_says_that_it_stands_in_and_tries_it(settings, tmp_path):
    options = "--audio", "none", "--port", free_port(), "--mqtt-port", free_port()
    variables = os.environ | without_birdnet(tmp_path)
    report = zwitscher("doctor", "--data", settings.data, *options, env=variables).stdout
    for words in ("garden model stands in", "zwitscher models fetch", "garden runs"):
        assert words in report


def test_it_is_listed_with_its_licence():
    (entry,) = [
        text for text in zwitscher("models").stdout.split("\n\n") if text.startswith("garden")
    ]
    assert "CC BY-NC-SA 4.0" in entry


def test_the_demo_names_its_cuckoo_with_nothing_downloaded(settings, tmp_path):
    fresh = {"ZWITSCHER_MODELS": "", "ZWITSCHER_CACHE": tmp_path / "cache"}
    with Station(settings.data, command="demo", variables=fresh) as station:
        cuckoo = station.with_clip("Cuculus canorus")
        assert (cuckoo["model"], cuckoo["status"]) == ("garden", "confirmed")
