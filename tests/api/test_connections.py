import inspect
import re
from pathlib import Path

import pytest
from apprise.manager_plugins import NotificationManager

from zwitscher.errors import ZwitscherError
from zwitscher.settings import load_settings
from zwitscher_api.connection_settings import FILE_OPTIONS, LOCAL_SCHEMES

PATH = "/api/v1/connections"
SECRETS = {
    "home_assistant_broker": "mqtts://birds:s3cret@broker.test:8883",
    "alert_urls": ["ntfy://s3cret", "ntfy://other-s3cret"],
    "birdweather_token": "s3cret",
}


def test_secrets_are_saved_never_shown_and_survive_being_sent_back(owner, settings):
    reply = owner.patch(PATH, json=SECRETS | {"alert_species": ["great tit", "Parus major"]})
    assert "s3cret" not in reply.text + owner.get("/api/v1/settings").text + repr(
        settings.reloaded()
    )
    shown = reply.json()
    assert shown["home_assistant_broker"] == "mqtts://***@broker.test:8883"
    assert shown["common_names"] == {"Parus major": "Kohlmeise"}
    back = {name: shown[name] for name in SECRETS} | {"alert_urls": shown["alert_urls"][1:]}
    assert owner.patch(PATH, json=back | {"quiet_hours": "22:00 - 7:00"}).status_code == 200
    saved = settings.reloaded()
    assert [each.get_secret_value() for each in saved.alert_urls] == ["ntfy://other-s3cret"]
    assert saved.birdweather_token.get_secret_value() == "s3cret"
    assert (saved.alert_species, saved.quiet_hours) == (("Parus major",), "22:00-07:00")
    owner.patch(PATH, json={"birdweather_token": None})
    assert settings.reloaded().birdweather_token is None


def test_bad_values_are_refused_by_name_and_not_repeated(owner, settings):
    for name, value in [
        ("home_assistant_broker", "http://birds:s3cret@broker.test"),
        ("home_assistant_broker", "mqtt://birds:s3cret/x@broker.test"),
        ("home_assistant_broker", "mqtt://birds:s3cret@broker..test"),
        ("home_assistant_broker", "mqtt://***@elsewhere.test"),
        ("home_assistant_ca", str(settings.data / "s3cret.pem")),
        ("home_assistant_ca", "-----BEGIN CERTIFICATE-----\ns3cret\n-----END CERTIFICATE-----"),
        ("birdweather_token", "../s3cret"),
        ("birdweather_url", "http://elsewhere.test"),
        ("alert_urls", ["s3cret"]),
        ("alert_urls", ["ntfy://***123456"]),
        ("alert_urls", [" MacOSX://s3cret"]),
        ("alert_urls", ["discord://1/s3cret?template=notes.json"]),
        ("alert_urls", ["tgram://s3cret/1?a=b; %54emplate =notes.json"]),
        ("alert_urls", ["mailto://a:s3cret@mail.test?pgppub=key.asc"]),
        ("alert_species", ["Great Titt"]),
        ("alert_summary_at", 20),
        ("quiet_hours", "22:00"),
        ("page_url", "javascript:alert(1)"),
    ]:
        reply = owner.patch(PATH, json={name: value})
        assert reply.status_code == 422, value
        assert reply.json()["detail"][0]["loc"][1] == name
        assert "s3cret" not in reply.text
    assert not (settings.data / "zwitscher.toml").exists()


def test_every_service_of_apprises_that_reaches_into_the_machine_is_covered():
    """A new release of Apprise may bring more of them."""
    local = re.compile(r"subprocess|AF_UNIX|ctypes|import (syslog|hid|dbus|win32|gi\b)|from gi\b")
    files = re.compile(r"AppriseAttachment\(|P(EM|GP)Controller\(")
    plugins = NotificationManager()
    # Or an https:// address could stand for one of them.
    assert not [each for each in LOCAL_SCHEMES if "parse_native_url" in vars(plugins[each])]
    for scheme in set(plugins.schemas()) - LOCAL_SCHEMES:
        plugin = plugins[scheme]
        code = Path(inspect.getfile(plugin)).read_text()
        assert not local.search(code), scheme
        assert not [name for name in plugin.template_args if re.search(r"(?<!pro)file$", name)], (
            scheme
        )
        if files.search(code):
            assert any(map(FILE_OPTIONS.search, plugin.template_args)), scheme


def test_variables_set_them_and_a_bad_one_is_not_repeated(tmp_path, monkeypatch):
    monkeypatch.setenv("ZWITSCHER_ALERT_URLS", "ntfy://a; ntfy://b")
    monkeypatch.setenv("ZWITSCHER_PRESENT_SPECIES", "Great Tit;Strix aluco")
    settings = load_settings(data=tmp_path)
    assert (len(settings.alert_urls), settings.present_species) == (
        2,
        ("Parus major", "Strix aluco"),
    )
    monkeypatch.setenv("ZWITSCHER_HOME_ASSISTANT_BROKER", "mqtt://birds:s3cret#@broker.test")
    with pytest.raises(ZwitscherError, match="%23") as refusal:
        load_settings(data=tmp_path)
    assert "s3cret" not in str(refusal.value)
