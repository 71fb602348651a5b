"""Which recordings are taken from Xeno-canto."""

import logging

import pytest

from tests.lab.downloads.results import column, manifest
from tests.support.archives import KEY, WAV, Reply

SEARCH = "/api/3/recordings"


def test_a_row_holds_licence_credit_and_the_other_birds(archive, download, output):
    also = ["Parus major", "Coloeus monedula", "Turdus merula", "Sonus naturalis"]
    archive.add_recording(rec="Jörg Amsel", q="B", also=also)
    download("recordings", species=["Blackbird"])
    assert manifest(output) == [
        {
            "file": "Turdus_merula/XC1.wav",
            "scientific_name": "Turdus merula",
            "licence": "CC BY-NC-SA 4.0",
            "credit": "Jörg Amsel",
            "origin": "XC1",
            "group": "amsel jorg",
            "secondary": "Corvus monedula;Parus major",
            "quality": "B",
        }
    ]
    assert (output / "species/Turdus_merula/XC1.wav").read_bytes() == WAV


@pytest.mark.parametrize(
    ("options", "taken"),
    [
        ([], "XC1 XC2"),
        (["--commercial"], "XC2"),
        (["--with-nd"], "XC1 XC2 XC3"),
        (["--quality", "d", "--max-seconds", 4000], "XC1 XC2 XC5 XC4"),
    ],
)
def test_only_what_is_wished_for_is_fetched(archive, download, output, options, taken):
    for fields in (
        {},
        {"terms": "by-sa"},
        {"terms": "by-nc-nd"},
        {"q": "D"},
        {"length": "1:02:15"},
        {"q": "no score"},
        {"lic": ""},
        {"file": None},
    ):
        archive.add_recording(**fields)
    download("recordings", *options)
    assert column(output, "origin") == taken.split()
    assert len(archive.asked("download")) == len(taken.split())


def test_recordists_take_turns_even_from_a_later_page(archive, download, output):
    for number in range(500):
        archive.add_recording(rec="Jörg Amsel" if number % 2 else "AMSEL, Jorg")
    for quality in "CCBB":
        archive.add_recording(rec="Ute Fink", q=quality)
    download("recordings", "--per-species", 4)
    assert column(output, "origin") == ["XC1", "XC503", "XC2", "XC504"]


def test_no_more_pages_are_read_than_a_choice_takes(archive, download):
    for _ in range(501):
        archive.add_recording()
    download("recordings", "--per-species", 2)
    assert len(archive.asked(SEARCH)) == 1


def test_species_are_found_under_another_checklists_names(archive, download, output):
    for name in ("Coloeus monedula", "Acanthis flammea cabaret", "Acanthis flammea flammea"):
        archive.add_recording(name)
    said = download(
        "recordings", species=["Jackdaw", "Lesser Redpoll", "Common Redpoll", "Anser anser"]
    )
    assert column(output, "file") == [
        "Acanthis_cabaret/XC2.wav",
        "Acanthis_flammea/XC3.wav",
        "Corvus_monedula/XC1.wav",
    ]
    assert "Unknown to Xeno-canto: Anser anser." in said
    assert "Fewer than 100 to be had: Acanthis cabaret (1)," in said


def test_the_key_is_in_no_message_log_or_file(archive, download, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    archive.add_recording(file=f"{archive.url}/1/download?key={KEY}", rmk=KEY)
    archive.mishaps[SEARCH] = [Reply(KEY.encode(), 503)]
    said = download("recordings") + download("recordings", "--help")
    said += download("recordings", "--refresh", "--key", f"{KEY}-mistyped", fails=True)
    assert "Check the key" in said
    assert KEY not in said + caplog.text
    download("recordings")
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert any("searches" in path.parts for path in files)
    assert not [path for path in files if KEY.encode() in path.read_bytes() + bytes(path)]
