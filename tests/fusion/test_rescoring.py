"""BirdNET's answers about a stand-in's clips, on a real database."""

import tempfile
from datetime import timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from tests.support.ledger import clip_of, open_ledger, record
from tests.support.sightings import seen
from tests.support.sound import DAWN, event
from zwitscher.messages import Candidate, Rescored
from zwitscher.species import RangeTable
from zwitscher.store.search import Search

EVENING = DAWN + timedelta(hours=12)
TIT, BLACKBIRD, ROBIN = "Parus major", "Turdus merula", "Erithacus rubecula"


def birds(scores):
    return tuple(
        Candidate(label=name, scientific_name=name, common_name=name, confidence=score)
        for name, score in scores.items()
    )


def stand_in(books, second, scores, clip="stored"):
    """`clip` is None for a window that got none, or why it was withheld."""
    ledger, _ = books
    window = event(
        second, model="garden", stand_in=True, candidates=birds(scores), range_filtered=False
    )
    ledger.record_event(window)
    if clip == "stored":
        ledger.record_media(clip_of(window), str(second))
    elif clip:
        ledger.record_media(clip_of(window, clip), None)
    return window


def answer(scores):
    address = {"station": "garden", "source": "fusion", "request_id": 20 * "0"}
    return Rescored(**address, model="BirdNET", candidates=birds(scores), range_filtered=True)


def rescore(books, answers):
    """Answer as many clips as there are `answers`, by their second. Returns what changed."""
    ledger, history = books
    ledger.close_visits(EVENING)
    before = history.latest_sequence()
    for _ in answers:
        clip = ledger.next_to_rescore("garden")
        scores = answers[int(clip.path)]
        ledger.record_rescoring(clip.event_id, None if scores is None else answer(scores), EVENING)
    return history.changes(before, 100)


def confirmed(books):
    return books[1].find(Search(), 100)


def roles(books, observation):
    return sorted((each.model, each.role) for each in books[1].evidence_for(observation.id))


@pytest.fixture
def visit(books):
    """Twelve seconds of a great tit, with clips of its first and its best window."""
    for second, score, clip in [(0, 0.6, "stored"), (3, 0.6, None), (6, 0.95, "stored")]:
        stand_in(books, second, {TIT: score}, clip)
    stand_in(books, 9, {TIT: 0.97}, None)
    return confirmed(books)[0]


def test_a_visit_that_birdnet_agrees_with_keeps_its_id_and_its_length(books, visit):
    (now,) = rescore(books, {0: {TIT: 0.8}, 6: {TIT: 0.4}})
    assert (now.id, now.status, now.closed) == (visit.id, "confirmed", True)
    assert (now.model, now.confidence, now.range_check) == ("BirdNET", 0.84, "expected")
    assert (now.start, now.end, now.evidence_count) == (visit.start, visit.end, 4)
    assert roles(books, now) == sorted(
        2 * [("BirdNET", "counts"), ("garden", "extends"), ("garden", "replaced")]
    )
    assert books[1].best_clip(now.id).path == "0"


def test_a_mistaken_visit_is_renamed_under_its_id(books, visit):
    (now,) = rescore(books, {0: {}, 6: {BLACKBIRD: 0.9}})
    assert (now.id, now.scientific_name, now.status) == (visit.id, BLACKBIRD, "confirmed")
    assert (now.model, now.end, now.clip_url) == ("BirdNET", visit.end, visit.clip_url)


@pytest.mark.parametrize("heard", [{}, {TIT: 0.3}, {BLACKBIRD: 0.3}])
def test_one_that_birdnet_does_not_believe_is_retracted_and_nothing_is_deleted(books, visit, heard):
    rescore(books, {0: {}, 6: heard})
    now = books[1].get(visit.id)
    assert (now.scientific_name, now.status, now.was_confirmed) == (TIT, "retracted", True)
    assert [model for model, _ in roles(books, now)].count("garden") == 4
    assert now.clip_url
    assert confirmed(books) == []


