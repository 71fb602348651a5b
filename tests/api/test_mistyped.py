"""A mistyped name is named, with the nearest valid one, wherever it was typed."""

import pytest

from zwitscher.errors import ZwitscherError
from zwitscher.models.description import read_description
from zwitscher.settings import Settings, load_settings, warn_of_unknown_variables


def refusal(folder, text):
    (folder / "zwitscher.toml").write_text(text)
    with pytest.raises(ZwitscherError) as refused:
        load_settings(data=folder)
    return str(refused.value)


@pytest.mark.parametrize(
    ("text", "named", "hint"),
    [
        ("longitude = 1", "'longitude'", "'lon'?"),
        ("LAT = 1", "'LAT'", "'lat'?"),
        ("detector-url = ''", "'detector-url'", "'detector_url'?"),
        ("[view.feeder]", "'view'", "'views'?"),
        ("[views.feeder]\nzone = []", "views.feeder.zone", "'zones'?"),
        ("[species.'Great Tit']\ntreshold = 0.5", "species.Great Tit.treshold", "'threshold'?"),
        ("[views.feeder]\nlanguage = 'de'", "views.feeder.language", "belongs at the top"),
    ],
)
def test_in_the_file(tmp_path, text, named, hint):
    said = refusal(tmp_path, text)
    assert named in said
    assert hint in said


def test_every_setting_is_found_again_with_a_letter_doubled(tmp_path):
    for name in Settings.model_fields.keys() - {"data"}:
        assert f"Did you mean {name!r}?" in refusal(tmp_path, f"{name[:2]}{name[1:]} = 1")


def test_in_a_variable(monkeypatch, caplog):
    monkeypatch.setenv("ZWITSCHER_LONGITUDE", "1")
    monkeypatch.setenv("ZWITSCHER_SPECIES", '{"Parus major": {"alow": "never"}}')
    warn_of_unknown_variables()
    assert "ZWITSCHER_LONGITUDE is not a setting. Did you mean 'ZWITSCHER_LON'?" in caplog.text
    with pytest.raises(ZwitscherError, match=r"Parus major\.alow: .* 'allow'\?"):
        load_settings()


@pytest.mark.parametrize(
    ("change", "place", "meant"),
    [
        ({"latitude": 1}, ["latitude"], "lat"),
        ({"views": {"feeder": {"mask": []}}}, ["views", "feeder", "mask"], "masks"),
        ({"audio": [{"address": "auto", "nmae": "a"}]}, ["audio", 0, "nmae"], "name"),
        ({"species": {"Pica pica": {"renam": "a"}}}, ["species", "Pica pica", "renam"], "rename"),
    ],
)
def test_through_the_api(owner, change, place, meant):
    (fault,) = owner.patch("/api/v1/settings", json=change).json()["detail"]
    assert fault["loc"] == ["body", *place]
    assert fault["msg"].endswith(f"Did you mean {meant!r}?")


def test_in_a_filter(owner):
    (fault,) = owner.get("/api/v1/observations?specis=Tit").json()["detail"]
    assert fault["msg"].endswith("Did you mean 'species'?")


def test_in_a_models_description(tmp_path):
    (path := tmp_path / "a.toml").write_text("name='a'\nfile='a'\nlabels='a'\nsamplerate=32000")
    with pytest.raises(ZwitscherError, match=r"samplerate: .* 'sample_rate'\?"):
        read_description(path)
