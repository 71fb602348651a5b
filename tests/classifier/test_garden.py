"""The packaged model."""

import csv

import numpy as np
import pytest

from tests.support.sound import hiss, song
from zwitscher.media.recording import Recording
from zwitscher.models.description import read_description
from zwitscher_audio_classifier.classifier import Classifier
from zwitscher_audio_classifier.loading import PACKAGED_GARDEN
from zwitscher_cli.station import garden as synthesiser


@pytest.fixture(scope="module")
def garden():
    return Classifier(read_description(PACKAGED_GARDEN))


def test_it_is_small_and_learnt_from_nothing_that_forbids_derivatives(garden):
    assert garden.description.file.stat().st_size < 10_000_000
    assert len(garden.species) >= 30
    with PACKAGED_GARDEN.with_name("CREDITS.csv").open(encoding="utf-8") as file:
        licences = {row["licence"] for row in csv.DictReader(file)}
    assert licences
    assert not [licence for licence in licences if "ND" in licence]


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (synthesiser.cuckoo, "Common Cuckoo"),
        (synthesiser.great_tit, "Great Tit"),
        (synthesiser.chiffchaff, "Common Chiffchaff"),
    ],
)
def test_its_best_guess_for_each_synthetic_song_is_right(garden, make, name):
    assert garden.birds(song(make, 3), least=0)[0].common_name == name


def test_it_hears_nothing_in_a_breeze(garden):
    assert not garden.birds(hiss(3))


def test_it_names_most_recordings_that_it_was_not_allowed_to_learn_from(garden, shared_audio):
    names = [species.scientific_name for species in garden.species]
    with (shared_audio / "species" / "manifest.csv").open(encoding="utf-8") as file:
        rows = [
            r
            for r in csv.DictReader(file)
            if "ND" in r["licence"] and r["scientific_name"] in names
        ]
    right = []
    for row in rows:
        with Recording(shared_audio / "species" / row["file"]) as recording:
            best = np.max([garden.scores(chunk) for chunk in recording.chunks()], axis=0)
        right.append(names[best.argmax()] == row["scientific_name"])
    assert np.mean(right) >= 0.75