def test_nothing_changes_before_the_last_clip_and_a_restart_goes_on_from_there(
    books, visit, tmp_path
):
    assert rescore(books, {0: {BLACKBIRD: 0.9}}) == []
    books = open_ledger(tmp_path)
    assert books[0].clips_to_rescore() == 1
    (now,) = rescore(books, {6: {}})
    assert (now.id, now.scientific_name) == (visit.id, BLACKBIRD)


def test_redelivery_changes_nothing_and_no_clip_is_scored_twice(books):
    ledger, history = books
    window = stand_in(books, 0, {TIT: 0.9})
    rescore(books, {0: {BLACKBIRD: 0.9}})
    before = history.changes(0, 100)
    stand_in(books, 0, {TIT: 0.9})
    ledger.record_rescoring(window.id, answer({ROBIN: 1}), EVENING)
    assert history.changes(0, 100) == before
    assert ledger.next_to_rescore("garden") is None


def test_a_clip_that_got_no_answer_waits_behind_the_others(books, visit):
    ledger, _ = books
    ledger.postpone_rescoring(ledger.next_to_rescore("garden").event_id)
    assert (ledger.next_to_rescore("garden").path, ledger.clips_to_rescore()) == ("6", 2)


def test_garden_chosen_on_purpose_is_not_scored_again(books):
    record(books, window := event(0, model="garden"))
    books[0].record_media(clip_of(window), "0")
    assert books[0].next_to_rescore("garden") is None


def test_without_a_readable_clip_the_stand_ins_word_stands(books):
    stand_in(books, 0, {TIT: 0.9}, "speech")
    stand_in(books, 100, {TIT: 0.9})
    assert rescore(books, {100: None}) == []
    assert books[0].clips_to_rescore() == 0
    assert [each.model for each in confirmed(books)] == ["garden"] * 2


def test_a_weak_clip_does_not_overrule_a_clear_window_whose_clip_was_withheld(books):
    stand_in(books, 0, {TIT: 0.3})
    stand_in(books, 3, {TIT: 0.9}, "speech")
    (now,) = rescore(books, {0: {}})
    assert (now.status, now.model, now.evidence_count) == ("confirmed", "garden", 1)


def test_birds_that_the_stand_in_missed_or_doubted_are_found(books):
    stand_in(books, 0, {TIT: 0.3})
    changed = rescore(books, {0: {BLACKBIRD: 0.9, TIT: 0.8}})
    assert {(each.scientific_name, each.status, bool(each.clip_url)) for each in changed} == {
        (TIT, "confirmed", True),
        (BLACKBIRD, "confirmed", True),
    }


@pytest.mark.parametrize(("right", "wrong"), [(TIT, ROBIN), (ROBIN, TIT)])
def test_a_window_of_two_visits_counts_once_in_each(books, right, wrong):
    stand_in(books, 0, {TIT: 0.3, ROBIN: 0.3})
    changed = {each.scientific_name: each for each in rescore(books, {0: {right: 0.6}})}
    assert (changed[right].evidence_count, changed[wrong].evidence_count) == (1, 0)
    assert not changed[right].was_confirmed


def test_a_renamed_visit_joins_what_birdnet_heard_live(books, visit):
    (live,) = record(books, event(20, 0.9, BLACKBIRD, model="BirdNET"))
    rescore(books, {0: {BLACKBIRD: 0.9}, 6: {BLACKBIRD: 0.9}})
    (now,) = confirmed(books)
    assert (now.id, now.start, now.evidence_count) == (live.id, DAWN, 5)
    assert books[1].get(visit.id).merged_into == live.id


def test_when_a_visit_falls_apart_its_id_stays_with_the_part_that_is_believed(books):
    for second, score in [(0, 0.3), (30, 0.5), (60, 0.9)]:
        stand_in(books, second, {TIT: score})
    (visit,) = confirmed(books)
    rescore(books, {0: {TIT: 0.3}, 30: {}, 60: {TIT: 0.9}})
    assert [(each.id, each.evidence_count) for each in confirmed(books)] == [(visit.id, 1)]


def test_a_visit_that_was_split_while_it_waited_is_settled_in_both_parts(books):
    stand_in(books, 0, {TIT: 0.9})
    stand_in(books, 60, {TIT: 0.9})
    record(books, seen(30, {TIT: 0.95}))
    assert rescore(books, {0: {TIT: 0.8}}) == []
    record(books, seen(30, {}, revision=1, bird=0))
    rescore(books, {60: {TIT: 0.8}})
    assert [each.model for each in confirmed(books)] == ["BirdNET"] * 2


