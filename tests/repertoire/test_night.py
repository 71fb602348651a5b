import csv
import sqlite3
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from itertools import count

import numpy as np
import pytest
from typer.testing import CliRunner

from tests.repertoire.garden import TIT, Garden
from tests.support import eventually
from tests.support.sound import DAWN, event
from tests.syllables.songs import MOTIF, note, scene, sing
from zwitscher.repertoires.shelf import LAST_NIGHT, NAMES, TYPES, Names, Shelf
from zwitscher.service import Service
from zwitscher.settings import Settings
from zwitscher.sound import SAMPLE_RATE
from zwitscher.species import Species
from zwitscher.storage.room import Room
from zwitscher.store.song_clips import SongClip
from zwitscher_audio_classifier.repertoires import keeper, night
from zwitscher_audio_classifier.repertoires.foreground import shares_of
from zwitscher_audio_classifier.repertoires.keeper import is_due
from zwitscher_audio_classifier.syllables.repertoire import Repertoire
from zwitscher_cli.main import app


@pytest.fixture
def garden(settings):
    return Garden(settings.data)


def counts(summary):
    return {kind.id: kind.syllables for kind in summary.overview.types}


def sources(summary):
    places = [*(kind.examples for kind in summary.overview.types), *summary.renditions]
    return {place.recording for each in places for place in each}


def test_types_keep_their_identity_and_only_news_is_written(garden):
    for day in range(3):
        garden.visit(day)
    first = garden.night()
    assert list(counts(first).values()) == [6] * 5
    assert [(each.period, each.syllables) for each in first.overview.hours] == [("06:00", 30)]
    assert len(first.overview.motifs[0].types) >= 5
    assert len(first.renditions[0]) == 3

    before = garden.files()
    assert garden.night() == first
    assert garden.files() == before

    garden.visit(14, [*MOTIF, *["whistle"] * 6])
    second = garden.night()
    assert counts(second) == dict.fromkeys(counts(first), 7) | {"F": 6}
    assert second.overview.types[-1].id == "F"
    assert [each.period for each in second.overview.weeks] == ["2026-W19", "2026-W21"]
    untouched = [path.name for path, inode in garden.files().items() if before.get(path) == inode]
    assert untouched == ["2026-W19.json.gz"]


def test_a_rare_type_gathers_over_the_nights(garden):
    for day in range(8):
        garden.visit(day, [*MOTIF * 2, "whistle"])
        summary = garden.night()
    assert sorted(counts(summary).values()) == [8, 16, 16, 16, 16, 16]
    kept = garden.shelf().read(TYPES, Repertoire)
    assert not kept.waiting
    assert not any(kind.examples for kind in kept.types)


def test_overlapping_clips_count_once(garden):
    samples, truth = sing(MOTIF * 9)
    garden.clip(samples[: 4 * SAMPLE_RATE], DAWN)
    garden.clip(samples[2 * SAMPLE_RATE :], DAWN + timedelta(seconds=2), confidence=0.99)
    garden.clip(samples[: 4 * SAMPLE_RATE], DAWN, source="second")
    overview = garden.night().overview
    assert len(truth) - 1 <= overview.syllables <= len(truth)  # one may lie across the seam
    assert overview.seconds == pytest.approx(len(samples) / SAMPLE_RATE, abs=0.01)


def test_shares_cover_each_moment_of_a_visit_once():
    chance = np.random.default_rng(0)
    for _ in range(200):
        spans = [(a, a + b) for a, b in chance.integers(1, 12, (5, 2)).tolist()]
        times = [[DAWN + timedelta(seconds=each) for each in span] for span in spans]
        clips = [SongClip(str(n), "", a, a, b, b, "v", DAWN, 1) for n, (a, b) in enumerate(times)]
        covered = {second for span in spans for second in range(*span)}
        assert sum(share.seconds for share in shares_of(clips)) == len(covered)


def test_other_birds_are_left_out(garden):
    own = [(2 + n / 4, note(0.07, [2500, 5000])) for n in range(8)]
    distant = [(2.13 + n / 4, note(0.05, [7000, 7200]) / 12) for n in range(8)]
    in_the_margin = [(0.1 + n / 5, note(0.1, [1500, 1600])) for n in range(4)]
    samples = scene(6, own + distant + in_the_margin, noise=3e-4)
    garden.clip(samples, DAWN, lead=1.5)
    birds = event(0, 0.85).candidates + event(0, 0.99, "Turdus merula").candidates
    garden.visit(1, candidates=birds)
    assert list(counts(garden.night()).values()) == [8]
    assert garden.night("Turdus merula").overview.syllables == 10


def test_rejected_renamed_and_deleted_visits_leave(garden):
    rejected, renamed, deleted, kept = (garden.visit(7 * week, MOTIF * 3) for week in range(4))
    garden.night()
    garden.review(rejected, "rejected")
    garden.review(renamed, "confirmed", Species("The gate / 2", "The gate / 2"))
    garden.delete(deleted)
    summary = garden.night()
    assert (summary.clips, summary.overview.syllables, sources(summary)) == (1, 15, {kept.id})
    assert garden.shelf().weeks() == ["2026-W22"]
    assert garden.night("The gate / 2").overview.syllables == 15

    garden.delete(kept)
    assert garden.night() is None
    assert not garden.shelf().folder.exists()


