import json

import pytest

from zwitscher.settings import load_settings

URL = "/api/v1/settings"
STREAM = "rtsp://owner:hunter2@camera.invalid:554/live?key=hunter2"
MASKED = "rtsp://***@camera.invalid:554/***"
TRIANGLE = [[0, 0], [1, 0], [0.5, 1]]


@pytest.fixture
def change(owner):
    def change(status=200, **values):
        headers = {"Content-Type": "application/json"}
        reply = owner.patch(URL, content=json.dumps(values), headers=headers)
        assert reply.status_code == status, reply.text
        assert "hunter2" not in reply.text
        return reply.json()

    return change


def at(*addresses):
    return [{"address": each} for each in addresses]


def test_every_setting_is_saved_and_can_be_sent_back(owner, change, settings):
    file = settings.data / "zwitscher.toml"
    file.write_text('# Ours\nstation = "roof"\n[species."Pica pica"]\nallow = "never"\n')
    wanted = {
        "lat": 48.7,
        "lon": 11.4,
        "timezone": "Europe/Berlin",
        "note": 'Tür "3" \\ <b>',
        "views": {"camera": {"zones": [TRIANGLE], "masks": []}},
        "rest_at_night": False,
        "keep_audio": False,
        "learn": False,
    }
    rules = {"Great Tit": {"threshold": 0.5}, "Corvus corax": {"rename": "Our gate"}}
    shown = change(**wanted, audio=at("Device,1"), video=at("auto"), species=rules)
    assert wanted.items() <= shown.items()
    assert shown["audio"] == [{"name": "Device", "kind": "microphone", "address": "Device,1"}]
    assert shown["common_names"] == {
        "Parus major": "Kohlmeise",
        "Corvus corax": "Common Raven",
        "Our gate": "Our gate",
    }
    assert owner.get("/api/v1/station").json()["timezone"] == "Europe/Berlin"
    text = file.read_text()
    read_only = {"fixed", "languages", "common_names"}
    assert change(**{name: shown[name] for name in shown.keys() - read_only}) == shown
    assert file.read_text() == text
    assert text.startswith("# Ours")

    cleared = change(lat=None, lon=None, note=None, timezone=None, species={}, audio=[])
    assert (cleared["lat"], cleared["note"], cleared["species"]) == (None, None, {})
    assert settings.reloaded().audio == ()


@pytest.mark.parametrize(
    ("values", "place", "hint"),
    [
        ({"lat": 91, "lon": 0}, ["lat"], "90"),
        ({"lat": float("nan"), "lon": 0}, ["lat"], ""),
        ({"lat": 1}, ["lon"], "both"),
        ({"timezone": "berlin"}, ["timezone"], "Europe/Berlin"),
        ({"timezone": "../../etc/passwd"}, ["timezone"], ""),
        ({"language": "xx"}, ["language"], "en"),
        ({"langauge": "en"}, ["langauge"], "'language'"),
        ({"data": "/tmp"}, ["data"], "no such setting"),
        ({"note": "\ud800"}, ["note"], ""),
        ({"learn": None}, ["learn"], ""),
        ({"views": {"pond": {}}}, ["views", "pond"], "no such camera"),
        ({"views": {"a": {"zones": [TRIANGLE[:2]]}}}, ["views", "a", "zones", 0], ""),
        ({"species": {"Parus majr": {}}}, ["species", "Parus majr", "[key]"], "Parus major"),
        ({"species": {"Dog": {"threshold": 2}}}, ["species", "Dog", "threshold"], ""),
        ({"audio": at("auto", "hw:1,0")}, ["audio", 1, "address"], "card's name"),
        ({"audio": [{"name": "a", "address": "auto"}] * 2}, ["audio", 1, "name"], "taken"),
        ({"video": at("rtsp://me:hunter2/x@camera.invalid")}, ["video", 0, "address"], "%2F"),
    ],
)
def test_a_wrong_value_is_named_and_nothing_is_saved(change, settings, values, place, hint):
    (fault,) = change(422, keep_audio=False, **values)["detail"]
    assert fault["loc"] == ["body", *place]
    assert hint in fault["msg"]
    assert not (settings.data / "zwitscher.toml").exists()