def test_visits_that_birdnets_other_birds_join_are_settled_too(books):
    stand_in(books, 0, {ROBIN: 0.9}, None)
    stand_in(books, 30, {TIT: 0.9})
    stand_in(books, 60, {TIT: 0.9, ROBIN: 0.9})
    rescore(books, {30: {TIT: 0.8, ROBIN: 0.8}, 60: {}})
    assert [each.model for each in confirmed(books)] == ["BirdNET"] * 2


def test_one_that_the_range_filter_retracted_is_put_right(books, visit):
    books[0].use_range("garden", RangeTable(weeks={TIT: 0}))
    assert confirmed(books) == []
    (now,) = rescore(books, {0: {BLACKBIRD: 0.9}, 6: {}})
    assert (now.id, now.status, now.range_check) == (visit.id, "confirmed", "expected")


def test_a_bird_that_was_seen_clearly_keeps_its_name(books, visit):
    record(books, seen(0, {TIT: 0.95}))
    rescore(books, {0: {BLACKBIRD: 0.9}, 6: {}})
    now = {each.scientific_name: (each.id == visit.id, each.modality) for each in confirmed(books)}
    assert now == {TIT: (True, "seen"), BLACKBIRD: (False, "heard")}


@pytest.mark.parametrize(
    ("heard", "species", "modality"),
    [
        ({TIT: 0.9}, TIT, "heard_and_seen"),
        ({BLACKBIRD: 0.9}, BLACKBIRD, "heard_and_seen"),
        ({}, "Aves", "seen"),
    ],
)
def test_a_picture_that_the_song_settled_is_named_again(books, visit, heard, species, modality):
    record(books, seen(0, {TIT: 0.5, BLACKBIRD: 0.4}))
    assert books[1].get(visit.id).modality == "heard_and_seen"
    rescore(books, {0: heard, 6: heard})
    assert [(each.scientific_name, each.modality) for each in confirmed(books)] == [
        (species, modality)
    ]


SCORES = st.dictionaries(st.sampled_from([TIT, BLACKBIRD, ROBIN]), st.sampled_from([0.3, 0.6, 0.9]))
WINDOWS = st.dictionaries(
    st.integers(0, 12).map(lambda window: 12 * window),
    st.tuples(SCORES.filter(bool), st.sampled_from(["stored", None, "speech"]), SCORES),
    max_size=8,
)


@examples(max_examples=25)
@given(WINDOWS)
def test_every_bird_of_birdnets_counts_once_and_visits_stay_apart(windows):
    answers = {second: heard for second, (_, clip, heard) in windows.items() if clip == "stored"}
    with tempfile.TemporaryDirectory() as folder:
        books = _, history = open_ledger(Path(folder))
        for second, (scores, clip, _) in windows.items():
            stand_in(books, second, scores, clip)
        rescore(books, answers)
        visits = history.find(Search(statuses=["confirmed", "retracted"]), 100)
        evidence = {visit.id: history.evidence_for(visit.id) for visit in visits}

    pieces = [(visit, piece) for visit in visits for piece in evidence[visit.id]]
    counted = [
        ((piece.start - DAWN).seconds, visit.scientific_name, piece.model)
        for visit, piece in pieces
        if piece.role == "counts" and (piece.start - DAWN).seconds in answers
    ]
    assert sorted(counted) == sorted(
        (second, name, "BirdNET") for second, heard in answers.items() for name in heard
    )
    named = sum(len(scores) for scores, _, _ in windows.values())
    assert sum(piece.model == "garden" for _, piece in pieces) == named
    for visit in visits:
        assert visit.evidence_count == sum(each.role != "replaced" for each in evidence[visit.id])
        for other in visits:
            if other.scientific_name == visit.scientific_name and other.id != visit.id:
                apart = max(other.start - visit.end, visit.start - other.end)
                assert apart.total_seconds() > 30 or 0 in (
                    other.evidence_count,
                    visit.evidence_count,
                )