def test_retention_takes_examples_and_leaves_counts(garden):
    visits = {garden.visit(day).id for day in range(8)}
    first = garden.night()
    gone = {place.recording for place in first.overview.types[0].examples}
    with closing(sqlite3.connect(garden.data / "zwitscher.db")) as db, db:
        db.executemany("UPDATE media SET path = NULL WHERE event_id = ?", zip(gone))
    second = garden.night()
    assert counts(second) == counts(first)
    assert sources(second) == visits - gone


def test_a_night_is_bounded_and_every_species_gets_its_turn(garden, monkeypatch):
    monkeypatch.setattr(night, "CLIPS_A_NIGHT", 2)
    for day in range(3):
        garden.visit(day)
    garden.visit(4, species="Turdus merula")
    assert (garden.night().waiting, garden.shelf("Turdus merula").weeks()) == (1, [])
    assert garden.night("Turdus merula").clips == 1
    assert (garden.night().waiting, garden.night().overview.syllables) == (0, 30)


def test_nothing_is_written_without_room(garden, monkeypatch):
    garden.visit(0)
    monkeypatch.setattr(night, "room_at", lambda _: Room(10**8, 10**10))
    assert garden.night() is None
    assert garden.files() == {}


def test_a_run_that_is_cut_off_at_any_write_is_made_good(tmp_path, monkeypatch):
    write = Shelf.write
    for writes in range(4):  # the types, two weeks, the summary
        garden, made = Garden(tmp_path / str(writes)), count()
        for day in (0, 1, 7):
            garden.visit(day)

        def dying(*arguments, writes=writes, made=made):
            if next(made) == writes:
                raise KeyboardInterrupt
            write(*arguments)

        monkeypatch.setattr(Shelf, "write", dying)
        with suppress(KeyboardInterrupt):
            assert not garden.night()
        assert list(counts(garden.night()).values()) == [6] * 5


def test_damaged_and_missing_files(garden):
    damaged, away, *_ = (garden.data / f"media/{garden.visit(day).id}.opus" for day in range(5))
    damaged.write_bytes(b"OggS")
    away.rename(garden.data / "away")
    assert garden.night().clips == 3

    (garden.data / "away").rename(away)
    shelf = garden.shelf()
    shelf.write(NAMES, Names(by_type={"A": "teacher"}))
    shelf.path(TYPES).write_bytes(b"")
    garden.visit(5)
    assert garden.night().overview.syllables == 50
    assert shelf.names() == {}  # they might now name other types
    assert shelf.read("names-of-lost-types", Names).by_type == {"A": "teacher"}


@pytest.mark.parametrize(
    ("place", "hour", "hours_ago", "due"),
    [
        ({"lat": 52.5, "lon": 13.4}, 22, 21, True),
        ({"lat": 52.5, "lon": 13.4}, 22, 3, False),
        ({"lat": 52.5, "lon": 13.4}, 12, 23, False),
        ({"lat": 52.5, "lon": 13.4}, 12, 36, True),
        ({"lat": 78.2, "lon": 15.6}, 23, 27, True),
        ({"timezone": "Pacific/Auckland"}, 12, 21, True),
        ({"timezone": "Pacific/Auckland"}, 0, 21, False),
        ({}, 12, -9000, True),
    ],
)
def test_when_it_is_due(place, hour, hours_ago, due):
    moment = datetime(2026, 6, 21, hour, tzinfo=UTC)
    assert is_due(Settings(**place), moment - timedelta(hours=hours_ago), moment) == due


def test_the_command_takes_the_stations_clips(garden, tmp_path):
    def syllables(*arguments):
        options = ["--data", str(garden.data), "--output", str(tmp_path / "out")]
        return CliRunner().invoke(app, ["syllables", *arguments, *options])

    rejected, *_ = [garden.visit(day) for day in range(4)]
    garden.review(rejected, "rejected")
    assert "30 syllables of 5 types in 3 recordings" in syllables("--species", "great tit").output
    garden.visit(7)
    assert "40 syllables of 5 types" in syllables("--species", TIT, "--name", "A=tea").output
    with (tmp_path / "out/tables/weeks.csv").open() as file:
        weeks = [(row["week"], row["tea"]) for row in csv.DictReader(file)]
    assert weeks == [("2026-W19", "6"), ("2026-W20", "2")]
    assert "data-sound" in (tmp_path / "out/report.html").read_text()
    assert "Did you mean 'Parus major'" in str(syllables("--species", "Parus mayor").exception)
    assert "not both" in str(syllables("a.wav", "--species", TIT).exception)
    assert "needs --species" in str(syllables().exception)


def test_the_keeper_does_a_nights_work_once(garden, settings, monkeypatch):
    monkeypatch.setattr(keeper, "SETTLING_SECONDS", 0)
    monkeypatch.setattr(keeper, "LOOK_SECONDS", 0)
    garden.visit(0)
    service = type("Unconnected", (Service,), {"name": "audio-classifier"})(settings)
    first = keeper.Keeper(service)
    eventually(lambda: first.tick() or (garden.data / LAST_NIGHT).exists(), 90)
    first.close()
    assert garden.shelf().weeks() == ["2026-W19"]

    monkeypatch.setattr(keeper.subprocess, "Popen", lambda *_, **__: pytest.fail("once more"))
    keeper.Keeper(service).tick()
