import csv
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.resources import files

import cv2
import numpy as np
import pytest
import torch
from transformers import AutoImageProcessor, SiglipVisionModel

from tests import siglip_copy
from zwitscher.chances import chance_of
from zwitscher.pictures import resized, whole
from zwitscher.settings import load_settings
from zwitscher.taxonomy import birds, canonical
from zwitscher_lab.siglip import scenes
from zwitscher_lab.siglip.compute import text_vectors_for
from zwitscher_lab.siglip.text_tower import encode
from zwitscher_vision.eyes import Eyes, Find
from zwitscher_vision.siglip.classifier import Siglip
from zwitscher_vision.siglip.geometry import WIDTH
from zwitscher_vision.siglip.known_answer import KNOWN_ANSWER
from zwitscher_vision.siglip.text_vectors import TextVectors


@pytest.fixture(scope="module")
def siglip():
    return Siglip(siglip_copy.fetch())


@pytest.fixture(scope="module")
def street():
    """A photo that comes with Ultralytics: a bus, and people in front of it."""
    return cv2.imread(str(files("ultralytics") / "assets" / "bus.jpg"))


def manifest(folder):
    with (folder / "manifest.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_it_agrees_with_transformers(siglip, street):
    model = SiglipVisionModel.from_pretrained(siglip_copy.PUBLISHED)
    processor = AutoImageProcessor.from_pretrained(siglip_copy.PUBLISHED)

    def reference(pixels):
        with torch.inference_mode():
            return torch.nn.functional.normalize(model(pixel_values=pixels).pooler_output).numpy()

    for picture in (street, street[400:560, 50:250]):
        pixels = processor(images=picture[..., ::-1].copy(), return_tensors="pt").pixel_values
        assert reference(pixels)[0] @ siglip.vectors(picture)[0] > 0.98
    KNOWN_ANSWER.check(reference(torch.tensor(KNOWN_ANSWER.question).permute(2, 0, 1)[None]))


def test_every_bird_is_there_once_under_a_label_that_names_it(siglip):
    assert tuple(siglip.species) == birds()
    assert tuple(map(canonical, siglip.labels)) == birds()


def test_the_packaged_vectors_are_what_the_lab_computes(birdnet, monkeypatch):
    packaged = TextVectors.load()
    phrases = [scenes.BIRDS, scenes.PEOPLE, scenes.BLURS, *scenes.OTHERS.values()]
    assert len(packaged.scenes) == sum(map(len, phrases))
    monkeypatch.setattr(scenes, "BIRDS", scenes.BIRDS[:2])
    monkeypatch.setattr(scenes, "PEOPLE", ())
    monkeypatch.setattr(scenes, "OTHERS", {})
    monkeypatch.setattr(scenes, "BLURS", ())
    some = [canonical(name) for name in ("Parus major", "Motacilla alba", "Cardinalis cardinalis")]
    fresh = text_vectors_for(some, load_settings(), partial(encode, source=siglip_copy.PUBLISHED))

    rows = [birds().index(species) for species in some]
    shipped = packaged.steps[rows] * packaged.scales[rows, None]
    computed = fresh.steps * fresh.scales[:, None]
    assert computed == pytest.approx(shipped - shipped.mean(axis=0), abs=0.005)
    assert fresh.commonness == pytest.approx(packaged.commonness[rows], rel=0.01)
    assert fresh.scenes == pytest.approx(packaged.scenes[:2], abs=0.01)


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (224, 224), (1080, 1920)])
@pytest.mark.parametrize("level", [0, 255])
def test_a_blank_picture_of_any_size_holds_nobody(siglip, shape, level):
    opinion = siglip.opinion(np.full((*shape, 3), level, np.uint8))
    assert np.isfinite(opinion.logits).all()
    assert opinion.logits.dtype == np.float32
    assert opinion.bird < 0.2
    assert (opinion.person, opinion.instead) == (False, "nothing")


@pytest.mark.parametrize(
    "part",
    [np.s_[:, :], np.s_[390:560, 50:250], np.s_[660:910, 40:350]],
    ids=["whole", "head", "legs"],
)
def test_a_person_is_noticed_and_is_no_bird(siglip, street, part):
    opinion = siglip.opinion(street[part])
    assert opinion.person is True
    assert opinion.bird < 0.2


def test_threads_get_the_answers_that_one_would(siglip, street):
    crops = [street[top : top + 300] for top in range(0, 800, 200)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(siglip.opinion, crops))
    for crop, opinion in zip(crops, together, strict=True):
        assert np.array_equal(opinion.logits, siglip.opinion(crop).logits)


def test_real_birds_are_named(siglip, shared_images):
    rows = manifest(shared_images / "species")
    names = np.array([species.scientific_name for species in siglip.species])
    listed = np.isin(names, [row["scientific_name"] for row in rows])
    sample = rows[::15]
    opinions = [siglip.opinion(cv2.imread(shared_images / "species" / r["file"])) for r in sample]
    named = np.array([names[listed][opinion.logits[listed].argmax()] for opinion in opinions])
    assert np.mean(named == [row["scientific_name"] for row in sample]) >= 0.7
    assert np.mean([opinion.bird > 0.5 and not opinion.person for opinion in opinions]) >= 0.95


def test_other_things_are_no_birds(siglip, shared_images):
    one_of_each = {row["category"]: row["file"] for row in manifest(shared_images / "empty")}
    opinions = {
        category: siglip.opinion(cv2.imread(shared_images / "empty" / file))
        for category, file in one_of_each.items()
    }
    assert max(opinion.bird for opinion in opinions.values()) < 0.5
    assert opinions["plants"].instead == "plant"


def test_a_person_behind_a_bird_is_noticed(siglip, street, shared_images):
    photo = min((shared_images / "species" / "Cyanistes_caeruleus").glob("*.jpg"))
    picture = resized(cv2.imread(photo), 400, 300)
    eyes, find = Eyes(None, siglip), Find(whole(picture))
    assert eyes.person_in(picture, eyes.name(picture, find)) is False
    picture[:120, :50] = resized(street[390:910, 40:250], 50, 120)
    verdict = eyes.name(picture, find)
    assert eyes.person_in(picture, verdict) is True
    assert verdict.bird > 0.5


def test_a_verdict_has_an_embedding_with_its_chances(siglip, street):
    verdict = Eyes(None, siglip).name(street, Find(whole(street)))
    best = verdict.candidates[0]
    assert len(verdict.embedding.vector) == WIDTH
    logit = verdict.embedding.logits[best.scientific_name]
    assert chance_of(logit) == pytest.approx(best.confidence, abs=0.01)
