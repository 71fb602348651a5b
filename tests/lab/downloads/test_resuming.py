"""A later run goes on with what is in the folder."""

from collections import Counter

import pytest

from tests.lab.downloads.results import column, manifest
from tests.support.archives import WAV, Reply
from zwitscher_lab.downloads import folder


@pytest.mark.parametrize("step", ["_write", "_list"])
def test_an_interrupted_run_goes_on(archive, download, output, monkeypatch, step):
    for recordist in ("Amsel", "Amsel", "Amsel", "Fink", "Fink"):
        archive.add_recording(rec=recordist)
    original = getattr(folder.Folder, step)

    def interrupted(self, file, *arguments):
        if "XC4" not in str(file):
            return original(self, file, *arguments)
        if step == "_write":
            original(self, file, *arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(folder.Folder, step, interrupted)
        download("recordings", "--per-species", 4, fails=True)
    # What a power cut leaves on top of that.
    (output / "species" / ".draft").write_bytes(WAV[:100])
    with (output / "species" / "manifest.csv").open("ab") as file:
        file.write('Turdus_merula/XC4.wav,Turdus merula,CC0 1.0,"Jö'.encode()[:-1])
    download("recordings", "--per-species", 4)
    download("recordings", "--per-species", 4)
    assert column(output, "origin") == ["XC1", "XC4", "XC2", "XC5"]
    assert set(Counter(each.path for each in archive.requests).values()) == {1}


def test_a_transfer_that_breaks_off_is_never_stored(archive, download, output):
    half = Reply(WAV[:500], headers={"Content-Length": len(WAV)})
    archive.mishaps[archive.add_recording()] = [half] * 6
    assert "broke off" in download("recordings", fails=True)
    assert manifest(output) == []
    download("recordings")
    assert (output / "species/Turdus_merula/XC1.wav").read_bytes() == WAV


def test_a_deleted_file_is_replaced_by_another(archive, download, output):
    for _ in range(2):
        archive.add_recording()
    download("recordings", "--per-species", 1)
    (output / "species/Turdus_merula/XC1.wav").unlink()
    download("recordings", "--per-species", 1)
    assert column(output, "origin") == ["XC2"]
    archive.add_recording()
    download("recordings", "--refresh")
    assert column(output, "origin") == ["XC2", "XC1", "XC3"]


def test_files_under_licences_no_longer_wanted_are_counted(archive, download):
    archive.add_recording()
    download("recordings")
    assert "that this one leaves out: 1." in download("recordings", "--commercial")


def test_another_manifest_is_left_untouched(archive, download, output):
    archive.add_recording()
    download("recordings")
    before = manifest(output)
    assert "not from a download of photos" in download("photos", fails=True)
    assert manifest(output) == before


def test_a_manifest_that_a_spreadsheet_saved_again_is_read(archive, download, output):
    archive.add_recording(rec="Jörg Amsel")
    download("recordings")
    before, file = manifest(output), output / "species" / "manifest.csv"
    file.write_text(file.read_text("utf-8").replace(",", ";"), "cp1252", newline="\r\n")
    download("recordings")
    assert manifest(output) == before
