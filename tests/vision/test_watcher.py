"""Frames in, tracks out, with the tiny detector."""

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.detector import (
    SPECIES,
    draw_blue_tit,
    draw_great_tit,
    draw_person,
    tiny_detector,
)
from tests.support.eyes import (
    BLUE_TIT,
    GARDEN,
    GREAT_TIT,
    ByColour,
    Guest,
    draw_squirrel,
    frames,
    last_words,
    photos,
)
from zwitscher.boxes import Box
from zwitscher.errors import ZwitscherError
from zwitscher.observations import PERHAPS_A_BIRD, SURE_BY_SIGHT, SURELY_A_BIRD, VISIT_GAP
from zwitscher.pictures import decoded
from zwitscher.settings import View
from zwitscher_vision import trail, watcher
from zwitscher_vision.candidates import Site
from zwitscher_vision.detector import Detector
from zwitscher_vision.eyes import Eyes
from zwitscher_vision.offline import watch
from zwitscher_vision.opinion import Opinion
from zwitscher_vision.watcher import Watcher

ELSEWHERE = Box(900, 100, 1020, 185)


@pytest.fixture(scope="module")
def detector():
    return Detector(tiny_detector())


@pytest.fixture(params=["two-stage", "one-stage", "no detector"])
def eyes(request, detector):
    if request.param == "one-stage":
        return Eyes(Detector(tiny_detector(SPECIES)), None)
    return Eyes(detector if request.param == "two-stage" else None, ByColour())


def results(eyes, seconds, *guests, rate=4, **options):
    return list(
        watch(Watcher("garden", "cam", eyes, **options), frames(seconds, *guests, rate=rate))
    )


def visits(results):
    """The species, start and end of each track that is a bird."""
    return [
        (each.candidates[0].scientific_name, each.time.timestamp(), each.end.timestamp())
        for each in last_words(results)
        if each.track.bird >= SURELY_A_BIRD
    ]


def about(seconds, within=1):
    return pytest.approx(seconds, abs=within)


def test_a_visit_is_one_track_with_a_photo_of_the_bird(eyes):
    found = results(eyes, 12, Guest(draw_great_tit, 1, 7, speed=60))
    assert visits(found) == [(GREAT_TIT, 1, about(6, within=5.1))]
    assert last_words(found)[0].track.settled
    # A square around the bird's 120 pixels, with 15% on each side.
    assert decoded(photos(found)[-1].media).shape[:2] == (about(156, within=25),) * 2


def test_two_birds_at_once_each_get_a_track(eyes):
    found = results(eyes, 8, Guest(draw_great_tit, 1, 6), Guest(draw_blue_tit, 2, 5, ELSEWHERE))
    assert [visit[:2] for visit in visits(found)] == [(GREAT_TIT, 1), (BLUE_TIT, 2)]
    assert len({photo.event.subject for photo in photos(found)}) == 2


def test_a_bird_that_sits_still_is_not_lost_and_costs_nothing(eyes):
    with patch.object(eyes, "find", wraps=eyes.find) as find:
        found = results(eyes, 130, Guest(draw_great_tit, 1, 120, hop=0), rate=1)
    assert visits(found) == [(GREAT_TIT, 1, 119)]
    assert find.call_count < 6
    ends = [event.end for event in found if event.kind == "event"]
    assert max(np.diff(ends)) < VISIT_GAP / 2  # or fusion would close the visit meanwhile


def test_a_bird_that_was_there_before_the_camera_started_is_found(eyes):
    guest = Guest(draw_great_tit, -1, 5, Box(400, 200, 800, 480), hop=0)
    assert [visit[:2] for visit in visits(results(eyes, 4, guest))] == [(GREAT_TIT, 0)]


def test_a_small_bird_keeps_its_pixels(detector):
    guest = Guest(draw_great_tit, 1, 4, Box(600, 300, 632, 322), hop=3)
    assert not detector.detect(guest(GARDEN.copy(), 2))
    found = results(Eyes(detector, None), 5, guest)
    assert [each.track.bird >= SURELY_A_BIRD for each in last_words(found)] == [True]


def test_a_bird_that_takes_the_place_of_another_is_another_track(detector):
    guests = Guest(draw_great_tit, 1, 4), Guest(draw_blue_tit, 4, 20)
    found = visits(results(Eyes(detector, ByColour()), 22, *guests))
    assert [visit[0] for visit in found] == [GREAT_TIT, BLUE_TIT]


def test_what_fools_the_detector_is_overruled_and_gets_no_photo(detector):
    found = results(Eyes(detector, ByColour()), 8, Guest(draw_squirrel, 1, 6))
    assert found[0].track.bird >= PERHAPS_A_BIRD
    assert (visits(found), photos(found)) == ([], [])


def test_a_classifier_that_takes_anything_for_a_bird_needs_the_detectors_word(detector):
    speck, classifier = Guest(draw_great_tit, 1, 4, Box(600, 300, 606, 304), hop=2), ByColour()
    classifier.finds_birds = False
    classifier.opinion = lambda _: Opinion(np.array([9, 0], "f4"), bird=0.99, person=None)
    assert not results(Eyes(detector, classifier), 5, speck)
    assert len(visits(results(Eyes(detector, classifier), 5, Guest(draw_great_tit, 1, 4)))) == 1


