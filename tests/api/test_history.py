import pytest

from tests.support.sound import event
from zwitscher.messages import Clip
from zwitscher_api import feed

BLACKBIRD = {"species": "Turdus merula", "common": "Eurasian Blackbird"}


def listed(owner, **filters):
    return owner.get("/api/v1/observations", params=filters).raise_for_status().json()


@pytest.mark.parametrize(
    ("filters", "minutes"),
    [
        ({}, [2, 1, 0]),
        ({"species": "parus MAJOR"}, [2, 0]),
        ({"species": "Kohlmeise"}, [2, 0]),
        ({"species": "eurasian blackbird"}, [1]),
        ({"species": "' OR 1=1 --"}, []),
        ({"min_confidence": 0.85}, [1, 0]),
        ({"since": "2026-05-04T06:01:00+02:00", "until": "2026-05-04T04:02:00Z"}, [1]),
        ({"status": ["provisional", "confirmed"]}, [3, 2, 1, 0]),
        ({"modality": "seen"}, []),
        ({"station": "roof"}, []),
    ],
)
def test_filters(owner, ledger, filters, minutes):
    for each in (event(0), event(60, **BLACKBIRD), event(120, 0.8), event(180, 0.5)):
        ledger.record_event(each)
    assert [int(item["start"][14:16]) for item in listed(owner, **filters)["items"]] == minutes


@pytest.mark.parametrize(
    "filters",
    [
        {"speceis": "x"},
        {"since": "2026-05-04T06:00"},
        {"cursor": "x"},
        {"limit": 0},
        {"min_confidence": "nan"},
    ],
)
def test_a_bad_filter_is_named(owner, filters):
    reply = owner.get("/api/v1/observations", params=filters)
    assert reply.status_code == 422
    assert reply.json()["detail"][0]["loc"][1] in filters


def test_paging_gives_each_once_while_new_ones_come(owner, ledger):
    for number in range(10):
        ledger.record_event(event(60 * (number // 3), species=f"Avis {number}"))
    pages = [listed(owner, limit=2)]
    while pages[-1]["next"]:
        ledger.record_event(event(1000 * len(pages)))
        pages.append(listed(owner, limit=2, cursor=pages[-1]["next"]))
    names = [item["scientific_name"] for page in pages for item in page["items"]]
    assert (len(pages), sorted(names)) == (5, [f"Avis {number}" for number in range(10)])


def test_a_clip_can_be_played_from_any_point_and_outlives_a_merge(owner, ledger, settings):
    late = event(60)
    for each in (event(0), late):
        ledger.record_event(each)
    (settings.data / "a.opus").write_bytes(b"OggS and more")
    span = late.model_dump(include={"station", "source", "time", "end"})
    ledger.record_media(Clip(**span, event=late, media=b"OggS"), "a.opus")
    with_clip, without = listed(owner)["items"]
    assert owner.get(f"/api/v1/observations/{without['id']}/clip").status_code == 404
    ledger.record_event(event(30))
    reply = owner.get(with_clip["clip_url"], headers={"Range": "bytes=5-"})
    assert (reply.status_code, reply.content) == (206, b"and more")
    assert "Parus_major_20260504_040100.opus" in reply.headers["content-disposition"]


def test_a_client_that_reconnects_catches_up_on_every_change(owner, ledger, context, monkeypatch):
    monkeypatch.setattr(feed, "AT_ONCE", 3)

    def record(*events):
        for each in events:
            ledger.record_event(each)
        context.feed.poke()

    record(event(0, 0.5, **BLACKBIRD))
    with owner.websocket_connect("/api/v1/live") as live:
        record(event(0, 0.5))
        first = live.receive_json()
    assert (first["common_name"], first["status"]) == ("Kohlmeise", "provisional")

    record(*(event(100 * number) for number in range(1, 9)), event(3))
    with owner.websocket_connect(f"/api/v1/live?after={first['sequence']}") as live:
        missed = [live.receive_json() for _ in range(9)]
        record(event(5000))
        missed.append(live.receive_json())
    assert [each["sequence"] - first["sequence"] for each in missed] == list(range(1, 11))
    assert (missed[8]["id"], missed[8]["status"]) == (first["id"], "confirmed")
