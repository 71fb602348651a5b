"""What the benchmarks run on: the shared recordings and photos, and a home of their own."""

import csv
import os
import random
import tempfile
import zlib
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from tests import birdnet_copy, siglip_copy
from tests.support import SHARED_AUDIO, SHARED_IMAGES, isolated_variables
from zwitscher.media.recording import read_recording
from zwitscher.settings import load_settings
from zwitscher.sound import CHUNK_SAMPLES
from zwitscher_audio_classifier.classifier import Classifier
from zwitscher_audio_classifier.preparation import describe_birdnet, prepare_birdnet
from zwitscher_lab.corpus import Split, read_corpus

# Between the field clips' two countries, and near enough to most of the other recordings.
PLACE = {"lat": 45, "lon": 3}


@contextmanager
def home():
    """A scratch folder, with BirdNET converted and no setting of the developer's in force."""
    birdnet_copy.fetch()
    with tempfile.TemporaryDirectory() as scratch:
        for name in [name for name in os.environ if name.startswith("ZWITSCHER_")]:
            del os.environ[name]
        os.environ.update(isolated_variables(Path(scratch)))
        birdnet()
        yield Path(scratch)


@contextmanager
def home_with_eyes(detector):
    """With SigLIP converted too, and `detector` as the published YOLO. None leaves it missing."""
    siglip_copy.fetch()
    with home() as scratch:
        siglip_copy.install(os.environ["ZWITSCHER_CACHE"])
        if detector:
            (scratch / "cache" / "downloads").mkdir()
            (scratch / "cache" / "downloads" / "yolo11n.onnx").symlink_to(detector.absolute())
        yield scratch


def birdnet():
    return Classifier(describe_birdnet(prepare_birdnet(load_settings(), lambda _: None)))


def rows(folder, table="manifest.csv"):
    with (SHARED_AUDIO / folder / table).open() as file:
        return [row | {"path": SHARED_AUDIO / folder / row["file"]} for row in csv.DictReader(file)]


def field_clips():
    """Those in which every call is annotated, with their species."""
    whole = (row for row in rows("soundscapes") if row["annotation"] == "all_events")
    present = {row["path"]: set() for row in whole}
    for call in rows("soundscapes", "annotations.csv"):
        if call["kind"] == "bird" and call["path"] in present:
            present[call["path"]].add(call["scientific_name"])
    return present


def photos(folder):
    """`held_out` marks the half of the groups on which nothing was tuned."""
    with (SHARED_IMAGES / folder / "manifest.csv").open(encoding="utf-8") as file:
        return [
            row
            | {"path": (path := SHARED_IMAGES / folder / row["file"]), "picture": cv2.imread(path)}
            | {"held_out": zlib.crc32(row["group"].encode()) % 2 == 1}
            for row in csv.DictReader(file)
        ]


def bird_windows(count):
    """Of recordings of single species."""
    return _windows(rows("species"), count)


def birdless_windows(count):
    """Of noise, and of field recordings in which the annotator heard no bird."""
    background = [row for row in rows("soundscapes") if row["has_bird"] == "0"]
    return _windows(rows("noise") + background, count)


def background_windows(count):
    quiet = [row for row in rows("soundscapes") if row["category"] == "no_bird_background"]
    return _windows(quiet, count)


def _windows(recordings, count):
    """Only of recordings that the gate never saw, repeated if they are too few."""
    corpus = read_corpus(SHARED_AUDIO)
    unseen = {each.path for each in corpus if each.split in (Split.TEST, Split.SET_ASIDE)}
    recordings = [row for row in recordings if row["path"] in unseen]
    random.Random(0).shuffle(recordings)
    windows = []
    for recording in recordings:
        sound = read_recording(recording["path"])
        windows += list(sound[: len(sound) - len(sound) % CHUNK_SAMPLES].reshape(-1, CHUNK_SAMPLES))
        if len(windows) >= count:
            break
    return np.resize(np.array(windows), (count, CHUNK_SAMPLES))
