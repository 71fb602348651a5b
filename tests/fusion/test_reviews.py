import tempfile
from datetime import UTC, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from tests.support.edits import delete
from tests.support.learning import stored, verdict_on
from tests.support.ledger import clip_of, open_ledger, record
from tests.support.sightings import photo_of, seen
from tests.support.sound import DAWN, event
from zwitscher.errors import ZwitscherError
from zwitscher.messages import Candidate, Embedding, Rescored, Review
from zwitscher.species import RangeTable, Species
from zwitscher.store.database import open_database
from zwitscher.store.lessons import examples_for
from zwitscher.store.search import Search
from zwitscher_fusion import waiting

EVENING = DAWN + timedelta(hours=12)
TIT, ROBIN = Species("Parus major", "Great Tit"), Species("Erithacus rubecula", "European Robin")
WREN = Species("Troglodytes troglodytes", "Eurasian Wren")


def lessons(folder):
    with open_database(folder / "zwitscher.db", writer=False).connect() as db:
        return [each.verdicts for each in examples_for(db, "heard")[1] if each.verdicts]


def noted(heard, *notes):
    bird = heard.candidates[0].model_copy(update={"notes": notes})
    return heard.model_copy(update={"candidates": (bird,)})


def test_a_faint_or_foreign_bird_waits_for_review_and_counts_once_confirmed(books):
    ledger, history = books
    faint = stored(books, event(0, 0.2))
    foreign = stored(books, noted(event(0, 0.95, "Certhia americana"), "out_of_range"))
    assert (faint.status, foreign.status, history.find(Search(), 9)) == ("retracted",) * 2 + ([],)
    assert "not expected here" in foreign.why
    ledger.close_visits(EVENING)
    assert {each.id for each in history.unreviewed()} == {faint.id, foreign.id}

    for each in (faint, foreign):
        after = verdict_on(books, each, "confirmed")
        assert (after.id, after.status, after.confidence, after.closed) == (
            each.id,
            "confirmed",
            1,
            True,
        )
    assert history.unreviewed() == []
    ledger.use_range("garden", RangeTable(weeks={"Certhia americana": 0}))
    assert len(history.find(Search(), 9)) == 2


def test_a_rejection_survives_redelivery_and_more_of_the_same(books):
    observation = stored(books, event(0))
    verdict_on(books, observation, "rejected")
    record(books, event(0), event(3, 0.99))
    after = books[1].get(observation.id)
    assert (after.status, after.why, after.evidence_count) == ("retracted", "You rejected it.", 2)
    assert record(books, event(100))[0].status == "confirmed"


def test_a_renamed_visit_joins_that_of_its_true_species(books, tmp_path):
    robin = stored(books, event(0, 0.9, ROBIN[0], common=ROBIN[1]))
    mistake = stored(books, event(6))
    after = verdict_on(books, mistake, "confirmed", ROBIN)
    assert (after.scientific_name, after.evidence_count, after.verdict) == (
        ROBIN[0],
        2,
        "confirmed",
    )
    assert {robin.id, mistake.id} == {after.id, books[1].find(Search(["merged"]), 9)[0].id}
    assert books[1].reviews_by_species() == {ROBIN[0]: 1}
    assert lessons(tmp_path) == [{TIT: False, ROBIN: True}]


def test_a_later_review_replaces_what_an_earlier_one_taught(books, tmp_path):
    observation = stored(books, event(0, 0.5))
    verdict_on(books, observation, "confirmed", ROBIN)
    assert verdict_on(books, observation, "confirmed", TIT).scientific_name == TIT[0]
    assert lessons(tmp_path) == [{TIT: True, ROBIN: False}]


def test_a_renaming_teaches_about_the_clip_that_was_shown(books, tmp_path):
    stored(books, event(0, 0.9, ROBIN[0], common=ROBIN[1]))
    both = verdict_on(books, stored(books, event(6, 0.99)), "confirmed", ROBIN)
    verdict_on(books, both, "confirmed", WREN)
    assert [each.get(WREN) for each in lessons(tmp_path)] == [True, True]


