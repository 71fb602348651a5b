from concurrent.futures import Future
from dataclasses import replace
from datetime import timedelta

import pytest

from tests.support.learning import stored
from tests.support.sound import DAWN, event
from zwitscher.messages import Edited
from zwitscher.requests import UnavailableError

LATER = DAWN + timedelta(days=1)


@pytest.fixture
def away():
    return []


@pytest.fixture
def context(context, ledger, away):
    def review(request):
        reply = Future()
        if away:
            reply.set_exception(UnavailableError("It did not answer."))
        else:
            observation_id = ledger.record_review(request, LATER)
            reply.set_result(Edited(**request.return_address(), observation_id=observation_id))
        return reply

    return replace(context, review=review)


@pytest.fixture
def books(ledger, context):
    return ledger, context.history


def put(owner, observation, **judgement):
    return owner.put(f"/api/v1/observations/{observation.id}/review", json=judgement)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        (" kohlmeise", "Parus major"),
        ("eurasian blue tit", "Cyanistes caeruleus"),
        ("Parus caeruleus", "Cyanistes caeruleus"),
        ("<b>Garden  gate", "<b>Garden gate"),
    ],
)
def test_a_rename_takes_any_name_of_a_species_or_makes_a_class(owner, books, typed, meant):
    observation = stored(books, event(0, 0.2, "Pica pica"))
    after = put(owner, observation, verdict="confirmed", species=typed).json()
    assert (after["id"], after["scientific_name"]) == (observation.id, meant)
    assert (after["status"], after["why"]) == ("confirmed", "You confirmed it.")


def test_a_review_that_cannot_be_taken_says_why(owner, books, away):
    observation = stored(books, event(0))
    for judgement, cause in (
        ({"verdict": "confirmed", "species": "Kohlmeisse"}, "Did you mean 'Kohlmeise'"),
        ({"verdict": "confirmed", "species": "a\x00b"}, "control characters"),
        ({"verdict": "rejected", "species": "Pica pica"}, "to rename it"),
        ({"verdict": "maybe"}, "'confirmed' or 'rejected'"),
    ):
        reply = put(owner, observation, **judgement)
        assert reply.status_code == 422
        assert cause in reply.json()["detail"][0]["msg"]
    assert (
        owner.put("/api/v1/observations/x/review", json={"verdict": "rejected"}).status_code == 404
    )
    away.append(True)
    assert put(owner, observation, verdict="rejected").status_code == 503
    assert books[1].get(observation.id).verdict is None


def test_the_queue_asks_first_where_it_is_unsure_and_gives_each_species_a_turn(owner, books):
    assert owner.get("/api/v1/reviews/queue").json() == {"items": [], "reviewed": 0}
    for number, confidence in enumerate((0.99, 0.5, 0.52, 0.48, 0.12)):
        stored(books, event(100 * number, confidence))
    magpie = stored(books, event(0, 0.55, "Pica pica"))
    books[0].close_visits(LATER)
    items = owner.get("/api/v1/reviews/queue").json()["items"]
    assert [each["confidence"] for each in items[:2] + items[-2:]] == [0.5, 0.55, 0.12, 0.99]
    put(owner, magpie, verdict="rejected")
    queue = owner.get("/api/v1/reviews/queue").json()
    assert (len(queue["items"]), queue["reviewed"]) == (5, 1)


def test_sounds_like_a_given_one_are_found_whatever_they_are_named(owner, books):
    given = stored(books, event(0), sounds_like="siren")
    twin = stored(books, event(100, 0.2, "Cygnus olor"), sounds_like="siren")
    for number in range(2, 12):
        stored(books, event(100 * number), sounds_like=number)
    found = owner.get(f"/api/v1/observations/{given.id}/similar?limit=2").json()
    assert found[0]["observation"]["id"] == twin.id
    assert found[0]["likeness"] > 0.6 > 0.3 > found[1]["likeness"]
    assert owner.get(f"/api/v1/observations/{given.id}/similar?modality=seen").status_code == 404


def test_nothing_learnt_is_nothing_to_undo(owner):
    nothing = {"head": None, "attempt": None}
    assert owner.get("/api/v1/learning").json() == {"heard": nothing, "seen": nothing}
    assert owner.delete("/api/v1/learning/heard/head").status_code == 404
