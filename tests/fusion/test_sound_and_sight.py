import tempfile
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from tests.support.ledger import open_ledger, record
from tests.support.sightings import photo_of, seen
from tests.support.sound import DAWN, event
from zwitscher.observations import VISIT_GAP
from zwitscher.species import RangeTable
from zwitscher.store.search import Search
from zwitscher_fusion.naming import name_track
from zwitscher_fusion.visits import first_evidence, joined, sound_grounds

GREAT, MARSH, WILLOW = "Parus major", "Poecile palustris", "Poecile montanus"
DOUBTFUL = {WILLOW: 0.55, MARSH: 0.4}
EVENING = DAWN + timedelta(hours=12)


def test_a_bird_heard_and_seen_is_one_observation_with_its_photo(books):
    ledger, history = books
    picture = seen(10, {GREAT: 0.9})
    (observation,) = record(books, event(0, 0.8, GREAT), picture)
    ledger.record_media(photo_of(picture), "tit.jpg")
    assert (observation.modality, observation.why) == (
        "heard_and_seen",
        "It was seen clearly, and heard too.",
    )
    assert history.get(observation.id).photo_url
    song, track = history.evidence_for(observation.id)
    assert (song.modality, track.label, track.candidates[0].confidence) == (
        "heard",
        "PARUS MAJOR",
        0.9,
    )


def test_the_first_notice_becomes_the_species_under_the_same_id(books):
    (notice,) = record(books, seen(0, {}, bird=0.6, settled=False))
    (named,) = record(books, seen(0, {GREAT: 0.9}, revision=1))
    assert (notice.scientific_name, notice.status) == ("Aves", "provisional")
    assert (named.id, named.scientific_name, named.status) == (notice.id, GREAT, "confirmed")
    assert record(books, seen(0, {}, bird=0.6, settled=False)) == []


def test_a_late_song_settles_a_doubtful_picture_under_the_same_id(books):
    ledger, _ = books
    (unsure,) = record(books, seen(0, DOUBTFUL))
    ledger.close_visits(EVENING)
    (settled,) = record(books, event(12, 0.9, MARSH))
    assert (unsure.common_name, unsure.status) == ("Unidentified bird", "confirmed")
    assert (settled.id, settled.scientific_name) == (unsure.id, MARSH)
    assert settled.modality == "heard_and_seen"


@pytest.mark.parametrize(
    ("chance", "threshold", "song", "named"),
    [
        (0.6, 0.5, 0, True),
        (0.9, 0.95, 0, False),
        (0.1, None, 0.85, True),
        (0.1, 0.95, 0.85, False),
    ],
)
def test_the_owners_threshold_names_a_track(chance, threshold, song, named):
    picture = seen(0, {MARSH: chance})
    candidates = [picture.candidates[0].model_copy(update={"threshold": threshold})]
    candidate, _ = name_track(picture.track, candidates, {MARSH: song})
    assert candidate.scientific_name == (MARSH if named else "Aves")


def test_two_weak_opinions_that_agree_make_a_record(books):
    (observation,) = record(books, event(0, 0.3, MARSH), seen(5, {MARSH: 0.35}, settled=False))[-1:]
    assert (observation.scientific_name, observation.status) == (MARSH, "confirmed")
    assert observation.why == "The picture left doubt, and the sound settled it."


@pytest.mark.parametrize("chances", [{WILLOW: 0.8, MARSH: 0.2}, {WILLOW: 0.99}])
def test_a_bird_singing_elsewhere_never_renames_a_clear_picture(books, chances):
    changed = record(books, event(0, 1.0, MARSH), seen(0, chances), event(3, 1.0, MARSH))
    assert {(each.scientific_name, each.modality) for each in changed} == {
        (WILLOW, "seen"),
        (MARSH, "heard"),
    }


def test_a_song_does_not_name_a_picture_that_looks_nothing_like_it(books):
    changed = record(books, event(0, 1.0, GREAT), seen(0, DOUBTFUL | {GREAT: 0.01}))
    assert {each.scientific_name for each in changed} == {GREAT, "Aves"}


def test_a_notice_of_what_turns_out_to_be_a_squirrel_is_retracted(books):
    (notice,) = record(books, seen(0, {}, bird=0.6, settled=False))
    (gone,) = record(books, seen(0, {}, bird=0.01, revision=1))
    assert (gone.id, gone.status, gone.was_confirmed) == (notice.id, "retracted", False)
    assert record(books, seen(3, {}, track="b"))[0].id != notice.id


def test_a_renamed_track_takes_its_photo_along_and_parts_what_it_had_joined(books):
    ledger, history = books
    bridge = seen(30, {GREAT: 0.8})
    record(books, event(0), bridge, event(60))
    ledger.record_media(photo_of(bridge), "bridge.jpg")
    record(books, seen(30, {MARSH: 0.95}, revision=1))
    assert [
        (each.scientific_name, each.modality, bool(each.photo_url))
        for each in history.find(Search(), 9)
    ] == [(GREAT, "heard", False), (MARSH, "seen", True), (GREAT, "heard", False)]