def test_a_class_of_the_owners_is_one_in_any_case_and_counts_in_any_script(books, tmp_path):
    for second, name in enumerate(["Лягушка A", "Лягушка a"]):
        verdict_on(books, stored(books, event(100 * second)), "confirmed", Species(name, name))
    assert {each[0] for one in lessons(tmp_path) for each in one} == {TIT[0], "Лягушка A"}
    assert [each.visits for each in books[1].counts.day(DAWN.date(), UTC)[1]] == [2]


def test_a_model_that_changed_its_embeddings_size_learns_from_the_new_ones(books, tmp_path):
    verdict_on(books, stored(books, event(0)), "confirmed")
    clip = clip_of(event(100)).model_copy(update={"embedding": Embedding(vector=b"ab", logits={})})
    record(books, clip.event)
    books[0].record_media(clip, "new")
    with open_database(tmp_path / "zwitscher.db", writer=False).connect() as db:
        assert [each.embedding for each in examples_for(db, "heard")[1]] == [clip.embedding]


def test_what_birdnet_overruled_is_not_asked_about(books):
    ledger, history = books
    stored(books, heard := event(0, 0.5, stand_in=True))
    address = {"station": "garden", "source": "fusion", "request_id": "0" * 20}
    nothing = Rescored(**address, model="BirdNET", candidates=[], range_filtered=True)
    ledger.record_rescoring(heard.id, nothing, EVENING)
    assert history.unreviewed() == []


@pytest.mark.parametrize("renamed", [False, True])
def test_another_birds_rescoring_brings_back_nothing_deleted_or_renamed(books, renamed):
    ledger, history = books
    tit = event(0).candidates
    stored(
        books, duet := event(0, candidates=tit + event(0, 0.2, WREN[0]).candidates, stand_in=True)
    )
    (visit,) = history.find(Search(), 9)
    verdict_on(books, visit, "confirmed", ROBIN) if renamed else delete(books, visit)
    address = {"station": "garden", "source": "fusion", "request_id": "0" * 20}
    opinion = Rescored(**address, model="BirdNET", candidates=tit, range_filtered=True)
    ledger.record_rescoring(duet.id, opinion, EVENING)
    assert history.find(Search(species=TIT[0]), 9) == []


def test_the_photo_of_what_proved_to_be_no_bird_goes(books):
    ledger, _ = books
    for name in ("leaf", "bird"):
        record(books, track := seen(0, {name: 0.9}, track=name))
        ledger.record_media(photo_of(track), name)
    record(books, seen(0, {}, track="leaf", revision=1, bird=0.01))
    assert ledger.drop_surplus(DAWN) == []
    assert (ledger.drop_surplus(EVENING), ledger.drop_surplus(EVENING)) == (["leaf"], [])
    assert record(books, seen(0, {"leaf": 0.9}, track="leaf")) == []


def test_a_review_that_comes_twice_counts_once(books):
    ledger, history = books
    observation = stored(books, event(0))
    old = Review(station="garden", source="api", observation_id=observation.id, verdict="rejected")
    ledger.record_review(old, EVENING)
    verdict_on(books, observation, "confirmed")
    ledger.record_review(old, EVENING)
    assert history.get(observation.id).status == "confirmed"
    with pytest.raises(ZwitscherError, match="gone"):
        ledger.record_review(
            Review(**dict(old, observation_id="0" * 20, request_id="1" * 20)), EVENING
        )


def test_neither_a_revised_track_nor_birdnet_overrules_the_owner(books):
    ledger, history = books
    (sighting,) = record(books, seen(0, {TIT[0]: 0.9}))
    verdict_on(books, sighting, "confirmed", ROBIN)
    record(books, seen(0, {"Pica pica": 0.99}, revision=1, seconds=9))
    after = history.get(sighting.id)
    assert (after.scientific_name, (after.end - after.start).seconds) == (ROBIN[0], 9)

    heard = event(500, stand_in=True)
    guess = verdict_on(books, stored(books, heard), "confirmed")
    other = Candidate(label="x", **ROBIN._asdict(), confidence=0.99)
    address = {"station": "garden", "source": "fusion", "request_id": "0" * 20}
    opinion = Rescored(**address, model="BirdNET", candidates=[other], range_filtered=True)
    ledger.record_rescoring(heard.id, opinion, EVENING)
    assert (history.get(guess.id), ledger.clips_to_rescore()) == (guess, 0)


