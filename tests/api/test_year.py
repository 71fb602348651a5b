"""Every screen's request, on a realistic stretch of history."""

import cv2
import numpy as np

from tests.support.history import fill_year
from tests.support.sound import DAWN


def test_the_screens_agree_with_each_other(owner, settings):
    def get(path, **parameters):
        return owner.get(f"/api/v1/{path}", params=parameters).raise_for_status().json()

    fill_year(settings.data, until=DAWN, days=8)
    species, days = get("species")["items"], get("calendar", year=2026)["days"]
    assert sum(each["visits"] for each in species) == sum(day["visits"] for day in days) > 500
    day, in_calendar = get("days/2026-05-03"), days[122]
    listed = get("observations", day="2026-05-03", limit=1000)["items"]
    assert sum(each["visits"] for each in day["species"]) == in_calendar["visits"] == len(listed)
    assert in_calendar["listened"] == 86400 > in_calendar["watched"] > 0

    tit = get("species/Parus major")
    assert (tit["common_name"], tit["english_name"]) == ("Kohlmeise", "Great Tit")
    for parts in (tit["rhythm"], tit["season"]):
        assert sum(part["visits"] for part in parts) == tit["visits"]
        assert sum(part["listened"] for part in parts) == sum(day["listened"] for day in days)
    assert owner.get(tit["best_photos"][0]["photo_url"]).status_code == 200
    assert get(f"observations/{tit['best_photos'][0]['id']}")["evidence"]
    assert get("reviews/queue")["items"]
    alike = get(f"observations/{tit['best_recordings'][0]['id']}/similar")
    assert alike[0]["observation"]["scientific_name"] == "Parus major"

    url = tit["best_recordings"][0]["spectrogram_url"]
    reply = owner.get(url)
    ink = cv2.imdecode(np.frombuffer(reply.content, np.uint8), cv2.IMREAD_UNCHANGED)[..., 3]
    assert ink.shape == (128, 480)
    assert 3400 < 12_000 * (1 - ink.sum(axis=1).argmax() / 128) < 3900  # the tit's lower note
    assert owner.get(url, headers={"If-None-Match": reply.headers["ETag"]}).status_code == 304