@pytest.mark.parametrize(
    ("chances", "filtered", "song", "modality"),
    [
        ({MARSH: 0.3, GREAT: 0.06}, True, 0.9, "heard_and_seen"),
        ({MARSH: 0.3, GREAT: 0.06}, True, 0.6, "heard"),
        ({MARSH: 0.05, GREAT: 0.015}, True, 0.9, "heard"),
        ({MARSH: 0.05, GREAT: 0.015}, False, 0.9, "heard_and_seen"),
        ({MARSH: 0.7, GREAT: 0.015}, False, 0.9, "heard"),
    ],
)
def test_a_clear_song_gets_a_poor_picture_that_is_likely_of_the_singer(
    books, chances, filtered, song, modality
):
    changed = record(books, seen(5, chances, range_filtered=filtered), event(0, song, GREAT))
    assert [each.modality for each in changed if each.scientific_name == GREAT] == [modality]


def test_a_later_photo_replaces_the_earlier_but_a_withheld_one_does_not(books):
    ledger, history = books
    first, second, third = (seen(0, {GREAT: 0.9}, revision=n, seconds=n) for n in (1, 2, 3))
    (observation,) = record(books, third)
    assert ledger.record_media(photo_of(first), "first") is None
    before = history.latest_sequence()
    assert ledger.record_media(photo_of(second), "second") == "first"
    assert [each.id for each in history.changes(before, 10)] == [observation.id]
    assert ledger.record_media(photo_of(second), "second") is None
    assert ledger.record_media(photo_of(first), "first") == "first"
    assert ledger.record_media(photo_of(third, "person"), None) is None
    assert history.best_media(observation.id, "photo")[0] == "second"


def test_a_picture_taken_without_a_location_is_named_again_once_there_is_one(books):
    ledger, history = books
    chickadee = seen(0, {"Poecile carolinensis": 0.8, MARSH: 0.18}, range_filtered=False)
    (abroad,) = record(books, chickadee)
    ledger.use_range("garden", RangeTable(weeks={"Poecile carolinensis": 0}))
    here = history.get(abroad.id)
    assert (here.scientific_name, here.status, here.range_check) == (MARSH, "confirmed", "expected")


SECONDS = st.integers(0, 50).map(lambda window: 3 * window)
SONGS = st.builds(
    event, SECONDS, st.sampled_from([0.3, 0.55, 0.9]), st.sampled_from([GREAT, MARSH, WILLOW])
)
OPINIONS = st.tuples(
    st.sampled_from([{}, DOUBTFUL, {MARSH: 0.9, WILLOW: 0.1}, {GREAT: 0.8}, {GREAT: 0.3}]),
    st.sampled_from([0.1, 0.4, 0.9, 0.99]),
    st.booleans(),
)
LIVES = st.tuples(SECONDS, st.lists(OPINIONS, min_size=1, max_size=4))


def expected_visits(songs, tracks):
    """From all the evidence at once, with no database and no history."""
    pieces = [
        first_evidence(song, song.candidates[0], sound_grounds(song.candidates[0]))
        for song in songs
    ]
    for track in tracks:
        near = [
            song.candidates[0]
            for song in songs
            if song.time - track.end <= VISIT_GAP and track.time - song.end <= VISIT_GAP
        ]
        near.sort(key=lambda bird: bird.confidence)
        heard = {bird.scientific_name: bird.confidence for bird in near}
        if naming := name_track(track.track, track.candidates, heard):
            pieces.append(first_evidence(track, *naming))
    visits = joined(sorted(pieces, key=lambda piece: piece.start))
    return [visit for visit in visits if visit.status(closed=True) == "confirmed"]


@examples(max_examples=120)
@given(st.sets(SONGS, max_size=8), st.lists(LIVES, max_size=5), st.randoms(use_true_random=False))
def test_visits_do_not_depend_on_order_delay_or_repetition(songs, lives, random):
    tracks = [
        [
            seen(start, chances, track=str(name), revision=n, seconds=9 * n, bird=bird, settled=end)
            for n, (chances, bird, end) in enumerate(opinions)
        ]
        for name, (start, opinions) in enumerate(lives)
    ]
    events = sorted(songs, key=lambda song: song.id) + [each for life in tracks for each in life]
    arrivals = events + random.sample(events, len(events) // 2)
    random.shuffle(arrivals)
    with tempfile.TemporaryDirectory() as folder:
        ledger, history = open_ledger(Path(folder))
        for each in arrivals:
            ledger.record_event(each)
            if each.track:
                ledger.record_media(photo_of(each), each.id)
            if random.random() < 0.3:
                ledger.close_visits(EVENING)
        ledger.close_visits(EVENING)
        stored = history.find(Search(), 100)
        for each in stored:
            assert len(history.evidence_for(each.id)) == each.evidence_count
            assert bool(each.photo_url) == (each.modality != "heard")

    def essence(visits):
        facts = "scientific_name start end confidence evidence_count modality grounds".split()
        return sorted([getattr(visit, fact) for fact in facts] for visit in visits)

    assert essence(stored) == essence(expected_visits(songs, [life[-1] for life in tracks]))
