import math

import pytest

from zwitscher.errors import ZwitscherError
from zwitscher_cli.annotations import read_annotations

TIT, BLACKBIRD = "Parus major", "Turdus merula"
HEADER = "file,start,end,species\n"
CSV = f"{HEADER}wood/a.wav,1.5,62,{TIT}\nwood/b.wav,0,3,{BLACKBIRD}\n"
EXPECTED = {"a": (True, [(1.5, 62, TIT)]), "b": (True, [(0, 3, BLACKBIRD)]), "c": (True, [])}
RAVEN = "Selection\tView\tBegin Time (s)\tEnd Time (s)"


@pytest.fixture
def read(tmp_path):
    """Reads a folder with these tables, for the recordings wood/a, wood/b and c."""
    for name in ("wood/a.wav", "wood/b.wav", "c.flac"):
        (tmp_path / "audio" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "audio" / name).touch()

    def read(tables):
        for name, text in ({"calls.csv": tables} if isinstance(tables, str) else tables).items():
            (tmp_path / "notes" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "notes" / name).write_text(text)
        files = read_annotations([tmp_path / "notes"], tmp_path / "audio", {TIT: "Kohlmeise"})
        return {
            file.path.stem: (
                file.complete,
                [(c.start, c.end, c.species and c.species.scientific_name) for c in file.calls],
            )
            for file in files
        }

    return read


@pytest.mark.parametrize(
    "text",
    [
        CSV,
        CSV.replace(",", ";").replace("1.5", "1,5"),
        CSV.upper(),
        CSV.replace("wood/", "D:\\Aufnahmen\\wood\\"),
        CSV.replace("wood/", "").replace(".wav", ""),
        CSV.replace("1.5,62", "0:01.5,00:01:02"),
        CSV.replace(HEADER, "Spring count\n\nFilename,Start (s),End (s),Scientific name\n"),
        CSV.replace("end", "duration").replace("62", "60.5"),
        CSV.replace(TIT, "kohlmeise").replace(BLACKBIRD, "Turdus merula_Amsel"),
        CSV.replace(TIT, "Great Tit song").replace(BLACKBIRD, "blackbird"),
        f"{CSV}c.flac,,,\nc.flac,0,3,nocall\nc.flac,3,6,Dog_Dog",
    ],
)
def test_a_csv_as_people_save_it(read, text):
    assert read(text) == EXPECTED


@pytest.mark.parametrize("end", ['"1,234.5"', '"1.234,5"', "1\u00a0234.5", "20:34.5", "1234.5 s"])
def test_a_late_time(read, end):
    assert read(f"{HEADER}c,0,{end},{TIT}")["c"] == (True, [(0, 1234.5, TIT)])


def test_kinds(read, capsys):
    rows = ["c,0,1,Cicorn,insect,", "c,1,2,SP,unknown,", f"c,2,3,Parmaj,bird,{TIT}"]
    found = read("\n".join(["file,onset_s,offset_s,label,kind,scientific_name", *rows]))
    assert found["c"] == (True, [(1, 2, None), (2, 3, TIT)])
    assert "background: insect" in capsys.readouterr().err


@pytest.mark.parametrize("label", ["", "Unknown", "?", "Parus major?", "Larus sp.", "bird"])
def test_a_call_of_unknown_species(read, label):
    assert read(f"{HEADER}c,0,1,{label}")["c"] == (True, [(0, 1, None)])


def test_a_class_of_ones_own_is_mentioned_once(read, capsys):
    found = read(f"{HEADER}c,0,1,Church bell\nc,2,3,church  BELL")
    assert found["c"] == (True, [(0, 1, "Church bell"), (2, 3, "Church bell")])
    assert capsys.readouterr().err.lower().count("bell") == 1


def test_a_manifest_marks_files(read):
    marks = "file,annotation\nc.flac,none\nwood/a.wav,some_events\nwood/b.wav,all_events"
    found = read({"calls.csv": CSV, "manifest.csv": marks})
    assert found == {"a": (False, [(1.5, 62, TIT)]), "b": EXPECTED["b"]}


