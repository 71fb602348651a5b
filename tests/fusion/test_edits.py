"""Stars, notes and deletions."""

from datetime import timedelta

import pytest

from tests.support.edits import delete, edit, rows_of
from tests.support.learning import stored, verdict_on
from tests.support.ledger import clip_of, record
from tests.support.sightings import photo_of, seen
from tests.support.sound import DAWN, event
from zwitscher.errors import ZwitscherError
from zwitscher.store.search import Search
from zwitscher_fusion import waiting

LATER = DAWN + timedelta(days=1)
BLACKBIRD = event(0, species="Turdus merula", common="Eurasian Blackbird").candidates


def test_stars_and_notes_survive_a_merge(books):
    early, late = record(books, event(0), event(60))
    edit(books, early, note="On the roof.")
    edit(books, late, starred=True, note="With young.")
    record(books, event(30))
    (visit,) = books[1].find(Search(starred=True), 9)
    assert (visit.id, visit.note) == (early.id, "On the roof.\nWith young.")
    assert edit(books, late, note="").model_dump(include={"id", "starred", "note"}) == {
        "id": early.id,
        "starred": True,
        "note": None,
    }


def test_a_doubtful_one_with_a_star_or_a_note_is_never_dropped(books, monkeypatch):
    monkeypatch.setattr(waiting, "MOST_WAITING", 0)
    ledger, history = books
    visits = record(books, *(event(100 * number, 0.5) for number in range(3)))
    ledger.close_visits(LATER)
    edit(books, visits[0], starred=True)
    edit(books, visits[1], note="A wren?")
    ledger.drop_surplus(LATER)
    assert [bool(history.get(each.id)) for each in visits] == [True, True, False]


def test_deletion_leaves_a_tombstone_that_redelivery_does_not_revive(books, tmp_path):
    ledger, history = books
    song, track = event(0), seen(1, {"Parus major": 0.9})
    visit = stored(books, song)
    record(books, track)
    ledger.record_media(photo_of(track), "photo")
    verdict_on(books, edit(books, visit, starred=True, note="Private."), "confirmed")
    before = history.latest_sequence()
    assert sorted(delete(books, visit)) == sorted([song.id, "photo"])
    (tombstone,) = history.changes(before, 9)
    assert (tombstone.id, tombstone.status, tombstone.was_confirmed) == (visit.id, "deleted", True)
    assert not any((tombstone.note, tombstone.starred, tombstone.clip_url, tombstone.photo_url))

    assert record(books, song, track, seen(1, {"Parus major": 0.9}, revision=1)) == []
    assert ledger.record_media(clip_of(song), "again") == "again"
    assert (delete(books, visit), history.latest_sequence()) == ([], tombstone.sequence)
    for table in ("evidence", "media", "embeddings", "lessons", "reviews", "tracks"):
        assert rows_of(tmp_path, table) == []
    with pytest.raises(ZwitscherError, match="gone"):
        edit(books, visit, starred=True)
    (anew,) = record(books, event(3))
    assert (anew.id != visit.id, anew.evidence_count) == (True, 1)


def test_a_clip_stays_as_long_as_another_bird_in_it_needs_it(books, tmp_path):
    _, history = books
    duet = event(0, candidates=event(0).candidates + BLACKBIRD)
    stored(books, duet)
    tit, blackbird = sorted(history.find(Search(), 9), key=lambda each: each.scientific_name)
    ((other,),) = (piece.others for piece in history.evidence_for(tit.id))
    assert (other.observation_id, other.common_name) == (blackbird.id, "Eurasian Blackbird")
    for each in (tit, blackbird):
        verdict_on(books, each, "confirmed")
    assert delete(books, tit) == []
    assert [lesson[1] for lesson in rows_of(tmp_path, "lessons")] == ["Turdus merula"]
    assert history.get(blackbird.id).clip_url
    assert delete(books, blackbird) == [duet.id]


def test_similar_ones_follow_arrivals_and_deletions(books):
    def alike():
        return [each.id for each, _ in books[1].similar(first.id, "heard", 9)]

    first, second = stored(books, event(0)), stored(books, event(100), "gate")
    assert alike() == [second.id]
    delete(books, second)
    third, fourth = stored(books, event(200), "gate"), stored(books, event(300))
    assert alike() == [fourth.id, third.id]
