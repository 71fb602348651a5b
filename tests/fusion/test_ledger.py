import tempfile
from datetime import timedelta
from pathlib import Path

from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from tests.support.ledger import clip_of, open_ledger, record
from tests.support.sound import DAWN, event
from zwitscher.messages import Gap
from zwitscher.settings import load_settings
from zwitscher.species import RangeTable
from zwitscher.store.search import Search
from zwitscher.times import week_of
from zwitscher_fusion.visits import confirmed_visits

EVENING = DAWN + timedelta(hours=12)
HERE_NOW = RangeTable(weeks={"Parus major": 1 << week_of(DAWN)})
HERE_IN_JANUARY = RangeTable(weeks={"Parus major": 0b11111})


def test_a_songs_windows_become_one_observation_under_one_id(books):
    (first,) = record(books, event(0, 0.5))
    (then,) = record(books, event(3, 0.8), event(36, 0.4))
    assert (first.status, then.status) == ("provisional", "confirmed")
    assert (then.id, then.confidence, then.evidence_count) == (first.id, 0.85, 3)
    assert then.end - then.start == timedelta(seconds=39)
    assert record(books, event(70))[0].id != first.id


def test_a_doubtful_one_is_retracted_at_its_close_and_late_evidence_revives_it(books):
    ledger, history = books
    (doubtful,) = record(books, event(0, 0.3))
    ledger.close_visits(DAWN + timedelta(seconds=33))
    assert not history.get(doubtful.id).closed
    ledger.close_visits(DAWN + timedelta(seconds=34))
    assert history.get(doubtful.id).status == "retracted"
    assert [(each.id, each.status) for each in record(books, event(6))] == [
        (doubtful.id, "confirmed")
    ]


def test_late_evidence_joins_two_and_the_confirmed_id_lives_on(books):
    ledger, history = books
    weak, strong = record(books, event(0, 0.3), event(60, 0.9))
    ledger.record_media(clip_of(event(0, 0.3)), "media/a.opus")
    kept, merged = record(books, event(30, 0.4))
    assert (kept.id, kept.evidence_count, kept.start) == (strong.id, 3, DAWN)
    assert (merged.id, merged.status, merged.merged_into) == (weak.id, "merged", strong.id)
    assert len(history.evidence_for(kept.id)) == 3
    assert kept.clip_url
    assert history.best_media(kept.id, "clip")[0] == "media/a.opus"


def test_redelivery_changes_nothing(books):
    ledger, history = books
    record(books, event(0))
    ledger.record_media(clip_of(event(0)), "a")
    before = history.changes(0, 100)
    ledger.record_event(event(0))
    ledger.record_media(clip_of(event(0)), "a")
    assert history.changes(0, 100) == before


def test_the_best_clip_that_was_not_withheld_is_served(books):
    ledger, history = books
    (observation,) = record(books, event(0, 0.5), event(3, 0.8), event(6, 0.9))
    ledger.record_media(clip_of(event(6, 0.9), "speech"), None)
    assert history.get(observation.id).clip_withheld == "speech"
    ledger.record_media(clip_of(event(3, 0.8)), "better")
    ledger.record_media(clip_of(event(0, 0.5)), "worse")
    assert history.get(observation.id).clip_withheld is None
    assert history.best_media(observation.id, "clip")[0] == "better"


def test_a_mistyped_location_can_be_corrected(books):
    ledger, history = books
    (observation,) = record(books, event(0, range_filtered=False))
    ledger.use_range("garden", HERE_IN_JANUARY)
    assert history.get(observation.id).status == "retracted"
    assert record(books, event(900, range_filtered=False))[0].status == "retracted"
    ledger.use_range("garden", HERE_NOW)
    assert [each.range_check for each in history.find(Search(), 9)] == ["expected"] * 2


def test_stations_keep_their_own_visits(books, tmp_path):
    books[0].register(load_settings(data=tmp_path, station="roof"))
    assert len(record(books, event(0), event(3, station="roof"))) == 2


def test_adjoining_gaps_become_one(books):
    ledger, history = books
    for second in (0, 6, 3, 3, 60):
        span = event(second).model_dump(include={"station", "source", "time", "end"})
        ledger.record_gap(Gap(**span, modality="heard", reason="no_model"))
    gaps = [((gap["end"] - gap["start"]).seconds, gap["reason"]) for gap in history.latest_gaps(9)]
    assert gaps == [(3, "no_model"), (51, "not_running"), (9, "no_model")]


EVENTS = st.builds(
    event,
    st.integers(0, 80).map(lambda window: 3 * window),
    st.sampled_from([0.3, 0.55, 0.9]),
    st.sampled_from(["Parus major", "Turdus merula"]),
)


@examples(max_examples=60)
@given(st.lists(EVENTS, max_size=16), st.randoms(use_true_random=False))
def test_visits_do_not_depend_on_order_repetition_or_closing_between(events, random):
    arrivals = events + random.sample(events, len(events) // 2)
    random.shuffle(arrivals)
    with tempfile.TemporaryDirectory() as folder:
        ledger, history = open_ledger(Path(folder))
        for each in arrivals:
            ledger.record_event(each)
            if random.random() < 0.3:
                ledger.close_visits(EVENING)
        ledger.close_visits(EVENING)
        stored = history.find(Search(), 100)

    def essence(visits):
        return sorted(
            (v.scientific_name, v.start, v.end, v.confidence, v.evidence_count) for v in visits
        )

    in_order = sorted(set(events), key=lambda each: each.time)
    assert essence(stored) == essence(confirmed_visits(in_order))
