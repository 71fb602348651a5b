"""Every second of a source is analysed or a gap, whatever the order in which that is told."""

import tempfile
from datetime import timedelta
from itertools import pairwise, permutations
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st

from tests.support.ledger import open_ledger, timeline
from tests.support.sound import DAWN, chunk, event, hiss
from zwitscher.clock import read_clock
from zwitscher.effort import Meter
from zwitscher.messages import Effort, Gap, Problem, ServiceStatus
from zwitscher.spool import Spool
from zwitscher_audio_classifier.account import Account
from zwitscher_audio_classifier.service import AudioClassifier
from zwitscher_audio_classifier.sound_models import SoundModels
from zwitscher_capture_video import service as capture_video
from zwitscher_gate.passage import Passage

RANKED = ("source_interrupted", "analysed", "lost_in_transit", "overloaded")


def span(start, end, fate="analysed", source="mic"):
    fields = {"station": "garden", "source": source, "modality": "heard"}
    fields |= {"time": DAWN + timedelta(seconds=start), "end": DAWN + timedelta(seconds=end)}
    return Effort(**fields) if fate == "analysed" else Gap(**fields, reason=fate)


def record(ledger, result):
    (ledger.record_effort if isinstance(result, Effort) else ledger.record_gap)(result)


def in_seconds(folder):
    return [
        (round((start - DAWN).total_seconds()), round((end - DAWN).total_seconds()), fate)
        for start, end, fate in timeline(folder, "mic")
    ]


REPORTS = st.tuples(st.integers(0, 2000), st.integers(1, 500), st.sampled_from(RANKED))


@examples(max_examples=40)
@given(st.lists(REPORTS, min_size=1, max_size=10))
def test_each_second_has_the_fate_of_highest_rank_that_was_told(reports):
    fates = {}
    for start, length, fate in sorted(reports, key=lambda each: RANKED.index(each[2])):
        fates |= dict.fromkeys(range(start, start + length), fate)
    with tempfile.TemporaryDirectory() as folder:
        ledger, history = open_ledger(Path(folder))
        for start, length, fate in reports + reports[:2]:
            record(ledger, span(start, start + length, fate))
            record(ledger, span(start + 7, start + 9, "overloaded", source="other"))
        stored = in_seconds(Path(folder))
        hours, _ = history.counts.day(DAWN.date(), DAWN.tzinfo)
    assert all(one[1] == other[0] and one[2] != other[2] for one, other in pairwise(stored))
    assert [fate for start, end, fate in stored for _ in range(start, end)] == [
        fates.get(second, "not_running") for second in range(min(fates), max(fates) + 1)
    ]
    assert sum(hour.listened for hour in hours) == list(fates.values()).count("analysed")


@pytest.mark.parametrize("order", list(permutations(range(4)))[::2])
def test_an_event_shows_how_far_a_killed_classifier_had_got(tmp_path, order):
    ledger, _ = open_ledger(tmp_path)
    last_word = event(87, analysed_since=DAWN + timedelta(seconds=20))
    results = span(0, 20), span(200, 203), span(89, 95, "not_running"), last_word
    for place in order:
        ledger.record_event(last_word) if place == 3 else record(ledger, results[place])
    assert in_seconds(tmp_path) == [
        (0, 90, "analysed"),
        (90, 200, "not_running"),
        (200, 203, "analysed"),
    ]


def test_the_meter_reports_unbroken_spans_soon_and_then_seldom():
    reports = []
    meter = Meter(reports.append)
    for second in (0, 3, 6.001, *range(30, 500, 3)):
        meter.note(span(second, second + 3))
    meter.report()
    assert reports == [span(0, 9.001), span(30, 51), span(51, 351), span(351, 501)]


def test_the_classifier_accounts_for_all_that_it_got_or_missed(tmp_path):
    ledger, _ = open_ledger(tmp_path)
    account, passage = Account(lambda each: record(ledger, each), lambda _: None), Passage()
    for sequence, run in ((0, "a"), (1, "a"), (2, "a"), (5, "a"), (9, "b")):
        account.note_arrival(gated := passage.forward(chunk(sequence, run=run), 1, True, 0))
        account.give_up(gated, "overloaded") if sequence == 1 else account.note_analysed(gated)
    account.close()
    assert [(end, fate) for _, end, fate in in_seconds(tmp_path)] == [
        (3, "analysed"),
        (6, "overloaded"),
        (9, "analysed"),
        (15, "lost_in_transit"),
        (18, "analysed"),
        (27, "source_interrupted"),
        (30, "analysed"),
    ]


def test_a_flat_microphone_is_no_time_without_birds(settings, tmp_path, monkeypatch):
    monkeypatch.setattr(SoundModels, "load", lambda _: None)
    monkeypatch.setattr(SoundModels, "listener", "ready", raising=False)
    ledger, _ = open_ledger(tmp_path)
    monkeypatch.setattr(Spool, "deliver", lambda _, result: record(ledger, result))
    service, passage, live = AudioClassifier(settings), Passage(), hiss(3)
    for sequence, samples in enumerate([live, *5 * [np.zeros_like(live)], live]):
        service._on_chunk(passage.forward(chunk(sequence, samples), 0, False, 0))
    service.close()
    assert in_seconds(tmp_path) == [
        (0, 9, "analysed"),
        (9, 18, "source_flat"),
        (18, 21, "analysed"),
    ]


FAILURE = Problem(code="service_failed", what="vision failed", fix="")


@pytest.mark.parametrize(
    ("vision", "watched"),
    [
        ({}, [(100, 104), (105, 107)]),
        ({"details": {"blind": True}}, []),
        ({"problems": [FAILURE]}, []),
    ],
)
def test_a_camera_is_watched_only_while_pictures_come_and_vision_works(
    settings, monkeypatch, vision, watched
):
    """It reconnects between two of vision's reports, and then stalls before that is noticed."""
    efforts, stretches = [], [(90, 104), (105, 107)]
    monkeypatch.setattr(Spool, "deliver", lambda _, effort: efforts.append(effort))
    service = capture_video.CaptureVideo(settings)
    for moment in (100, 103, 106, 109, 112):
        so_far = [(start, min(end, moment)) for start, end in stretches if start < moment]
        service.readers = {"feeder": SimpleNamespace(state="watching", stretches=so_far.copy)}
        monkeypatch.setattr(capture_video, "uptime", lambda moment=moment: moment)
        service._on_status(ServiceStatus(station="garden", source="vision", state="ok", **vision))
    service.readers = {}
    service.close()
    assert [(each.time, each.end) for each in efforts] == [
        tuple(map(read_clock().at, each)) for each in watched
    ]


def test_an_effort_is_written_only_if_it_is_not_confirmed(tmp_path, monkeypatch):
    monkeypatch.setattr("zwitscher.spool.RESEND_SECONDS", 0)
    spool, sent = Spool(tmp_path, lambda _: None), []
    spool.deliver(span(0, 300))
    assert not list(tmp_path.iterdir())
    spool.resend()
    Spool(tmp_path, sent.append).resend()
    assert sent == [span(0, 300)]


def test_results_wait_in_memory_where_they_cannot_be_written(tmp_path, monkeypatch):
    monkeypatch.setattr("zwitscher.spool.RESEND_SECONDS", 0)
    (tmp_path / "spool").write_text("a file where the folder should be")
    sent = []
    spool = Spool(tmp_path / "spool" / "classifier", sent.append)
    spool.deliver(event(0))
    spool.resend()
    spool.confirm(event(0).id)
    spool.resend()
    assert sent == [event(0), event(0)]