def test_an_empty_feeder_that_looks_a_little_like_a_bird_is_none():
    classifier = ByColour()
    classifier.opinion = lambda _: Opinion(np.zeros(2, "f4"), bird=0.7, person=False)
    assert not results(Eyes(None, classifier), 5)
    assert len(visits(results(Eyes(None, classifier), 5, Guest(draw_great_tit, 1, 4)))) == 1


def test_a_masked_bird_does_not_count(eyes):
    view = View(masks=[[(0.6, 0), (1, 0), (1, 0.5), (0.6, 0.5)]])
    guests = Guest(draw_great_tit, 1, 4), Guest(draw_blue_tit, -1, 4, ELSEWHERE)
    assert [visit[0] for visit in visits(results(eyes, 5, *guests, view=view))] == [GREAT_TIT]


@pytest.mark.parametrize(
    ("names", "classifier", "beside", "withheld"),
    [
        (("bird", "bird", "person"), ByColour(person=None), True, "person"),
        (("bird", "bird", "person"), ByColour(person=None), False, None),
        (("bird", "bird", "gnome"), ByColour(person=True), False, "person"),
        (("bird", "bird", "gnome"), ByColour(person=False), False, None),
        (("bird", "bird", "gnome"), ByColour(person=None), False, "unchecked"),
        (("bird", "bird", "gnome"), None, False, "unchecked"),
    ],
)
def test_a_photo_is_stored_only_if_a_model_has_found_nobody_in_it(
    names, classifier, beside, withheld
):
    guests = [Guest(draw_great_tit, 1, 4, Box(500, 300, 740, 420))]
    guests += [Guest(draw_person, -1, 9, Box(520, 212, 560, 298), hop=0)] * beside
    found = results(Eyes(Detector(tiny_detector(names)), classifier), 5, *guests)
    assert last_words(found)[0].track.bird >= SURELY_A_BIRD
    assert {(photo.withheld, bool(photo.media)) for photo in photos(found)} == {
        (withheld, not withheld)
    }


def test_a_species_out_of_range_is_not_forced_on_a_local_one(detector):
    eyes = Eyes(detector, ByColour(), Site(lambda name: name == BLUE_TIT))
    (event,) = last_words(results(eyes, 5, Guest(draw_great_tit, 1, 4)))
    assert event.range_filtered
    assert [each.scientific_name for each in event.candidates] == [BLUE_TIT]
    assert event.candidates[0].confidence < 0.01


def test_a_visit_has_a_budget_of_crops_and_a_clear_bird_needs_fewer(detector):
    doubtful, clear = ByColour(sharpness=0.5), ByColour()
    for classifier in (doubtful, clear):
        found = results(Eyes(detector, classifier), 100, Guest(draw_great_tit, 1, 98), rate=4)
        (event,) = last_words(found)
        assert (event.candidates[0].confidence >= SURE_BY_SIGHT) == (classifier is clear)
        assert event.end.timestamp() == about(97, within=2)
    survey = 1
    assert clear.crops <= doubtful.crops == trail.MOST_CROPS + survey


def test_the_first_notice_does_not_wait_for_the_classifier(detector):
    classifier = ByColour()
    cam = Watcher("garden", "cam", Eyes(detector, classifier))
    news = [each for frame in frames(1.1, Guest(draw_great_tit, 1, 4)) for each in cam.look(*frame)]
    assert [(each.end.timestamp(), each.candidates) for each in news] == [(1, ())]
    assert (news[0].track.settled, classifier.crops) == (False, 0)


def test_motion_that_shows_no_bird_does_not_keep_the_classifier_busy(detector):
    places = np.random.default_rng(0).uniform(0, (1200, 650), (60, 2))
    leaves = [
        Guest(draw_squirrel, second, second + 0.5, Box(0, 0, 30, 30).moved(*place))
        for second, place in enumerate(places)
    ]
    classifier = ByColour()
    found = results(Eyes(detector, classifier), 60, *leaves, Guest(draw_blue_tit, 50, 53))
    assert [visit[0] for visit in visits(found)] == [BLUE_TIT]
    at_the_end = watcher.MOST_ENDED_TRAILS + watcher.MOST_TRAILS
    assert classifier.crops <= watcher.CROPS_IN_VAIN + 60 / watcher.IN_VAIN_SECONDS + at_the_end


@settings(max_examples=15)
@given(st.integers(0, 1000), st.integers(1, 40))
def test_a_classifier_that_never_answers_leaves_a_bounded_queue(seed, count):
    random = np.random.default_rng(seed)
    cam = Watcher("garden", "cam", Eyes(None, ByColour()))
    for second in range(40):
        corners = random.uniform(-20, (1270, 710), (count, 2))
        cam.look(GARDEN, [Box(0, 0, 25, 25).moved(*corner) for corner in corners], second)
    cam.interrupt()
    waiting = list(iter(lambda: cam.next_shot(40), None))
    assert 0 < len(waiting) <= watcher.MOST_TRAILS + watcher.MOST_ENDED_TRAILS


def test_a_detector_that_knows_no_bird_is_refused():
    with pytest.raises(ZwitscherError, match="no class that is `bird`"):
        Eyes(Detector(tiny_detector(("cat", "dog", "person"))), None)
