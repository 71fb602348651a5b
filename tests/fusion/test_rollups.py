"""Whatever happens to the observations, counts and searches equal a plain look at each."""

import random
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support.edits import delete, edit, rows_of
from tests.support.learning import verdict_on
from tests.support.ledger import clip_of
from tests.support.sightings import photo_of, seen
from tests.support.sound import DAWN, event
from zwitscher.errors import ZwitscherError
from zwitscher.messages import Effort
from zwitscher.species import RangeTable, Species
from zwitscher.store.search import Search
from zwitscher.times import EPOCH, week_of

NAMES = "Parus major", "Turdus merula", "Pica pica"
ZONES = "Europe/Berlin", "Asia/Kathmandu", "America/St_Johns", "Australia/Lord_Howe"
# Berlin's two changes of the clock, midnight in Kathmandu, and the edge between two strips.
EDGES = "2026-03-29T01:00Z", "2026-10-25T01:00Z", "2026-05-04T18:15Z", "2026-05-07T00:00Z"
STATUSES = "provisional", "confirmed", "retracted", "merged", "deleted"


def change_something(books, chance):
    ledger, history = books
    name, score = chance.choice(NAMES), chance.choice([0.5, 0.85, 0.95, 0.995])
    at = datetime.fromisoformat(chance.choice(EDGES)) + timedelta(seconds=chance.randint(-70, 70))
    step, known = chance.random(), history.changes(0, 999)
    if step < 0.45 or not known:
        song = event(0, score, name, common=name, at=at, range_filtered=False)
        ledger.record_event(song)
        ledger.record_media(clip_of(song, "speech"), None)
        if chance.random() < 0.5:
            ledger.record_media(clip_of(song), song.id)
    elif step < 0.6:
        second, revision = (at - DAWN).total_seconds(), len(known)
        track = seen(second, {name: score}, track=f"{at:%F}", revision=revision)
        ledger.record_event(track)
        ledger.record_media(photo_of(track), track.id)
    elif step < 0.7:
        verdict_on(books, chance.choice(known), "confirmed", Species(name, name))
    elif step < 0.77:
        verdict_on(books, chance.choice(known), "rejected")
    elif step < 0.85:
        edit(books, chance.choice(known), starred=chance.random() < 0.8)
    elif step < 0.92:
        delete(books, chance.choice(known))
    elif step < 0.96:
        ledger.use_range("garden", RangeTable(weeks={name: 0}))
        ledger.use_range("garden", None)
    else:
        ledger.close_visits(at)


def check_counts(counts, confirmed, zone):
    local = [(each.scientific_name, each.start.astimezone(zone)) for each in confirmed]
    assert {each.scientific_name: each.visits for each in counts.species()} == Counter(
        name for name, _ in local
    )
    calendar = {day.date: (day.visits, day.species) for day in counts.calendar(2026, zone)}
    assert sum(visits for visits, _ in calendar.values()) == len(local)
    for day in {start.date() for _, start in local}:
        names = [name for name, start in local if start.date() == day]
        assert calendar[day] == (len(names), len(set(names) - {"Aves"}))
        hours, species = counts.day(day, zone)
        assert {each.scientific_name for each in species} == set(names)
        for each in species:
            own = [one.start for one in confirmed if one.scientific_name == each.scientific_name]
            assert each.by_hour == [sum(h.start <= one < h.end for one in own) for h in hours]
            assert each.first_ever == (each.first == min(own) and each.scientific_name != "Aves")
    habits, starts = counts.habits(NAMES[0], zone), [at for name, at in local if name == NAMES[0]]
    assert +Counter({h.hour: h.visits for h in habits.rhythm}) == Counter(at.hour for at in starts)
    assert +Counter({w.week: w.visits for w in habits.season}) == Counter(map(week_of, starts))


def check_a_search(history, everything, chance):
    def perhaps(*values):
        return chance.choice(values) if chance.random() < 0.25 else None

    search = Search(
        statuses=["confirmed", *chance.sample(STATUSES, 2)],
        part_of_name=perhaps("P", "MER"),
        modality=perhaps("heard", "seen", "heard_and_seen"),
        verdict=perhaps("confirmed", "rejected", "none"),
        starred=perhaps(True, False),
        has_clip=perhaps(True, False),
        has_photo=perhaps(True, False),
        min_confidence=perhaps(0.9, 0.99, 1) or 0,
    )
    wanted = [
        each
        for each in everything
        if each.status in search.statuses
        and (search.part_of_name or "").lower() in each.scientific_name.lower()
        and search.modality in {None, each.modality}
        and search.verdict in {None, each.verdict or "none"}
        and search.starred in {None, each.starred}
        and search.has_clip in {None, bool(each.clip_url)}
        and search.has_photo in {None, bool(each.photo_url)}
        and each.confidence >= search.min_confidence
    ]
    assert history.find(search, 5) == sorted(wanted, key=lambda o: (o.start, o.id))[:-6:-1]


@pytest.mark.parametrize("seed", range(4))
def test_rollups_equal_a_plain_count_after_any_changes(books, tmp_path, seed):
    (_, history), chance = books, random.Random(seed)
    for zone in ZONES:
        for _ in range(18):
            with suppress(ZwitscherError):  # it is deleted
                change_something(books, chance)
        everything = history.changes(0, 999)
        confirmed = [each for each in everything if each.status == "confirmed"]
        check_counts(history.counts, confirmed, ZoneInfo(zone))
        for _ in range(8):
            check_a_search(history, everything, chance)
    fates = Counter((row[1], row[5] or "stored") for row in rows_of(tmp_path, "media"))
    counted = history.media_since(EPOCH)
    assert {(kind, fate): n for kind in counted for fate, n in counted[kind].items()} == fates
    assert history.reviews_by_species() == Counter(
        each.scientific_name for each in everything if each.verdict
    )


def test_effort_is_the_time_in_which_any_source_was_analysed(books):
    (ledger, history), chance, listened = books, random.Random(0), set()
    eve = datetime(2026, 5, 6, 21, tzinfo=UTC)  # the day after begins a new strip
    for _ in range(25):
        start = chance.randrange(6 * 3600)
        end = start + chance.randrange(1500)
        span = {"time": eve + timedelta(seconds=start), "end": eve + timedelta(seconds=end)}
        effort = Effort(station="garden", source=chance.choice("ab"), modality="heard", **span)
        ledger.record_effort(effort)
        ledger.record_effort(effort)
        listened.update(range(start, end))
    hours, _ = history.counts.day(eve.date() + timedelta(days=1), ZoneInfo("Europe/Moscow"))
    by_hour = Counter(second // 3600 for second in listened)
    assert [(h.listened, h.watched) for h in hours] == [(by_hour[n], 0) for n in range(24)]