def test_one_label_a_file(read):
    found = read({"manifest.csv": f"file,scientific_name\nwood/a.wav,{TIT}; {BLACKBIRD}"})
    assert found == {"a": (False, [(0, math.inf, TIT), (0, math.inf, BLACKBIRD)])}


def test_a_manifest_of_noise(read):
    assert read({"manifest.csv": "file,category\nc.flac,rain"}) == {"c": (True, [])}


def test_a_raven_table_for_each_recording(read):
    views = f"1\tWaveform 1\t1.5\t62\t{TIT}\n1\tSpectrogram 1\t1.5\t62\t{TIT}\n"
    found = read(
        {
            "a.Table.1.selections.txt": f"{RAVEN}\tAnnotation\n{views}",
            "c.BirdNET.selection.table.txt": f"{RAVEN}\tCommon Name\tBegin Path\tFile Offset (s)\n"
            "1\tSpectrogram 1\t0\t3\tnocall\t/card/c.flac\t0",
            "README.txt": "Recorded in May.",
        }
    )
    assert found == {"a": EXPECTED["a"], "c": EXPECTED["c"]}


def test_a_combined_raven_table(read):
    header = f"{RAVEN}\tBegin File\tFile Offset (s)\tSpecies\n"
    rows = f"1\tS\t1.5\t62\ta.wav\t1.5\t{TIT}\n2\tS\t600\t603\tb.wav\t0\t{BLACKBIRD}"
    assert read({"all.txt": header + rows}) == EXPECTED
    with pytest.raises(ZwitscherError, match="Add the measurement `File Offset"):
        read({"all.txt": header.replace("File Offset (s)", "Peak") + rows})


def test_audacity_labels(read):
    track = f"1,500000\t62,000000\t{TIT}\n\\\t2000,0\t6000,0\n"
    assert read({"a_labels.txt": track, "c.txt": ""}) == {"a": EXPECTED["a"], "c": EXPECTED["c"]}


def test_recordings_of_one_name_are_told_apart_by_their_folders(read, tmp_path):
    (tmp_path / "audio/lake").mkdir()
    (tmp_path / "audio/lake/a.wav").touch()
    assert read({"wood/a.txt": f"1.5\t62\t{TIT}"}) == {"a": EXPECTED["a"]}
    with pytest.raises(ZwitscherError, match=r"line 2: a.wav may mean .*lake.* or .*wood"):
        read(f"{HEADER}a.wav,0,1,{TIT}")


def test_missing_recordings_make_one_warning(read, capsys):
    assert read(f"{CSV}lake/a.wav,0,1,{TIT}\nx.wav,0,1,{TIT}\nx.wav,1,2,{TIT}") == EXPECTED
    assert capsys.readouterr().err.count("Left out 2 with no recording") == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{HEADER}x.wav,0,1,{TIT}", "None of the annotated recordings"),
        (f"{HEADER}c,0,1,Parus majorr\nc,0,1,Turdus merulla", r"line 2.*mean Parus.*\n.*line 3"),
        (f"{HEADER}c,0,soon,{TIT}", "line 2: cannot read the end: 'soon' is not a time"),
        (f"{HEADER}c,nan,1,{TIT}", "line 2: cannot read the start"),
        (f"{HEADER}c,2,1,{TIT}", "line 2: it ends at 1 s, before"),
        (f"{HEADER}c,0,5,1,5,{TIT}", "line 2: there are 6 cells"),
        (f'{HEADER}c,0.5,"1,234",{TIT}', "line 2: '1,234' may be thousands"),
        (f"{HEADER},0,1,{TIT}", "line 2: it names no file"),
        (f"file,start_ms,end_ms,species\nc,0,1,{TIT}", "none for the start"),
        ("file,start,end,Art\nc,0,1,Amsel", "no column for the species"),
        ("Dear diary", "holds no annotations"),
    ],
)
def test_bad_annotations_are_refused_with_their_cause(read, text, cause):
    with pytest.raises(ZwitscherError, match=cause):
        read(text)