def test_only_the_owner_or_two_senses_vouch_for_a_species(books):
    ledger, _ = books
    swan = stored(books, event(0, 0.99, "Cygnus olor"))
    record(books, seen(100, {"Pica pica": 0.99}, track="b"))
    record(books, seen(200, {TIT[0]: 0.9}), event(200))
    assert ledger.verified("garden", EVENING).here_lately == {TIT[0]}
    verdict_on(books, swan, "confirmed")
    assert ledger.verified("garden", EVENING).here_lately == {TIT[0], "Cygnus olor"}
    assert not ledger.verified("garden", EVENING + timedelta(days=15)).here_lately


def test_a_withheld_clip_leaves_no_embedding_and_is_counted(books, tmp_path):
    ledger, history = books
    (observation,) = record(books, event(0))
    ledger.record_media(clip_of(event(0), "speech"), None)
    stored(books, event(100))
    verdict_on(books, observation, "confirmed")
    assert lessons(tmp_path) == []
    assert history.media_since(DAWN) == {"clip": {"speech": 1, "stored": 1}, "photo": {}}


def test_the_doubtful_are_bounded_and_the_commonest_give_way(books, monkeypatch):
    ledger, history = books
    monkeypatch.setattr(waiting, "MOST_WAITING", 3)
    rare = stored(books, event(0, 0.2, "Avis rara"))
    common = [stored(books, event(100 * number, 0.2)) for number in range(1, 5)]
    reviewed = verdict_on(books, stored(books, event(900, 0.2)), "rejected")
    sure = stored(books, event(1000))
    ledger.close_visits(EVENING)
    assert ledger.drop_surplus(DAWN) == []

    assert sorted(ledger.drop_surplus(EVENING)) == sorted(event(at, 0.2).id for at in (100, 200))
    left = {each.id for each in history.changes(0, 100)}
    assert left == {rare.id, common[2].id, common[3].id, reviewed.id, sure.id}


STEPS = st.one_of(
    st.builds(
        event,
        st.integers(0, 30).map(lambda window: 10 * window),
        st.sampled_from([0.2, 0.5, 0.9]),
        st.sampled_from([TIT[0], ROBIN[0]]),
    ),
    st.tuples(
        st.integers(0, 9), st.sampled_from([("rejected",), ("confirmed",), ("confirmed", ROBIN)])
    ),
    st.none(),
)


@examples(max_examples=40)
@given(st.lists(STEPS, max_size=20))
def test_whatever_happens_visits_stay_whole_and_nothing_believed_is_lost(steps):
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setattr(waiting, "MOST_WAITING", 1)
        ledger, history = books = open_ledger(Path(folder))
        kept, dropped, sequence = set(), set(), 0
        for step in steps:
            visits = [each for each in history.changes(0, 999) if each.status != "merged"]
            if step is None:
                ledger.close_visits(EVENING)
                dropped |= set(ledger.drop_surplus(EVENING))
            elif not isinstance(step, tuple):
                stored(books, step)
                dropped.discard(step.id)
            elif visits:
                verdict_on(books, visits[step[0] % len(visits)], *step[1])
            kept |= {e.id for e in history.changes(0, 999) if e.was_confirmed or e.verdict}
            assert history.latest_sequence() >= sequence
            sequence = history.latest_sequence()
        everything = history.changes(0, 999)
        assert kept <= {each.id for each in everything}
        for visit in (each for each in everything if each.status != "merged"):
            evidence = history.evidence_for(visit.id)
            assert len(evidence) == visit.evidence_count
            assert (evidence[0].start, evidence[-1].end) == (visit.start, visit.end)
            assert history.best_media(visit.id, "clip")[0] not in dropped
