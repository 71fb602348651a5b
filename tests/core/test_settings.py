import pytest

from zwitscher.credentials import load_credentials, reset_password
from zwitscher.errors import ZwitscherError
from zwitscher.settings import load_settings, warn_of_unknown_variables


def with_file(folder, text, **options):
    (folder / "zwitscher.toml").write_text(text)
    return load_settings(data=folder, **options)


def test_options_win_over_variables_and_those_over_the_file(tmp_path, monkeypatch):
    monkeypatch.setenv("ZWITSCHER_PORT", "2")
    monkeypatch.setenv("ZWITSCHER_MQTT_PORT", "2")
    monkeypatch.setenv("ZWITSCHER_STATION", "")  # as compose passes on what is not set
    settings = with_file(tmp_path, 'station = "roof"\nport = 1\nmqtt_port = 1', mqtt_port=3)
    assert (settings.station, settings.port, settings.mqtt_port) == ("roof", 2, 3)


@pytest.mark.parametrize("value", ["alsa:A,0; rtsp://cam/x", '["alsa:A,0", "rtsp://cam/x"]'])
def test_a_variable_holds_several_sources(monkeypatch, value):
    monkeypatch.setenv("ZWITSCHER_AUDIO", value)
    assert load_settings().audio == ("alsa:A,0", "rtsp://cam/x")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('langauge = "de"', "'langauge' is not a setting. Did you mean 'language'"),
        ("lat = 48,7", "line 1"),
        ("lat = nan\nlon = 0", "lat"),
        ('station = "a/#"', "station"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(ZwitscherError, match=cause):
        with_file(tmp_path, text)


def test_the_zone_may_be_an_old_alias_or_come_from_tz_but_not_be_unknown(tmp_path, monkeypatch):
    for variable, zone in {"US/Mountain": "US/Mountain", "Etc/UTC": None, "CET-1": None}.items():
        monkeypatch.setenv("TZ", variable)
        assert load_settings(data=tmp_path).timezone == zone
    monkeypatch.setenv("TZ", "US/Mountain")
    assert with_file(tmp_path, 'timezone = "Asia/Calcutta"').zone.key == "Asia/Calcutta"
    with pytest.raises(ZwitscherError, match="Did you mean 'America/Denver'"):
        with_file(tmp_path, 'timezone = "Denver"')


def test_an_error_does_not_repeat_a_secret():
    with pytest.raises(ZwitscherError) as error:
        load_settings(broker="http://me:hunter2@localhost")
    assert "hunter2" not in str(error.value)


def test_a_mistyped_variable_is_named(monkeypatch, caplog):
    monkeypatch.setenv("ZWITSCHER_PASWORD", "x")
    warn_of_unknown_variables()
    assert "Did you mean 'ZWITSCHER_PASSWORD'" in caplog.text


def test_saving_keeps_comments_and_options(tmp_path):
    saved = with_file(tmp_path, '# Our roof\nlanguage = "de"\n', port=1).save(lat=1.5, lon=2.5)
    again = saved.reloaded()
    assert (again.lat, again.language, again.port) == (1.5, "de", 1)
    assert (tmp_path / "zwitscher.toml").read_text().startswith("# Our roof")


def test_saving_what_an_option_overrides_is_refused(tmp_path):
    with pytest.raises(ZwitscherError, match="lat and lon: set by an option"):
        load_settings(data=tmp_path, lat=1, lon=1).save(lat=2, lon=2)


def test_secrets_are_private_lasting_and_each_stations_own(settings, tmp_path):
    first = load_credentials(settings)
    assert load_credentials(settings) == first
    assert load_credentials(load_settings(data=tmp_path / "other")).password != first.password
    assert (settings.data / "secrets.json").stat().st_mode & 0o077 == 0
    reset_password(settings)
    assert load_credentials(settings).password != first.password
    assert load_credentials(settings).mqtt_logins == first.mqtt_logins


def test_a_chosen_password_is_used_and_not_stored(tmp_path):
    assert load_credentials(load_settings(data=tmp_path, password="mine!")).password == "mine!"
    assert "mine!" not in (tmp_path / "secrets.json").read_text()
