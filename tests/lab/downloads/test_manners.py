"""Pace, quotas and retries."""

from dataclasses import replace
from email.utils import formatdate
from itertools import pairwise

import pytest

from tests.lab.downloads.results import manifest
from tests.support.archives import JPEG, Archive, Reply
from zwitscher_lab.downloads import allowance, inaturalist
from zwitscher_lab.downloads.allowance import HOUR, Quota, Unit

SEARCH = "/api/3/recordings"


def test_requests_are_named_and_spaced_also_across_runs(archive, download):
    archive.add_recording()
    archive.mishaps[archive.add_recording()] = [Reply(b"", 302, {"Location": "/1/download"})]
    download("recordings", "--per-species", 1)
    download("recordings", "--per-species", 2)
    assert len(archive.requests) == 4
    assert all(each.user_agent.startswith("Zwitscher/") for each in archive.requests)
    assert all(later.time - each.time > 1 for each, later in pairwise(archive.requests))


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_obeyed(archive, download, clock, as_date):
    until = formatdate(clock.now + 300, usegmt=True) if as_date else "300"
    archive.add_recording()
    archive.mishaps[SEARCH] = [Reply(b"", 429, {"Retry-After": until})]
    assert "Waiting 5 min" in download("recordings")
    first, second = archive.asked(SEARCH)
    assert second.time - first.time == pytest.approx(300, abs=1)


def test_a_long_break_ends_the_run_and_binds_the_next(archive, download):
    archive.add_recording()
    archive.mishaps[SEARCH] = [Reply(b"", 503, {"Retry-After": 3 * HOUR})]
    assert "asks for a break of 3 h" in download("recordings", fails=True)
    download("recordings")
    first, second = archive.asked(SEARCH)
    assert second.time - first.time >= 3 * HOUR


def test_retries_back_off_and_end(archive, download):
    archive.mishaps[SEARCH] = [Reply(b"", 429, {"Retry-After": "soon"})] * 50
    assert "Gave up" in download("recordings", species=["Blackbird", "Jackdaw"], fails=True)
    pauses = [later.time - each.time for each, later in pairwise(archive.requests)]
    assert pauses == pytest.approx([2, 8, 30, 120])


def test_a_server_that_is_down_ends_the_run(download, clock):
    with Archive(clock) as closed:
        pass
    assert "cannot be reached" in download("photos", "--server", closed.url, fails=True)


def test_a_service_that_refuses_all_files_is_left_alone(archive, download, output):
    for _ in range(5):
        archive.mishaps[archive.add_recording()] = [Reply(status=403)]
    assert "Stopped after 3 failures" in download("recordings", fails=True)
    assert len(archive.asked("download")) == 3
    # The same three must not bar the way for ever.
    assert "Not finished: Turdus merula" in download("recordings", fails=True)
    download("recordings")
    assert len(manifest(output)) == 5


def test_the_volume_of_media_is_counted_across_runs(archive, download, monkeypatch):
    quotas = (Quota(2 * len(JPEG), Unit.MEDIA_BYTES, HOUR),)
    monkeypatch.setattr(inaturalist, "RULES", replace(inaturalist.RULES, quotas=quotas))
    blackbird = archive.add_taxon("Turdus merula")
    for _ in range(3):
        archive.add_observation(blackbird)
    download("photos", "--per-species", 2)
    download("photos", "--per-species", 3)
    first, second, third = (each.time for each in archive.asked("photos"))
    assert second - first < 1
    assert HOUR <= third - first < HOUR + 120


def test_one_run_at_a_time_asks_a_service(archive, download, tmp_path):
    with allowance.open_allowance(inaturalist.RULES, tmp_path / "cache" / "downloads", print):
        assert "Another download from iNaturalist" in download("photos", fails=True)
    assert not archive.requests