@pytest.mark.parametrize("medium", ["audio", "video"])
def test_a_new_source_names_no_file_and_no_other_protocol(change, medium, tmp_path):
    file = tmp_path / "a.wav"
    file.touch()
    for address in (
        *(f"{prefix}{file}" for prefix in ("", "a=", "file:", "file://", "concat:", "/dev/..")),
        *("a.wav", "~/a", "/dev/stdin", "/dev/v4l/by-id/../../null", "pipe:0", "a" * 900),
        *("http://camera.invalid/a", "rtsp://", "rtsp://camera.invalid/\r\nA: b", "rtsp://[a"),
        *("rtsp://a,b/", "a=rtsp://camera.invalid", "\0", MASKED),
    ):
        assert change(422, **{medium: at(address)})["detail"][0]["loc"][1:] == [
            medium,
            0,
            "address",
        ]


def test_a_file_in_the_working_folder_cannot_pass_for_a_device(change, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("auto", "Device", "alsa:Device", "Device=alsa:Device"):
        (tmp_path / name).touch()
    shown = change(audio=at("auto", "Device"), video=at("auto"))
    assert [each["kind"] for each in shown["audio"] + shown["video"]] == [
        "microphone",
        "microphone",
        "usb",
    ]


def test_a_masked_address_keeps_its_password_but_not_for_another_host(change, settings):
    other = STREAM.replace("live", "other")
    first, second = change(video=at(STREAM, other))["video"]
    assert first["address"] == second["address"] == MASKED
    change(views={second["name"]: {"masks": [TRIANGLE]}})
    shown = change(video=[first, second | {"name": "pond"}, *at("/dev/video2")], audio=[first])
    saved = settings.reloaded()
    assert saved.video == (f"camera-invalid={STREAM}", f"pond={other}", "video2=/dev/video2")
    assert saved.audio == (f"camera-invalid={STREAM}",)
    assert list(shown["views"]) == ["pond"]
    change(422, video=[first | {"address": MASKED.replace("camera", "elsewhere")}])
    change(422, video=at(MASKED))  # it could be either
    assert change(video=[first])["views"] == {}


def test_a_file_that_the_owner_wrote_down_stays(owner, context, change, settings):
    context.save_settings({"audio": ["/recordings/dawn.wav"]})
    change(audio=[*owner.get(URL).json()["audio"], *at("auto")])
    assert settings.reloaded().audio == ("dawn=/recordings/dawn.wav", "microphone=auto")


def test_a_damaged_file_is_not_written_over(change, settings):
    (settings.data / "zwitscher.toml").write_text("lat = 48,7")
    assert "line 1" in change(409, learn=False)["detail"]


class TestWithOptions:
    @pytest.fixture
    def settings(self, settings):
        return load_settings(data=settings.data, lat=1, lon=2, video=[STREAM])

    def test_what_is_fixed_may_only_be_sent_back(self, owner, change):
        shown = owner.get(URL).json()
        assert shown["fixed"] == ["lat", "lon", "video"]
        change(lat=1, video=shown["video"], learn=False)
        faults = change(422, lat=3, video=[])["detail"]
        assert [(each["loc"][1], each["type"]) for each in faults] == [
            ("lat", "fixed"),
            ("video", "fixed"),
        ]


def test_a_stray_view_in_the_file_does_not_block_a_cameras_zones(change, settings):
    (settings.data / "zwitscher.toml").write_text(f"[views.old]\nzones = [{TRIANGLE}]\n")
    views = change(video=at("auto"))["views"] | {"camera": {"zones": [TRIANGLE], "masks": []}}
    assert change(views=views)["views"] == views
    (fault,) = change(422, views=views | {"old": {"masks": [TRIANGLE]}})["detail"]
    assert fault["loc"] == ["body", "views", "old"]
